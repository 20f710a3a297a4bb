package exec

import (
	"slices"

	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/checker"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/solver"
	"github.com/memward/memward/internal/scan/trace"
)

// steering says whether a margin that may be negative can really be driven there.
func (a *activation) steering(s *state, p *checker.Problem) verdict {
	const unsteered = expr.Imprecise | 1<<expr.External
	if p.Margin.Has(unsteered) || p.Margin.Has(expr.Block.Flag()) && !a.UncheckedMalloc {
		return dismiss
	}
	related := solver.Related(s.Path.Conditions(), p.Margin)
	origins := p.Margin.Flags
	for _, c := range related {
		origins |= c.Test.Flags
	}
	switch {
	case origins&unsteered != 0 || !countersReach(p.Margin, related):
		return dismiss
	case origins&expr.FromCaller == 0 || a.AtStart:
		return report
	case !a.root:
		return postpone
	case a.isSizeParameter(p.Margin):
		return dismiss
	case origins&expr.CallerHeap == 0 && !p.Base.From(expr.FromCaller) && parametersChecked(p, related, p.Strict || s.Path.Range(p.Margin).Lo < -farOff):
		return report
	}
	return dismiss
}

// countersReach reports whether every exit of the loops that the margin counts on has been passed, so that
// the conditions say which iterations really happen.
func countersReach(margin *expr.Expr, related []solver.Condition) bool {
	reach := true
	margin.Symbols(expr.Counter.Flag(), func(counter *expr.Expr) {
		passed := int64(0)
		for _, c := range related {
			if c.Counter == counter {
				passed++
			}
		}
		reach = reach && passed >= max(counter.K2, 1)
	})
	return reach
}

// parametersChecked reports whether the function says, of each parameter that the error depends on, what values it takes.
// Where the margin is left unbounded only a test that turns values away says so, not one that picks a way to treat them.
func parametersChecked(p *checker.Problem, related []solver.Condition, unbounded bool) bool {
	var parameters, checked []*expr.Expr
	note := func(list *[]*expr.Expr, e *expr.Expr) {
		e.Symbols(expr.Param.Flag(), func(parameter *expr.Expr) { *list = append(*list, parameter) })
	}
	note(&parameters, p.Margin)
	for _, c := range related {
		note(&parameters, c.Test)
		if (c.Reason == solver.Tested || c.Reason == solver.Callee) && !c.Test.Has(expr.Counter.Flag()) && limits(c.Test) && (!unbounded || rejects(c)) {
			note(&checked, c.Test)
		}
	}
	// The margin itself may hold a choice, or a remainder, that confines a parameter.
	var confined func(e *expr.Expr)
	confined = func(e *expr.Expr) {
		reduced := (e.Op == expr.SRem || e.Op == expr.URem) && e.Args[1].Op == expr.Const || e.Op == expr.And && e.Bounds.Hi < 0xff
		if reduced && p.Unit != 0 || e.IsTest() && limits(e) && p.Unit == 0 {
			note(&checked, e)
		} else if e.Op == expr.Ite && e.Args[1].Op == expr.Const && e.Args[2].Op == expr.Const {
			note(&checked, e)
		} else if e.Op != expr.Symbol {
			for _, arg := range e.Args {
				confined(arg)
			}
		}
	}
	confined(p.Margin)
	return !slices.ContainsFunc(parameters, func(parameter *expr.Expr) bool { return parameter.Pointer || !slices.Contains(checked, parameter) })
}

// farOff is a margin that no test was meant to allow.
const farOff = 1 << 20

// rejects reports whether the side of a branch that was not taken goes straight out of the function.
// An assertion does not count: it need not state all that callers have to keep to.
func rejects(c solver.Condition) bool {
	if c.Site.Proc == nil || c.Site.Instr().Op != ir.Branch {
		return c.Reason == solver.Callee
	}
	proc := c.Site.Proc
	block := proc.Blocks[proc.Blocks[c.Site.Instr().Block].Succs[1-c.Edge]]
	for range 4 {
		if len(block.Succs) != 1 || proc.Instrs[block.First].Op == ir.Phi {
			break
		}
		block = proc.Blocks[block.Succs[0]]
	}
	// A switch at the end of a scope sends a return statement on its way.
	last := proc.Instrs[block.End-1].Op
	return proc.Instrs[block.First].Op != ir.Phi && (last == ir.Return || last == ir.Switch && proc.Instrs[block.First].Op == ir.LifetimeEnd)
}

// limits reports whether a test bounds a value, and does not just rule one out.
func limits(test *expr.Expr) bool {
	if test.Op == expr.All || test.Op == expr.Any {
		return slices.ContainsFunc(test.Args, limits)
	}
	return test.Op != expr.Outside || test.K != test.K2
}

// offByOne reports whether the program's own test lets an access go one element too far, and no further.
// Whatever the value comes from, the test shows that its author expects it to get that large.
func offByOne(s *state, p *checker.Problem) bool {
	worst := s.Path.Range(p.Margin).Lo
	if p.Unit == 0 || worst < -p.Unit || worst == p.Margin.Bounds.Lo {
		return false
	}
	var own, reach []*expr.Expr
	for _, part := range p.Values[:2] {
		terms := []*expr.Expr{part}
		if part.Op == expr.Sum {
			terms = part.Args
		}
		// What also goes into the size does not take the access further out.
		for _, term := range terms {
			if p.Margin.Coefficient(term) != 0 {
				term.Symbols(^expr.Flags(0), func(symbol *expr.Expr) { reach = append(reach, symbol) })
			}
		}
	}
	p.Margin.Symbols(^expr.Flags(0), func(symbol *expr.Expr) { own = append(own, symbol) })
	for _, c := range s.Path.Conditions() {
		// The test has to be of the index against the size or a constant, not against some third value.
		direct, ofIndex := c.Reason <= solver.LoopTest, false
		c.Test.Symbols(^expr.Flags(0), func(symbol *expr.Expr) {
			direct, ofIndex = direct && slices.Contains(own, symbol), ofIndex || slices.Contains(reach, symbol)
		})
		if alone := solver.NewPath(s.Pool); direct && ofIndex && alone.Assume(c) && alone.Range(p.Margin).Lo == worst {
			return true
		}
	}
	return false
}

// writesAtBound recognises a write just past an array, at an index that a loop lets grow to the array's length.
// Whatever else may end that loop sooner, its author expects it to get that far.
func (a *activation) writesAtBound(p *checker.Problem) bool {
	size := p.Values[2]
	if !p.Write || size.Op != expr.Const || !p.Margin.Is(-p.Unit) || p.At.Inner != nil {
		return false
	}
	return a.computedFrom(p, func(proc *ir.Proc, variable int32) bool {
		return proc == p.At.Proc && slices.ContainsFunc(proc.Instrs, func(in ir.Instr) bool {
			if in.Op != ir.Compare || in.Args[1].Kind != ir.Constant || in.Args[1].Int != size.K/p.Unit ||
				in.Predicate != ir.Less && in.Predicate != ir.ULess {
				return false
			}
			body := a.World.Flow.Bodies[proc.ID]
			root, _ := body.Root(in.Args[0])
			return root.Kind == ir.Result && root.Index == variable && body.LoopOf[in.Block] != nil &&
				!body.LoopOf[in.Block].Contains(body.LoopOf[p.At.Instr().Block])
		})
	})
}

// countedByGuess reports whether the place or size of an access comes from a loop that went round as often as
// the analysis guessed. Programs keep such counts in step by means that it does not see.
func (a *activation) countedByGuess(s *state, p *checker.Problem) bool {
	guessed := slices.ContainsFunc(s.Path.Conditions(), func(c solver.Condition) bool {
		return c.Counts && c.Test.Has(expr.Imprecise|expr.FromCaller|expr.External.Flag())
	})
	return guessed && a.computedFrom(p, func(proc *ir.Proc, variable int32) bool {
		return slices.ContainsFunc(a.World.Flow.Bodies[proc.ID].Loops, func(loop *flow.Loop) bool { return slices.Contains(loop.Assigned, variable) }) &&
			countsOrMoves(proc, variable)
	})
}

// countsOrMoves tells a number or a cursor from a pointer that is only ever given a new object.
func countsOrMoves(proc *ir.Proc, variable int32) bool {
	return slices.ContainsFunc(proc.Instrs, func(in ir.Instr) bool {
		if in.Op != ir.Store || in.Args[0].Kind != ir.Result || in.Args[0].Index != variable {
			return false
		}
		value := in.Args[1]
		return value.Shape.Class != ir.Pointer || value.Kind == ir.Result && proc.Instrs[value.Index].Op != ir.Call
	})
}

// sizedForNothing reports whether a block is of one byte or none because a count was taken to be zero.
func sizedForNothing(p *checker.Problem) bool {
	size := p.Values[2]
	return size.Op == expr.Const && size.K <= 1 && p.Born != nil && p.Born.Inner != nil &&
		slices.ContainsFunc(p.Born.Instr().Args, func(v ir.Value) bool { return v.Kind == ir.Result && v.Shape.Class == ir.Int })
}

// cancels reports whether an overflow's size and index cancel, so that it is wrong whatever they come from.
func cancels(p *checker.Problem) bool {
	return p.Margin.Op == expr.Const && p.Values[2].Op != expr.Const
}

// computedFrom reports whether the operands of an access, or of its object's allocation, come from a variable of some sort.
// A counter that the code alone fixes is of no sort.
func (a *analysis) computedFrom(p *checker.Problem, matches func(proc *ir.Proc, variable int32) bool) bool {
	if cancels(p) {
		return false
	}
	var search func(site trace.Site, depth int) bool
	search = func(site trace.Site, depth int) bool {
		operands := site.Instr().Args
		if site.Instr().Op == ir.Store {
			operands = operands[:1]
		}
		return depth < 6 && slices.ContainsFunc(operands, func(v ir.Value) bool {
			return v.Kind == ir.Result && (site.Proc.Instrs[v.Index].Op == ir.Alloca && matches(site.Proc, v.Index) && !a.fixedCounter(site, v.Index) ||
				search(trace.Site{Proc: site.Proc, Index: v.Index}, depth+1))
		})
	}
	for _, chain := range []*trace.Chain{p.At, p.Born} {
		for ; chain != nil; chain = chain.Inner {
			if search(chain.Site, 0) {
				return true
			}
		}
	}
	return false
}
