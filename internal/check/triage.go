package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/memward/memward/internal/baseline"
	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/fuzz"
	"github.com/memward/memward/internal/fuzz/diagnose"
	"github.com/memward/memward/internal/settings"
	"github.com/memward/memward/internal/target"
	"github.com/memward/memward/internal/triage"
	"github.com/memward/memward/internal/triage/explain"
	"github.com/memward/memward/internal/triage/knowledge"
	"github.com/memward/memward/internal/workspace"
)

// Triage is a batch of reports or, with a Target, of inputs to run so many times.
type Triage struct {
	// explained is stored with the only bug.
	explained *explain.Result
	Execution
	Paths    []string
	Binaries *triage.Binaries
	Target   *fuzz.Target
	Runs     int
	// Similar is how many past crashes each bug comes with.
	Similar int

	// label tells the runs of another command from triage's, and within is where that may read source.
	label, within string
}

// Run stores a finding for each bug. The report has the worst first.
func (t Triage) Run(ctx context.Context) (finding.Report, error) {
	_, err := baseline.Read(t.Settings.Baseline)
	if err = cmp.Or(err, spareInputs(t.Destination, t.Settings, slices.Concat(t.Paths, t.Args[:min(1, len(t.Args))]))); err != nil {
		return finding.Report{}, err
	}
	var pile triage.Pile
	read, err := t.fill(ctx, &pile)
	if err != nil {
		return finding.Report{}, err
	}
	if err := t.keepPrivate(ctx, t.Binaries); err != nil {
		return finding.Report{}, err
	}
	return t.store(ctx, pile.Bugs(), pile.Reports, read)
}

func (t Triage) store(ctx context.Context, bugs []triage.Bug, reports int, read finding.Triaging) (finding.Report, error) {
	v, err := t.newVerdict()
	if err != nil {
		return finding.Report{}, err
	}
	name := target.CommandName(append([]string{cmp.Or(t.label, "triage")}, t.Paths...))
	if t.Target != nil {
		name = target.CommandName(t.Args)
		v.rerun, v.keepsProofs = rerun{Dir: t.Dir}.ofTarget(t.Args, *t.Target), true
	}
	v.latest = commandRuns{
		Key:    fmt.Sprintf("%x", workspace.KeyOf(slices.Concat([]string{v.Dir, cmp.Or(t.label, "triage")}, t.Paths, []string{"--"}, t.Args)...)),
		Latest: finding.Run{Command: name, Reports: reports, Triaging: &read},
	}
	rank := map[*finding.Crash]int{}
	precedents, err := t.precedents(ctx, bugs)
	if err != nil {
		return finding.Report{}, err
	}
	// A report may be a stranger's, and name any file.
	rename, files := memoised(v.sourcePath), newSources(nil)
	if t.Target == nil {
		files.within = cmp.Or(t.within, t.Settings.Repository())
	}
	for i, bug := range bugs {
		f := bug.Finding(rename, t.locate)
		if rank[f.Evidence[0].Crash] = i; t.explained != nil {
			f.Causes, f.Explanation = t.explained.Causes, &t.explained.Explanation
		}
		v.latest.Sightings = append(v.latest.Sightings, sightingOf(f, name, files))
	}
	report, err := v.conclude(ctx, true)
	rankOf := func(f finding.Finding) int {
		return rank[f.Evidence[slices.IndexFunc(f.Evidence, func(e finding.Evidence) bool { return e.Command == name })].Crash]
	}
	slices.SortStableFunc(report.Findings, func(a, b finding.Finding) int { return rankOf(a) - rankOf(b) })
	// They are not stored, since their records may be forgotten.
	for i, f := range report.Findings {
		report.Findings[i].Similar = precedents[rankOf(f)]
	}
	return report, err
}

func memoised(rename func(string) string) func(string) string {
	known := map[string]string{}
	return func(path string) string {
		if known[path] == "" {
			known[path] = rename(path)
		}
		return known[path]
	}
}

func (t Triage) locate(path string) string {
	if path == triage.StandardInput || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(t.Dir, path)
}

func (t Triage) fill(ctx context.Context, pile *triage.Pile) (read finding.Triaging, err error) {
	if t.Target != nil {
		read, err = t.try(ctx, pile)
	} else {
		progress := func(done, total int) { t.Observer.Progress("reading", done, total) }
		read, err = triage.Batch{Paths: t.Paths, Binaries: t.Binaries, Jobs: t.Settings.Jobs, Progress: progress}.Read(ctx, pile)
	}
	switch {
	case err != nil:
		return read, err
	case read.Files == 0:
		return read, fmt.Errorf("there are no files in %s\n  Name a report, a folder of them, or - for standard input", strings.Join(t.Paths, ", "))
	case pile.Reports == 0 && t.Target == nil:
		return read, errors.New(describeUnread(read.Unread) + "\n  To run files as inputs: memward triage FOLDER -- ./program @@")
	case len(read.Unread) > 0:
		t.Observer.Warn(describeUnread(read.Unread))
	}
	if pile.Dropped > 0 {
		t.Observer.Warn(fmt.Sprintf("%d reports are left out, past the first %d distinct traces\n  Triage the batch in parts", pile.Dropped, triage.MostTraces))
	}
	return read, nil
}

func describeUnread(unread []finding.Gap) string {
	const mostNamed = 10
	var lines []string
	for _, gap := range unread[:min(len(unread), mostNamed)] {
		lines = append(lines, cmp.Or(map[string]string{triage.StandardInput: "standard input"}[gap.File], gap.File)+" "+gap.Reason)
	}
	if len(unread) > mostNamed {
		lines = append(lines, fmt.Sprintf("and %d more files gave nothing, which --format json lists", len(unread)-mostNamed))
	}
	if slices.ContainsFunc(unread, func(gap finding.Gap) bool { return gap.Reason == triage.ErrNoReport.Error() }) {
		lines = append(lines, "The known formats are "+crash.Known)
	}
	return strings.Join(lines, "\n  ")
}

// try runs the inputs.
func (t Triage) try(ctx context.Context, pile *triage.Pile) (finding.Triaging, error) {
	trials, err := fuzz.Try(ctx, *t.Target, t.Paths, t.Runs, func(done, total int) { t.Observer.Progress("running", done, total) })
	read := finding.Triaging{Files: len(trials)}
	for i, trial := range trials {
		all := slices.Concat(trial.Runs...)
		if len(all) == 0 {
			why := cmp.Or(trial.Err, fmt.Errorf("does not fail (it was run %d times)", t.Runs))
			read.Unread = append(read.Unread, finding.Gap{Location: finding.Location{File: trial.Path}, Reason: why.Error()})
		}
		for at, fault := range all {
			if slices.IndexFunc(all, fault.Is) == at {
				times := len(slices.DeleteFunc(slices.Clone(trial.Runs), func(run []diagnose.Fault) bool { return !slices.ContainsFunc(run, fault.Is) }))
				pile.Add(triage.Sighting{Report: reportOfFault(fault), Source: trial.Path, Runs: t.Runs, Times: times, Order: i})
			}
		}
	}
	return read, err
}

// reportOfFault reads a fault's text again if it has no stack, since the fuzzer knows fewer formats.
func reportOfFault(fault diagnose.Fault) crash.Report {
	r := fault.Report
	_ = crash.Scan(strings.NewReader(fault.Text), func(other crash.Report) { // a string is always readable
		if len(r.Stack) == 0 && len(other.Stack) > 0 && other.Heading != "" {
			r = other
		}
	})
	if r.Tool, r.Line = cmp.Or(r.Tool, "fuzz"), 0; r.What == "an assertion fails" {
		r.Kind = finding.AssertionFailure
	}
	return r
}

// precedents has a list for each bug.
func (t Triage) precedents(ctx context.Context, bugs []triage.Bug) ([][]finding.Precedent, error) {
	const mostAsked = 200
	all := make([][]finding.Precedent, len(bugs))
	if t.Similar == 0 || !workspace.Exists(t.Settings.Workspace) {
		return all, nil
	}
	err := WithKnowledge(ctx, t.Execution, func(base knowledge.Base) (err error) {
		for i := 0; i < min(len(bugs), mostAsked) && err == nil; i++ {
			all[i], err = base.Similar(ctx, []crash.Report{bugs[i].Report}, t.Similar)
			for _, p := range all[i] {
				if p.Fix != nil {
					p.Fix.Diff = ""
				}
			}
		}
		return err
	})
	if len(bugs) > mostAsked && slices.ContainsFunc(all, func(p []finding.Precedent) bool { return p != nil }) {
		t.Observer.Warn(fmt.Sprintf("only the worst %d bugs come with past crashes\n  For another, run: memward triage similar REPORT", mostAsked))
	}
	if err != nil && ctx.Err() == nil {
		t.Observer.Warn(fmt.Sprint("there are no past crashes: ", err))
	}
	return all, ctx.Err()
}

// WithKnowledge opens the workspace's knowledge base, and creates it if need be.
func WithKnowledge(ctx context.Context, e Execution, use func(knowledge.Base) error) error {
	return withWorkspace(ctx, e.Settings, e.Observer.Warn, func(w *workspace.Workspace) error {
		return use(knowledge.Base{Workspace: w, Warn: e.Observer.Warn, Progress: func(done, total int) { e.Observer.Progress("indexing", done, total) }})
	})
}

// ReadBugs gives those of some reports, the worst first, and stores nothing. It fails if there are none.
func ReadBugs(ctx context.Context, paths []string, binaries *triage.Binaries) ([]triage.Bug, error) {
	var pile triage.Pile
	read, err := triage.Batch{Paths: paths, Binaries: binaries, Progress: func(int, int) {}}.Read(ctx, &pile)
	if err == nil && pile.Reports == 0 {
		err = errors.New(cmp.Or(describeUnread(read.Unread), "there are no files in "+strings.Join(paths, ", ")))
	}
	return pile.Bugs(), err
}

// Evaluate measures retrieval on each history, in a workspace of its own. Several are followed by their total.
func Evaluate(ctx context.Context, repositories []string, observer Observer) (all []knowledge.Evaluation, err error) {
	scratch, remove, err := makeScratch(ctx)
	if err != nil {
		return nil, err
	}
	defer remove()
	total := knowledge.Evaluation{Repository: "all"}
	for i, repository := range repositories {
		var e knowledge.Evaluation
		own := &settings.Settings{Workspace: filepath.Join(scratch, strconv.Itoa(i))}
		if err := WithKnowledge(ctx, Execution{Settings: own, Observer: observer}, func(base knowledge.Base) (err error) {
			e, err = base.Evaluate(ctx, repository)
			return err
		}); err != nil {
			return nil, err
		}
		all, total = append(all, e), total.Plus(e)
	}
	if len(all) > 1 {
		all = append(all, total)
	}
	return all, nil
}

// keepPrivate comes before anything from a dump is stored.
func (e Execution) keepPrivate(ctx context.Context, binaries *triage.Binaries) error {
	if !binaries.HasReadDump() {
		return nil
	}
	return withWorkspace(ctx, e.Settings, e.Observer.Warn, (*workspace.Workspace).MakePrivate)
}
