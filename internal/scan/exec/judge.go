package exec

import (
	"slices"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/checker"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
	"github.com/memward/memward/internal/scan/solver"
	"github.com/memward/memward/internal/scan/summary"
	"github.com/memward/memward/internal/scan/trace"
)

// verdict is what to do with a problem.
type verdict uint8

const (
	dismiss     verdict = iota // it rests on what the analysis does not know
	postpone                   // only a caller can tell
	provisional                // report it, unless the callers rule it out
	report
)

// Limits on the work for one function's errors.
const (
	mostAttempts = 4
	settled      = 1 << 20
	mostLatent   = 24
	mostHops     = 4
	// A provisional report stands once it has passed through this many callers.
	provisionalHops = 2
)

// judge decides a problem's fate, and reports whether it is taken to be real. hops counts the callers that it has come through.
func (a *activation) judge(s *state, p checker.Problem, hops int) bool {
	cause := causeOf(&p)
	if a.attempts[cause] >= settled {
		return true
	}
	v := a.weigh(s, &p)
	if v >= provisional {
		if !a.prove(s, p, cause, v == provisional) {
			return false
		}
	}
	if v == provisional || v == postpone && hops < mostHops {
		kept := a.keepLatent(s, summary.Latent{Problem: p, Cause: cause, Provisional: v == provisional, Hops: hops})
		if !kept && v == provisional {
			a.uphold(cause)
		}
	}
	return v >= provisional
}

// causeOf names the mistake behind a problem.
func causeOf(p *checker.Problem) summary.Cause {
	cause := summary.Cause{Kind: string(p.Kind)}
	switch p.Kind {
	case finding.Leak, finding.UninitializedRead:
		cause.Origin = p.Born.Apart(p.At).Site
	case finding.UseAfterFree, finding.DoubleFree:
		cause.Origin = p.Died.Apart(p.At).Site
	case finding.UseAfterReturn:
		cause.Origin = p.Born.Last().Site
	case finding.HeapOverflow, finding.StackOverflow, finding.GlobalOverflow:
		cause.Kind = "overflow"
		fallthrough
	default:
		cause.Site, cause.Origin = p.At.Last().Site, p.At.Site
		if p.Born != nil {
			cause.Origin = p.Born.Apart(p.At).Site
		} else if p.Base.Op != expr.Const && !p.Base.From(expr.Static.Flag()) || p.Margin != nil && p.Margin.Op != expr.Const {
			cause.Origin = trace.Site{}
		}
	}
	return cause
}

// weigh applies the rules on what is real.
func (a *activation) weigh(s *state, p *checker.Problem) verdict {
	depends, strict := s.Path.Flags(), p.Strict
	if !p.Certain(&s.State) {
		switch steering := a.steering(s, p); {
		case steering == report:
			strict = false
		case offByOne(s, p):
			depends |= p.Margin.Flags
		default:
			return steering
		}
	} else if p.Unit != 0 && !strict {
		// Tests of a size in memory say less than they seem to: the program keeps it above zero, say.
		bySize := p.Margin.Has(expr.CallerHeap|expr.Imprecise) && (p.Size == nil || p.Size.Op != expr.Const || !offByOne(s, p))
		strict = bySize || a.countedByGuess(s, p)
	}
	if p.Kind == finding.Leak && foundEqual(s, p.Base) {
		return dismiss
	}
	if p.Kind == finding.NullDeref && depends&expr.Block.Flag() != 0 && !a.UncheckedMalloc && !testedHere(s, p.Base) {
		return dismiss
	}
	if (strict || p.Guarded) && !followsItsTest(s, p) {
		switch {
		case depends&expr.Imprecise != 0:
			return dismiss
		case !a.root && depends&expr.FromCaller != 0:
			return postpone
		case depends&expr.CallerHeap != 0 && !a.AtStart, p.Base.From(expr.FromCaller) && p.Kind == finding.NullDeref && !testedHere(s, p.Base):
			return dismiss
		}
	}
	// A member's overflow takes its kind from the object, which a caller may know.
	if !a.root && (depends&expr.FromCaller != 0 || p.Unit != 0 && p.Base.From(expr.FromCaller)) {
		return provisional
	}
	return report
}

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
	case origins&expr.CallerHeap == 0 && !p.Base.From(expr.FromCaller) && parametersChecked(p, related):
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
func parametersChecked(p *checker.Problem, related []solver.Condition) bool {
	var parameters, checked []*expr.Expr
	note := func(list *[]*expr.Expr, e *expr.Expr) {
		e.Symbols(expr.Param.Flag(), func(parameter *expr.Expr) { *list = append(*list, parameter) })
	}
	note(&parameters, p.Margin)
	for _, c := range related {
		note(&parameters, c.Test)
		if (c.Reason == solver.Tested || c.Reason == solver.Callee) && !c.Test.Has(expr.Counter.Flag()) && limits(c.Test) {
			note(&checked, c.Test)
		}
	}
	// The margin itself may hold a choice, or a remainder, that confines a parameter.
	var confined func(e *expr.Expr)
	confined = func(e *expr.Expr) {
		reduced := e.Op == expr.SRem || e.Op == expr.URem || e.Op == expr.And && e.Bounds.Hi < 0xff
		if reduced && p.Unit != 0 || e.IsTest() && limits(e) {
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
	var own []*expr.Expr
	p.Margin.Symbols(^expr.Flags(0), func(symbol *expr.Expr) { own = append(own, symbol) })
	for _, c := range s.Path.Conditions() {
		// The test has to be of the index against the size or a constant, not against some third value.
		direct := c.Reason <= solver.LoopTest
		c.Test.Symbols(^expr.Flags(0), func(symbol *expr.Expr) { direct = direct && slices.Contains(own, symbol) })
		if alone := solver.NewPath(s.Pool); direct && alone.Assume(c) && alone.Range(p.Margin).Lo == worst {
			return true
		}
	}
	return false
}

// countedByGuess reports whether the place or size of an access comes from a loop that went round as often as
// the analysis guessed. Programs keep such counts in step by means that it does not see.
func (a *activation) countedByGuess(s *state, p *checker.Problem) bool {
	guessed := slices.ContainsFunc(s.Path.Conditions(), func(c solver.Condition) bool {
		return c.Counts && c.Test.Has(expr.Imprecise|expr.CallerHeap|expr.External.Flag())
	})
	for _, chain := range []*trace.Chain{p.At, p.Born} {
		for ; guessed && chain != nil; chain = chain.Inner {
			if a.changesInLoop(chain.Site, 0) {
				return true
			}
		}
	}
	return false
}

// changesInLoop reports whether an instruction's operands are computed from a variable that some loop assigns.
func (a *activation) changesInLoop(site trace.Site, depth int) bool {
	return depth < 6 && slices.ContainsFunc(site.Instr().Args, func(v ir.Value) bool {
		if v.Kind != ir.Result {
			return false
		}
		assigns := func(loop *flow.Loop) bool { return slices.Contains(loop.Assigned, v.Index) }
		return slices.ContainsFunc(a.World.Flow.Bodies[site.Proc.ID].Loops, assigns) ||
			a.changesInLoop(trace.Site{Proc: site.Proc, Index: v.Index}, depth+1)
	})
}

// foundEqual reports whether a path takes a new block to be the same as a pointer that was lost track of.
// If it is, that pointer holds it; if it is not, the path cannot be taken.
func foundEqual(s *state, base *expr.Expr) bool {
	var equates func(test *expr.Expr) bool
	equates = func(test *expr.Expr) bool {
		if test.Op == expr.All || test.Op == expr.Any {
			return slices.ContainsFunc(test.Args, equates)
		}
		return test.Op == expr.Within && test.K == test.K2 && test.Args[0] != base && test.Args[0].Coefficient(base) != 0
	}
	return slices.ContainsFunc(s.Path.Conditions(), func(c solver.Condition) bool { return equates(c.Exact()) })
}

// testedHere reports whether the function itself found a pointer to be null.
func testedHere(s *state, base *expr.Expr) bool {
	isNull := s.Pool.IsZero(base)
	return base.Op != expr.Const && slices.ContainsFunc(s.Path.Conditions(), func(c solver.Condition) bool {
		return c.Reason == solver.Tested && c.Test == isNull
	})
}

// followsItsTest recognises a pointer that is used right where it has been found to be null.
// Whatever the callers do, that code is wrong or dead.
func followsItsTest(s *state, p *checker.Problem) bool {
	latest := s.Path.Latest()
	if p.Kind != finding.NullDeref || latest.Reason != solver.Tested || latest.Site.Proc != p.At.Proc ||
		p.At.Inner != nil || latest.Test != s.Pool.IsZero(p.Base) {
		return false
	}
	block := p.At.Proc.Blocks[p.At.Instr().Block]
	return len(block.Preds) == 1 && block.Preds[0] == latest.Site.Instr().Block
}

// prove asks the solver for values that bring the problem about, and reports it if there are any.
func (a *activation) prove(s *state, p checker.Problem, cause summary.Cause, provisional bool) bool {
	if provisional && slices.ContainsFunc(a.result.Reports, func(r Report) bool { return r.Cause == cause }) {
		return true
	}
	if a.attempts[cause]++; a.attempts[cause] > mostAttempts {
		return false
	}
	conditions := s.Path.Conditions()
	model := a.witness(conditions, &p)
	if model == nil {
		return false
	}
	if !provisional && !p.Fallback {
		a.attempts[cause] = settled
	}
	a.result.Reports = append(a.result.Reports, Report{p, cause, a.analysis.proc, conditions, model, provisional})
	return true
}

// witness solves a path and its problem, on the terms that code which was not followed changed nothing that was tested.
func (a *activation) witness(conditions []solver.Condition, p *checker.Problem) solver.Model {
	var tests []*expr.Expr
	var unchanged func(stale *expr.Expr)
	unchanged = func(stale *expr.Expr) {
		if same := a.Pool.Equal(stale, stale.Args[0]); !slices.Contains(tests, same) {
			tests = append(tests, same)
			stale.Args[0].Symbols(expr.Stale.Flag(), unchanged)
		}
	}
	for _, c := range conditions {
		if tests = append(tests, c.Exact()); !c.Routine() {
			c.Exact().Symbols(expr.Stale.Flag(), unchanged)
		}
	}
	switch {
	case p.Margin != nil:
		tests = append(tests, a.Pool.Negative(p.Margin))
	case p.Kind != finding.NullDeref && p.Base.Op != expr.Const:
		tests = append(tests, a.Pool.Truth(p.Base))
	}
	a.result.Steps += 10 * len(tests)
	outcome, model, err := a.solve(tests)
	if err != nil {
		panic(abort{err})
	}
	if outcome != solver.Possible {
		return nil
	}
	return model
}

func (a *activation) keepLatent(s *state, latent summary.Latent) bool {
	same := 0
	for _, other := range a.summary.Latent {
		if other.Cause == latent.Cause {
			same++
		}
	}
	limit := mostLatent
	if latent.Provisional {
		limit *= 2
	}
	if same >= mostAttempts || len(a.summary.Latent) >= limit || s.Path.Weight() > 2*heaviestGuard {
		return false
	}
	latent.Guard = summary.GuardOf(&s.Path)
	a.summary.Latent = append(a.summary.Latent, latent)
	return true
}

func (a *activation) uphold(cause summary.Cause) {
	a.attempts[cause] = settled
	a.result.Upheld = append(a.result.Upheld, cause)
}

// wakeLatent judges a callee's latent errors in the light of this call.
func (a *activation) wakeLatent(s *state, call *application) {
	for _, latent := range call.summary.Latent {
		if a.attempts[latent.Cause] >= settled {
			continue
		}
		var p checker.Problem
		probe := a.under(s, call, latent.Guard)
		if probe != nil {
			p = latent.Problem.Map(call.peek.Bind)
		}
		if probe == nil || p.Margin != nil && probe.Path.Range(p.Margin).Lo >= 0 {
			if latent.Provisional && !slices.Contains(a.result.Refuted, latent.Cause) {
				a.result.Refuted = append(a.result.Refuted, latent.Cause)
			}
			continue
		}
		p.At, p.Born, p.Died = call.inside(p.At), call.inside(p.Born), call.inside(p.Died)
		r, _ := probe.Locate(p.Base)
		if p.Base = r.Base; p.Unit != 0 && latent.Problem.Base.From(expr.FromCaller) && r.Kind != heap.Foreign {
			if p.Kind = checker.OverflowKind(r); latent.Provisional {
				a.prove(probe, p, latent.Cause, false)
			}
		}
		if latent.Provisional {
			a.carry(probe, p, latent)
		} else if !lostTrack(s, probe) {
			p.Guarded = p.Guarded || p.Margin != nil && (probe.Path.FlagsSince(&s.Path)|p.Margin.Flags)&expr.CallerHeap != 0
			a.judge(probe, p, latent.Hops+1)
		}
	}
}

// carry passes a provisional report on to the callers, or settles it here.
func (a *activation) carry(s *state, p checker.Problem, latent summary.Latent) {
	latent.Problem, latent.Hops = p, latent.Hops+1
	open := s.Path.Flags()&expr.FromCaller != 0 || p.Margin != nil && p.Margin.Has(expr.FromCaller)
	if open && !a.root && latent.Hops < provisionalHops && a.keepLatent(s, latent) {
		return
	}
	if a.attempts[latent.Cause]++; a.attempts[latent.Cause] <= mostAttempts && a.witness(s.Path.Conditions(), &p) != nil {
		a.uphold(latent.Cause)
	} else if !slices.Contains(a.result.Refuted, latent.Cause) {
		a.result.Refuted = append(a.result.Refuted, latent.Cause)
	}
}
