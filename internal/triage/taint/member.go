package taint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/memward/memward/internal/ir"
)

// memberContent asks about every write to a member, and every place that should have had one.
func (t *tracer) memberContent(w trail, load site, a address) {
	for i, m := range a.members {
		name := m.name(load.Proc)
		if w.fault == overrun {
			t.overruns(w, m, name)
			continue
		}
		// A member that is a struct may be written as a whole.
		writes := t.writes[m.field]
		if i > 0 {
			w = w.times(0.5)
		}
		isEverGiven := t.isCopied[m.owner] || strings.HasPrefix(m.owner, "union") || t.handOvers[m.field] != nil || slices.ContainsFunc(writes, givesValue) || slices.ContainsFunc(t.fillings[m.owner], func(f *filling) bool {
			return writes == nil && f.writes[m.offset] != nil
		})
		for _, s := range writes {
			if isCall(s.instr()) || i == 0 && (load.instr().Op != ir.Load || s.instr().Args[1].Shape == load.instr().Shape) {
				t.write(t.among(w, s, len(writes)), s, t.oddness(s, m, isEverGiven))
			}
		}
		// Structs that start alike are cast to one another.
		for _, s := range t.clearings[namedField{name, m.offset}] {
			if i == 0 && w.fault == null && !slices.Contains(writes, s) {
				t.write(t.among(w, s, len(writes)+1).times(0.4), s, 0.6)
			}
		}
		if !m.isElement && (i == 0 || !a.members[i-1].isOverlaid()) {
			t.omissions(w, m, name, isEverGiven)
		}
		for _, call := range t.handOvers[m.field] {
			for _, given := range call.arguments() {
				if own := addressOf(call.Proc, given).members; own != nil && own[0].field == m.field && own[0].own == given && t.isOwn[call.callee()] {
					t.setThrough(t.among(w, call, len(writes)+len(t.handOvers[m.field])).times(0.7), call, given)
				}
			}
		}
	}
	for _, index := range a.indexes {
		t.ask(w.as(wrongNumber).times(0.6), load.Proc, index)
	}
	// It may be the right member of the wrong object.
	if w.fault == unset {
		t.ask(w.times(0.4), load.Proc, a.base)
	} else {
		t.ask(w.as(wrongNumber).times(0.2), load.Proc, a.base)
	}
}

func givesValue(s site) bool { return isCall(s.instr()) || !isNull(s.instr().Args[1]) }

// oddness says how suspicious it would be for a store to write a constant. Clearing a new object's members is usual.
func (t *tracer) oddness(s site, m member, isEverGiven bool) float64 {
	const constructs = 3
	odd := 0.6
	for _, f := range t.fillings[m.owner] {
		if slices.Contains(f.writes[m.offset], s) && (f.isBlank || len(f.writes) >= constructs) {
			odd = 0.3
		}
	}
	// So it is for callers to give the member its value.
	if slices.ContainsFunc(t.writes[m.field], func(other site) bool {
		return givesValue(other) && slices.ContainsFunc(t.callers[s.Proc], func(call site) bool { return call.Proc == other.Proc && call.Proc != s.Proc })
	}) {
		odd *= 0.7
	}
	if !isEverGiven {
		odd = 2
	}
	if s.instr().Op == ir.Store && s.instr().Args[1].Kind == ir.Constant {
		odd *= neglect(t.ignoredParameter(s.Proc), addressOf(s.Proc, s.instr().Args[0]).members[0].name(s.Proc))
	}
	return odd
}

// neglect is more than 1 if a function ignores a parameter, and most if that is named like the member.
func neglect(ignored, member string) float64 {
	switch {
	case ignored == "":
		return 1
	case strings.HasPrefix(member, ignored) || strings.HasPrefix(ignored, member):
		return 3
	}
	return 1.5
}

// omissions finds the functions that fill an object, but not this member, or not always.
func (t *tracer) omissions(w trail, m member, name string, isEverGiven bool) {
	largest, isGivenLater := 0, false
	fillings := t.fillings[m.owner]
	for _, f := range fillings {
		largest = max(largest, len(f.writes))
		isGivenLater = isGivenLater || !f.isNew && slices.ContainsFunc(f.writes[m.offset], givesValue)
	}
	for _, f := range fillings {
		own := f.writes[m.offset]
		// The function that sets most members is the one that sets the object up.
		suspicion := float64(len(f.writes)) / float64(largest) * min(1, float64(len(f.writes)+1)/float64(min(len(t.members[m.owner]), 5)))
		if suspicion *= 0.7; !f.isNew {
			// It may only be changing an object that was set up long ago.
			suspicion *= min(1, 1.2*float64(len(f.writes))/float64(len(t.members[m.owner])))
		}
		text := map[bool]string{true: "sets up '%s', but not its '%s'", false: "writes other members of '%s', but not its '%s'"}[f.isNew]
		if own != nil {
			if slices.Contains(own, f.first) || !f.first.returnsWithout(func(s site) bool { return slices.Contains(own, s) }) {
				continue
			}
			suspicion, text = suspicion*map[bool]float64{false: 0.3, true: 0.8}[f.isBlank], "sets up '%s', but its '%s' only on some ways"
		}
		if own == nil {
			suspicion = max(suspicion, 0.6*f.likeness(fillings, m.offset))
		}
		// To zero a member is to set it, if something gives it a value later.
		if (w.fault != null || isGivenLater) && f.isZeroed() {
			suspicion *= 0.3
		}
		if own == nil && t.isSetNearby(f, m.field) {
			suspicion *= 0.4
		}
		// A member that is read, and that nothing gives a value, is almost surely the bug.
		if !isEverGiven && own == nil {
			suspicion = map[bool]float64{false: 0.3, true: 1}[f.isNew] + 2*suspicion
		}
		object := cmp.Or(f.first.DescribeTarget(f.object), "an object")
		text = f.first.SourceName + " " + fmt.Sprintf(text, object, name)
		reason := text
		if ignored := t.ignoredParameter(f.first.Proc); ignored != "" && own == nil {
			suspicion, reason = suspicion*neglect(ignored, name), fmt.Sprintf("%s, and never uses its parameter '%s'", text, ignored)
		}
		t.suspect(t.pass(t.among(w, f.first, 1), f.first, name, "%s", text), suspicion, reason, fmt.Sprintf("Give '%s' a value here, on every way through %s", name, f.first.SourceName))
	}
}

// likeness is 1 if another filling sets just the same members, and also the one at an offset.
func (f *filling) likeness(others []*filling, offset int64) (best float64) {
	for _, other := range others {
		if f.isNew != other.isNew || !slices.ContainsFunc(other.writes[offset], givesValue) {
			continue
		}
		shared := 0
		for at := range f.writes {
			shared += min(1, len(other.writes[at]))
		}
		best = max(best, map[bool]float64{false: 0.2, true: 1}[f.isNew]*float64(shared)/float64(len(f.writes)+len(other.writes)-1-shared))
	}
	return best
}

func (f *filling) isZeroed() bool {
	p := f.first.Proc
	_, object := origin(p, f.object)
	for at := range f.first.at {
		if call := (site{p, at}); isCall(call.instr()) && (call.result() == object && zeroingName.MatchString(call.calleeName()) ||
			copierName.MatchString(call.calleeName()) && len(call.arguments()) > 0 && p.Describe(call.arguments()[0]) == p.Describe(f.object)) {
			return true
		}
	}
	return false
}

// isSetNearby reports whether a function that is called by the one that fills an object writes the member.
func (t *tracer) isSetNearby(f *filling, wanted field) bool {
	return slices.ContainsFunc(t.writes[wanted], func(s site) bool {
		return s.Proc != f.first.Proc && slices.ContainsFunc(t.callers[s.Proc], func(call site) bool { return call.Proc == f.first.Proc })
	})
}

// overruns finds the writes to the array that lies before a member.
func (t *tracer) overruns(w trail, m member, name string) {
	var array *ir.Member
	for _, other := range t.members[m.owner] {
		if other.Elements >= 0 && other.Offset < m.offset && (array == nil || other.Offset > array.Offset) {
			array = other
		}
	}
	if array == nil {
		return
	}
	before := field{m.owner, array.Offset}
	writes := slices.Concat(t.writes[before], t.handOvers[before])
	for _, s := range writes {
		at := slices.IndexFunc(s.instr().Args, func(v ir.Value) bool {
			members := addressOf(s.Proc, v).members
			return members != nil && members[0].field == before
		})
		a := addressOf(s.Proc, s.instr().Args[at])
		if !isCall(s.instr()) && a.indexes == nil {
			continue
		}
		target := a.members[0].name(s.Proc)
		next := t.pass(t.among(w, s, len(writes)), s, target, "'%s' is written, which has %d elements and lies before '%s'", target, array.Elements, name)
		t.suspect(next, map[bool]float64{false: 0.3, true: 0.9}[slices.Contains(t.writes[before], s)],
			fmt.Sprintf("a write past the end of '%s' would overwrite '%s'", target, name), fmt.Sprintf("Keep the write within the %d elements of '%s'", array.Elements, target))
	}
}

// unlinkings finds the other calls that take an entry off its list.
func (t *tracer) unlinkings(w trail, a access) {
	if a.members == nil || !isCall(a.instr()) {
		return
	}
	t.suspect(w, 0.3, "the entry is not on a list here", "Find out whether the entry is on a list before it is taken off")
	calls := t.handOvers[a.members[0].field]
	for _, call := range calls {
		if name := call.calleeName(); call != a.site && name == a.calleeName() {
			next := t.pass(t.among(w, call, len(calls)), call, a.members[0].name(a.Proc), "%s takes the entry off its list", name)
			t.suspect(next, 0.9, name+" leaves the entry poisoned, and it is taken off again later", "Use list_del_init here, or take the entry off in one place only")
		}
	}
}

// wrapped follows the result of a library's method, such as a smart pointer's, to the calls that empty the member that it is called on.
func (t *tracer) wrapped(w trail, call site) {
	if len(call.arguments()) == 0 || w.fault != null {
		return
	}
	members := addressOf(call.Proc, call.arguments()[0]).members
	if members == nil {
		return
	}
	name, calls := members[0].name(call.Proc), t.handOvers[members[0].field]
	for _, other := range calls {
		if emptier := other.calleeName(); emptierName.MatchString(emptier) {
			next := t.pass(t.among(w, other, len(calls)), other, name, "'%s' is given to %s", name, emptier)
			t.suspect(next, map[bool]float64{false: 0.9, true: 0.4}[strings.HasSuffix(emptier, "=")],
				fmt.Sprintf("%s may leave '%s' empty, and it is used afterwards", emptier, name), fmt.Sprintf("Test '%s' where it is used, or do not empty it here", name))
		}
	}
}
