package exec

import (
	"slices"

	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/checker"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
	"github.com/memward/memward/internal/scan/solver"
	"github.com/memward/memward/internal/scan/trace"
)

// leaveBlock runs a block's last instruction.
func (a *activation) leaveBlock(s *state, id int32, in *ir.Instr) {
	successors := a.proc.Blocks[in.Block].Succs
	switch in.Op {
	case ir.Jump:
		if a.isReturnStatement(id, in) {
			s.leaving = id
		}
		a.jump(s, in.Block, successors[0])
	case ir.Branch:
		a.branch(s, in, successors)
	case ir.Switch:
		a.dispatch(s, in, successors)
	case ir.IndirectJump:
		for _, to := range slices.Compact(slices.Sorted(slices.Values(successors))) {
			taken := s.fork()
			taken.assume(a.Pool.Truth(a.Fresh(expr.Havoc, expr.Signed(1))), a.reason())
			a.jump(taken, in.Block, to)
		}
	case ir.Return:
		if len(in.Args) > 0 {
			s.result = a.value(s, in.Args[0])
		}
		a.finish(s)
	case ir.Resume:
		a.resume(s, a.value(s, in.Args[0]))
	default:
	}
}

// isReturnStatement recognises the jump of a return statement: it follows a store to a slot that the
// compiler made, or goes to a block that only returns.
func (a *activation) isReturnStatement(id int32, in *ir.Instr) bool {
	block := a.proc.Blocks[in.Block]
	if id > block.First {
		before := &a.proc.Instrs[id-1]
		if before.Op == ir.Store && before.Args[0].Kind == ir.Result && a.body.Promoted[before.Args[0].Index] &&
			a.proc.Instrs[before.Args[0].Index].Variable == nil {
			return in.Pos.Line != 0
		}
	}
	target := a.proc.Blocks[block.Succs[0]]
	return target.End-target.First == 1 && a.proc.Instrs[target.First].Op == ir.Return && in.Pos.Line != 0 &&
		(id == block.First || a.proc.Instrs[id-1].Op != ir.LifetimeEnd)
}

func (a *activation) branch(s *state, in *ir.Instr, successors []int32) {
	c := solver.Condition{Test: a.Pool.Truth(a.value(s, in.Args[0])), Reason: a.reason(), Site: a.Site, Time: s.tick()}
	if s.round.loop != nil {
		ends := [2]int32{a.destination(in.Block, successors[0]), a.destination(in.Block, successors[1])}
		for stays, to := range ends {
			if left := a.leaves(s.round, ends[1-stays]); left != nil && a.leaves(s.round, to) != left {
				a.testExit(s, left, &c, stays == 0, ends[1-stays])
			} else if to != successors[stays] && a.leavesLoop(s.round, successors[stays]) && !s.Path.Range(c.Test).Single() {
				// The first half of an || keeps the loop going.
				c.Counts, s.guessed = true, s.guessed|s.round.bit()
			}
		}
	}
	holds, fails := s.split(c)
	if holds != nil {
		a.jump(holds, in.Block, successors[0])
	}
	if fails != nil {
		a.jump(fails, in.Block, successors[1])
	}
}

// destination looks past the block in which the two halves of && or || meet, if the edge settles its branch.
func (a *activation) destination(from, to int32) int32 {
	block := a.proc.Blocks[to]
	phi, last := &a.proc.Instrs[block.First], &a.proc.Instrs[block.End-1]
	if phi.Op != ir.Phi || last.Op != ir.Branch || last.Args[0].Kind != ir.Result || last.Args[0].Index != block.First {
		return to
	}
	if outcome := phi.Args[max(0, slices.Index(phi.Incoming, from))]; outcome.Kind == ir.Constant {
		return block.Succs[1-outcome.Int&1]
	}
	return to
}

func (a *activation) leavesLoop(r *round, block int32) bool {
	return slices.ContainsFunc(a.proc.Blocks[block].Succs, func(to int32) bool { return a.leaves(r, to) != nil })
}

// dispatch runs a switch. Cases that share a block share a path.
func (a *activation) dispatch(s *state, in *ir.Instr, successors []int32) {
	value := s.Path.Simplify(a.value(s, in.Args[0]))
	if value.Op == expr.Const {
		a.jump(s, in.Block, successors[1+slices.Index(in.Cases, value.K)])
		return
	}
	for r := s.round; r.loop != nil; r = r.outer {
		if slices.ContainsFunc(successors, func(to int32) bool { return !r.loop.Contains(a.body.LoopOf[to]) }) {
			s.guessed |= r.bit()
		}
	}
	c := solver.Condition{Reason: a.reason(), Site: a.Site, Time: s.tick()}
	var others []*expr.Expr
	for i, to := range successors {
		if slices.Index(successors, to) < i || to == successors[0] {
			continue
		}
		c.Test, c.Edge = a.Pool.Any(a.caseTests(value, in.Cases, successors[1:], to)...), int32(i)
		others = append(others, a.Pool.Not(c.Test))
		if !s.Path.Refutes(c.Test) {
			if taken := s.fork(); taken.Path.Assume(c) {
				a.jump(taken, in.Block, to)
			}
		}
	}
	c.Test, c.Edge = a.Pool.All(others...), 0
	// That an enumeration holds none of the values that its switch names is no evidence.
	if len(in.Cases) > 1 && a.proc.IsEnumeration(in.Args[0]) {
		s.assume(a.Pool.Truth(a.Fresh(expr.Havoc, expr.Signed(1))), a.reason())
	}
	if s.Path.Assume(c) {
		a.jump(s, in.Block, successors[0])
	}
}

// caseTests returns a test for each run of consecutive values that lead to a block.
func (a *activation) caseTests(value *expr.Expr, cases []int64, targets []int32, to int32) (tests []*expr.Expr) {
	var values []int64
	for i, target := range targets {
		if target == to {
			values = append(values, cases[i])
		}
	}
	slices.Sort(values)
	for len(values) > 0 {
		n := 1
		for n < len(values) && values[n] == values[n-1]+1 {
			n++
		}
		tests, values = append(tests, a.Pool.Within(value, expr.Interval{Lo: values[0], Hi: values[n-1]})), values[n:]
	}
	return tests
}

// jump moves a state along an edge.
func (a *activation) jump(s *state, from, to int32) {
	a.assignPhis(s, from, to)
	clear(s.registers[a.body.Shared:])
	// Forgetting what will not be read again lets more states merge. A variable that holds a block keeps it from leaking.
	live := a.body.LiveIn[to]
	for slot, value := range s.registers[:a.body.Shared] {
		if value != nil && !live.Has(int32(slot)) && (!a.body.Promoted[a.body.Owner[slot]] || !s.Owes(value)) {
			s.registers[slot] = nil
		}
	}
	if a.advance(s, to) {
		a.searcher.Add(a.point(s.round, to), s)
	}
}

func (a *activation) assignPhis(s *state, from, to int32) {
	first := a.proc.Blocks[to].First
	var values []*expr.Expr
	for id := first; a.proc.Instrs[id].Op == ir.Phi; id++ {
		phi := &a.proc.Instrs[id]
		values = append(values, a.value(s, phi.Args[max(0, slices.Index(phi.Incoming, from))]))
	}
	for i, value := range values {
		a.set(s, first+int32(i), value)
	}
}

// finish ends the activation on a path: its stack objects die, and what only they held has leaked.
func (a *activation) finish(s *state) {
	if s.leaving >= 0 && s.thrown == nil && a.isSharedReturn(a.Site.Index) {
		a.Site.Index = s.leaving
	}
	end := a.here(s, -1)
	for _, r := range slices.Clone(s.Regions()) {
		if r.Kind == heap.Stack && !r.Dead() && r.Base.K2 == int64(a.outside.name) {
			s.Release(r.Base, end)
		}
	}
	s.registers, s.leaving = nil, -1
	a.checkReturnedView(s, end)
	if s.result != nil && a.proc.Result.Class == ir.Pointer && a.caller == nil {
		a.event(s, s.result, end, func(c *checker.Context, rule *checker.Checker) {
			if rule.OnReturn != nil {
				rule.OnReturn(c)
			}
		})
	}
	a.collect(s, end)
	a.exits = append(a.exits, s)
}

// isSharedReturn reports whether a return instruction serves several return statements.
func (a *activation) isSharedReturn(id int32) bool {
	in := &a.proc.Instrs[id]
	if len(in.Args) == 0 {
		return true
	}
	if in.Args[0].Kind != ir.Result || a.proc.Instrs[in.Args[0].Index].Op != ir.Load {
		return false
	}
	slot := a.proc.Instrs[in.Args[0].Index].Args[0]
	return slot.Kind == ir.Result && a.body.Promoted[slot.Index] && a.proc.Instrs[slot.Index].Variable == nil
}

// collect reports the blocks that have leaked by now. Those that hang off another are part of its leak.
func (a *activation) collect(s *state, at *trace.Chain) {
	// What a callee that is run in place did with its caller's blocks is judged when the caller ends.
	roots := a.roots(s)
	for _, r := range s.Regions() {
		if a.calls != nil && r.Kind == heap.Heap && r.Born.Time < a.calls.Time {
			roots = append(roots, r.Base)
		}
	}
	lost := s.Collect(roots)
	if s.faulted {
		return
	}
	for _, r := range lost {
		owned := slices.ContainsFunc(lost, func(owner *heap.Region) bool {
			return owner != r && owner.Holds(r.Base) && (owner.Born.Time < r.Born.Time || !r.Holds(owner.Base))
		})
		if owned {
			continue
		}
		c := checker.Context{State: &s.State, Region: r}
		c.Run(a.Checkers, func(rule *checker.Checker) {
			if rule.OnLoss != nil {
				rule.OnLoss(&c)
			}
		})
		for _, problem := range c.Problems {
			problem.At = at
			a.judge(s, problem, 0)
		}
	}
}
