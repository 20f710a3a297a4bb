package check

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/settings"
	"github.com/memward/memward/internal/watch"
	"github.com/memward/memward/internal/workspace"
)

// WatchDir is where watches keep their files.
func WatchDir(s *settings.Settings) string { return filepath.Join(s.Workspace, "watch") }

// Watch watches a service and stores its leaks, each as it is found. announce hears of each that counts, and again if
// it is confirmed. The report's only run has the command's exit code. If the watch fails after it began, there is a report too.
func Watch(ctx context.Context, e Execution, o watch.Options, announce func(finding.Finding)) (finding.Report, error) {
	v, err := e.newVerdict()
	if err != nil {
		return finding.Report{}, err
	}
	o.Found = func(leak watch.Leak, all watch.Outcome) (finding.Finding, bool) {
		v.readLeaks(all)
		report, _ := v.conclude(ctx, false) // the last call reports what fails
		own := leak.Finding(v.sourcePath)
		at := slices.IndexFunc(report.Findings, func(f finding.Finding) bool { return crash.SameBug(f, own) })
		if at < 0 {
			at = crash.Match(own, report.Findings)
		}
		if at < 0 {
			return own, false
		}
		announce(report.Findings[at])
		return report.Findings[at], true
	}
	// A watch that finds nothing leaves no workspace behind.
	o.KeepsSeries = func() bool { return workspace.Exists(e.Settings.Workspace) }
	outcome, failure := watch.Run(ctx, o)
	if outcome.Subject == "" {
		return finding.Report{}, failure
	}
	v.readLeaks(outcome)
	if slices.ContainsFunc(v.latest.Sightings, func(s sighting) bool { return s.Finding.Location.File == "" }) {
		v.Observer.Warn("some leaks have no source lines\n  Build with -g, or install the program's debug symbols, such as Debian's -dbgsym package")
	}
	report, err := v.conclude(ctx, failure == nil && outcome.Partial == nil)
	return report, cmp.Or(failure, err)
}

// ReplayWatch judges a trace again, and stores what it shows.
func ReplayWatch(ctx context.Context, e Execution, trace io.Reader, o watch.Options) (finding.Report, error) {
	v, err := e.newVerdict()
	if err != nil {
		return finding.Report{}, err
	}
	outcome, err := watch.Replay(ctx, trace, o)
	if err != nil {
		return finding.Report{}, fmt.Errorf("%s %w", e.Args[0], err)
	}
	v.readLeaks(outcome)
	// An old trace does not clear what a later watch has found.
	return v.conclude(ctx, false)
}

func (v *verdict) readLeaks(o watch.Outcome) {
	v.latest = commandRuns{
		Key:    fmt.Sprintf("%x", workspace.KeyOf(v.Dir, "watch", o.Subject)),
		Latest: finding.Run{Command: o.Subject, ExitCode: o.ExitCode, Reports: len(o.Leaks), Watching: &o.Watching},
	}
	for _, leak := range o.Leaks {
		v.latest.Sightings = append(v.latest.Sightings, sightingOf(leak.Finding(v.sourcePath), o.Subject, v.files))
	}
}
