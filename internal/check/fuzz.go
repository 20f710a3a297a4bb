package check

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/fuzz"
	"github.com/memward/memward/internal/fuzz/folder"
	"github.com/memward/memward/internal/target"
	"github.com/memward/memward/internal/workspace"
)

// Fuzz runs a campaign on e's program and stores its bugs, each as it is found. announce hears of each.
// With stopOnBug it ends at the first that counts. If it fails after it has found some, the report has them.
func Fuzz(ctx context.Context, e Execution, campaign fuzz.Campaign, stopOnBug bool, announce func(f finding.Finding, input string)) (finding.Report, error) {
	v, err := e.newVerdict()
	if err != nil {
		return finding.Report{}, err
	}
	// Where there is a workspace, the run is stored as it starts, so that serve shows its curves.
	show, begin := campaign.Show, sync.OnceFunc(func() {
		output, _ := filepath.Abs(campaign.Output) // the current directory is known
		v.readBugs(fuzz.Outcome{Fuzzing: finding.Fuzzing{Folder: output}}, campaign.Output)
		_, _ = v.conclude(ctx, false) // the last call reports what fails
	})
	campaign.Show = func(s folder.Stats) {
		begin()
		show(s)
	}
	campaign.Found = func(bug fuzz.Bug, all fuzz.Outcome) bool {
		announce(v.findingOf(bug), bug.Path)
		v.readBugs(all, campaign.Output)
		report, _ := v.conclude(ctx, false) // the last call reports what fails
		return stopOnBug && slices.ContainsFunc(report.Findings, e.Settings.FailOn.Counts)
	}
	outcome, failure := fuzz.Run(ctx, campaign)
	if failure != nil && outcome.Bugs == nil {
		return finding.Report{}, failure
	}
	v.rerun, v.keepsProofs = rerun{Dir: e.Dir}.ofTarget(e.Args, campaign.Target), true
	report, err := v.concludeFuzzing(ctx, outcome, ctx.Err() == nil && failure == nil, campaign.Output)
	if failure != nil {
		err = failure
	}
	return report, err
}

// Replay runs e's program on the files at or under some paths, and stores what they show.
func Replay(ctx context.Context, e Execution, t fuzz.Target, paths []string) (finding.Report, error) {
	v, err := e.newVerdict()
	if err != nil {
		return finding.Report{}, err
	}
	outcome, err := fuzz.Replay(ctx, t, paths, func(done, total int) { e.Observer.Progress("running", done, total) })
	if err != nil {
		return finding.Report{}, err
	}
	v.rerun, v.keepsProofs = rerun{Dir: e.Dir}.ofTarget(e.Args, t), true
	return v.concludeFuzzing(ctx, outcome, true, paths...)
}

func (v *verdict) concludeFuzzing(ctx context.Context, o fuzz.Outcome, completed bool, paths ...string) (finding.Report, error) {
	v.readBugs(o, paths...)
	v.warnOfMissingLines(target.FindSymbolizer(os.Getenv) != "")
	return v.conclude(ctx, completed)
}

// readBugs makes an outcome the latest run. Only a run on the same paths can clear what it showed.
func (v *verdict) readBugs(o fuzz.Outcome, paths ...string) {
	v.latest = commandRuns{
		Key:    fmt.Sprintf("%x", workspace.KeyOf(slices.Concat([]string{v.Dir, "fuzz"}, paths, []string{"--"}, v.Args)...)),
		Latest: finding.Run{Command: target.CommandName(v.Args), Fuzzing: &o.Fuzzing},
	}
	for _, bug := range o.Bugs {
		v.latest.Latest.Reports += int(bug.Count)
		v.latest.Sightings = append(v.latest.Sightings, sightingOf(v.findingOf(bug), v.latest.Latest.Command, v.files))
	}
}

func (v *verdict) findingOf(bug fuzz.Bug) finding.Finding {
	f := bug.Report.WithPaths(v.sourcePath).Finding()
	evidence := &f.Evidence[0]
	evidence.Tool, evidence.Note = "fuzz", bug.Note
	if evidence.Input = filepath.Clean(bug.Path); !filepath.IsAbs(bug.Path) {
		evidence.Input = filepath.Join(v.Dir, bug.Path)
	}
	if f.Kind != finding.Leak {
		evidence.Count = bug.Count
	}
	return f
}
