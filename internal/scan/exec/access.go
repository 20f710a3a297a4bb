package exec

import (
	"slices"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/checker"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
	"github.com/memward/memward/internal/scan/summary"
	"github.com/memward/memward/internal/scan/trace"
)

// occasion is one access, in one iteration of the loops around it, to an object made in one place.
//
// An overflow that is certain on a path may come of a chance meeting of the path's guesses: a size from one
// branch, an index from another. If other paths make the same access safely, that is likelier than a bug.
type occasion struct {
	round   uint64
	site    int32
	operand int32
	inner   *trace.Chain
	born    trace.Site
}

// byChance reports whether an overflow was not shared by all paths. Where paths were dropped that cannot
// be told, and the overflow stands only if no choice went into the size or the index.
func (a *analysis) byChance(r *Report) bool {
	chosen := func(proc *ir.Proc, variable int32) bool {
		stores := 0
		for _, in := range proc.Instrs {
			if in.Op == ir.Store && in.Args[0].Kind == ir.Result && in.Args[0].Index == variable && in.Args[1].Shape.Class == ir.Int {
				stores++
			}
		}
		return stores > 1
	}
	return r.unless != occasion{} && (a.passed[r.unless] || a.lossy && a.computedFrom(&r.Problem, chosen))
}

// tally notes the occasion of an access to an object of known size, and whether it may be in bounds.
func (a *activation) tally(s *state, r *heap.Region, operand int, inner *trace.Chain, problems []checker.Problem) {
	if a.occasion = (occasion{}); r.Size == nil {
		return
	}
	a.occasion = occasion{round: s.round.name, site: a.Site.Index + 1, operand: int32(operand), inner: inner}
	if r.Born != nil {
		a.occasion.born = r.Born.Site
	}
	fails := func(p checker.Problem) bool { return p.Certain(&s.State) || offByOne(s, &p) }
	if !r.Reported && !slices.ContainsFunc(problems, fails) {
		a.passed[a.occasion] = true
	}
}

// access checks an access through an operand of the running instruction, and reports whether the path goes on.
func (a *activation) access(s *state, operand int, address *expr.Expr, access checker.Access, optional bool) bool {
	if s.Path.IsZero(access.Length) {
		return true
	}
	r, offset := s.Locate(address)
	need := summary.Need{Base: r.Base, Offset: offset, Access: a.inMember(s, operand, address, access), Optional: optional}
	return a.check(s, r, &need, operand)
}

// inMember adds to an access the array member that the operand was taken from, if there is one.
func (a *activation) inMember(s *state, operand int, address *expr.Expr, access checker.Access) checker.Access {
	if bound, ok := a.memberOf(operand); ok {
		access.InMember = a.Pool.Plus(a.Pool.Sub(address, a.value(s, bound.Start)), bound.Before)
		access.MemberSize = bound.Size
	}
	return access
}

// memberOf returns the array member that an operand of the running instruction was taken from.
func (a *activation) memberOf(operand int) (flow.Bound, bool) {
	if operands := a.Site.Instr().Args; operand < len(operands) {
		return a.body.Bound(operands[operand])
	}
	return flow.Bound{}, false
}

func (a *activation) passesMember(operand int) bool {
	_, ok := a.memberOf(operand)
	return ok
}

// inspect shows the checkers an access or a release.
func (a *activation) inspect(s *state, r *heap.Region, need *summary.Need) []checker.Problem {
	releases := need.Access.Length == nil
	if (releases || need.Optional) && s.IsNull(r) {
		return nil
	}
	c := &a.context
	*c = checker.Context{State: &s.State, Region: r, Offset: need.Offset}
	c.Run(a.Checkers, func(rule *checker.Checker) {
		switch {
		case releases && rule.OnFree != nil:
			rule.OnFree(c, need.Family)
		case !releases && rule.OnAccess != nil:
			rule.OnAccess(c, need.Access)
		}
	})
	if need.Optional {
		return slices.DeleteFunc(c.Problems, func(p checker.Problem) bool { return p.Kind == finding.NullDeref })
	}
	return c.Problems
}

// check judges an access or a release by the running instruction, and passes it on to the callers if it is to their memory.
func (a *activation) check(s *state, r *heap.Region, need *summary.Need, operand int) bool {
	problems := a.inspect(s, r, need)
	a.tally(s, r, operand, nil, problems)
	if a.caller == nil {
		tally := &a.result.Accesses[a.Site.Index]
		tally.Suspect, tally.Unsure = tally.Suspect || len(problems) > 0, tally.Unsure || !cleared(r, need)
	}
	if len(problems) > 0 {
		need.At = a.here(s, operand)
		if !a.raise(s, s, problems, need.At) {
			return false
		}
	}
	if a.wanted(s, r, need) {
		need.At = a.here(s, operand)
		a.require(s, r, *need)
	} else if !a.accountedFor(r, need) {
		if a.caller == nil {
			a.result.Accesses[a.Site.Index].Unsure = true
		} else {
			a.leaveUnchecked(a.Site, func() *trace.Chain { return a.at(0, &trace.Chain{Site: a.Site}) })
		}
	}
	a.survived(s, r, need)
	return true
}

// cleared reports whether an access without problems is safe, given that callers pass valid objects.
func cleared(r *heap.Region, need *summary.Need) bool {
	if r.Size != nil {
		return true
	}
	return r.Fill == heap.Entry && need.Offset.Op == expr.Const && (need.Access.Length == nil || need.Access.Length.Op == expr.Const)
}

// survived notes that the pointer of an access was not null.
func (a *activation) survived(s *state, r *heap.Region, need *summary.Need) {
	if length := need.Access.Length; length != nil && length.Bounds.Lo > 0 && !need.Optional && r.Base.Op == expr.Symbol && r.Base.Bounds.Lo <= 0 {
		s.Imply(a.Pool.Truth(r.Base))
	}
}

// raise judges problems found in probe, which is s or a narrower copy of it, and reports whether s goes on.
// After an error that is certain it does so marked, so that the error's consequences are not reported too.
func (a *activation) raise(s, probe *state, problems []checker.Problem, at *trace.Chain) bool {
	for _, problem := range problems {
		problem.At = at
		if problem.Kind == finding.NullDeref && problem.Born == nil {
			problem.Born = a.nullOrigin(s, problem.Base, at)
		}
		reported := a.judge(probe, problem, 0)
		switch {
		case probe != s:
		case problem.Certain(&s.State) && problem.Fatal:
			return false
		case problem.Certain(&s.State):
			s.faulted = true
			s.Edit(problem.Base).Reported = problem.Base.Op != expr.Const
		case reported:
			s.Imply(a.Pool.Not(a.Pool.Negative(problem.Margin)))
		}
	}
	return true
}

// event shows the checkers something other than an access, about the region that a pointer is into.
func (a *activation) event(s *state, pointer *expr.Expr, at *trace.Chain, show func(*checker.Context, *checker.Checker)) {
	c := checker.Context{State: &s.State}
	c.Region, c.Offset = s.Locate(pointer)
	c.Run(a.Checkers, func(rule *checker.Checker) { show(&c, rule) })
	for _, problem := range c.Problems {
		problem.At = at
		a.judge(s, problem, 0)
	}
}

// nullOrigin finds where a null pointer came from: the last time that the variable in use was set to null,
// or else the last time that any was.
func (a *activation) nullOrigin(s *state, base *expr.Expr, at *trace.Chain) *trace.Chain {
	if base.Op != expr.Const || s.nulls == nil {
		return nil
	}
	operands := at.Instr().Args
	if at.Operand >= 0 && int(at.Operand) < len(operands) {
		if operands[at.Operand].Kind == ir.Constant {
			return nil
		}
		root, _ := a.World.Flow.Bodies[at.Proc.ID].Root(operands[at.Operand])
		for n := s.nulls; n != nil; n = n.next {
			if in := n.at.Instr(); n.at.Proc == at.Proc && in.Op == ir.Store && in.Args[0].Kind == root.Kind && in.Args[0].Index == root.Index {
				if latest := s.nulls.at; latest.Instr().Op == ir.Store || latest == n.at {
					return n.at
				}
				break
			}
		}
	}
	return s.nulls.at
}
