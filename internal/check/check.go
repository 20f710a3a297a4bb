// Package check chains the engines into jobs.
//
// A scan plans the build, compiles and reads each unit (or takes it from the cache),
// links the units and runs the analyser. It then drops the findings that are excluded
// or suppressed, gives the rest their ids, and stores them. Last, it hides those in
// the baseline; [Latest] and [Accept] start again from what was stored.
package check

import (
	"context"
	"errors"
	"io"

	"github.com/memward/memward/internal/baseline"
	"github.com/memward/memward/internal/build"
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
}

// Scan analyses a project and stores the outcome. The report's paths are absolute.
func Scan(ctx context.Context, job Job) (report finding.Report, err error) {
	r := &run{Job: job}
	// Whatever can be wrong with the set-up is found before the build is started.
	if r.accepted, err = baseline.Read(job.Settings.Baseline); err != nil {
		return report, err
	}
	if r.toolchain, err = build.FindToolchain(ctx, job.Settings.Clang); err != nil {
		return report, err
	}
	if r.z3, err = build.FindZ3(job.Settings.Z3); err != nil {
		return report, err
	}
	err = withWorkspace(ctx, job.Settings, func(w *workspace.Workspace) error {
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
	result, err := r.analyse(ctx, units)
	if err != nil {
		return nil, err
	}
	return r.review(ctx, units, result)
}

func withWorkspace(ctx context.Context, s *settings.Settings, work func(*workspace.Workspace) error) (err error) {
	w, err := workspace.Open(ctx, s.Workspace, s.CacheBytes)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.Close(context.WithoutCancel(ctx))) }()
	return work(w)
}
