package shape

import (
	"math"

	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/ir"
)

// Callee is what is known of the target of a call.
type Callee struct {
	// Summary is that of a function of the program, or nil.
	Summary *Summary
	// Itself marks a recursive call.
	Itself bool
	// Library says that the function touches nothing but its arguments.
	Library bool
	// Allocates says that it returns a new block or, unless NeverNull, null.
	Allocates, NeverNull, Zeroed bool
	// Frees is one more than the index of the argument that it frees.
	Frees int
	// Fills says that it sets each byte of its first argument to its second.
	Fills   bool
	Effects flow.Effects
}

func (r *run) call(s *state, id int32, in *ir.Instr) {
	callee := r.callees[id]
	args := make([]Value, len(in.Args)-1)
	for i, arg := range in.Args[1:] {
		args[i] = r.value(s, arg)
	}
	switch {
	case callee.Itself:
		r.callBySpec(s, id, r.assumed, args)
	case callee.Summary != nil:
		r.callBySpec(s, id, callee.Summary.Specs, args)
	case callee.Frees > 0 && callee.Frees <= len(args) && !callee.Allocates:
		r.free(s, id, args[callee.Frees-1])
	default:
		r.callOpaque(s, id, args)
	}
}

func (r *run) free(s *state, id int32, block Value) {
	if block.isAddress() {
		if !r.reach(s, id, block, true) {
			return
		}
		if !s.release(block) {
			r.fail(s)
			return
		}
	}
	r.give(s, id, unknown())
}

// callBySpec uses the first specification whose precondition the heap has. Failing that it refines the state:
// by a case split if one may help, and else by abducing what each specification lacks.
func (r *run) callBySpec(s *state, id int32, specs []Spec, args []Value) {
	var split *match
	var lacking []*match
	dangling := false
	for i := range specs {
		r.steps += 1 + len(specs[i].Pre)
		switch m, fits := attempt(s, &specs[i], args); {
		case fits:
			r.enact(m, id)
			return
		case m.refine == nil:
			dangling = dangling || m.dangling
		case m.abduces:
			lacking = append(lacking, m)
		case split == nil:
			split = m
		}
	}
	switch {
	case split != nil:
		r.retry(split.refine(s), id)
	case len(lacking) > 0:
		refined := false
		for _, m := range lacking {
			cases := m.refine(s.fork())
			refined = refined || len(cases) > 0
			r.retry(cases, id)
		}
		if !refined {
			r.fail(s)
		}
	case dangling:
		r.suspect(s)
	case r.callees[id].Itself:
		r.fail(s)
	default:
		r.callOpaque(s, id, args)
	}
}

func (r *run) enact(m *match, id int32) {
	for i := range m.spec.Posts {
		post := &m.spec.Posts[i]
		r.steps += stateCost
		switch after, ok := m.apply(post); {
		case !ok && post.Freed != 0:
			r.suspect(m.s)
		case !ok:
			r.fail(m.s)
		case after != nil:
			result := after.result
			after.result = unknown()
			r.give(after, id, result)
		}
	}
}

// callOpaque runs code without a specification, which must be unable to change what the state describes.
func (r *run) callOpaque(s *state, id int32, args []Value) {
	callee, effects := r.callees[id], r.callees[id].Effects
	if effects.NoReturn {
		return
	}
	if r.interferes(callee) {
		r.fail(s)
		return
	}
	for i, arg := range args {
		bit := flow.ArgumentBit(i)
		mayKeep := effects.KeepsArg&bit != 0 || effects.KeepsInner&bit != 0 && s.leadsOn(arg) || effects.ReturnsArg&bit != 0 && !callee.Library
		switch {
		case mayKeep && arg.isAddress():
			r.fail(s)
			return
		case !s.followed(arg):
		case s.now.find(arg.Var).Freed:
			r.suspect(s)
			return
		case effects.WritesArg&bit == 0 || arg.Offset == anywhere:
		case !callee.Fills && s.leadsOn(arg):
			r.fail(s)
			return
		case r.reach(s, id, arg, false):
			length, zero := int64(math.MaxInt64), false
			if callee.Fills && len(args) > 2 && args[2].Var == constant {
				length, zero = args[2].Offset, args[1].isNull()
			}
			s.wipe(arg, length, zero)
		default:
			return
		}
	}
	result := unknown()
	if callee.Allocates {
		result = Value{Var: s.fresh()}
		s.now = append(s.now, Chunk{At: result.Var, From: allocated, Optional: !callee.NeverNull, Zeroed: callee.Zeroed})
	}
	r.give(s, id, result)
}
