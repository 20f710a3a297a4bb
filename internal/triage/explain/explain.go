// Package explain leads from a crash to its root cause, in four steps: start, object, taint and root cause.
//
// Program analysis, in package taint, does all four. A model, if there is one, then does each again with that result and
// some tools, and all that it claims is checked against the source. The state is saved after each of its answers.
package explain

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/dump"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/triage"
	"github.com/memward/memward/internal/triage/code"
	"github.com/memward/memward/internal/triage/knowledge"
	"github.com/memward/memward/internal/triage/taint"
)

// Job is a crash to explain. The report's paths are the tree's, where it has the files.
type Job struct {
	Report crash.Report
	Tree   *code.Tree
	// Compile may give nil.
	Compile   func(context.Context) (*ir.Program, error)
	Binaries  *triage.Binaries
	Knowledge knowledge.Base
	// Dump and Model may be nil.
	Dump  *dump.Dump
	Model *Model
}

// Result is a finding's Explanation and Causes.
type Result struct {
	finding.Explanation
	Causes []finding.Cause `json:"causes"`
}

// Run gives what analysis has found even with an error, if that is of the model's server.
func (j Job) Run(ctx context.Context) (r Result, err error) {
	var index *taint.Index
	var searching errgroup.Group
	searching.Go(func() (err error) {
		r.Start.Similar, r.Start.Background, err = j.search(ctx, j.Report)
		return err
	})
	program, err := j.Compile(ctx)
	if err == nil {
		index = taint.NewIndex(j.Tree, program)
	}
	if failure := searching.Wait(); err != nil {
		return r, err
	} else if failure != nil {
		r.Notes = append(r.Notes, fmt.Sprint("there are no past crashes: ", failure))
	}
	if drift := j.drift(); drift != "" {
		r.Notes = append(r.Notes, drift)
	}
	machine, instruction := j.machine()
	traced := index.Trace(taint.Crash{Report: j.Report, Machine: machine, Fixed: fixedIn(r.Start.Similar)})
	if traced.Causes == nil {
		return r, j.strangeness()
	}
	r.Start.Summary, r.Start.Hypotheses = j.Report.Title(), traced.Hypotheses
	r.Object, r.Taint, r.Causes = traced.Object, traced.Steps, traced.Causes
	if r.Object.Instruction = instruction; machine.Pointer != nil {
		r.Object.Value = fmt.Sprintf("%#x", *machine.Pointer)
	}
	r.Start.Similar = j.searchAgain(ctx, r)
	if j.Model != nil {
		r, err = j.converse(ctx, index, r)
	}
	r.RootCause = &r.Causes[0]
	return r, err
}

// strangeness says why no frame could be found in the source.
func (j Job) strangeness() error {
	frames := j.Report.Stack.User()
	if at := slices.IndexFunc(frames, func(frame finding.Location) bool { return frame.File != "" }); at >= 0 {
		return fmt.Errorf("no file of the crash's stack, such as %s, is in %s\n  Give --source the source that was built. If several files have that name, add --map OLD=NEW", frames[at].File, j.Tree.Root)
	}
	return fmt.Errorf("the stack of '%s' has no lines\n  Give --binary the program, vmlinux or module, with its debug information", j.Report.Title())
}

const mostPrecedents = 3

func (j Job) search(ctx context.Context, r crash.Report) (similar, background []finding.Precedent, err error) {
	if similar, err = j.Knowledge.Similar(ctx, []crash.Report{r}, mostPrecedents+1); err != nil {
		return nil, nil, err
	}
	// An earlier analysis of this very crash would only confirm itself.
	similar = slices.DeleteFunc(similar, func(p finding.Precedent) bool { return p.Source == j.Name() || isWeak(p) })
	background, err = j.Knowledge.Background(ctx, r, knowledge.Tags{}, mostPrecedents)
	return similar[:min(len(similar), mostPrecedents)], background, err
}

func isWeak(p finding.Precedent) bool {
	return slices.ContainsFunc(p.Reasons, func(reason string) bool { return strings.Contains(reason, "only words") })
}

// drift names a frame whose line is not in its function, or is "".
func (j Job) drift() string {
	for _, frame := range j.Report.Stack.User() {
		file, name := j.Tree.File(frame.File), code.ShortName(frame.Function)
		isDefined := slices.ContainsFunc(file.Functions, func(f code.Function) bool { return code.ShortName(f.Name) == name })
		if isDefined && frame.Line > 0 && (code.ShortName(file.FunctionAt(frame.Line).Name) != name || strings.TrimSpace(file.Line(frame.Line)) == "") {
			return fmt.Sprintf("%s:%d is no statement of %s, so this is not the source that was built, and the result may be wrong", j.Tree.Relative(frame.File), frame.Line, name)
		}
	}
	return ""
}

// searchAgain adds the past crashes of the function that is now suspected, which may be on no stack.
func (j Job) searchAgain(ctx context.Context, r Result) []finding.Precedent {
	more, _, _ := j.search(ctx, crash.Report{Kind: j.Report.Kind, Stack: crash.Stack{r.Causes[0].Location}}) // a failure has been noted
	similar := r.Start.Similar
	for _, p := range more {
		if !slices.ContainsFunc(similar, func(known finding.Precedent) bool { return known.ID == p.ID }) && slices.Contains(fixedIn([]finding.Precedent{p}), code.ShortName(r.Causes[0].Function)) {
			similar = append(similar, p)
		}
	}
	return similar
}

func fixedIn(similar []finding.Precedent) (functions []string) {
	for _, p := range similar {
		if p.Type == knowledge.Commit && p.Fix != nil {
			functions = append(functions, p.Fix.Functions...)
		}
	}
	return functions
}

// Name is that of the analysis in the knowledge base.
func (j Job) Name() string {
	parts := []string{j.Tree.Root, string(j.Report.Kind)}
	for _, frame := range slices.Concat(j.Report.Stack, j.Report.Freed) {
		parts = append(parts, fmt.Sprint(frame.Function, frame.Line))
	}
	return "explain-" + finding.Digest(parts...)
}

// Remember stores a summary, which has no value from the machine that crashed.
func (j Job) Remember(ctx context.Context, r Result) error {
	cause := r.Causes[0]
	// A model that has seen the dump may have quoted it.
	if at := slices.IndexFunc(r.Causes, func(c finding.Cause) bool { return c.Model == "" }); cause.Model != "" && j.Dump != nil && j.Model.SharesDump {
		if at < 0 {
			return nil
		}
		cause = r.Causes[at]
	}
	var text strings.Builder
	fmt.Fprintf(&text, "Root cause: %s:%d in %s: %s.\nFix: %s.\n", j.Tree.Relative(cause.File), cause.Line, cause.Function, cause.Reason, cause.Fix)
	text.WriteString(j.listSteps(r.Chain(cause.Step)))
	return j.Knowledge.Remember(ctx, j.Name(), j.Report, text.String(), &finding.Fix{Files: []string{j.Tree.Relative(cause.File)}, Functions: []string{cause.Function}})
}

func (j Job) listSteps(steps []finding.TaintStep) string {
	var text strings.Builder
	for _, s := range steps {
		fmt.Fprintf(&text, "%s:%d in %s: %s\n", j.Tree.Relative(s.FileName), s.Line, s.CurrentFunction, s.Explain)
	}
	return text.String()
}
