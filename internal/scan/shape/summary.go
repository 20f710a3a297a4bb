package shape

import (
	"math/bits"
	"slices"
)

// Summary holds a function's specifications. It is immutable once made.
type Summary struct {
	Specs []Spec
}

// Spec says that from any heap that has Pre as a part, the function follows no link that is null or freed,
// and if it returns, has turned that part into one of Posts.
type Spec struct {
	// Args and Pre speak of the variables from 1 to Vars.
	Args  []Value
	Pre   Heap
	Vars  Var
	Posts []Post
}

// Post is one way in which a function ends. It has variables of its own.
type Post struct {
	// Names gives each variable of the precondition in those terms.
	Names   []Value
	Heap    Heap
	Unequal [][2]Value
	Result  Value
	Vars    Var
	Effects
}

// start returns the state in which a function is entered.
func (spec *Spec) start() *state {
	s := &state{pre: slices.Clone(spec.Pre), now: slices.Clone(spec.Pre), args: slices.Clone(spec.Args), vars: spec.Vars, result: unknown()}
	for i := range s.now {
		s.now[i].From = 1 << i
	}
	for v := range spec.Vars {
		s.names = append(s.names, Value{Var: v + 1})
	}
	return s
}

// cells returns the chunks of the precondition that are not segments.
func (spec *Spec) cells() (cells Sources) {
	for i, c := range spec.Pre {
		if c.Kind != Segment {
			cells |= 1 << i
		}
	}
	return cells
}

// nulls counts the arguments, and the pointers in cells, that the precondition needs to be null.
func (spec *Spec) nulls() (count int) {
	for _, arg := range spec.Args {
		if arg.isNull() {
			count++
		}
	}
	for _, c := range spec.Pre {
		for _, f := range c.Fields {
			if c.Kind != Segment && f.Value.isNull() {
				count++
			}
		}
	}
	return count
}

// aliases reports whether the precondition needs two arguments to point into one object.
func (spec *Spec) aliases() bool {
	for i, arg := range spec.Args {
		if arg.isAddress() && slices.ContainsFunc(spec.Args[:i], func(other Value) bool { return other.Var == arg.Var }) {
			return true
		}
	}
	return false
}

func (p *Post) state() *state {
	s := state{now: p.Heap, unequal: p.Unequal, names: p.Names, result: p.Result, vars: p.Vars, Effects: p.Effects}
	return s.fork()
}

// disposes reports whether all nodes of a chunk of the precondition have been freed.
func (p *Post) disposes(chunk int) bool {
	from := Sources(1) << chunk
	return p.Freed&from != 0 && p.Dropped&from == 0 &&
		!slices.ContainsFunc(p.Heap, func(c Chunk) bool { return c.From&from != 0 && !c.Freed && !c.Part })
}

// OnLists reports whether any specification speaks of a list segment. The summary may be nil.
func (s *Summary) OnLists() bool {
	return s != nil && slices.ContainsFunc(s.Specs, func(spec Spec) bool {
		return spec.Pre.hasSegment() || slices.ContainsFunc(spec.Posts, func(p Post) bool { return p.Heap.hasSegment() })
	})
}

// Disposal is a list, ending in null, of which a function frees every node whichever way it goes.
type Disposal struct {
	// The list starts at the argument, or at the pointer that is Offset bytes into it if Indirect.
	Argument int
	Indirect bool
	Offset   int64
	Link     int64
	// Payloads are freed too.
	Payloads []Payload
}

// Disposals returns the lists that the function frees. The summary may be nil.
func (s *Summary) Disposals() (disposals []Disposal) {
	if s == nil {
		return nil
	}
	for _, spec := range s.Specs {
		for i, c := range spec.Pre {
			if d, ok := spec.disposal(c); ok && len(spec.Posts) > 0 &&
				!slices.ContainsFunc(spec.Posts, func(p Post) bool { return !p.disposes(i) || p.keepsPart(i) }) &&
				!slices.ContainsFunc(disposals, func(old Disposal) bool { return old.Argument == d.Argument && old.Offset == d.Offset }) {
				disposals = append(disposals, d)
			}
		}
	}
	return disposals
}

func (p *Post) keepsPart(chunk int) bool {
	return slices.ContainsFunc(p.Heap, func(c Chunk) bool { return c.From&(1<<chunk) != 0 && !c.Freed })
}

// disposal says how to reach a segment that ends in null, if that takes at most one step from an argument
// and the specification asks for nothing else that a caller could fail to give.
func (spec *Spec) disposal(c Chunk) (Disposal, bool) {
	if end, _ := c.field(c.Link); c.Kind != Segment || !end.isNull() || spec.nulls() > 0 || spec.aliases() {
		return Disposal{}, false
	}
	head, cells := Value{Var: c.At}, bits.OnesCount64(uint64(spec.cells()))
	for i, arg := range spec.Args {
		d := Disposal{Argument: i, Link: c.Link, Payloads: c.Payloads}
		if arg == head {
			return d, cells == 0
		}
		if holder := spec.Pre.find(arg.Var); holder != nil && holder.Kind == Cell {
			if at := slices.IndexFunc(holder.Fields, func(f Field) bool { return f.Value == head }); at >= 0 {
				d.Indirect, d.Offset = true, holder.Fields[at].Offset
				return d, cells == 1
			}
		}
	}
	return Disposal{}, false
}
