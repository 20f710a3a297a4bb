package shape

import (
	"slices"

	"github.com/memward/memward/internal/ir"
)

func (s *state) grow() { s.grown, s.names = true, nil }

// require adds a chunk to the precondition, and so to the heap.
func (s *state) require(c Chunk) {
	s.grow()
	s.pre = append(s.pre, c)
	c.From = abduced
	s.now = append(s.now, c)
}

// suppliable reports whether the caller could have put something at v, of which the path knows nothing.
func (s *state) suppliable(v Var) bool {
	return v > constant && s.pre.find(v) == nil && s.given(v)
}

// abduceCell asks the caller for an object at v, and reports whether it can be asked.
func (s *state) abduceCell(v Var, optional bool) bool {
	if s.suppliable(v) {
		s.require(Chunk{At: v, Optional: optional && s.equal(Value{Var: v}, Value{}) == open})
		return true
	}
	at := slices.IndexFunc(s.loose, func(l looseValue) bool { return l.value == v })
	if at < 0 {
		return false
	}
	s.abducePayload(s.loose[at].layout, Payload{Offset: s.loose[at].offset, Holds: Owned})
	s.now = append(s.now, Chunk{At: v, From: abduced, Optional: optional, Part: true})
	return true
}

// abducePayload asks the caller that its segments of a type own a payload.
func (s *state) abducePayload(layout *Layout, p Payload) {
	s.grow()
	for i, c := range s.pre {
		if c.Kind == Segment && sameLayout(c.Layout, layout) {
			s.pre[i].Payloads, _ = joinPayloads(c.Payloads, []Payload{p}, true)
		}
	}
}

// globalAt returns the address of a global.
func (s *state) globalAt(static *ir.Static) Value {
	if s.now.global(static) == nil {
		s.require(Chunk{Kind: Global, At: s.fresh(), Static: static})
	}
	return Value{Var: s.now.global(static).At}
}

// touch notes that the cell at v was accessed, and so is there.
func (s *state) touch(v Var) {
	s.now.find(v).Optional = false
	if c := s.pre.find(v); c != nil && c.Optional {
		c.Optional = false
		s.grow()
	}
}

// read returns a pointer in the cell at v. One that the path has not seen is whatever the caller left there.
func (s *state) read(v Var, offset int64) Value {
	c := s.now.find(v)
	if value, found := c.field(offset); found {
		return value
	}
	f := Field{Offset: offset, Value: unknown()}
	switch given := s.pre.find(v); {
	case c.From == allocated:
	case given != nil && given.Kind != Segment:
		f.Value = Value{Var: s.fresh()}
		given.set(f)
		s.grow()
	default:
		f.Value = Value{Var: s.fresh()}
		s.loose = append(s.loose, looseValue{f.Value.Var, c.Layout, offset})
	}
	c.set(f)
	return f.Value
}

// learnType notes the type of the cell at v. A new node of a doubly linked list is taken to point to the
// neighbours that point to it.
func (s *state) learnType(v Var, layout *Layout, doubly bool) {
	c, given := s.now.find(v), s.pre.find(v)
	if c.Layout != nil {
		return
	}
	if c.Layout = layout; given == nil || given.Kind == Segment {
		return
	}
	if given.Layout = layout; !doubly || !s.grown || len(c.Fields) > 0 {
		return
	}
	for _, way := range [][2]int64{{layout.Links[0], layout.Back}, {layout.Back, layout.Links[0]}} {
		f := Field{Offset: way[0], Value: Value{Var: s.fresh()}}
		for _, other := range s.pre {
			if to, _ := other.field(way[1]); to == (Value{Var: v}) && sameLayout(other.Layout, layout) {
				if f.Value.Var = other.At; way[0] == layout.Back {
					f.Value.Var = other.last()
				}
			}
		}
		c.set(f)
		given.set(f)
	}
}
