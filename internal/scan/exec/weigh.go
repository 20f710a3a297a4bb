package exec

import (
	"slices"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/checker"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/solver"
)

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
	} else if p.Unit != 0 && !strict && !a.writesAtBound(p) {
		// Tests of a size in memory say less than they seem to: the program keeps it above zero, say.
		bySize := p.Margin.Has(expr.FromCaller|expr.Imprecise) && (p.Size == nil || p.Size.Op != expr.Const || !offByOne(s, p))
		strict = bySize || sizedForNothing(p) || a.countedByGuess(s, p)
	}
	if depends&expr.CallerHeap != 0 && slices.ContainsFunc(s.Path.Conditions(), countsUpFromBelow) {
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
		case depends&expr.CallerHeap != 0 && !a.AtStart, p.Base.From(expr.FromCaller) && p.Kind == finding.NullDeref && !testedHere(s, p.Base),
			depends&expr.Param.Flag() != 0 && !a.AtStart && onlyCounted(s):
			return dismiss
		}
	}
	// A member's overflow takes its kind from the object, which a caller may know.
	if !a.root && (depends&expr.FromCaller != 0 || p.Unit != 0 && p.Base.From(expr.FromCaller)) {
		return provisional
	}
	return report
}

// isSizeParameter recognises a size_t parameter, which is negative only for an object larger than memory.
func (a *analysis) isSizeParameter(e *expr.Expr) bool {
	if !e.From(expr.Param.Flag()) || int(e.K) >= len(a.proc.Params) {
		return false
	}
	t := a.proc.Unit.Types[a.proc.Params[e.K].Type]
	return t.Kind == ir.UnsignedType && t.Size == 8
}

// countsUpFromBelow recognises a count in the caller's memory that has been raised and is then found to be zero.
// It would have had to be negative, which nothing in the program suggests.
func countsUpFromBelow(c solver.Condition) bool {
	if c.Test.Op != expr.Within || c.Test.K != c.Test.K2 || c.Test.K >= 0 || !c.Test.Args[0].From(expr.Initial.Flag()) || c.Site.Proc == nil {
		return false
	}
	test := c.Site.Instr().Args[0]
	if test.Kind != ir.Result || c.Site.Proc.Instrs[test.Index].Op != ir.Compare {
		return false
	}
	against := c.Site.Proc.Instrs[test.Index].Args[1]
	return against.Kind == ir.Constant && against.Int == 0
}

// onlyCounted reports whether the path depends on parameters only as the bounds of loops, which checks nothing.
func onlyCounted(s *state) bool {
	return !slices.ContainsFunc(s.Path.Conditions(), func(c solver.Condition) bool {
		return c.Reason != solver.Implied && !c.Counts && c.Test.Has(expr.Param.Flag())
	})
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
