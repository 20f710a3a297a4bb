package shape

import "slices"

// match is the attempt to find a callee's precondition in the caller's heap. It leaves the state alone:
// where that knows too little, it says how to refine it for another attempt.
type match struct {
	s    *state
	spec *Spec
	// bound is indexed by the callee's variables, from 1.
	bound   []Value
	isBound []bool
	// nodes lists the caller's chunks that stand for each of the callee's; taken has their payloads too.
	nodes [][]Var
	taken []Var
	// refine is set by a match that failed but might succeed. Unless it abduces, its results cover the state.
	refine  func(*state) []*state
	abduces bool
	// dangling says that the callee needs a block that has been freed.
	dangling bool
}

func attempt(s *state, spec *Spec, args []Value) (m *match, fits bool) {
	m = &match{s: s, spec: spec, bound: make([]Value, spec.Vars+1), isBound: make([]bool, spec.Vars+1), nodes: make([][]Var, len(spec.Pre))}
	if len(args) < len(spec.Args) {
		return m, false
	}
	for i, pattern := range spec.Args {
		if !m.unify(pattern, args[i]) {
			return m, false
		}
	}
	done := make([]bool, len(spec.Pre))
	for range spec.Pre {
		i := 0
		for i < len(done) && (done[i] || !m.ready(&spec.Pre[i])) {
			i++
		}
		if i == len(done) || !m.chunk(i) {
			return m, false
		}
		done[i] = true
	}
	return m, true
}

func (m *match) known(pattern Value) bool { return !pattern.isAddress() || m.isBound[pattern.Var] }

func (m *match) value(pattern Value) Value {
	if pattern.isAddress() {
		return m.bound[pattern.Var].plus(pattern.Offset)
	}
	return pattern
}

func (m *match) ready(c *Chunk) bool {
	if c.Kind != Segment {
		return c.Kind == Global || m.isBound[c.At]
	}
	return m.walkable(*c) || c.doubly() && m.walkable(c.mirrored())
}

func (m *match) walkable(segment Chunk) bool {
	end, _ := segment.field(segment.Link)
	return m.isBound[segment.At] && m.known(end)
}

func (m *match) unify(pattern, value Value) bool {
	if !m.known(pattern) {
		m.bound[pattern.Var], m.isBound[pattern.Var] = value.plus(-pattern.Offset), true
		return true
	}
	return pattern.Var == untracked || m.same(m.value(pattern), value) == yes
}

func (m *match) same(a, b Value) answer {
	known := m.s.equal(a, b)
	if known == open {
		m.refine = func(s *state) []*state { return s.split(a, b) }
	}
	return known
}

// needs records a refinement that changes the state in place, and fails the match.
func (m *match) needs(abduces bool, change func(*state) bool) bool {
	m.abduces, m.refine = abduces, func(s *state) []*state {
		if change(s) {
			return []*state{s}
		}
		return nil
	}
	return false
}

func (m *match) chunk(i int) bool {
	c := &m.spec.Pre[i]
	if c.Kind == Global {
		global := m.s.now.global(c.Static)
		if global == nil {
			return m.needs(true, func(s *state) bool { return s.globalAt(c.Static).isAddress() })
		}
		if !m.unify(Value{Var: c.At}, Value{Var: global.At}) {
			return false
		}
	}
	if c.Kind == Segment {
		return m.segment(i)
	}
	at := m.bound[c.At]
	if c.Optional && at.isNull() {
		return true
	}
	cell := m.cell(at, c)
	if cell == nil {
		return false
	}
	m.nodes[i] = []Var{cell.At}
	return !slices.ContainsFunc(c.Fields, func(f Field) bool {
		value, ok := m.field(cell, at.Offset+f.Offset)
		return !ok || !m.unify(f.Value, value)
	})
}

// cell takes the caller's cell at an address, to stand for one like the callee's.
func (m *match) cell(at Value, like *Chunk) *Chunk {
	switch c := m.s.now.find(at.Var); {
	case !at.isAddress() || at.Offset == anywhere || slices.Contains(m.taken, at.Var):
	case c == nil:
		m.needs(true, func(s *state) bool {
			ok := s.abduceCell(at.Var, like.Optional)
			if ok && at.Offset == 0 && like.Layout != nil {
				s.learnType(at.Var, like.Layout, false)
			}
			return ok
		})
	case c.Kind == Segment:
		m.refine = func(s *state) []*state { return s.unfold(at.Var) }
	case c.Freed:
		m.dangling = true
	case c.Optional && !like.Optional:
		m.needs(false, func(s *state) bool { s.touch(at.Var); return true })
	case c.Layout == nil && like.Layout != nil && at.Offset == 0:
		m.needs(false, func(s *state) bool { s.learnType(at.Var, like.Layout, false); return true })
	default:
		m.taken = append(m.taken, c.At)
		return c
	}
	return nil
}

func (m *match) field(c *Chunk, offset int64) (Value, bool) {
	if value, found := c.field(offset); found || c.Kind == Segment {
		return value, found
	}
	at := c.At
	return Value{}, m.needs(c.From != allocated, func(s *state) bool { s.read(at, offset); return true })
}

// segment follows the caller's links from the start of one of the callee's segments to its end.
func (m *match) segment(i int) bool {
	want := &m.spec.Pre[i]
	if !m.walkable(*want) {
		backwards := want.mirrored()
		want = &backwards
	}
	pattern, _ := want.field(want.Link)
	at, end, last := m.bound[want.At], m.value(pattern), constant
	for {
		c := m.nodesAt(at, want, end, last)
		if c == nil || want.doubly() && !m.pointsBack(c, want, last) || !m.payloads(c, want.Payloads) {
			return false
		}
		if m.nodes[i], last = append(m.nodes[i], c.At), c.At; at.Var == c.At {
			last = c.last()
		}
		next, ok := m.field(c, want.Link)
		if !ok {
			return false
		}
		switch m.same(next, end) {
		case no:
			at = next
		case yes:
			return !want.doubly() || last != m.bound[want.At].Var && m.unify(Value{Var: want.Last}, Value{Var: last})
		default:
			return false
		}
	}
}

// nodesAt takes the caller's cell or segment at an address, as a part of the wanted segment.
func (m *match) nodesAt(at Value, want *Chunk, end Value, previous Var) *Chunk {
	switch c := m.s.now.find(at.Var); {
	case at.Offset != 0 || slices.Contains(m.taken, at.Var):
	case c == nil && m.s.suppliable(at.Var) && (end.isNull() || m.s.given(end.Var)):
		m.abduces, m.refine = true, func(s *state) []*state { return s.abduceSegment(*want, at.Var, previous, end) }
	case c == nil:
	case c.Kind != Segment:
		return m.cell(at, &Chunk{Layout: want.Layout})
	case c.doubly() && (c.Last == end.Var || c.At == end.Var):
		m.refine = func(s *state) []*state { return s.unfold(end.Var) }
	case at.Var == c.At && c.Link == want.Link && (c.doubly() || !want.doubly()), at.Var == c.Last && want.Link == c.Layout.Back:
		m.taken = append(m.taken, c.At)
		return c
	}
	return nil
}

func (m *match) pointsBack(c, want *Chunk, previous Var) bool {
	back, ok := m.field(c, want.back())
	if previous == constant {
		before, _ := want.field(want.back())
		return ok && m.unify(before, back)
	}
	return ok && m.same(back, Value{Var: previous}) == yes
}

// payloads checks that a cell or segment owns what the callee's nodes do.
func (m *match) payloads(c *Chunk, wanted []Payload) bool {
	for _, p := range wanted {
		if c.Kind == Segment {
			if !m.covers(c, payloadAt(c.Payloads, p.Offset), p, p) {
				return false
			}
			continue
		}
		value, ok := m.field(c, p.Offset)
		if !ok {
			return false
		}
		if value.isNull() {
			continue
		}
		if block := m.cell(value, &Chunk{Layout: p.Layout, Optional: true}); block == nil || !m.payloads(block, p.Inner) {
			return false
		}
	}
	return true
}

// covers checks one level of a segment's payload. whole is the payload that it is a level of.
func (m *match) covers(segment *Chunk, has, want, whole Payload) bool {
	switch has.Holds {
	case Owned:
		return !slices.ContainsFunc(want.Inner, func(p Payload) bool { return !m.covers(segment, payloadAt(has.Inner, p.Offset), p, whole) })
	case Dangling:
		m.dangling = true
	case untouched:
		if at := segment.At; segment.From&allocated == 0 {
			m.needs(true, func(s *state) (ok bool) {
				c := s.now.find(at)
				s.abducePayload(c.Layout, whole)
				c.Payloads, ok = joinPayloads(c.Payloads, []Payload{whole}, true)
				return ok
			})
		}
	default:
	}
	return has.Holds == Null
}

// abduceSegment asks the caller for the nodes from at to end. previous is the node before them, if there is one.
func (s *state) abduceSegment(like Chunk, at, previous Var, end Value) []*state {
	segment := Chunk{Kind: Segment, At: at, Layout: like.Layout, Link: like.Link, Payloads: like.Payloads}
	segment.set(Field{Offset: like.Link, Value: end})
	if !like.doubly() {
		s.require(segment)
		return []*state{s}
	}
	if previous == constant {
		previous = s.fresh()
	}
	segment.set(link(like.back(), previous))
	single := s.fork()
	single.require(Chunk{At: at, Layout: like.Layout, Fields: segment.Fields})
	if segment.Last = s.fresh(); like.Link == like.Layout.Back {
		segment = segment.mirrored()
	}
	s.require(segment)
	return []*state{s, single}
}
