package exec

import (
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/checker"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
	"github.com/memward/memward/internal/scan/solver"
	"github.com/memward/memward/internal/scan/trace"
)

// step runs one instruction, and appends the states that go on to the next one in the block.
func (a *activation) step(s *state, id int32, next []*state) []*state {
	in := &a.proc.Instrs[id]
	goesOn := true
	switch in.Op {
	case ir.Load:
		goesOn = a.load(s, id, in)
	case ir.Store:
		goesOn = a.store(s, id, in)
	case ir.Exchange, ir.CompareSwap:
		goesOn = a.atomic(s, id, in)
	case ir.Alloca:
		a.alloca(s, id, in)
	case ir.LifetimeStart, ir.LifetimeEnd:
		a.lifetime(s, in)
	case ir.Select:
		return a.choose(s, id, in, next)
	case ir.Call, ir.Invoke:
		return a.call(s, id, in, next)
	case ir.Jump, ir.Branch, ir.Switch, ir.IndirectJump, ir.Return, ir.Resume, ir.Unreachable:
		a.leaveBlock(s, id, in)
		goesOn = false
	case ir.Phi, ir.Fence:
	case ir.LandingPad:
		a.land(s, id, in)
	case ir.Unsupported, ir.Assembly:
		a.unmodelled(s, id, in)
	default:
		a.set(s, id, a.compute(s, in))
	}
	if goesOn {
		next = append(next, s)
	}
	return next
}

// promoted returns the slot of the variable that an address is of, if that lives in a register.
func (a *activation) promoted(address ir.Value) (slot int32, ok bool) {
	if address.Kind != ir.Result || !a.body.Promoted[address.Index] {
		return 0, false
	}
	return a.body.Slot[address.Index], true
}

func (a *activation) load(s *state, id int32, in *ir.Instr) bool {
	if slot, ok := a.promoted(in.Args[0]); ok {
		if s.registers[slot] == nil {
			a.readUnset(s, id, in)
			s.registers[slot] = a.unknown(in.Shape, expr.Havoc)
		}
		if to := a.body.Slot[id]; to >= 0 {
			s.registers[to] = s.registers[slot]
		}
		return true
	}
	address, size := a.value(s, in.Args[0]), in.Shape.Size()
	if !a.access(s, 0, address, checker.Access{Length: a.Pool.Const(size), Unit: size, Consumed: a.body.Consumed[id]}, false) {
		return false
	}
	read := func(offset int64, shape ir.Shape) *expr.Expr {
		as := heap.Scalar{Size: shape.Size(), Class: a.World.Flow.ClassOf(a.proc, id), Pointer: shape.Class == ir.Pointer}
		return s.Load(a.Pool.Plus(address, offset), as)
	}
	switch {
	case in.Shape.Class == ir.Aggregate:
		parts := make([]*expr.Expr, len(in.Parts))
		for i, part := range in.Parts {
			parts[i] = read(part.Offset, part.Shape)
		}
		a.set(s, id, a.Pool.Tuple(parts...))
	case in.Volatile && in.Shape.Class != ir.Pointer && !address.Has(expr.Local.Flag()):
		a.set(s, id, a.unknown(in.Shape, expr.Havoc))
	case in.Shape.Bits == 1:
		a.set(s, id, a.Pool.Wrap(read(0, in.Shape), 1))
	default:
		a.set(s, id, read(0, in.Shape))
	}
	return true
}

// readUnset handles the read of a promoted variable that has no value. It has no region for a checker to look at.
func (a *activation) readUnset(s *state, id int32, in *ir.Instr) {
	if a.body.Consumed[id] && !a.body.ReturnsTwice {
		declared := &trace.Chain{Site: trace.Site{Proc: a.proc, Index: in.Args[0].Index}, Operand: -1}
		a.judge(s, checker.Problem{
			Kind: finding.UninitializedRead, Strict: true, Text: checker.UninitializedText,
			Base: a.Pool.Const(0), At: a.here(s, 0), Born: a.at(0, declared),
		}, 0)
	}
}

func (a *activation) store(s *state, id int32, in *ir.Instr) bool {
	value, shape := a.value(s, in.Args[1]), in.Args[1].Shape
	if shape.Class == ir.Pointer && value.Is(0) && (in.Args[1].Kind == ir.Constant || a.isChoice(in.Args[1])) {
		s.nulls = &note{a.here(s, 0), s.nulls}
	}
	a.checkFit(s, in, value)
	if slot, ok := a.promoted(in.Args[0]); ok {
		s.registers[slot] = value
		return true
	}
	address, size := a.value(s, in.Args[0]), shape.Size()
	if !a.access(s, 0, address, checker.Access{Length: a.Pool.Const(size), Unit: size, Write: true}, false) {
		return false
	}
	switch {
	case shape.Class != ir.Aggregate:
		s.Store(address, value, size, a.World.Flow.ClassOf(a.proc, id))
	case value.Op == expr.Tuple && len(value.Args) == len(in.Parts):
		for i, part := range in.Parts {
			s.Store(a.Pool.Plus(address, part.Offset), value.Args[i], part.Shape.Size(), 0)
		}
	case value.Is(0):
		s.Write(address, heap.Span{Kind: heap.Repeated, Length: a.Pool.Const(size), Value: value, Width: 1})
	default:
		s.Scramble(address, size, expr.Havoc)
	}
	return true
}

func (a *activation) isChoice(v ir.Value) bool {
	return v.Kind == ir.Result && (a.proc.Instrs[v.Index].Op == ir.Phi || a.proc.Instrs[v.Index].Op == ir.Select)
}

// atomic runs an atomic update as if no other thread were running.
func (a *activation) atomic(s *state, id int32, in *ir.Instr) bool {
	args, shape := a.values(s, in.Args), in.Args[1].Shape
	if !a.access(s, 0, args[0], checker.Access{Length: a.Pool.Const(shape.Size()), Unit: shape.Size(), Write: true}, false) {
		return false
	}
	class := a.World.Flow.ClassOf(a.proc, id)
	old := s.Load(args[0], heap.Scalar{Size: shape.Size(), Class: class, Pointer: shape.Class == ir.Pointer})
	result, updated := old, args[1]
	switch {
	case in.Op == ir.CompareSwap:
		same := s.Path.Simplify(a.Pool.Equal(old, args[1]))
		result, updated = a.Pool.Tuple(old, same), a.Pool.Ite(same, args[2], old)
	case in.Update == ir.Compute:
		updated = a.unknown(shape, expr.Havoc)
	case in.Update != ir.Copy:
		updated = a.arithmetic(s, in.Update, false, shape, old, args[1])
	}
	s.Store(args[0], updated, shape.Size(), class)
	a.set(s, id, result)
	return true
}

func (a *activation) alloca(s *state, id int32, in *ir.Instr) {
	if !a.body.Promoted[id] {
		a.set(s, id, a.createLocal(s, a.Pool.Times(a.value(s, in.Args[0]), in.Size)))
	}
}

// createLocal makes a stack object. Its address remembers the activation, which ends it.
func (a *activation) createLocal(s *state, size *expr.Expr) *expr.Expr {
	base := a.Pool.Symbol(expr.Spec{
		Origin: expr.Local, K: int64(a.Name()), K2: int64(a.outside.name), Pointer: true, Site: a.Site,
		Bounds: expr.Interval{Lo: expr.FirstAddress, Hi: expr.LastAddress},
	})
	s.Imply(a.Pool.Not(a.Pool.Negative(size)))
	s.Create(heap.Region{Base: base, Kind: heap.Stack, Size: size, Fill: heap.Uninitialized, Born: a.here(s, -1)})
	return base
}

func (a *activation) lifetime(s *state, in *ir.Instr) {
	if slot, ok := a.promoted(in.Args[0]); ok {
		s.registers[slot] = nil
		return
	}
	r, _ := s.Locate(a.value(s, in.Args[0]))
	switch {
	case r.Kind != heap.Stack:
	case in.Op == ir.LifetimeEnd:
		s.Release(r.Base, a.here(s, -1))
	case r.Dead():
		s.Create(heap.Region{Base: r.Base, Kind: heap.Stack, Size: r.Size, Fill: heap.Uninitialized, Born: r.Born})
	}
}

// choose runs a select. A choice between objects, or of null, forks the path, as a branch would.
func (a *activation) choose(s *state, id int32, in *ir.Instr, next []*state) []*state {
	args := a.values(s, in.Args)
	test := s.Path.Simplify(a.Pool.Truth(args[0]))
	if in.Args[0].Shape.Class != ir.Int {
		a.set(s, id, a.unknown(in.Shape, expr.Havoc))
		return append(next, s)
	}
	if in.Shape.Class != ir.Pointer {
		a.set(s, id, a.Pool.Ite(test, args[1], args[2]))
		return append(next, s)
	}
	holds, fails := s.split(solver.Condition{Test: test, Reason: a.reason(), Site: a.Site, Time: s.tick()})
	for i, side := range []*state{holds, fails} {
		if side != nil {
			a.set(side, id, args[1+i])
			next = append(next, side)
		}
	}
	return next
}

// reason says whose tests this activation's are.
func (a *activation) reason() solver.Reason {
	if a.caller != nil {
		return solver.Callee
	}
	return solver.Tested
}

// unmodelled treats an instruction as unknown code.
func (a *activation) unmodelled(s *state, id int32, in *ir.Instr) {
	if in.Op == ir.Unsupported {
		a.cutShort("the instruction '" + in.Text + "' is not modelled")
	}
	args := a.values(s, in.Args)
	for _, arg := range args {
		s.Expose(arg, heap.Escaped|heap.Wiped, nil)
	}
	a.set(s, id, a.unknown(in.Shape, expr.Havoc, args...))
}
