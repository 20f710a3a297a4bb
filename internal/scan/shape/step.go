package shape

import (
	"slices"

	"github.com/memward/memward/internal/ir"
)

// step runs one instruction. One that needs a case split is run again on each case.
func (r *run) step(s *state, id int32) {
	in := &r.proc.Instrs[id]
	switch in.Op {
	case ir.Alloca:
		r.alloca(s, id)
	case ir.Load, ir.Store:
		r.transfer(s, id, in)
	case ir.Offset:
		r.offset(s, id, in)
	case ir.Compare:
		r.compare(s, id, in)
	case ir.Select:
		for _, side := range sides(r.value(s, in.Args[0])) {
			t := s.fork()
			r.give(t, id, r.value(t, in.Args[1+side]))
		}
	case ir.Call, ir.Invoke:
		r.call(s, id, in)
	case ir.Jump, ir.Branch, ir.Switch:
		r.leave(s, in)
	case ir.Return:
		if len(in.Args) > 0 {
			s.result = r.value(s, in.Args[0])
		}
		r.finish(s)
	case ir.Unreachable:
	case ir.Phi, ir.LifetimeStart, ir.LifetimeEnd, ir.Fence:
		r.push(s, id+1)
	case ir.IndirectJump, ir.Resume, ir.Exchange, ir.CompareSwap, ir.Assembly, ir.Unsupported:
		r.fail(s)
	default:
		r.compute(s, id, in)
	}
}

func (r *run) value(s *state, v ir.Value) Value {
	switch {
	case v.Kind == ir.Constant && v.Shape.Class != ir.Float:
		return number(v.Int)
	case v.Kind == ir.Argument:
		return s.args[v.Index]
	case v.Kind == ir.Result && r.body.Slot[v.Index] >= 0:
		return s.registers[r.body.Slot[v.Index]]
	case v.Kind == ir.GlobalAddress && holdsPointers(r.proc.Unit.Statics[v.Index]):
		return s.globalAt(r.proc.Unit.Statics[v.Index]).plus(v.Int)
	}
	return unknown()
}

// holdsPointers leaves out the globals that cannot be part of a list, and those of libraries.
func holdsPointers(static *ir.Static) bool {
	kind := static.Unit.Types[static.Type].Kind
	return !static.Constant && static.Linkage != ir.Declared && (kind == ir.PointerType || kind == ir.StructType)
}

// give sets an instruction's result, and goes on after it.
func (r *run) give(s *state, id int32, value Value) {
	if slot := r.body.Slot[id]; slot >= 0 {
		s.registers[slot] = value
	}
	if in := &r.proc.Instrs[id]; in.Op == ir.Invoke {
		r.jump(s, in.Block, r.proc.Blocks[in.Block].Succs[0])
	} else {
		r.push(s, id+1)
	}
}

func (r *run) alloca(s *state, id int32) {
	if r.body.Promoted[id] {
		r.give(s, id, unknown())
		return
	}
	s.now = append(s.now, Chunk{Kind: Local, At: s.fresh(), From: allocated})
	r.give(s, id, Value{Var: s.vars})
}

// reach makes sure of a live cell at an address. If it reports false, the state has been dealt with.
func (r *run) reach(s *state, id int32, address Value, optional bool) bool {
	switch c := s.now.find(address.Var); {
	case c == nil && !s.abduceCell(address.Var, optional):
		r.fail(s)
	case c != nil && c.Kind == Segment:
		r.retry(s.unfold(address.Var), id)
	case c != nil && c.Freed && optional && c.Optional:
		r.retry(s.split(Value{Var: c.At}, Value{}), id)
	case c != nil && c.Freed:
		r.suspect(s)
	default:
		if !optional {
			s.touch(address.Var)
		}
		return true
	}
	return false
}

// transfer runs a load or a store.
func (r *run) transfer(s *state, id int32, in *ir.Instr) {
	place, shape := in.Args[0], in.Shape
	if in.Op == ir.Store {
		shape = in.Args[1].Shape
	}
	if place.Kind == ir.Result && r.body.Promoted[place.Index] {
		variable := &s.registers[r.body.Slot[place.Index]]
		if in.Op == ir.Store {
			*variable = r.value(s, in.Args[1])
		}
		r.give(s, id, *variable)
		return
	}
	if shape.Class != ir.Pointer {
		if place.Kind != ir.GlobalAddress {
			if address := r.value(s, place); (s.followed(address) || address.Var == constant) && !r.reach(s, id, address, false) {
				return
			}
		}
		r.give(s, id, unknown())
		return
	}
	address := r.value(s, place)
	if address.Var == untracked || address.Offset == anywhere {
		// Only what the state does not describe may go where it cannot be seen.
		if in.Op == ir.Store && (r.value(s, in.Args[1]).isAddress() || s.leadsOn(address)) {
			r.fail(s)
		} else {
			r.give(s, id, unknown())
		}
		return
	}
	if !r.reach(s, id, address, false) {
		return
	}
	if in.Op == ir.Store {
		s.write(address, r.value(s, in.Args[1]))
	}
	r.give(s, id, s.read(address.Var, address.Offset))
}

func (r *run) offset(s *state, id int32, in *ir.Instr) {
	base, layout := r.value(s, in.Args[0]), r.layouts[id]
	switch {
	case base.Var == untracked && layout.linked():
		r.fail(s)
		return
	case base.isAddress() && base.Offset == 0 && layout != nil && len(in.Scales) == 0:
		if !r.reach(s, id, base, false) {
			return
		}
		s.learnType(base.Var, layout, slices.Contains(r.links, usedLink{layout, layout.Back}))
	}
	// An array member, or an element of an array, holds no pointer that is followed.
	if len(in.Scales) > 0 || in.Member == nil && in.Size != 0 || in.Member != nil && in.Member.Elements >= 0 {
		r.give(s, id, base.plus(anywhere))
	} else {
		r.give(s, id, base.plus(in.Size))
	}
}

func (r *run) compare(s *state, id int32, in *ir.Instr) {
	a, b := r.value(s, in.Args[0]), r.value(s, in.Args[1])
	known := lost
	if in.Predicate <= ir.NotEqual {
		known = s.equal(a, b)
	}
	switch {
	case known == open:
		r.retry(s.split(a, b), id)
	case known != lost:
		r.give(s, id, truth((known == yes) == (in.Predicate == ir.Equal)))
	case a.Var != constant || b.Var != constant || a.Offset < 0 || b.Offset < 0:
		r.give(s, id, unknown())
	case in.Predicate == ir.Less || in.Predicate == ir.ULess:
		r.give(s, id, truth(a.Offset < b.Offset))
	case in.Predicate == ir.LessEqual || in.Predicate == ir.ULessEqual:
		r.give(s, id, truth(a.Offset <= b.Offset))
	case in.Predicate == ir.Greater || in.Predicate == ir.UGreater:
		r.give(s, id, truth(a.Offset > b.Offset))
	default:
		r.give(s, id, truth(a.Offset >= b.Offset))
	}
}

func truth(holds bool) Value {
	if holds {
		return number(1)
	}
	return number(0)
}

// compute keeps the flags and small codes that say which shape a heap has, and forgets other numbers.
func (r *run) compute(s *state, id int32, in *ir.Instr) {
	args := make([]Value, len(in.Args))
	for i, arg := range in.Args {
		args[i] = r.value(s, arg)
	}
	flag := len(args) > 0 && args[0].Var == constant && args[0].Offset>>1 == 0
	switch {
	case in.Op == ir.Copy, flag && (in.Op == ir.ZExt || in.Op == ir.Trunc || in.Op == ir.SExt && in.Args[0].Shape.Bits > 1):
		r.give(s, id, args[0])
	case flag && in.Op == ir.Xor && args[1] == number(1):
		r.give(s, id, number(1-args[0].Offset))
	case slices.ContainsFunc(args, func(v Value) bool { return s.followed(v) && v.Offset != anywhere }):
		r.fail(s)
	default:
		r.give(s, id, unknown())
	}
}

// sides returns which of "then" (0) and "else" (1) a condition allows.
func sides(condition Value) []int {
	switch {
	case condition.Var != constant:
		return []int{0, 1}
	case condition.isNull():
		return []int{1}
	}
	return []int{0}
}

func (r *run) leave(s *state, in *ir.Instr) {
	targets := r.proc.Blocks[in.Block].Succs
	if in.Op != ir.Jump {
		switch condition := r.value(s, in.Args[0]); {
		case condition.Var != constant:
			targets = slices.Compact(slices.Sorted(slices.Values(targets)))
		case in.Op == ir.Branch:
			targets = targets[sides(condition)[0]:][:1]
		default:
			targets = targets[1+slices.Index(in.Cases, condition.Offset):][:1]
		}
	}
	for _, to := range targets[1:] {
		r.jump(s.fork(), in.Block, to)
	}
	r.jump(s, in.Block, targets[0])
}
