package narrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/solver"
	"github.com/memward/memward/internal/scan/trace"
)

// moment is something that happens on the path, at the end of a chain of calls.
type moment struct {
	chain   *trace.Chain
	time    int32
	event   finding.Event
	message string
}

// mostBranches is how many of a path's decisions are shown: the last ones.
const mostBranches = 8

// steps returns the trace: the object's life, the decisions on the way and every call between them.
func (n *narrator) steps() (steps []finding.Step) {
	p := &n.Problem
	moments := n.branches()
	if p.Born != nil {
		event, message := n.birth()
		moments = append(moments, moment{p.Born, p.Born.Time, event, message})
	}
	if p.Died != nil {
		event, message := n.death()
		moments = append(moments, moment{p.Died, p.Died.Time, event, message})
	}
	slices.SortStableFunc(moments, func(a, b moment) int { return cmp.Compare(a.time, b.time) })
	event, message := n.failure()
	var previous *trace.Chain
	for _, m := range append(moments, moment{p.At, 0, event, message}) {
		last, link := userLink(m.chain), m.chain
		for ; last != nil && link != last; link = link.Inner {
			if previous != nil && previous.Site == link.Site && previous.Inner != nil {
				previous = previous.Inner
				continue
			}
			previous = nil
			if !InSystemHeader(link.Proc) {
				steps = append(steps, finding.Step{Location: Locate(link.Site), Event: finding.Called, Message: "calls " + familiar(link.Inner.Proc.SourceName)})
			}
		}
		if previous = m.chain; last != nil {
			steps = append(steps, finding.Step{Location: Locate(last.Site), Event: m.event, Message: m.message})
		}
	}
	return slices.Compact(steps)
}

func (n *narrator) birth() (finding.Event, string) {
	p := &n.Problem
	link := cmp.Or(userLink(p.Born), p.Born)
	in := link.Instr()
	switch {
	case in.Op == ir.Store:
		return finding.Assigned, quotedOr(targetName(link), "a pointer") + " is set to NULL"
	case p.Kind == finding.NullDeref && p.Base.Op == expr.Const:
		return finding.Assigned, calleeName(link.Site) + " returns NULL"
	case in.Variable != nil && p.Kind == finding.UninitializedRead:
		return finding.Declared, "'" + in.Variable.Name + "' is declared without a value"
	case in.Variable != nil:
		return finding.Declared, "'" + in.Variable.Name + "' is declared"
	case p.Base.From(expr.Local.Flag()):
		return finding.Allocated, "space is taken on the stack"
	case link.Inner == nil && in.Args[0].Kind == ir.FunctionAddress && n.ownedResult[link.Site.Proc.Unit.Procs[in.Args[0].Index].ID]:
		return finding.Allocated, "returned by " + calleeName(link.Site) + ", whose other callers free the result"
	case p.Size != nil && !p.Size.Has(expr.Imprecise):
		return finding.Allocated, byteCount(n.Model.Value(p.Size)) + " allocated by " + calleeName(link.Site)
	}
	return finding.Allocated, "allocated by " + calleeName(link.Site)
}

func (n *narrator) death() (finding.Event, string) {
	if n.Problem.Base.From(expr.Local.Flag()) {
		return finding.Ended, "the scope of " + n.object() + " ends"
	}
	link := cmp.Or(userLink(n.Problem.Died), n.Problem.Died)
	if name := pointerName(link); name != "" && link.Inner == nil && !strings.HasPrefix(calleeName(link.Site), "std::") {
		return finding.Freed, "'" + name + "' is released by " + calleeName(link.Site)
	}
	return finding.Freed, "released by " + calleeName(link.Site)
}

func (n *narrator) failure() (finding.Event, string) {
	switch kind := n.Problem.Kind; {
	case kind == finding.Leak:
		return finding.Lost, "no pointer to it is left"
	case n.Problem.Fallback && kind == finding.HeapOverflow:
		return finding.Failed, "it is given to " + quotedOr(targetName(n.at), "a pointer")
	case n.Problem.Fallback && kind == finding.UseAfterReturn:
		return finding.Failed, "its address is returned"
	case kind == finding.UseAfterFree && n.at.Inner == nil && n.at.Operand < 0:
		return finding.Failed, "a pointer into it is returned"
	case kind == finding.DoubleFree:
		return finding.Failed, "released again by " + calleeName(userLink(n.at).Site)
	case kind == finding.InvalidFree || kind == finding.MismatchedFree:
		return finding.Failed, "released by " + calleeName(userLink(n.at).Site)
	case n.at.Instr().Op == ir.Load:
		return finding.Failed, quotedOr(targetName(n.at), "memory") + " is read"
	case n.at.Instr().Op == ir.Call || n.at.Instr().Op == ir.Invoke:
		return finding.Failed, quotedOr(pointerName(n.at), "the pointer") + " is passed to " + calleeName(n.at.Site)
	}
	return finding.Failed, quotedOr(targetName(n.at), "memory") + " is written"
}

// branches returns the decisions made in the functions that lead to the error, each branch only the last time.
func (n *narrator) branches() (moments []moment) {
	var seen []trace.Site
	for _, c := range slices.Backward(n.Conditions) {
		if c.Site.Proc == nil || InSystemHeader(c.Site.Proc) || slices.Contains(seen, c.Site) || len(moments) == mostBranches || c.Site.Instr().Pos.Line == 0 {
			continue
		}
		seen = append(seen, c.Site)
		if chain, message := within(n.Problem.At, c.Site), n.decision(c); chain != nil && message != "" {
			moments = append(moments, moment{chain, c.Time, finding.Branched, message})
		}
	}
	slices.Reverse(moments)
	return moments
}

// within returns the chain that follows calls as far as the function of a site and ends there, or nil.
func within(calls *trace.Chain, site trace.Site) *trace.Chain {
	switch {
	case calls == nil:
		return nil
	case calls.Proc == site.Proc:
		return &trace.Chain{Site: site}
	}
	if inner := within(calls.Inner, site); inner != nil {
		return &trace.Chain{Site: calls.Site, Inner: inner}
	}
	return nil
}

func (n *narrator) decision(c solver.Condition) string {
	in := c.Site.Instr()
	if in.Op == ir.Call || in.Op == ir.Invoke {
		if in.Shape.Class == ir.Pointer && c.Edge == 0 {
			return calleeName(c.Site) + " returns NULL"
		}
		return fmt.Sprintf("%s returns %d", calleeName(c.Site), c.Edge)
	}
	test := c.Site.Proc.Describe(in.Args[0])
	switch {
	case test == "":
		return ""
	case in.Op == ir.Switch && c.Edge == 0:
		return "'" + test + "' takes the default case"
	case in.Op == ir.Switch:
		return fmt.Sprintf("'%s' takes the case for %d", test, in.Cases[c.Edge-1])
	case c.Counter != nil:
		return fmt.Sprintf("'%s' is %t in a later iteration", test, c.Edge == 0)
	}
	return fmt.Sprintf("'%s' is %t", test, c.Edge == 0)
}
