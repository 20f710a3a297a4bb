package guard

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/guard/proof"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/llvm"
)

// Options says how to guard a file.
type Options struct {
	// Verdicts, if set, makes the build guided.
	Verdicts Verdicts
	// HasFailed, which may be nil, tells the places at which a run has crashed or leaked. Their checks always stay.
	HasFailed func(finding.Location) bool
	// Profile may be nil. Budget is the share of the profiled work that checks may add, or 0.
	Profile *Profile
	Budget  float64
	// Count makes the program write a profile.
	Count bool
	// Runtime is the IR, as text, of the C in [Runtime].
	Runtime []byte
	// Warn is told of a profile that no longer fits the file.
	Warn func(message string)
}

// unit is a module being guarded.
type unit struct {
	Options
	editor    *llvm.Editor
	code      *ir.Module
	ledger    *Ledger
	functions []*function
	// counts is this module's part of the profile, or nil.
	counts *Counts
}

type function struct {
	*proof.Function
	index int32
	body  *llvm.Body
	sites []*site
	tests []proof.Test
	// remaining lists the calls that are still to become checks, in any copy of the code.
	remaining []remaining
}

// Instrument decides on the checks in the bitcode file input, and writes the result to output.
func Instrument(library *llvm.Library, input, output string, options Options) error {
	editor, err := library.Edit(input)
	if err != nil {
		return err
	}
	defer editor.Close()
	u := &unit{Options: options, editor: editor, code: editor.Read()}
	u.decide()
	if len(u.ledger.Sites) > 0 {
		if err := u.rewrite(); err != nil {
			return err
		}
	}
	record, err := u.ledger.encode()
	if err != nil {
		return err
	}
	editor.AddSection(ledgerSection, record)
	return editor.Save(output, privatePrefix)
}

func (u *unit) decide() {
	u.ledger = &Ledger{Version: ledgerVersion, Source: u.code.Source}
	for index, analysed := range proof.Analyse(u.code, u.editor).Functions {
		if analysed != nil {
			f := &function{Function: analysed, index: int32(index), body: u.editor.Body(int32(index))}
			u.findSites(f)
			u.functions = append(u.functions, f)
		}
	}
	u.ledger.identify()
	u.counts = u.Profile.Of(u.ledger)
	u.ledger.Unprofiled = u.Profile != nil && u.counts == nil
	if u.Profile.outdated(u.ledger) {
		u.Warn("the profile is not used for " + u.code.Source + ", whose code or flags have changed\n  Build with --guard-count, and run it again")
	}
	coldest := u.Profile.affordable(u.Budget)
	for _, f := range u.functions {
		u.prove(f)
		for _, s := range f.sites {
			s.sound = s.Reason == ""
		}
		if u.Verdicts != nil {
			u.chooseModes(f, coldest)
			u.prove(f)
		}
	}
}

// prove removes what checks it can, given which are optional.
func (u *unit) prove(f *function) {
	checks := make([]proof.Check, len(f.sites))
	for i, s := range f.sites {
		checks[i] = s.Check
	}
	plan := f.Prove(checks)
	f.tests = plan.Tests
	for i, s := range f.sites {
		outcome := plan.Outcomes[i]
		switch s.Reason = outcome.Reason; {
		case s.hasFailed:
			s.Mode, s.Reason, s.Why = Full, "", "a run has failed here"
		case s.Reason != "":
			s.Mode, s.Why = None, u.explain(f, outcome)
		case !s.Optional:
			s.Mode, s.Why = Full, u.explain(f, outcome)
		}
	}
}

func (u *unit) explain(f *function, outcome proof.Outcome) string {
	if outcome.About < 0 {
		return outcome.Note
	}
	at := u.locate(f.Instrs[outcome.About].Pos)
	if at.Line == 0 {
		return outcome.Note + " a place with no line"
	}
	return fmt.Sprintf("%s %s:%d", outcome.Note, filepath.Base(at.File), at.Line)
}

// readOptionsAtStart adds a constructor that runs after ASan's own, and before the program's.
func (u *unit) readOptionsAtStart() error {
	if u.Verdicts == nil && !u.Count {
		return nil
	}
	return u.editor.Link(fmt.Appendf(scheduled("ctors", 2, "read_options"), "declare void @%sread_options()", privatePrefix))
}

// scheduled is the IR that lists one of our functions among a module's "ctors" or "dtors".
func scheduled(list string, priority int, function string) []byte {
	return fmt.Appendf(nil, "@llvm.global_%s = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 %d, ptr @%s, ptr null }]\n",
		list, priority, privatePrefix+function)
}

func (u *unit) rewrite() error {
	if err := u.editor.Link(u.Runtime); err != nil {
		return err
	}
	if err := errors.Join(u.addCounters(), u.readOptionsAtStart()); err != nil {
		return err
	}
	for _, f := range u.functions {
		for _, s := range f.sites {
			f.annotate(s)
		}
		u.countWork(f)
		u.addTests(f)
	}
	if err := u.editor.Promote(); err != nil {
		return err
	}
	if u.Verdicts != nil {
		code := u.editor.Read()
		for _, f := range u.functions {
			u.addSampling(f, code.Functions[f.index])
		}
		if err := u.editor.Promote(); err != nil {
			return err
		}
	}
	for _, f := range u.functions {
		for _, r := range f.remaining {
			u.lower(f.body, r)
		}
	}
	return nil
}
