package check

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/memward/memward/internal/baseline"
	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/settings"
	"github.com/memward/memward/internal/target"
	"github.com/memward/memward/internal/workspace"
)

// Execution is a program to run, whose sanitizer reports become findings.
type Execution struct {
	Settings *settings.Settings
	// Dir and Destination are as in a Job.
	Dir, Destination string
	Args             []string
	// Options are ASan's, from a preset.
	Options  []target.Option
	Observer Observer
	// Relay receives what sanitizers print, as plain lines.
	Relay func(text string)
}

// Execute runs a program and stores what it shows. The report has this run's findings, joined to the
// latest scan's, and the run itself as its only Stats.Runs. It fails only if the program is not started.
func Execute(ctx context.Context, e Execution) (finding.Report, error) {
	v, err := e.newVerdict()
	if err != nil {
		return finding.Report{}, err
	}
	// Its standard input could not be given to it again.
	v.keepsProofs = !target.HasInput()
	signals, release := target.Signals()
	defer release()
	result, err := target.Run(target.Program{
		Args: e.Args, Options: e.Options, Signals: signals, Warn: e.Observer.Warn,
		Relay: func(text string) { e.Relay(crash.WithoutColour(text)) },
	})
	if err != nil {
		return finding.Report{}, err
	}
	v.read(result)
	if v.latest.Sightings != nil {
		v.rerun = rerun{Dir: e.Dir, Args: e.Args, Options: e.Options}.noteSanitizer()
	}
	return v.conclude(ctx, result.Completed)
}

// newVerdict finds what is wrong with the set-up before anything is run.
func (e Execution) newVerdict() (*verdict, error) {
	if err := spareInputs(e.Destination, e.Settings, e.Args[:min(1, len(e.Args))]); err != nil {
		return nil, err
	}
	warnOfMissingBaseline(e.Settings, e.Observer)
	accepted, err := baseline.Read(e.Settings.Baseline)
	return &verdict{Execution: e, accepted: accepted, files: newSources(nil)}, err
}

// conclude stores the latest run, even if the context has ended, and gives its report.
func (v *verdict) conclude(ctx context.Context, completed bool) (finding.Report, error) {
	ctx = context.WithoutCancel(ctx)
	if len(v.latest.Sightings) > 0 || workspace.Exists(v.Settings.Workspace) {
		var report finding.Report
		err := withWorkspace(ctx, v.Settings, v.Observer.Warn, func(w *workspace.Workspace) (err error) {
			report, err = v.record(ctx, w, completed)
			return err
		})
		if err == nil {
			return report, nil
		}
		v.Observer.Warn(fmt.Sprint("the run was not stored: ", err))
	}
	return v.report(ctx, nil, emptyOutcome(), history{})
}

// verdict turns a finished run into findings.
type verdict struct {
	Execution
	accepted []baseline.Entry
	files    *sources
	latest   commandRuns
	// isWhole says that the run tried all that its command has ever shown, so that what it lacks is gone.
	isWhole bool
	// rerun is kept with each finding, once keepsProofs is set.
	rerun       rerun
	keepsProofs bool
}

func (v *verdict) read(result target.Result) {
	var reports []crash.Report
	// logOf has the first log that shows each place.
	logOf := map[finding.Location]string{}
	for _, log := range result.Logs {
		some, _ := crash.Read(strings.NewReader(log)) // a string is always readable
		for _, report := range some {
			reports = append(reports, report.WithPaths(v.sourcePath))
			if v.rerun.Script != "" {
				place := reports[len(reports)-1].Finding().Location
				logOf[place] = cmp.Or(logOf[place], log)
			}
		}
	}
	v.latest = commandRuns{
		Key:    fmt.Sprintf("%x", workspace.KeyOf(append([]string{v.Dir, target.Format(v.Options)}, v.Args...)...)),
		Latest: finding.Run{Command: target.CommandName(v.Args), ExitCode: result.ExitCode, Reports: len(reports)},
	}
	for _, f := range crash.Findings(reports) {
		f.Evidence[0].Report = shortened(crash.WithoutColour(logOf[f.Location]))
		v.latest.Sightings = append(v.latest.Sightings, sightingOf(f, v.latest.Latest.Command, v.files))
	}
	v.warnOfMissingLines(result.HasSymbolizer)
}

func (v *verdict) warnOfMissingLines(hasSymbolizer bool) {
	sourceless := slices.ContainsFunc(v.latest.Sightings, func(s sighting) bool { return s.Finding.Location.Module != "" })
	switch {
	case sourceless && hasSymbolizer:
		v.Observer.Warn("some reports have no source lines\n  Build with -g, and do not strip the program")
	case sourceless:
		v.Observer.Warn("some reports have no source lines, and there is no llvm-symbolizer on PATH\n" +
			"  Install it: 'sudo apt install llvm-19' or 'sudo dnf install llvm'. Build with -g")
	}
}

// sourcePath names a file as the scan does. A relative path that is not found here is left so: it is probably libc's.
func (v *verdict) sourcePath(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(v.files.realPath(path))
	}
	for _, dir := range []string{v.Dir, v.Settings.Root} {
		if _, err := os.Stat(filepath.Join(dir, path)); err == nil {
			return v.files.realPath(filepath.Join(dir, path))
		}
	}
	return path
}

func (v *verdict) record(ctx context.Context, w *workspace.Workspace, completed bool) (finding.Report, error) {
	scan, err := storedScan(ctx, w, v.Settings)
	if err != nil {
		v.Observer.Warn(err.Error())
	}
	earlier, err := storedRuns(ctx, w, v.Observer)
	if err != nil {
		return finding.Report{}, err
	}
	report, err := v.report(ctx, w, cmp.Or(scan, emptyOutcome()), earlier)
	if err != nil {
		return report, err
	}
	if len(v.latest.Sightings) > mostSightings {
		v.Observer.Warn(fmt.Sprintf("only %d of the run's %d traces are stored\n  Keep them all with --report FILE", mostSightings, len(v.latest.Sightings)))
	}
	if err := v.keepProofs(report); err != nil {
		v.Observer.Warn(fmt.Sprint("a proof was not kept: ", err))
	}
	return report, cmp.Or(v.storeFailures(ctx, w), storeRun(ctx, w, v.latest, completed && (v.isWhole || len(report.Findings) == 0)))
}

// report names this run's findings among those of the scan and of other runs, so that every view agrees on their ids.
func (v *verdict) report(ctx context.Context, w *workspace.Workspace, all *outcome, earlier history) (finding.Report, error) {
	own := all.confirm(earlier.with(v.latest, true), v.Settings, v.files)[v.latest.Key]
	if err := all.assignIDs(ctx, w, v.Settings.Root, v.accepted); err != nil {
		return finding.Report{}, err
	}
	o := emptyOutcome()
	o.Report.Stats = finding.Stats{Suppressed: len(own.suppressed), Runs: []finding.Run{v.latest.Latest}}
	slices.Sort(own.shown)
	for _, i := range slices.Compact(own.shown) {
		f := all.Report.Findings[i]
		f.Evidence = slices.DeleteFunc(f.Evidence, func(e finding.Evidence) bool { return e.Command != "" && e.Command != v.latest.Latest.Command })
		o.Report.Findings = append(o.Report.Findings, f)
	}
	return o.without(v.accepted), nil
}
