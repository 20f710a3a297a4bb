// Package check chains the engines into jobs.
//
// A scan plans the build, compiles and reads each unit (or takes it from the cache),
// links the units and runs the analyser. It then drops the findings that are excluded
// or suppressed, gives the rest their ids, and stores them. With a revision to compare
// to, it scans the merge base too. Last, it hides the findings that are in the baseline
// or were there before; [Latest] and [Accept] start again from what was stored.
package check

import (
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/memward/memward/internal/baseline"
	"github.com/memward/memward/internal/build"
	"github.com/memward/memward/internal/change"
	"github.com/memward/memward/internal/finding"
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
	// archive holds the latest analyses.
	archive []byte
	// base is set with Diff, and past in the run that scans it.
	base change.Base
	past *past
	// cacheFault keeps a cache that cannot be written to one warning.
	cacheFault sync.Once
}

// Scan analyses a project and stores the outcome. The report's paths are absolute.
func Scan(ctx context.Context, job Job) (report finding.Report, err error) {
	r := &run{Job: job, sources: newSources(nil)}
	// Whatever can be wrong with the set-up is found before the build is started.
	if err = spareInputs(job.Destination, job.Settings, append([]string{job.Database}, job.Files...)); err != nil {
		return report, err
	}
	warnOfMissingBaseline(job.Settings, job.Observer)
	if r.accepted, err = baseline.Read(job.Settings.Baseline); err != nil {
		return report, err
	}
	if r.toolchain, err = build.FindToolchain(ctx, job.Settings.Clang); err != nil {
		return report, err
	}
	if r.z3, err = build.FindZ3(job.Settings.Z3); err != nil {
		return report, err
	}
	if job.Diff != "" {
		if r.base, err = change.FindBase(ctx, job.Dir, job.Diff); err != nil {
			return report, err
		}
	}
	err = withWorkspace(ctx, job.Settings, job.Observer.Warn, func(w *workspace.Workspace) error {
		r.workspace = w
		outcome, err := r.scan(ctx)
		if err != nil {
			return err
		}
		report = outcome.without(r.accepted)
		return outcome.store(ctx, w)
	})
	return report, err
}

func (r *run) scan(ctx context.Context) (*outcome, error) {
	plan, err := r.plan(ctx)
	if err != nil {
		return nil, err
	}
	units, err := r.load(ctx, plan)
	if err != nil {
		return nil, err
	}
	if err := spareInputs(r.Destination, r.Settings, units.userFiles()); err != nil {
		return nil, err
	}
	r.warnOfIdleExclusions(plan, units)
	result, err := r.analyse(ctx, units)
	if err != nil {
		return nil, err
	}
	r.storeVerdicts(ctx, plan, units, result.Verdicts)
	o, err := r.review(ctx, units, result)
	if err == nil && r.Diff != "" {
		err = r.markPreexisting(ctx, o, plan, units)
	}
	return o, err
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
