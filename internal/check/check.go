// Package check chains the engines into jobs.
//
// A scan plans the build, compiles and reads each unit (or takes it from the cache),
// links the units and runs the analyser. It then drops the findings that are excluded
// or suppressed, gives the rest their ids, and stores them. With a revision to compare
// to, it scans the merge base too. Last, it hides the findings that are in the baseline
// or were there before; [Latest] and [Accept] start again from what was stored.
//
// A [Loop] builds, scans, tests and fuzzes. What runs show is stored apart from any scan, and joined to the latest as it is
// read. [Confirm] proves findings by generated calls, and [Repro] runs any proof again.
package check

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/memward/memward/internal/baseline"
	"github.com/memward/memward/internal/build"
	"github.com/memward/memward/internal/change"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/settings"
	"github.com/memward/memward/internal/workspace"
)

// Observer hears how a job is going, from any goroutine.
type Observer interface {
	Progress(stage string, done, total int)
	Warn(message string)
	// WarnAt is a warning about a place in the source, whose path is absolute.
	WarnAt(place finding.Location, message string)
}

// Job is a scan to run. Exactly one of Files, Database and Command is set.
type Job struct {
	Settings *settings.Settings
	// Dir is the user's directory, with symbolic links resolved.
	Dir      string
	Files    []string
	Database string
	Command  string
	// Flags are added to each compilation.
	Flags    []string
	Suspects bool
	// Specs names the functions whose inferred conditions are shown.
	Specs []string
	// NoSummaries runs callees in place, to measure what summaries save.
	NoSummaries bool
	// CoverageCurve adds the blocks reached against steps to the report's stats.
	CoverageCurve bool
	// Fresh analyses every function, and neither uses nor stores remembered analyses.
	Fresh bool
	// Diff, if set, is a revision. Findings that its merge base with HEAD has too are hidden.
	Diff string
	// Destination, if set, is the file that the report will be written to. A job that reads it is refused.
	Destination string

	// Remote may be nil.
	Remote Remote

	Observer Observer
	// BuildOutput receives what Command prints.
	BuildOutput io.Writer
}

// run is a job in progress.
type run struct {
	Job
	toolchain build.Toolchain
	z3        string
	workspace *workspace.Workspace
	accepted  []baseline.Entry
	sources   *sources
	// recorded is a build that has been run already, in the copy that sources knows of.
	recorded *build.Record
	// origin says how that build is run again.
	origin rerun
	// wantsCalls asks for each finding's generated call, isCold ignores cached modules, and isRepeat stores no verdicts.
	wantsCalls, isCold, isRepeat bool
	// archive holds the latest analyses.
	archive []byte
	// base is set with Diff, and past in the run that scans it.
	base change.Base
	past *past
	// cacheFault keeps a cache that cannot be written to one warning.
	cacheFault sync.Once
}

// Scan analyses a project and stores the outcome. The report's paths are absolute.
func Scan(ctx context.Context, job Job) (finding.Report, error) {
	r := &run{Job: job, sources: newSources(nil)}
	s, err := r.scanAndStore(ctx)
	if err != nil {
		return finding.Report{}, err
	}
	return s.without(r.accepted), nil
}

// prepare finds whatever can be wrong with the set-up, before the build is started.
func (r *run) prepare(ctx context.Context) (err error) {
	if err = spareInputs(r.Destination, r.Settings, append([]string{r.Database}, r.Files...)); err != nil {
		return err
	}
	warnOfMissingBaseline(r.Settings, r.Observer)
	if r.accepted, err = baseline.Read(r.Settings.Baseline); err != nil {
		return err
	}
	if r.toolchain, err = build.FindToolchain(ctx, r.Settings.Clang); err != nil {
		return err
	}
	if r.z3, err = build.FindZ3(r.Settings.Z3); err != nil || r.Diff == "" {
		return err
	}
	r.base, err = change.FindBase(ctx, r.Dir, r.Diff)
	return err
}

// scanAndStore gives nil with an error.
func (r *run) scanAndStore(ctx context.Context) (s *scanned, err error) {
	if err := r.prepare(ctx); err != nil {
		return nil, err
	}
	err = withWorkspace(ctx, r.Settings, r.Observer.Warn, func(w *workspace.Workspace) error {
		r.workspace = w
		plan, err := r.plan(ctx)
		if err != nil {
			return err
		}
		if s, err = r.scanPlan(ctx, plan); err != nil {
			return err
		}
		return s.store(ctx, w)
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (r *run) scanPlan(ctx context.Context, plan *build.Plan) (*scanned, error) {
	units, err := r.load(ctx, plan)
	if err != nil {
		return nil, err
	}
	if err := spareInputs(r.Destination, r.Settings, units.userFiles()); err != nil {
		return nil, err
	}
	s := &scanned{program: ir.Link(units.modules, units.targets), libraries: plan.Libraries, origin: r.origin}
	for _, unit := range units.compiled {
		s.units = append(s.units, r.sources.mirrored.Unit(unit))
	}
	if !r.isRepeat {
		r.warnOfIdleExclusions(plan, units)
	}
	if s.result, err = r.analyse(ctx, s.program, units); err != nil {
		return nil, err
	}
	if s.outcome, err = r.review(ctx, units, s.result); err != nil || r.isRepeat {
		return s, err
	}
	// No build of the user's own has the recipes of one in a copy.
	if r.recorded == nil {
		r.storeVerdicts(ctx, plan, units, s.result.Verdicts)
	}
	if r.Diff != "" {
		err = r.markPreexisting(ctx, s.outcome, plan, units)
	}
	return s, cmp.Or(err, r.storeSubject(ctx, s, units.targets))
}

func withWorkspace(ctx context.Context, s *settings.Settings, warn func(string), work func(*workspace.Workspace) error) error {
	w, err := workspace.Open(ctx, s.Workspace, s.CacheBytes)
	if err != nil {
		return err
	}
	defer func() {
		if err := w.Close(context.WithoutCancel(ctx)); err != nil {
			warn(fmt.Sprint("the cache was not trimmed: ", err))
		}
	}()
	return work(w)
}

// warnOfCache reports the first failure to write to the cache, which only makes the next scan slower.
func (r *run) warnOfCache(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		r.cacheFault.Do(func() { r.Observer.Warn(fmt.Sprint("the work was not cached: ", err)) })
	}
}
