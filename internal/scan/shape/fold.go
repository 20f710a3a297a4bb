package shape

import (
	"cmp"
	"slices"
)

// folder abstracts a heap, by forgetting the nodes that only their neighbours point to.
type folder struct {
	heap Heap
	// outside counts what points into a variable from outside the heap.
	outside func(Var) int
	// kept reports whether a cell has to stay one.
	kept func(*Chunk) bool
	// hopeful takes what some nodes own to be owned by all. That is no sound step, and only makes candidates.
	hopeful bool
}

// deepestPayload is how many levels of blocks a node may own.
const deepestPayload = 2

// fold applies the rule "two chained parts are one segment" until it no longer applies.
func (f *folder) fold() Heap {
	for i := 0; i < len(f.heap); i++ {
		if c := f.heap[i]; f.foldable(&c) && slices.ContainsFunc(c.Layout.Links, func(link int64) bool { return f.extend(c, link) }) {
			i = -1
		}
	}
	return f.heap
}

func (f *folder) foldable(c *Chunk) bool {
	return c.Kind == Segment || c.Kind == Cell && c.Layout.linked() && !c.Freed && !c.Optional && !f.kept(c)
}

func (f *folder) references(v Var) int { return f.heap.references(v) + f.outside(v) }

// extend folds a chunk together with the one that its link leads to, and reports whether it could.
func (f *folder) extend(first Chunk, link int64) bool {
	to, _ := first.field(link)
	next := f.heap.find(to.Var)
	if next == nil || to != (Value{Var: next.At}) || next.At == first.At || !sameLayout(first.Layout, next.Layout) || !f.foldable(next) {
		return false
	}
	before, hasBefore := first.field(first.Layout.Back)
	back, _ := next.field(first.Layout.Back)
	doubly := hasBefore && back == Value{Var: first.last()} && first.doubly() == (first.Kind == Segment) && next.doubly() == (next.Kind == Segment)
	if !f.hidden(&first, next, link, doubly) {
		return false
	}
	a, ok := f.abstract(first, link, doubly)
	b, alsoOK := f.abstract(*next, link, doubly)
	if !ok || !alsoOK {
		return false
	}
	payloads, ok := joinPayloads(a.Payloads, b.Payloads, f.hopeful)
	if !ok {
		return false
	}
	segment := b.Chunk
	segment.At, segment.Payloads, segment.From = first.At, payloads, a.From|b.From
	if doubly {
		segment.Last = next.last()
		segment.set(Field{Offset: first.Layout.Back, Value: before})
	}
	f.heap = append(f.heap.without(slices.Concat(a.parts, b.parts)...), segment)
	return true
}

// hidden reports whether nothing but their neighbours points to the nodes at which two chunks meet.
func (f *folder) hidden(first, next *Chunk, link int64, doubly bool) bool {
	if !doubly {
		return !first.doubly() && !next.doubly() && f.references(next.At) == 1
	}
	neighbours := 1
	if to, _ := next.field(link); next.Kind != Segment {
		if after := f.heap.find(to.Var); after != nil {
			if back, _ := after.field(next.Layout.Back); back.Var == next.At {
				neighbours++
			}
		}
	}
	return f.references(next.At) == neighbours && (first.Kind != Segment || f.references(first.Last) == 1)
}

// abstraction is a chunk seen as a segment, and the chunks that this stands for.
type abstraction struct {
	Chunk
	parts []Var
}

func (f *folder) abstract(c Chunk, link int64, doubly bool) (a abstraction, ok bool) {
	a.parts = []Var{c.At}
	if c.Kind == Segment {
		a.Chunk = c
		return a, c.Link == link
	}
	end, ok := c.field(link)
	if !ok {
		return a, false
	}
	a.Chunk = Chunk{Kind: Segment, At: c.At, Layout: c.Layout, Link: link, Fields: []Field{{Offset: link, Value: end}}, From: c.From}
	links := []int64{link}
	if doubly {
		links = append(links, c.Layout.Back)
	}
	a.Payloads, ok = f.payloads(&a, &c, links, 0)
	return a, ok
}

// payloads describes a cell's fields, other than its links, and adds the blocks that it owns to a.
func (f *folder) payloads(a *abstraction, c *Chunk, links []int64, depth int) (payloads []Payload, ok bool) {
	if c.Zeroed && c.Layout != nil {
		for _, m := range c.Layout.Pointers {
			if !slices.Contains(links, m.Offset) {
				payloads = append(payloads, Payload{Offset: m.Offset, Holds: Null})
			}
		}
	}
	for _, field := range c.Fields {
		if slices.Contains(links, field.Offset) {
			continue
		}
		p := Payload{Offset: field.Offset}
		switch block := f.heap.find(field.Value.Var); {
		case field.Value.isNull():
			p.Holds = Null
		case block == nil:
			if field.Written || field.Value.Var == untracked {
				p.Holds = Other
			}
		case block.Kind == Segment || sameLayout(block.Layout, a.Layout):
			return nil, false
		case block.Kind != Cell || f.kept(block) && block.From != allocated:
			p.Holds = Other
		case f.references(block.At) > 1 || field.Value.Offset != 0 || depth == deepestPayload:
			return nil, false
		default:
			a.parts, a.From = append(a.parts, block.At), a.From|block.From
			if p.Holds = Dangling; !block.Freed {
				p.Holds, p.Layout = Owned, block.Layout
				if p.Inner, ok = f.payloads(a, block, nil, depth+1); !ok {
					return nil, false
				}
			}
		}
		payloads = withPayload(payloads, p)
	}
	return payloads, true
}

// joinPayloads describes the nodes of two segments at once. It fails where that would lose track of a block.
func joinPayloads(a, b []Payload, hopeful bool) (joined []Payload, ok bool) {
	for _, either := range slices.Concat(a, b) {
		x, y := payloadAt(a, either.Offset), payloadAt(b, either.Offset)
		if y.Holds == Owned || y.Holds == Dangling && x.Holds != Owned {
			x, y = y, x
		}
		switch {
		case x.Holds == Owned && y.Holds == Owned:
			x.Layout = cmp.Or(x.Layout, y.Layout)
			if x.Inner, ok = joinPayloads(x.Inner, y.Inner, hopeful); !ok {
				return nil, false
			}
		case x.Holds == y.Holds:
		case x.Holds != Owned && x.Holds != Dangling:
			x.Holds = Other
		case y.Holds != Null && (y.Holds != untouched || !hopeful):
			return nil, false
		}
		joined = withPayload(joined, x)
	}
	return joined, true
}

// foldNow abstracts the heap. The cells of the precondition stay, so that callers find theirs again.
// keepArguments keeps new cells that hold one of the caller's values, such as a node just appended.
func (s *state) foldNow(cells Sources, keepArguments bool) {
	f := folder{heap: s.now, outside: s.held, hopeful: s.grown, kept: func(c *Chunk) bool {
		return c.From&cells != 0 || c.From == abduced && !c.Layout.linked() && s.held(c.At) > 0 ||
			keepArguments && c.From == allocated && slices.ContainsFunc(c.Fields, func(f Field) bool {
				return f.Value.isAddress() && s.now.find(f.Value.Var) == nil && s.given(f.Value.Var)
			})
	}}
	s.now = f.fold()
}

// foldPre generalises the precondition, but for what the path still uses.
func (s *state) foldPre() {
	f := folder{heap: s.pre, hopeful: true, kept: func(*Chunk) bool { return false }, outside: func(v Var) int {
		if s.now.find(v) != nil {
			return 1
		}
		return s.held(v) + s.now.references(v)
	}}
	s.pre = f.fold()
	for i := range s.pre {
		s.pre[i].Payloads = onlyOwned(s.pre[i].Payloads)
	}
}

// onlyOwned leaves out what a path merely found a member to be.
func onlyOwned(payloads []Payload) (owned []Payload) {
	for _, p := range payloads {
		if p.Holds == Owned {
			p.Inner = onlyOwned(p.Inner)
			owned = append(owned, p)
		}
	}
	return owned
}
