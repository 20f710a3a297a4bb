package exec

import (
	"slices"

	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/solver"
)

// drivenByInput reports whether the outside world alone decides how often a loop goes round, so that any
// iteration is reached, even by an access that comes before the loop's test.
func (a *activation) drivenByInput(s *state, loop *flow.Loop) bool {
	var tests []int32
	for _, c := range s.Path.Conditions() {
		if c.Reason == solver.LoopTest && c.Site.Proc == a.proc && a.body.LoopOf[c.Site.Instr().Block] == loop {
			if len(c.Test.Args) == 0 || c.Test.Has(^(expr.Input.Flag() | expr.Choice.Flag())) || c.Test.Weight > 2 || !a.testsFreshValue(c, loop) {
				return false
			}
			tests = append(tests, c.Site.Index)
		}
	}
	slices.Sort(tests)
	return len(slices.Compact(tests)) == max(loop.Exits, 1) && a.onlyExitsEnd(loop)
}

// testsFreshValue tells a test of what the loop has just read from one of a count that was read before it.
func (a *activation) testsFreshValue(c solver.Condition, loop *flow.Loop) bool {
	site := c.Test.Args[0].Site
	return site.Proc == a.proc && loop.Contains(a.body.LoopOf[site.Instr().Block]) && site.Instr().Op == ir.Call
}

// onlyExitsEnd reports whether nothing in a loop can end the program.
func (a *activation) onlyExitsEnd(loop *flow.Loop) bool {
	for _, index := range loop.Blocks {
		for _, to := range a.proc.Blocks[index].Succs {
			if len(a.proc.Blocks[to].Succs) == 0 && a.proc.Instrs[a.proc.Blocks[to].End-1].Op == ir.Unreachable {
				return false
			}
		}
	}
	return !slices.ContainsFunc(loop.Stores, func(id int32) bool {
		in := &a.proc.Instrs[id]
		return (in.Op == ir.Call || in.Op == ir.Invoke) && (in.Args[0].Kind != ir.FunctionAddress || a.Models[a.proc.Unit.Procs[in.Args[0].Index].ID] == nil)
	})
}

// testExit notes that a branch can leave a loop, for the block exit. It stays if the test's outcome is stays.
func (a *activation) testExit(s *state, left *round, c *solver.Condition, stays bool, exit int32) {
	fatal := a.proc.Instrs[a.proc.Blocks[exit].End-1].Op == ir.Unreachable
	if !fatal {
		c.Reason, c.Counts = solver.LoopTest, true
		if !s.Path.Range(c.Test).Single() {
			s.guessed |= left.bit()
		} else if a.hasSmallBound(c.Site.Instr().Args[0]) {
			s.short |= left.bit()
		}
	}
	if left.iteration != closed {
		return
	}
	counter, stay := a.counter(left), c.Test
	// A test that looks the counter up in a table, say, tells nothing of the iterations before.
	if !fatal && linearIn(stay, counter) && (stay.Op != expr.Const || !a.fromCall(c.Site.Instr().Args[0], 0)) {
		c.Counter = counter
	}
	if !stays {
		stay = a.Pool.Not(stay)
	}
	// A test that no iteration passes ended the first.
	if stay.Is(0) && !fatal && c.Site.Instr().Block == left.loop.Header {
		s.Imply(a.Pool.IsZero(counter))
	}
	if len(stay.Args) == 0 || !stay.Has(expr.Counter.Flag()) {
		return
	}
	if stay.Op == expr.All || stay.Op == expr.Any {
		s.Imply(a.passedBefore(stay, counter))
		return
	}
	// A loop that ends on reaching a value does not get past it, though "counter != 0" is held as "counter >= 1".
	if stay.Args[0] == counter && !fatal && a.Pool.Replace(stay, counter, a.Pool.Const(0)).Is(0) && a.isEquality(c.Site.Instr().Args[0]) {
		s.Imply(a.Pool.IsZero(counter))
		return
	}
	// The loop came this far, so the test let the iterations before pass.
	if direction := stay.Args[0].Coefficient(counter); stay.Op == expr.Outside && stay.K == stay.K2 && direction != 0 {
		reached := expr.Interval{Lo: expr.Min, Hi: stay.K}
		if direction < 0 {
			reached = expr.Interval{Lo: stay.K, Hi: expr.Max}
		}
		s.Imply(a.Pool.Within(stay.Args[0], reached))
	} else if before := a.Pool.Replace(stay, counter, a.Pool.Plus(counter, -1)); before != stay {
		s.Imply(before)
	}
}

// passedBefore returns what a test that let the previous iteration pass says of the counter. Its other parts
// are about this iteration's values.
func (a *activation) passedBefore(stay, counter *expr.Expr) *expr.Expr {
	switch {
	case stay.Op == expr.All || stay.Op == expr.Any:
		return a.Pool.Rebuild(stay, func(part *expr.Expr) *expr.Expr { return a.passedBefore(part, counter) })
	case stay.Has(expr.Counter.Flag()) && !stay.Has(expr.Imprecise) && linearIn(stay, counter):
		return a.Pool.Replace(stay, counter, a.Pool.Plus(counter, -1))
	}
	return a.Pool.Bool(true)
}

// fromCall reports whether a value is computed from a call's result, whose reasons lie in the callee.
func (a *activation) fromCall(v ir.Value, depth int) bool {
	if v.Kind != ir.Result || depth > 4 {
		return false
	}
	in := &a.proc.Instrs[v.Index]
	return in.Op == ir.Call || in.Op == ir.Invoke || slices.ContainsFunc(in.Args, func(arg ir.Value) bool { return a.fromCall(arg, depth+1) })
}

// hasSmallBound reports whether a loop's test is of an upper bound that it is worth going all the way to.
func (a *activation) hasSmallBound(test ir.Value) bool {
	if test.Kind != ir.Result || a.proc.Instrs[test.Index].Op != ir.Compare {
		return false
	}
	bound := a.proc.Instrs[test.Index].Args[1]
	return bound.Kind == ir.Constant && bound.Int > 0 && bound.Int < int64(depthOf(a.Loops).known)
}

// linearIn reports whether a test compares a counter, if it mentions one at all, as a plain term.
func linearIn(test, counter *expr.Expr) bool {
	if test.Op == expr.All || test.Op == expr.Any {
		return !slices.ContainsFunc(test.Args, func(part *expr.Expr) bool { return !linearIn(part, counter) })
	}
	return !test.Has(expr.Counter.Flag()) || slices.ContainsFunc(test.Args, func(side *expr.Expr) bool { return side.Coefficient(counter) != 0 })
}

func (a *activation) isEquality(test ir.Value) bool {
	if test.Kind != ir.Result {
		return false
	}
	in := &a.proc.Instrs[test.Index]
	return in.Op == ir.Compare && (in.Predicate == ir.Equal || in.Predicate == ir.NotEqual)
}
