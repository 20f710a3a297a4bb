package shape

import "slices"

// state is a symbolic heap at one point, with the precondition that leads to it.
type state struct {
	pre, now Heap
	unequal  [][2]Value
	args     []Value
	// names holds what each variable of the candidate precondition has become. It is dropped once the precondition grows.
	names     []Value
	registers []Value
	// bound holds a callee's variables during a call.
	bound  []Value
	result Value
	// loose are values read from the nodes of a segment, of which the precondition says nothing yet.
	loose []looseValue
	vars  Var
	Effects
	// grown says that the path has abduced something, so that it infers and no longer checks.
	grown bool
}

type looseValue struct {
	value  Var
	layout *Layout
	offset int64
}

// Effects is what a path did that its final heap does not show.
type Effects struct {
	// Freed and Dropped are the chunks of the precondition of which a node was freed, or made unreachable.
	Freed, Dropped Sources
	// Changed says that a pointer in the caller's memory was written, or a block of it freed.
	Changed bool
	// Leaks says that a new block was made unreachable.
	Leaks bool
}

func (s *state) fork() *state {
	t := *s
	t.pre, t.now, t.unequal = slices.Clone(s.pre), slices.Clone(s.now), slices.Clone(s.unequal)
	t.args, t.names, t.registers, t.bound = slices.Clone(s.args), slices.Clone(s.names), slices.Clone(s.registers), slices.Clone(s.bound)
	t.loose = slices.Clip(s.loose)
	return &t
}

func (s *state) fresh() Var {
	s.vars++
	return s.vars
}

// roots returns the values that are held outside the heap.
func (s *state) roots() [4][]Value { return [...][]Value{s.args, s.names, s.registers, s.bound} }

// held counts the roots that point into v.
func (s *state) held(v Var) (count int) {
	for _, values := range s.roots() {
		for _, value := range values {
			if value.Var == v {
				count++
			}
		}
	}
	if s.result.Var == v {
		count++
	}
	return count
}

func (s *state) rewrite(replace func(Value) Value) {
	for _, values := range s.roots() {
		for i, value := range values {
			values[i] = replace(value)
		}
	}
	for _, h := range []Heap{s.pre, s.now} {
		for i := range h {
			h[i] = h[i].rewritten(replace)
		}
	}
	for i, pair := range s.unequal {
		s.unequal[i] = [2]Value{replace(pair[0]), replace(pair[1])}
	}
	s.result = replace(s.result)
}

// answer is the outcome of a question that a state may leave open.
type answer uint8

const (
	no answer = iota
	yes
	// open can be settled by a case split, and lost cannot.
	open
	lost
)

func (s *state) equal(a, b Value) answer {
	if a.Var < b.Var {
		a, b = b, a
	}
	x, y := s.now.find(a.Var), s.now.find(b.Var)
	switch {
	case b.Var == untracked || a.Var == b.Var && (a.Offset == anywhere || b.Offset == anywhere):
		return lost
	case a == b:
		return yes
	case a.Var == b.Var, x != nil && (y != nil || b.Var == constant && (!x.Optional || a.Offset != 0 || !b.isNull())),
		slices.Contains(s.unequal, [2]Value{a, b}), slices.Contains(s.unequal, [2]Value{b, a}):
		return no
	// What the function made is not what its caller gave it.
	case b.Var != constant && (x != nil && x.From == allocated && s.given(b.Var) || y != nil && y.From == allocated && s.given(a.Var)):
		return no
	case a.Offset != 0 || b.Offset != 0:
		return lost
	}
	return open
}

// given reports whether the precondition mentions v, so that the caller knows it.
func (s *state) given(v Var) bool {
	return s.pre.references(v) > 0 || slices.ContainsFunc(s.args, func(arg Value) bool { return arg.Var == v })
}

// assume narrows the state to where two values are equal, or are not, and reports whether that can be.
func (s *state) assume(a, b Value, same bool) bool {
	switch known := s.equal(a, b); known {
	case yes, no:
		return same == (known == yes)
	case lost:
		return true
	default:
	}
	// The value that goes is one without a chunk, or an optional block that turns out to be null.
	if a.Var == constant || b.Var != constant && s.now.find(a.Var) != nil {
		a, b = b, a
	}
	if !same {
		if s.now.find(a.Var) == nil {
			s.unequal = append(s.unequal, [2]Value{a, b})
		}
		for _, h := range []Heap{s.now, s.pre} {
			if c := h.find(a.Var); c != nil {
				c.Optional = false
			}
		}
		return true
	}
	if b.isNull() {
		s.now, s.pre = s.now.vanished(a.Var), s.pre.vanished(a.Var)
	}
	s.rewrite(func(v Value) Value {
		if v.Var == a.Var {
			return b.plus(v.Offset)
		}
		return v
	})
	return true
}

// vanished removes an optional block that is not there, and the payloads that hung off it.
func (h Heap) vanished(v Var) Heap {
	c := h.find(v)
	if c == nil {
		return h
	}
	fields := c.Fields
	h = h.without(v)
	for _, f := range fields {
		if inner := h.find(f.Value.Var); inner != nil && inner.Part && h.references(inner.At) == 0 {
			h = h.vanished(inner.At)
		}
	}
	return h
}

// split settles an open equality. It uses s up.
func (s *state) split(a, b Value) []*state {
	same := s.fork()
	same.assume(a, b, true)
	s.assume(a, b, false)
	return []*state{s, same}
}
