package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/fuzz"
	"github.com/memward/memward/internal/fuzz/diagnose"
	"github.com/memward/memward/internal/fuzz/folder"
	"github.com/memward/memward/internal/mirror"
)

// Standing is what a proof shows now.
type Standing string

// The standings.
const (
	StillThere Standing = "is still there"
	CameBack   Standing = "has come back"
	Fixed      Standing = "is fixed"
	// Hidden is a proof that now stops at another error.
	Hidden Standing = "cannot be judged: its proof now stops at another error"
)

// Repro runs proofs again, on the code as it is now.
type Repro struct {
	Execution
	// Names are as for [Confirm]. With none, every proof is run.
	Names []string
	Began func(what string)
	// Judged is given each bug as it was last seen.
	Judged func(f finding.Finding, s Standing)
}

// repro is a Repro in progress.
type repro struct {
	Repro
	copy       *mirror.Mirror
	built      mirror.Build
	buildFault error
	assembler  *assembler
}

// Run gives the errors that the proofs show. One that cannot be run does not stop the others: the report then comes with
// the error, unless its Schema is 0.
func (job Repro) Run(ctx context.Context) (report finding.Report, err error) {
	r := &repro{Repro: job}
	r.Settings = warnedOfBaseline(r.Settings, r.Observer)
	defer r.close()
	proofs, err := r.chosen(ctx)
	if err != nil {
		return report, err
	}
	slices.SortStableFunc(proofs, func(a, b proof) int { return cmp.Compare(a.Build, b.Build) })
	report = emptyOutcome().Report
	for _, p := range proofs {
		shown, failure := r.judge(ctx, p)
		if ctx.Err() != nil {
			return finding.Report{}, ctx.Err()
		} else if failure != nil {
			err = errors.Join(err, fmt.Errorf("cannot run the proof of %s: %w", p.Finding.ID, failure))
		}
		for _, f := range shown {
			if !slices.ContainsFunc(report.Findings, func(other finding.Finding) bool { return other.ID == f.ID }) {
				report.Findings = append(report.Findings, f)
			}
		}
	}
	return withWorkingCommands(report), err
}

func (r *repro) close() {
	if r.copy != nil {
		r.copy.Close()
	}
	if r.assembler != nil {
		r.assembler.close()
	}
}

func (r *repro) chosen(ctx context.Context) (proofs []proof, err error) {
	entries, _ := os.ReadDir(filepath.Join(r.Settings.Workspace, proofFolder)) // then there are none
	var proved []finding.Finding
	for _, entry := range entries {
		if p, err := readProof(r.Settings, entry.Name()); err == nil {
			proofs, proved = append(proofs, p), append(proved, p.Finding)
		} else if entry.IsDir() && !errors.Is(err, fs.ErrNotExist) {
			r.Observer.Warn(err.Error())
		}
	}
	if len(r.Names) == 0 && proofs == nil {
		return nil, fmt.Errorf("there are no proofs in %s\n  Find some with: memward check", r.Settings.Workspace)
	} else if len(r.Names) == 0 {
		return proofs, nil
	}
	var chosen []proof
	for _, name := range r.Names {
		named, err := choose(proved, []string{name}, r.Dir)
		if errors.Is(err, errNoSuchFinding) {
			if latest, failure := Latest(ctx, r.Settings, r.Observer, ""); failure == nil {
				named, err = choose(latest.Findings, []string{name}, r.Dir)
			}
		}
		if err != nil {
			return nil, err
		}
		for _, f := range named {
			at := slices.IndexFunc(proofs, func(p proof) bool { return p.Finding.ID == f.ID })
			if at < 0 {
				return nil, fmt.Errorf("%s is %s, and has no proof that can be run\n  Look for one with 'memward confirm %[1]s' or 'memward check'", f.ID, f.Status)
			}
			chosen = append(chosen, proofs[at])
		}
	}
	return chosen, nil
}

// judge runs a proof, and brings the stored runs up to date.
func (r *repro) judge(ctx context.Context, p proof) ([]finding.Finding, error) {
	v, err := r.newVerdict()
	if err != nil {
		return nil, err
	}
	runs, err := r.rerun(ctx, p, v)
	if err != nil {
		return nil, err
	}
	seen := slices.Concat(runs...)
	old, standing := p.Finding, StillThere
	// Lines move as a bug is mended, so it is known by its function.
	isOld := func(f finding.Finding) bool {
		return f.Kind.Family() == old.Kind.Family() && f.Location.Function == old.Location.Function && filepath.Base(f.Location.File) == filepath.Base(old.Location.File)
	}
	same := slices.IndexFunc(seen, func(f finding.Finding) bool {
		return isOld(f) && v.files.file(f.Location.File).Text(f.Location.Line) == old.SourceLine
	})
	if same < 0 {
		same = slices.IndexFunc(seen, isOld)
	}
	// A leak is reported at its program's end, so it hides nothing there. But tests may stop at the first that fails.
	other := slices.IndexFunc(seen, func(f finding.Finding) bool {
		return f.Kind != finding.Leak || p.Limits == nil && v.latest.Latest.ExitCode != 0 && !p.IsSanitized
	})
	switch {
	case same >= 0 && p.IsFixed:
		standing = CameBack
	case same >= 0:
	case other >= 0:
		standing = Hidden
	default:
		standing = Fixed
	}
	r.Judged(old, standing)
	if p.IsFixed = standing == Fixed || standing == Hidden && p.IsFixed; standing == Fixed {
		return nil, errors.Join(p.write(r.Settings), forget(ctx, r.Execution, func(s sighting) bool {
			return isOld(s.Finding) && s.Finding.SourceLine == old.SourceLine
		}))
	}
	f := seen[max(same, 0)]
	if same < 0 {
		f = seen[other]
	}
	// A driver's objects were made for the old code, so another error in them proves nothing.
	if same < 0 && p.Recipe != nil {
		f.Status, f.ID = finding.Suspected, old.ID
		return []finding.Finding{f}, nil
	}
	was, now := old.Evidence[0], &f.Evidence[0]
	if now.Tool, now.Driver, now.Note, now.Reproduce = was.Tool, was.Driver, was.Note, was.Reproduce; p.Limits != nil {
		now.Input = cmp.Or(presentOnly(was.Input), filepath.Join(proofDir(r.Settings, old.ID), proofInput))
	}
	if slices.ContainsFunc(runs, func(run []finding.Finding) bool {
		return !slices.ContainsFunc(run, func(again finding.Finding) bool { return crash.SameBug(again, f) })
	}) {
		f.Status, now.Flaky = finding.Suspected, true
	}
	if f.Location == old.Location {
		f.Causes, f.Explanation = old.Causes, old.Explanation
	}
	v.latest = commandRuns{Key: p.Key, Latest: p.Run, Sightings: []sighting{sightingOf(f, p.Run.Command, v.files)}}
	report, err := v.conclude(ctx, false)
	// It is shown as the run has seen it: the scan's lines may be old, and the baseline may hide it.
	f = v.latest.Sightings[0].Finding
	if f.ID = old.ID; same < 0 && len(report.Findings) > 0 {
		f.ID = report.Findings[0].ID
	}
	return []finding.Finding{f}, errors.Join(err, p.write(r.Settings))
}

func presentOnly(path string) string {
	if gone(path) {
		return ""
	}
	return path
}

// rerun gives what each run of a proof shows.
func (r *repro) rerun(ctx context.Context, p proof, v *verdict) (seen [][]finding.Finding, err error) {
	if p.IsSanitized && len(p.Args) > 0 && !p.hasSanitizer() {
		return nil, fmt.Errorf("%s is missing, or no longer has a sanitizer\n  Build it as before, such as with: memward cc", p.Args[0])
	}
	if p.Build != "" {
		if err := r.build(ctx, p); err != nil {
			return nil, err
		}
		v.files.mirrored = r.copy.Paths
	}
	if p.Recipe == nil && p.Limits == nil {
		shown, err := r.command(ctx, p, v)
		return [][]finding.Finding{shown}, err
	}
	var runs [][]diagnose.Fault
	if p.Recipe != nil {
		runs, err = r.call(ctx, p)
	} else {
		t := fuzz.Target{Dir: v.files.mirrored.Into(p.Dir), Timeout: p.Limits.Timeout, MemoryLimit: p.Limits.Memory, Writable: p.Limits.Writable, Threads: 1, Warn: r.Observer.Warn}
		if t.Args, err = programIn(v.files.mirrored, p.Dir, p.Args); err == nil {
			r.Began("running " + folder.ShellWords(p.Args...))
			runs, err = tryFile(ctx, t, filepath.Join(proofDir(r.Settings, p.Finding.ID), proofInput), 1+callRepeats)
		}
	}
	seen = make([][]finding.Finding, len(runs))
	for i, faults := range runs {
		for _, fault := range faults {
			f := withoutFramesIn(fault.Report.WithPaths(v.sourcePath), p.Finding.Evidence[0].Driver).Finding()
			f.Evidence[0].Report = shortened(fault.Text)
			seen[i] = append(seen[i], f)
		}
	}
	return seen, err
}

func (r *repro) build(ctx context.Context, p proof) (err error) {
	if r.copy == nil {
		if r.copy, err = mirror.Open(r.Settings.Root, r.Settings.Workspace); err != nil {
			return err
		}
	}
	if r.built.Command == p.Build && r.built.Dir == p.BuildDir {
		return r.buildFault
	}
	defer func() { r.buildFault = err }()
	r.Began("building in a copy: " + p.Build)
	if r.built, err = guardedBuild(ctx, r.Settings, p.Build, p.BuildDir, r.Observer); err == nil {
		if p.IsPlain {
			r.built.Variables = nil
		}
		_, err = buildLogged(ctx, r.copy, r.Settings, r.built, "build.log")
	}
	return err
}

func (r *repro) call(ctx context.Context, p proof) (runs [][]diagnose.Fault, err error) {
	if r.assembler == nil {
		if r.assembler, err = newAssembler(ctx, r.Settings); err != nil {
			r.assembler = nil
			return nil, err
		}
	}
	r.Began("building and running " + pathFrom(r.Dir, p.Recipe.Driver.Source))
	program, err := r.assembler.link(ctx, *p.Recipe, r.assembler.scratch)
	if err != nil {
		return nil, err
	}
	runs, err = r.assembler.try(ctx, []string{program}, filepath.Join(proofDir(r.Settings, p.Finding.ID), driverInput), 1, r.Observer)
	if slices.ContainsFunc(slices.Concat(runs...), callsNothing) {
		return nil, errors.New("its driver calls a function that has been renamed, moved or removed\n  Make a new one with: memward check")
	}
	return runs, err
}

// command runs the user's own, as run or check did.
func (r *repro) command(ctx context.Context, p proof, v *verdict) (seen []finding.Finding, err error) {
	log, err := createLog(r.Settings, "test.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	var copied *mirror.Mirror
	if p.Build != "" {
		copied = r.copy
	}
	p.Script = cmp.Or(p.Script, folder.ShellWords(p.Args...))
	r.Began("running " + p.Script)
	result, err := runScript(ctx, copied, r.built, p.rerun, log)
	if err != nil {
		return nil, err
	}
	v.Args, v.rerun = []string{p.Script}, p.rerun
	v.read(result)
	for _, s := range v.latest.Sightings {
		seen = append(seen, s.Finding)
	}
	// A command that fails may not have got as far as the bug.
	if seen == nil && result.ExitCode != 0 {
		return nil, fmt.Errorf("'%s' exited with %d, and no sanitizer said why\n  %s", p.Script, result.ExitCode, ending(log))
	}
	return seen, nil
}
