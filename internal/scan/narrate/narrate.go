// Package narrate tells a report in the program's own names.
package narrate

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/exec"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/trace"
)

// narrator tells one report.
type narrator struct {
	*exec.Report
	program *ir.Program
	// ownedResult is exec.Setting.OwnedResult.
	ownedResult []bool
	// at is the innermost place of the error that is in the user's code.
	at *trace.Chain
}

// Finding tells a report. It returns false if the error is wholly within system headers.
func Finding(setting *exec.Setting, report *exec.Report) (finding.Finding, bool) {
	p := &report.Problem
	n := narrator{report, setting.Program, setting.OwnedResult, userLink(p.At)}
	if n.at == nil {
		return finding.Finding{}, false
	}
	if p.Kind == finding.DoubleFree || p.Kind == finding.InvalidFree || p.Kind == finding.MismatchedFree {
		n.at = outsideWrappers(p.At, n.at)
	}
	class := p.Kind.Class()
	f := finding.Finding{
		Kind: p.Kind, CWE: class.CWEs[0], Severity: class.Severity, Status: finding.Suspected,
		Message: n.message(), Location: Locate(n.at.Site),
		Evidence: []finding.Evidence{{Tool: "scan", Witness: n.witness()}},
	}
	if p.CWE != 0 {
		f.CWE = p.CWE
	}
	if p.Kind == finding.Leak {
		f.Location = Locate(userPart(p.Born, p.At).Site)
	}
	f.Trace = n.steps()
	return f, true
}

// largestWrapper is the size in instructions up to which a function that frees its argument does nothing else of note.
const largestWrapper = 24

// outsideWrappers returns the call that a release is to be blamed on: a wrapper of free only does as it is told.
func outsideWrappers(chain, release *trace.Chain) *trace.Chain {
	for release != chain && len(release.Proc.Instrs) <= largestWrapper {
		caller := chain
		for caller.Inner != release {
			caller = caller.Inner
		}
		if caller.Operand <= 0 {
			break
		}
		release = caller
	}
	return release
}

// Locate returns where an instruction is in the source, or else where its function is.
func Locate(site trace.Site) finding.Location {
	in := site.Instr()
	pos := in.Pos
	if in.Variable != nil {
		pos = in.Variable.Pos
	}
	// What the compiler added without a place belongs to the code before it.
	for id := site.Index; pos.Line == 0 && id >= site.Proc.Blocks[in.Block].First; id-- {
		pos = site.Proc.Instrs[id].Pos
	}
	if pos.Line == 0 {
		return LocateProc(site.Proc)
	}
	return locate(site.Proc, pos)
}

// LocateProc returns where a function is defined.
func LocateProc(proc *ir.Proc) finding.Location { return locate(proc, proc.Pos) }

func locate(proc *ir.Proc, pos ir.Pos) finding.Location {
	path, line, column := proc.Place(pos)
	if path == "" {
		path = proc.Unit.Source
	}
	return finding.Location{File: path, Line: line, Column: column, Function: proc.SourceName}
}

// InSystemHeader reports whether a function is the library's and not the user's.
func InSystemHeader(proc *ir.Proc) bool { return proc.Unit.Files[proc.Pos.File].System }

// userLink returns the innermost link that is in the user's code, or nil.
func userLink(chain *trace.Chain) (user *trace.Chain) {
	for ; chain != nil; chain = chain.Inner {
		if !InSystemHeader(chain.Proc) {
			user = chain
		}
	}
	return user
}

// userPart returns where a place's calls part from those of the error, or the user's last call if that is in a library.
func userPart(place, at *trace.Chain) *trace.Chain {
	link := place.Apart(at)
	if InSystemHeader(link.Proc) {
		link = cmp.Or(userLink(link), userLink(place), link)
	}
	return link
}

func (n *narrator) message() string {
	p := &n.Problem
	pairs := []string{
		"{pointer}", quotedOr(pointerName(n.at), "a pointer"), "{target}", quotedOr(targetName(n.at), "memory"),
		"{object}", n.object(), "{member}", quotedOr(n.memberName(), "array"), "{here}", calleeName(n.at.Site),
		"{releaser}", actor(p.Died, p.At), "{allocator}", actor(p.Born, p.At), "{exit}", n.exit(),
	}
	for i, value := range p.Values {
		k := n.Model.Value(value)
		pairs = append(pairs, fmt.Sprintf("{%d}", i), strconv.FormatInt(k, 10), fmt.Sprintf("{%d bytes}", i), byteCount(k))
	}
	text := strings.NewReplacer(pairs...).Replace(p.Text)
	if in := n.at.Instr(); (in.Op == ir.Call || in.Op == ir.Invoke) && n.at.Operand > 0 &&
		(strings.HasPrefix(text, "read ") || strings.HasPrefix(text, "write ")) {
		return "in " + calleeName(n.at.Site) + ", " + text
	}
	return text
}

func byteCount(k int64) string {
	if k == 1 {
		return "1 byte"
	}
	return fmt.Sprintf("%d bytes", k)
}

// object names what the error is in.
func (n *narrator) object() string {
	p := &n.Problem
	switch {
	case p.Base.From(expr.Static.Flag()) && p.Base.K >= 0:
		return quotedOr(n.program.Statics[p.Base.K].SourceName, "a constant")
	case p.Base.From(expr.Code.Flag()):
		return "the function " + n.program.Procs[p.Base.K].SourceName
	case p.Born == nil:
		return "the object"
	case p.Base.From(expr.Local.Flag()):
		if variable := p.Born.Last().Instr().Variable; variable != nil {
			return "'" + variable.Name + "'"
		}
		return "a stack object"
	}
	made := userPart(p.Born, p.At).Site
	if holder := holderName(made); holder != "" && p.Kind == finding.Leak {
		return "'" + holder + "', from " + calleeName(made) + ","
	}
	return "the block from " + actor(p.Born, p.At)
}

// exit says when a block was lost.
func (n *narrator) exit() string {
	at := n.at
	line := Locate(at.Site).Line
	switch op := at.Instr().Op; {
	case at.Inner != nil:
		return fmt.Sprintf("in %s at line %d", calleeName(at.Site), line)
	case op == ir.Resume || op == ir.Call:
		return fmt.Sprintf("when an exception leaves %s at line %d", at.Proc.SourceName, line)
	}
	if isLoopEnd(at.Site) {
		return fmt.Sprintf("before the loop goes round again at line %d", line)
	}
	return fmt.Sprintf("when %s returns at line %d", at.Proc.SourceName, line)
}

// isLoopEnd tells the jump back to a loop's header from the end of a function.
func isLoopEnd(site trace.Site) bool {
	in := site.Instr()
	for _, next := range site.Proc.Blocks[in.Block].Succs {
		if next <= in.Block && in.Op != ir.Invoke {
			return true
		}
	}
	return false
}
