package shape

import (
	"math"
	"slices"
)

// application turns the part of the caller's heap that a match found into one of the callee's postconditions.
// The rest, the frame, stays. So do the members of nodes that the callee does not know of.
type application struct {
	*match
	post *Post
	// t is the state being made. Its bound holds the postcondition's variables, from 1.
	t       *state
	isNamed []bool
}

// apply returns the state after a call, or nil if the call cannot end that way.
// It fails if the result cannot be expressed.
func (m *match) apply(post *Post) (after *state, ok bool) {
	a := application{match: m, post: post, t: m.s.fork(), isNamed: make([]bool, post.Vars+1)}
	if !a.assumeConditions() {
		return nil, true
	}
	if !a.enact() {
		return nil, false
	}
	a.t.result, a.t.bound, a.t.Leaks = a.translate(post.Result), nil, a.t.Leaks || post.Leaks
	return a.t, true
}

func (a *application) translate(v Value) Value {
	if v.isAddress() {
		return a.t.bound[v.Var].plus(v.Offset)
	}
	return v
}

// assumeConditions names the postcondition's variables, and assumes what the callee found out about the caller's.
func (a *application) assumeConditions() bool {
	t, count := a.t, int(a.post.Vars)+1
	t.bound = append(make([]Value, count), a.bound[1:]...)
	for v := 1; v < count; v++ {
		t.bound[v] = Value{Var: t.fresh()}
	}
	for i, name := range a.post.Names {
		switch {
		case !a.isBound[i+1]:
		case name.isAddress() && !a.isNamed[name.Var]:
			t.bound[name.Var], a.isNamed[name.Var] = t.bound[count+i].plus(-name.Offset), true
		case !t.assume(t.bound[count+i], a.translate(name), true):
			return false
		}
	}
	for _, c := range a.post.Heap {
		if a.isNamed[c.At] && !c.Optional && !t.assume(t.bound[c.At], Value{}, false) {
			return false
		}
	}
	t.bound = t.bound[:count]
	return !slices.ContainsFunc(a.post.Unequal, func(pair [2]Value) bool {
		return !t.assume(a.translate(pair[0]), a.translate(pair[1]), false)
	})
}

func (a *application) enact() bool {
	if !a.post.Changed && !a.showsNode() {
		for _, c := range a.post.Heap {
			if c.From == allocated {
				a.t.now = append(a.t.now, c.rewritten(a.translate))
			}
		}
		return true
	}
	frames := make([]frame, len(a.spec.Pre))
	for i := range frames {
		if a.spec.Pre[i].Kind == Segment && !a.consume(i, &frames[i]) {
			return false
		}
	}
	for i := range frames {
		if a.spec.Pre[i].Kind != Segment && !a.updateCell(i) {
			return false
		}
	}
	for _, c := range a.post.Heap {
		if (c.From&a.spec.cells() == 0 || c.Kind == Segment) && !a.produce(c, frames) {
			return false
		}
	}
	return true
}

// showsNode reports whether the callee hands out a node of one of the caller's lists, and so says where in it that is.
func (a *application) showsNode() bool {
	isNode := func(v Value) bool {
		c := a.post.Heap.find(v.Var)
		return c != nil && c.From&^(allocated|a.spec.cells()) != 0
	}
	return isNode(a.post.Result) || slices.ContainsFunc(a.post.Heap, func(c Chunk) bool {
		return c.From == allocated && slices.ContainsFunc(c.Fields, func(f Field) bool { return isNode(f.Value) })
	})
}

// frame is what the caller knows, and the callee does not, of the nodes of a segment.
type frame struct {
	payloads []Payload
	from     Sources
}

// consume takes the nodes that matched one of the callee's segments out of the heap.
func (a *application) consume(i int, into *frame) bool {
	t, want := a.t, &a.spec.Pre[i]
	f := folder{heap: t.now, outside: t.held, kept: func(*Chunk) bool { return false }}
	var parts []Var
	var ends Heap
	for n, v := range a.nodes[i] {
		c := *t.now.find(v)
		back, hasBack := c.field(want.Layout.Back)
		hasBack = hasBack && want.Layout.Back >= 0 && (want.doubly() || !back.isNull() || c.doubly())
		node, ok := f.abstract(c, want.Link, hasBack)
		if hasBack && !want.doubly() {
			node.Payloads = withPayload(node.Payloads, Payload{Offset: want.Layout.Back, Holds: Other})
		}
		if ok && n > 0 {
			node.Payloads, ok = joinPayloads(into.payloads, node.Payloads, t.grown)
		}
		if !ok || c.Kind == Local || c.Kind == Global {
			return false
		}
		into.payloads, into.from, parts = node.Payloads, into.from|node.From, append(parts, node.parts...)
		if ends = append(ends, Chunk{At: c.At, From: c.From, Freed: true}); c.doubly() {
			ends = append(ends, Chunk{At: c.Last, From: c.From, Freed: true})
		}
	}
	for _, known := range want.Payloads {
		if ownsMore(payloadAt(into.payloads, known.Offset), known) {
			return false
		}
		into.payloads = withPayload(into.payloads, Payload{Offset: known.Offset})
	}
	if t.now = t.now.without(parts...); a.post.disposes(i) {
		t.now = append(t.now, ends...)
	}
	a.record(i, into.from)
	return a.post.Freed&(1<<i) == 0 || !owns(into.payloads)
}

func ownsMore(has, known Payload) bool {
	return has.Holds == Owned && (known.Holds != Owned ||
		slices.ContainsFunc(has.Inner, func(p Payload) bool { return ownsMore(p, payloadAt(known.Inner, p.Offset)) }))
}

// record notes, in the caller's terms, what became of one of the callee's chunks.
func (a *application) record(chunk int, from Sources) {
	given := from &^ allocated
	a.t.Changed = a.t.Changed || a.post.Changed && given != 0
	if a.post.Freed&(1<<chunk) != 0 {
		a.t.Freed |= given
	}
	if a.post.Dropped&(1<<chunk) != 0 {
		a.t.Dropped, a.t.Leaks = a.t.Dropped|given, a.t.Leaks || from&allocated != 0
	}
}

// updateCell repeats on the caller's cell what the callee did to one of its precondition.
func (a *application) updateCell(i int) bool {
	pre := &a.spec.Pre[i]
	if len(a.nodes[i]) == 0 || a.t.now.find(a.nodes[i][0]) == nil {
		return true
	}
	image, at := a.post.Heap.find(a.post.Names[pre.At-1].Var), a.bound[pre.At]
	switch {
	case image == nil || image.Kind == Segment:
		return false
	case image.Freed:
		return a.t.release(at)
	case image.Zeroed:
		a.t.wipe(at, math.MaxInt64, true)
	}
	for _, f := range image.Fields {
		value := a.translate(f.Value)
		if old, found := a.t.now.find(at.Var).field(at.Offset + f.Offset); old != value || !found {
			a.t.write(at.plus(f.Offset), value)
		}
	}
	return true
}

// produce adds a chunk of the postcondition to the heap, with what the caller knew of its nodes.
func (a *application) produce(image Chunk, frames []frame) bool {
	c := image.rewritten(a.translate)
	if c.At <= constant || c.Freed && a.t.now.find(c.At) != nil {
		return true
	}
	c.From &= allocated
	var extra []Payload
	first := image.From&allocated == 0
	for i, f := range frames {
		if image.From&(1<<i) == 0 {
			continue
		}
		var ok bool
		if c.From |= f.from; first {
			extra, first = f.payloads, false
		} else if extra, ok = joinPayloads(extra, f.payloads, a.t.grown); !ok {
			return false
		}
	}
	if c.Freed || c.Part {
		extra = nil
	}
	for _, p := range extra {
		if _, seen := c.field(p.Offset); seen || payloadAt(c.Payloads, p.Offset).Holds != untouched {
			if extra = withPayload(extra, Payload{Offset: p.Offset}); p.Holds == Owned && !a.adopt(&c, p) {
				return false
			}
		} else if c.Kind == Segment {
			c.Payloads, extra = withPayload(c.Payloads, p), withPayload(extra, Payload{Offset: p.Offset})
		}
	}
	a.t.addCell(c, extra)
	return true
}

// adopt gives a block to a pointer that the callee only read from a node, and the caller knows to be owned.
func (a *application) adopt(c *Chunk, p Payload) bool {
	at := slices.IndexFunc(c.Fields, func(f Field) bool { return f.Offset == p.Offset && !f.Written })
	if at < 0 {
		return false
	}
	value := c.Fields[at].Value
	if !value.isAddress() {
		return value.isNull()
	}
	if a.t.now.find(value.Var) != nil {
		return false
	}
	a.t.addCell(Chunk{At: value.Var, Layout: p.Layout, From: c.From, Optional: true, Part: true}, p.Inner)
	return true
}
