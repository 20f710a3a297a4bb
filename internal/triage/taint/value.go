package taint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/memward/memward/internal/ir"
)

// fromAccess asks about the parts of the address that failed.
func (t *tracer) fromAccess(w trail, a access) {
	switch w.fault {
	case outOfRange:
		t.bounds(w, a)
	case unlinked:
		t.unlinkings(w, a)
	case freed:
		t.suspect(w, 0.1, fmt.Sprintf("'%s' is used after its block was freed", a.pointer()), "Use it before the block is freed, or fetch the pointer again")
		if t.Report.Freed == nil {
			t.freesOf(w, a)
		}
	case null:
		t.suspect(w, 0.06, fmt.Sprintf("'%s' is used with no check for null", a.pointer()), fmt.Sprintf("Test '%s' before this line, if it may be null", a.pointer()))
	default:
	}
	for _, index := range a.indexes {
		t.ask(w.as(wrongNumber).times(map[bool]float64{false: 0.7, true: 0.1}[w.fault == null]), a.Proc, index)
	}
	for _, branch := range a.conditions() {
		t.condition(w.times(0.1), branch)
	}
	if w.fault != freed && w.fault != unlinked {
		t.ask(w, a.Proc, a.base)
	}
}

// fromReport starts from what the stacks tell.
func (t *tracer) fromReport(w trail) {
	switch w.fault {
	case freed:
		t.freeStack(w, t.own(t.Report.Freed))
	case outOfRange:
		t.allocation(w)
	case lost:
		t.leak(w)
	case wrongNumber:
		for _, s := range t.lines[line{t.stack[0].File, t.stack[0].Line}] {
			if s.instr().Op == ir.Branch {
				t.condition(w, s)
			} else if isCall(s.instr()) && t.inner != nil && s.conditions() != nil {
				t.condition(w.times(0.7), s.conditions()[0])
			}
		}
	default:
	}
}

func (t *tracer) condition(w trail, branch site) trail {
	test := branch.instr().Args[0]
	w = t.pass(w, branch, branch.Describe(test), "this way is chosen by '%s'", nameOf(branch.Proc, test))
	t.ask(w.as(wrongNumber), branch.Proc, test)
	return w
}

// follow takes one step back from a value.
func (t *tracer) follow(w trail, p *ir.Proc, v ir.Value) {
	in, v := producer(p, v)
	switch {
	case v.Kind == ir.Argument:
		t.eachCaller(w, p, func(w trail, call site) {
			if int(v.Index) < len(call.arguments()) {
				given := call.arguments()[v.Index]
				w = t.pass(w, call, call.Describe(given), "'%s' is passed to %s as '%s'", nameOf(call.Proc, given), p.SourceName, p.Params[v.Index].Name)
				t.assigned(w, call, given, 0.3)
			}
		})
	case in == nil:
	case in.Op == ir.Load:
		t.content(w, site{p, v.Index}, in.Args[0])
	case isCall(in):
		t.resultOf(w, site{p, v.Index})
	case in.Op == ir.Offset:
		a := addressOf(p, v)
		t.ask(w, p, a.base)
		for _, index := range a.indexes {
			t.ask(w.as(wrongNumber).times(map[bool]float64{false: 0.6, true: 0.1}[w.fault == null]), p, index)
		}
	case in.Op == ir.Phi || in.Op == ir.Select:
		for _, choice := range in.Args[map[ir.Op]int{ir.Select: 1}[in.Op]:] {
			t.assigned(t.pass(w, site{p, v.Index}, w.last.variable, "one choice is '%s'", nameOf(p, choice)), site{p, v.Index}, choice, 0.3)
		}
	case in.Op != ir.Alloca:
		for _, operand := range in.Args {
			t.ask(w.as(wrongNumber).times(0.9), p, operand)
		}
	}
}

// eachCaller gives the call that the trail or the stack knows of, and otherwise all.
func (t *tracer) eachCaller(w trail, p *ir.Proc, visit func(trail, site)) {
	if w.returnTo != nil && w.returnTo.callee() == p {
		visit(w.elsewhere(), *w.returnTo)
		return
	}
	if w.depth >= 0 && w.depth+1 < len(t.stack) {
		calls := slices.DeleteFunc(t.callsAt(t.stack[w.depth+1], p.SourceName), func(call site) bool { return call.callee() != p && call.callee() != nil })
		for _, call := range calls {
			up := w
			up.depth++
			visit(up, call)
		}
		if len(calls) > 0 {
			return
		}
	}
	for _, call := range t.callers[p] {
		visit(t.among(w, call, len(t.callers[p])), call)
	}
}

// assigned looks at the value that the last step gives. If that is itself bad, suspicion says how odd it is there.
func (t *tracer) assigned(w trail, s site, v ir.Value, suspicion float64) {
	_, v = producer(s.Proc, v)
	name := cmp.Or(w.last.variable, "the value")
	switch {
	case v.Kind == ir.Result || v.Kind == ir.Argument:
		t.ask(w.times(0.92), s.Proc, v)
	case w.fault == null && isNull(v):
		t.suspect(w, suspicion, w.last.text+", and is then used as if it were not null", fmt.Sprintf("Give '%s' a real value here, or test for null where it is used", name))
	case w.fault == wrongNumber && v.Kind == ir.Constant:
		t.suspect(w, suspicion*0.4, w.last.text+", which the crash depends on", "Check that this is the value that later code expects")
	case w.fault == null && v.Kind != ir.Constant:
		w.last.abandoned = "that is never null"
	}
}

// content asks what is stored at an address when an instruction runs.
func (t *tracer) content(w trail, load site, at ir.Value) {
	a := addressOf(load.Proc, at)
	switch variable := local(load.Proc, at); {
	case variable != nil:
		t.localContent(w, load, at)
	case a.members != nil:
		t.memberContent(w, load, a)
	case a.base.Kind == ir.GlobalAddress:
		writes := t.globalWrites[load.Unit.Statics[a.base.Index]]
		for _, s := range writes {
			t.write(t.among(w, s, len(writes)), s, 0.5)
		}
	default:
		t.pointedContent(w, load, a)
	}
}

func (t *tracer) localContent(w trail, load site, variable ir.Value) {
	assignments, mayBeUnset := load.assignments(variable)
	name := load.DescribeTarget(variable)
	for _, s := range assignments {
		switch in := s.instr(); {
		case isCall(in):
			mayBeUnset = false
			t.setThrough(t.pass(w.times(0.8), s, name, "%s is given the address of '%s'", s.calleeName(), name), s, variable)
		case in.Args[1].Kind == ir.Argument:
			t.ask(w, s.Proc, in.Args[1])
		case name == "":
			returned := t.pass(w, s, s.Describe(in.Args[1]), "%s returns '%s'", s.SourceName, nameOf(s.Proc, in.Args[1]))
			t.assigned(returned, s, in.Args[1], 0.25)
		default:
			t.write(w, s, 0.3)
		}
	}
	if mayBeUnset && name != "" && w.fault != overrun {
		w = t.pass(w, site{load.Proc, variable.Index}, name, "'%s' is declared with no value", name)
		t.suspect(w, 0.6, fmt.Sprintf("'%s' is not set on every way to its use", name), fmt.Sprintf("Initialise '%s'", name))
	}
}

// setThrough follows the stores that a callee makes through an address that it is given.
func (t *tracer) setThrough(w trail, call site, given ir.Value) {
	callee := call.callee()
	for at := 0; t.isOwn[callee] && at < len(callee.Instrs); at++ {
		if s := (site{callee, int32(at)}); s.instr().Op == ir.Store {
			if _, target := origin(callee, s.instr().Args[0]); target.Kind == ir.Argument && int(target.Index) == slices.Index(call.arguments(), given) {
				w.depth, w.returnTo = -1, &call
				t.write(w, s, 0.4)
			}
		}
	}
}

// pointedContent is for *p and p[i]. Where p is the address of a variable it asks about that, and otherwise how p came to point there.
func (t *tracer) pointedContent(w trail, load site, a address) {
	if _, pointer := origin(load.Proc, a.base); pointer.Kind == ir.Argument && a.indexes == nil {
		t.eachCaller(w, load.Proc, func(w trail, call site) {
			if int(pointer.Index) < len(call.arguments()) {
				given := call.arguments()[pointer.Index]
				if base := addressOf(call.Proc, given); base.members != nil || local(call.Proc, given) != nil {
					t.content(t.pass(w, call, call.Describe(given), "'%s' is passed to %s", nameOf(call.Proc, given), load.SourceName), call, given)
				}
			}
		})
	}
	if in, pointer := producer(load.Proc, a.base); in != nil && in.Op == ir.Load && local(load.Proc, in.Args[0]) != nil && a.indexes == nil {
		assignments, _ := site{load.Proc, pointer.Index}.assignments(in.Args[0])
		for _, s := range assignments {
			if given := s.instr().Args[1]; !isCall(s.instr()) && addressOf(s.Proc, given).members != nil {
				t.content(t.pass(w, s, s.Describe(a.base), "'%s' is set to '%s'", nameOf(s.Proc, a.base), nameOf(s.Proc, given)), s, given)
			}
		}
	}
	t.ask(w.as(wrongNumber).times(0.3), load.Proc, a.base)
	for _, index := range a.indexes {
		t.ask(w.as(wrongNumber).times(0.5), load.Proc, index)
	}
}

// write passes a store or a copy.
func (t *tracer) write(w trail, s site, suspicion float64) {
	in := s.instr()
	if isCall(in) {
		target := strings.TrimPrefix(nameOf(s.Proc, in.Args[1]), "&")
		t.suspect(t.pass(w, s, target, "'%s' is copied into", target), 0.05, fmt.Sprintf("the bad value may be copied into '%s' here", target), "Check what is copied")
		return
	}
	target := cmp.Or(s.DescribeTarget(in.Args[0]), "memory")
	w = t.pass(w, s, target, "'%s' is set to '%s'", target, nameOf(s.Proc, in.Args[1]))
	if local(s.Proc, in.Args[0]) == nil && (in.Args[1].Kind == ir.Result || in.Args[1].Kind == ir.Argument) {
		t.suspect(w, 0.08, w.last.text+", which may be the bad value", "Check the value that is stored")
	}
	if sum, _ := producer(s.Proc, in.Args[1]); w.fault == wrongNumber && sum != nil && (sum.Op == ir.Add || sum.Op == ir.Sub) && sum.Args[1].Kind == ir.Constant && s.Describe(sum.Args[0]) != target {
		t.suspect(w, 0.3, w.last.text+", which may be off", "Check the arithmetic against the size of the block")
	}
	if w.fault == wrongNumber && t.Report.Allocated != nil && countName.MatchString(s.Describe(in.Args[1])) && !countName.MatchString(target) {
		t.suspect(w, 0.9, w.last.text+", which as an index is one past the end", "Use the last index, or test the index before it is used")
	}
	t.assigned(w, s, in.Args[1], suspicion)
}

// resultOf enters a callee. A null or an error that it returns is rather the fault of a caller that does not test for it.
func (t *tracer) resultOf(w trail, call site) {
	callee, name := call.callee(), call.calleeName()
	test := map[fault]string{null: "null", errorCode: "an error, with IS_ERR"}[w.fault]
	if suspicion := t.mayFail(w.fault, call); test != "" && suspicion > 0 && !isTested(call, w.fault) {
		unchecked := w
		if w.last.Line != call.location().Line {
			unchecked = t.pass(w, call, name, "%s is called", name)
		}
		t.suspect(unchecked, suspicion, fmt.Sprintf("%s can fail, and its result is not checked", name), fmt.Sprintf("Test the result of %s for %s, before it is kept or used", name, test))
	} else if test != "" && suspicion > 0 {
		w = w.times(0.2)
	}
	if !t.isOwn[callee] {
		t.wrapped(w, call)
		for _, argument := range call.arguments() {
			t.ask(w.as(wrongNumber).times(0.3), call.Proc, argument)
		}
		return
	}
	w.depth, w.returnTo = -1, &call
	for at := range callee.Instrs {
		if s := (site{callee, int32(at)}); s.instr().Op == ir.Return && len(s.instr().Args) > 0 {
			if returned := s.instr().Args[0]; callee.Describe(returned) == "" {
				t.ask(w, callee, returned)
			} else {
				t.assigned(t.pass(w, s, callee.Describe(returned), "%s returns '%s'", name, callee.Describe(returned)), s, returned, 0.25)
			}
		}
	}
}

// mayFail is how likely a call is to give a null or an error. Allocations seldom do.
func (t *tracer) mayFail(f fault, call site) float64 {
	callee := call.callee()
	switch {
	case isAllocation(call):
		return 0.1
	case !t.isOwn[callee]:
		return map[bool]float64{true: 0.5}[callee != nil && !callee.Defined()]
	}
	for at := range callee.Instrs {
		s := site{callee, int32(at)}
		in := s.instr()
		isResult := in.Op == ir.Return || in.Op == ir.Store && local(callee, in.Args[0]) != nil && local(callee, in.Args[0]).Variable == nil
		if f == errorCode && isCall(in) && s.calleeName() == "ERR_PTR" || f == null && isResult && len(in.Args) > 0 && isNull(in.Args[len(in.Args)-1]) {
			return 0.7
		}
	}
	return 0
}

// isTested reports whether a function tests a call's result, or what it has stored it in.
func isTested(call site, f fault) bool {
	names := []string{call.Describe(call.result())}
	for at := int(call.at); at < len(call.Instrs); at++ {
		s := site{call.Proc, int32(at)}
		switch in := s.instr(); {
		case in.Op == ir.Store && in.Args[1] == call.result():
			names = append(names, call.DescribeTarget(in.Args[0]))
		case f == null && in.Op == ir.Compare && isNull(in.Args[1]) && slices.Contains(names, call.Describe(in.Args[0])),
			isCall(in) && strings.HasPrefix(s.calleeName(), "IS_ERR") && slices.Contains(names, call.Describe(in.Args[len(in.Args)-1])):
			return true
		}
	}
	return false
}
