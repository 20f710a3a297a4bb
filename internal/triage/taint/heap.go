package taint

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/ir"
)

// freeStack starts from the call that is known to have freed the block.
func (t *tracer) freeStack(w trail, stack crash.Stack) {
	if len(stack) == 0 {
		return
	}
	calls := t.callsAt(stack[0], "")
	at := slices.IndexFunc(calls, func(call site) bool { return destructorName.MatchString(call.calleeName()) })
	if len(calls) > 0 {
		call := calls[max(at, 0)]
		if name := call.calleeName(); at < 0 && strings.HasPrefix(name, "std::") && len(call.arguments()) > 0 {
			owner := strings.TrimPrefix(nameOf(call.Proc, call.arguments()[0]), "&")
			w = t.pass(w, call, owner, "%s frees what '%s' held", name, owner)
			t.suspect(w, 1, w.last.text+", while a pointer or reference to that is kept", fmt.Sprintf("Fetch the pointer from '%s' again after this line, or keep an index", owner))
			t.byFrames(w.times(0.7), stack[1:], called)
			return
		}
		if pointer, exists := freedBy(call); exists {
			t.freeing(w, release{call, pointer}, stack[1:], 0)
			return
		}
	}
	t.byFrames(w, stack, "the block is freed")
}

const called = "the call on the way there is made"

// byFrames suspects the calls of a stack, for want of more.
func (t *tracer) byFrames(w trail, stack crash.Stack, text string) {
	const most = 3
	for _, frame := range stack[:min(most, len(stack))] {
		w.last = t.add(w.last, frame, "", "%s", text)
		t.suspect(w, 0.5, text+" here", "Check what this line passes on, and who owns that afterwards")
		w, text = w.times(0.6), called
	}
}

// freeing climbs from a free to the function that has decided on it: one that only frees what it is given, and is named so, is seldom at fault.
func (t *tracer) freeing(w trail, r release, callers crash.Stack, depth int) {
	const deepest = 8
	name := nameOf(r.Proc, r.pointer)
	w = t.pass(w, r.site, name, "'%s' is freed by %s", name, r.calleeName())
	_, pointer := origin(r.Proc, addressOf(r.Proc, r.pointer).base)
	if pointer.Kind != ir.Argument {
		suspicion, reason, fix := 0.7, fmt.Sprintf("'%s' is freed while it is still in use", name), "Free it after its last use, and only once"
		if m, isMember := holderOf(r.Proc, r.pointer); isMember && r.returnsWithout(func(s site) bool { return slices.Contains(t.writes[m.field], s) }) && !t.freesHolder(r, m) {
			suspicion, reason = 1, fmt.Sprintf("'%s' is freed, and '%s' keeps pointing to it", name, m.name(r.Proc))
			fix = fmt.Sprintf("Set '%s' to NULL or to the new block after this line, or free it after its last use", m.name(r.Proc))
		} else if isMember && t.Report.Freed == nil {
			suspicion = 0.15
		}
		t.suspect(w, suspicion, reason, fix)
		t.byFrames(w.times(0.7), callers, called)
		return
	}
	if !destructorName.MatchString(r.SourceName) {
		t.suspect(w, 0.9, fmt.Sprintf("%s frees its argument '%s', which is still in use", r.SourceName, name), "Leave it to its owner, or first remove every other reference to it")
		w = w.times(0.6)
	} else if pointeeOf(r.Proc, r.pointer) != "" {
		t.suspect(w, 0.3, fmt.Sprintf("%s frees '%s' while something still points to it", r.SourceName, name), "Remove every other reference to it first")
	}
	calls := t.callers[r.Proc]
	if len(callers) > 0 {
		calls, callers = t.callsAt(callers[0], r.SourceName), callers[1:]
	}
	for _, call := range calls {
		if int(pointer.Index) < len(call.arguments()) && depth < deepest && (len(calls) == 1 || depth < 2) {
			t.freeing(t.among(w, call, len(calls)), release{call, call.arguments()[pointer.Index]}, callers, depth+1)
		}
	}
}

// freesHolder reports whether the function frees the object that a freed member is in, so that nothing is left dangling.
func (t *tracer) freesHolder(r release, m member) bool {
	return slices.ContainsFunc(t.frees, func(other release) bool {
		return other.Proc == r.Proc && r.Describe(other.pointer) == r.Describe(m.holder)
	})
}

// freesOf finds what may have freed the object, with no record of it: frees of the member that holds the pointer, or of the
// type that the pointer is in or points to.
func (t *tracer) freesOf(w trail, a access) {
	var holders []field
	types := []string{pointeeOf(a.Proc, a.base)}
	if m, isMember := holderOf(a.Proc, a.base); isMember {
		holders, types = append(holders, m.field), append(types, pointeeOf(a.Proc, m.holder))
	}
	matches := slices.DeleteFunc(slices.Clone(t.frees), func(r release) bool {
		m, isMember := holderOf(r.Proc, r.pointer)
		name := pointeeOf(r.Proc, r.pointer)
		return (!isMember || !slices.Contains(holders, m.field)) && (name == "" || !slices.Contains(types, name)) || r.Proc == a.Proc && r.at >= a.at
	})
	for _, r := range matches {
		t.freeing(t.among(w, r.site, len(matches)), r, nil, 0)
	}
}

// bounds looks at the tests that should have kept an access inside its block.
func (t *tracer) bounds(w trail, a access) {
	t.suspect(w, 0.3, "nothing keeps this access inside its block", "Compare the index or length with the size of the block first")
	for i := 1; isCall(a.instr()) && i < len(a.instr().Args); i++ {
		if length := a.instr().Args[i]; length.Shape.Class == ir.Int {
			t.ask(w.as(wrongNumber).times(0.7), a.Proc, length)
		}
	}
	for _, branch := range a.conditions() {
		next := t.condition(w.times(0.6), branch)
		if test, _ := producer(a.Proc, branch.instr().Args[0]); test != nil && test.Op == ir.Compare && (test.Predicate == ir.LessEqual || test.Predicate == ir.ULessEqual) {
			t.suspect(next, 1.2, fmt.Sprintf("'%s' lets the index reach the bound itself", next.last.variable), "Use <, if the bound is a count")
		}
	}
}

// allocation climbs to the call that has chosen the block's size.
func (t *tracer) allocation(w trail) {
	callee := ""
	stack := t.own(t.Report.Allocated)
	for i, frame := range stack {
		calls := t.callsAt(frame, callee)
		if callee = frame.Function; len(calls) == 0 {
			t.byFrames(w, crash.Stack{frame}, "the block is allocated")
			return
		}
		call := calls[max(0, slices.IndexFunc(calls, isAllocation))]
		for _, size := range slices.SortedStableFunc(slices.Values(call.arguments()), func(a, b ir.Value) int { return cmp.Compare(b.Shape.Bits, a.Shape.Bits) }) {
			if _, source := origin(call.Proc, size); size.Shape.Class != ir.Int || source.Kind == ir.Constant && !isAllocation(call) {
				continue
			} else if source.Kind == ir.Argument && i+1 < len(stack) {
				break
			}
			text := nameOf(call.Proc, size)
			w = t.pass(w, call, text, "the block is allocated with the size '%s'", text)
			t.suspect(w, 0.55, fmt.Sprintf("the size '%s' is too small for what is put in the block", text), "Allocate enough for the largest access")
			if _, source := origin(call.Proc, size); strings.HasPrefix(call.Describe(source), "strlen(") && strings.HasSuffix(call.Describe(source), ")") {
				t.suspect(w, 1, fmt.Sprintf("the size '%s' leaves no room for the zero that ends a string", text), "Allocate one byte more")
			}
			t.ask(w.as(wrongNumber).elsewhere().times(0.6), call.Proc, size)
			t.byFrames(w.times(0.6), stack[i+1:], called)
			return
		}
	}
}

// leak follows a new block up its stack, to the function that keeps it, and on to the members that it is kept in.
func (t *tracer) leak(w trail) {
	var callee, name string
	for i, frame := range t.stack {
		calls := t.callsAt(frame, callee)
		if callee = frame.Function; len(calls) == 0 {
			t.byFrames(w, t.stack[i:], "the block is allocated")
			return
		}
		call := calls[max(0, slices.IndexFunc(calls, isAllocation))]
		isReturned, keepers, typeName := fateOf(call)
		name = cmp.Or(name, typeName)
		// The callee has left the block at an address that it was given.
		if i > 0 && call.instr().Shape.Class != ir.Pointer && !slices.ContainsFunc(call.arguments(), func(v ir.Value) bool { return local(call.Proc, v) != nil }) {
			isReturned = true
		}
		w = t.pass(w, call, call.calleeName(), "%s has the block from %s", call.SourceName, call.calleeName())
		for _, keeper := range keepers {
			t.neverFreed(w, keeper, name)
			t.overwritten(w, keeper)
		}
		if name != "" {
			t.typeNeverFreed(w, name)
		}
		if !isReturned || keepers != nil {
			t.suspect(w, 0.6, call.SourceName+" owns the new block, and may lose it or leave it where nothing frees it", "Free the block on every way out that does not keep it")
			w = w.times(0.7)
		}
		if typeName != "" {
			t.suspect(w, 0.3, call.SourceName+" may drop a link as it sets the block up", "Check that the new block and its neighbours can still be reached")
		}
		if !isReturned {
			t.byFrames(w, t.stack[i+1:], called)
			return
		}
	}
}

// fateOf reports whether a function returns a call's result, and gives the stores of it in members, and the struct that it is taken for.
func fateOf(call site) (isReturned bool, keepers []site, typeName string) {
	has := map[ir.Value]bool{call.result(): true}
	for at := int(call.at); at < len(call.Instrs); at++ {
		s := site{call.Proc, int32(at)}
		switch in := s.instr(); {
		case in.Op == ir.Store && has[in.Args[1]] && local(s.Proc, in.Args[0]) != nil:
			has[in.Args[0]] = true
		case in.Op == ir.Store && has[in.Args[1]] && addressOf(s.Proc, in.Args[0]).members != nil:
			keepers = append(keepers, s)
		case in.Op == ir.Store && has[in.Args[1]]:
			_, target := origin(s.Proc, in.Args[0])
			isReturned = isReturned || target.Kind == ir.Argument
		case in.Op == ir.Return:
			isReturned = isReturned || slices.ContainsFunc(in.Args, func(v ir.Value) bool { return has[v] })
		case in.Op == ir.Load && local(s.Proc, in.Args[0]) == nil || isCall(in):
		default:
			if in.Op == ir.Load && has[in.Args[0]] {
				typeName = cmp.Or(typeName, pointeeOf(s.Proc, s.result()))
			}
			has[s.result()] = has[s.result()] || slices.ContainsFunc(in.Args, func(v ir.Value) bool { return has[v] })
		}
	}
	return isReturned, keepers, typeName
}

// neverFreed suspects the functions that free an object's other members, if nothing frees the one that a block is kept in.
func (t *tracer) neverFreed(w trail, keeper site, typeName string) {
	members := addressOf(keeper.Proc, keeper.instr().Args[0]).members
	m, whole, suspicion := members[0], members[len(members)-1], 0.9
	var others []release
	for _, r := range t.frees {
		held, isMember := holderOf(r.Proc, r.pointer)
		if isMember && held.field == m.field {
			return
		}
		// The members of a list are freed through a variable that walks it.
		if typeName != "" && typeName == pointeeOf(r.Proc, r.pointer) {
			suspicion = 0.25
		}
		if in, _ := origin(r.Proc, r.pointer); whole.typeName() == "struct "+pointeeOf(r.Proc, r.pointer) && destructorName.MatchString(r.SourceName) ||
			isMember && slices.ContainsFunc(addressOf(r.Proc, in.Args[0]).members, func(outer member) bool { return outer.owner == whole.owner }) {
			others = append(others, r)
		}
	}
	name := m.name(keeper.Proc)
	w = t.pass(w, keeper, name, "the block is kept in '%s'", cmp.Or(keeper.DescribeTarget(keeper.instr().Args[0]), name))
	for _, r := range others {
		next := t.pass(w, r.site, r.Describe(r.pointer), "'%s' is freed", nameOf(r.Proc, r.pointer))
		t.suspect(next, suspicion, fmt.Sprintf("%s frees the object or its other members, and nothing frees '%s'", r.SourceName, name), fmt.Sprintf("Free '%s' here too", name))
	}
}

// overwritten suspects the stores that replace a kept block and free nothing, and most those that do not even look at it.
func (t *tracer) overwritten(w trail, keeper site) {
	m := addressOf(keeper.Proc, keeper.instr().Args[0]).members[0]
	writes := t.writes[m.field]
	for _, s := range writes {
		isSettingUp := slices.ContainsFunc(t.fillings[m.owner], func(f *filling) bool { return f.isNew && slices.Contains(f.writes[m.offset], s) })
		isBlind := s.walkBack(func(before site) bool {
			in := before.instr()
			return in.Op == ir.Load && slices.ContainsFunc(addressOf(s.Proc, in.Args[0]).members, func(read member) bool { return read.field == m.field })
		})
		if name := m.name(keeper.Proc); s.Proc != keeper.Proc && s.instr().Op == ir.Store && !isSettingUp &&
			(isBlind || !slices.ContainsFunc(t.frees, func(r release) bool { return r.Proc == s.Proc })) {
			next := t.pass(t.pass(w, keeper, name, "the block is kept in '%s'", name), s, name, "'%s' is overwritten", name)
			t.suspect(next, map[bool]float64{false: 0.5, true: 1}[isBlind]/math.Pow(float64(len(writes)-1), 0.5), fmt.Sprintf("'%s' is overwritten, and the block in it is not freed first", name), fmt.Sprintf("Free the old '%s' before this line", name))
		}
	}
}

// typeNeverFreed suspects the functions that are named as destructors of a struct, and do not free it.
func (t *tracer) typeNeverFreed(w trail, name string) {
	for _, p := range t.procs {
		for at := 0; releaserName.MatchString(p.SourceName) && !strings.Contains(strings.ToLower(p.SourceName), "freez") && at < len(p.Params); at++ {
			parameter := ir.Value{Kind: ir.Argument, Shape: p.Params[at].Shape, Index: int32(at)}
			isFreed := slices.ContainsFunc(t.frees, func(r release) bool { return r.Proc == p && pointeeOf(p, r.pointer) == name })
			if pointeeOf(p, parameter) == name && !isFreed {
				next := t.pass(w, site{p, 0}, p.Params[at].Name, "%s is given a %s", p.SourceName, name)
				t.suspect(next, 0.8, fmt.Sprintf("%s does not free '%s' itself", p.SourceName, p.Params[at].Name), fmt.Sprintf("Free '%s' at its end", p.Params[at].Name))
			}
		}
	}
}
