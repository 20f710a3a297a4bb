package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/dump"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/triage"
	"github.com/memward/memward/internal/triage/code"
	"github.com/memward/memward/internal/triage/explain"
	"github.com/memward/memward/internal/triage/knowledge"
)

// Explain is a crash whose cause is wanted. Report, Dump or both are set.
type Explain struct {
	Execution
	Report, Dump string
	// Bug chooses among several in a report, counted from 1 for the worst. With 0 it is the worst, and a warning names the others.
	Bug      int
	Binaries *triage.Binaries
	Tree     *code.Tree
	// Database and Flags say how the source is compiled. Both may be empty.
	Database          string
	Flags             []string
	SharesDump, Fresh bool
}

// Run stores the crash as triage does, and the analysis in the knowledge base. The report has one finding, or none if that is
// in the baseline. It comes with the error too, if that is of a model's server.
func (e Explain) Run(ctx context.Context) (report finding.Report, err error) {
	hasModel, err := e.Settings.Model.IsSet()
	if err = cmp.Or(err, spareInputs(e.Destination, e.Settings, slices.Concat([]string{e.Report, e.Dump}, e.Tree.Paths))); err != nil {
		return report, err
	}
	if e.Dump == "" && dump.Is(e.Report) {
		e.Report, e.Dump = "", e.Report
	}
	job := explain.Job{Tree: e.Tree, Binaries: e.Binaries}
	if e.Dump != "" {
		if job.Dump, err = e.Binaries.OpenDump(e.Dump); err != nil {
			return report, fmt.Errorf("%s %w", e.Dump, err)
		}
		defer job.Dump.Close()
	}
	bug, err := e.choose(ctx, job.Dump)
	if err = cmp.Or(err, e.keepPrivate(ctx, e.Binaries)); err != nil {
		return report, err
	}
	if job.Dump != nil && !isLastOf(job.Dump, bug.Report) {
		job.Dump.Frames = nil
		e.Observer.Warn(fmt.Sprintf("%s was not taken at '%s', so no variables are read from it", e.Dump, bug.Title()))
	}
	bug.Report = explain.InTree(e.Tree, bug.Report)
	job.Report = bug.Report
	var result explain.Result
	failure := WithKnowledge(ctx, e.Execution, func(base knowledge.Base) (err error) {
		job.Knowledge, job.Compile = base, func(ctx context.Context) (*ir.Program, error) { return e.compile(ctx, base.Workspace, job.Report) }
		if hasModel {
			job.Model = e.model(base, job.Dump != nil)
		}
		if result, err = job.Run(ctx); err == nil {
			err = job.Remember(ctx, result)
		}
		return err
	})
	if result.Causes == nil || ctx.Err() != nil {
		return report, cmp.Or(ctx.Err(), failure)
	}
	for i, p := range result.Start.Similar {
		if p.Fix != nil {
			result.Start.Similar[i].Fix.Diff = ""
		}
	}
	batch := Triage{Execution: e.Execution, Paths: []string{cmp.Or(e.Report, e.Dump)}, within: e.Tree.Root, label: "explain"}
	// What is stored is shown by serve, and may be published. So it has nothing of the machine, or of the knowledge base.
	if !e.SharesDump {
		batch.explained = new(result)
		batch.explained.Object.Instruction, batch.explained.Object.Value, batch.explained.Object.Block = "", "", ""
		batch.explained.Start.Similar, batch.explained.Start.Background = nil, nil
	}
	report, err = batch.store(ctx, []triage.Bug{bug}, 1, finding.Triaging{Files: 1})
	for i := range report.Findings {
		report.Findings[i].Causes, report.Findings[i].Explanation = result.Causes, &result.Explanation
	}
	return report, cmp.Or(failure, err)
}

func (e Explain) model(base knowledge.Base, hasDump bool) *explain.Model {
	m := e.Settings.Model
	client := newClient(e.Settings, base.Workspace, e.Fresh)
	// The cache's files are readable by others, and a saved analysis is not.
	if hasDump {
		client.Cache = nil
	}
	step := 0
	return &explain.Model{
		Client: client, Start: m.For("start"), Object: m.For("object"), Taint: m.For("taint"), Cause: m.For("cause"), SharesDump: e.SharesDump, Fresh: e.Fresh,
		Progress: func(name string) { e.Observer.Progress("asking: "+name, step, 4); step++ },
	}
}

func (e Explain) choose(ctx context.Context, d *dump.Dump) (triage.Bug, error) {
	var bugs []triage.Bug
	var err error
	if e.Report != "" {
		bugs, err = ReadBugs(ctx, []string{e.Report}, e.Binaries)
	} else {
		var pile triage.Pile
		for _, r := range d.Reports {
			pile.Add(triage.Sighting{Report: r, Source: e.Dump})
		}
		if bugs = pile.Bugs(); len(bugs) == 0 {
			err = errors.New(e.Dump + " " + triage.ErrNoReport.Error())
		}
	}
	if err != nil {
		return triage.Bug{}, err
	}
	if e.Bug > len(bugs) {
		return triage.Bug{}, fmt.Errorf("--bug %d is past the last one\n%s", e.Bug, listBugs(bugs))
	}
	if e.Bug == 0 && len(bugs) > 1 {
		e.Observer.Warn(fmt.Sprintf("there are %d bugs, and this is the first. Choose another with --bug\n%s", len(bugs), listBugs(bugs)))
	}
	return bugs[max(e.Bug, 1)-1], nil
}

// isLastOf reports whether a dump's frames are those of a report.
func isLastOf(d *dump.Dump, r crash.Report) bool {
	if len(d.Frames) == 0 || len(d.Reports) == 0 || len(r.Blamed()) == 0 {
		return true
	}
	isBlamed := func(frame finding.Location) bool {
		return frame.Function == r.Blamed()[0].Function && frame.Line == r.Blamed()[0].Line
	}
	return slices.ContainsFunc(d.Reports[len(d.Reports)-1].Stack, isBlamed)
}

func listBugs(bugs []triage.Bug) string {
	const mostNamed = 10
	var lines []string
	for i, bug := range bugs[:min(len(bugs), mostNamed)] {
		lines = append(lines, fmt.Sprintf("  %d. %s", i+1, bug.Title()))
	}
	return strings.Join(lines, "\n")
}

func filesOf(tree *code.Tree, r crash.Report) (paths []string) {
	for _, frame := range slices.Concat(r.Stack, r.Freed, r.Allocated) {
		if tree.Has(frame.File) && !slices.Contains(paths, frame.File) {
			paths = append(paths, frame.File)
		}
	}
	return paths
}
