package checker

import (
	"slices"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/expr"
)

// cweWrongSize is the weakness of miscalculating a buffer's size.
const cweWrongSize = 131

func shortBlock() Checker {
	return Checker{
		Name: "short-block",
		Doc:  "A new block ends in the middle of a value of the type that it is for.",
		OnAssign: func(c *Context, unit *ir.Module, pointee ir.TypeID) {
			size, whole := c.Region.Size, unit.Types[pointee].Size
			if size == nil || whole == 0 || c.IsNull(c.Region) {
				return
			}
			problem := Problem{Kind: finding.HeapOverflow, CWE: cweWrongSize, Fallback: true, Values: []*expr.Expr{size, c.Pool.Const(whole)}}
			switch plain := c.unwrapped(size); {
			// One byte is what is asked for in place of none.
			case size.Op == expr.Const && size.K > 1 && splitsScalar(unit, pointee, size.K):
				problem.Text = "{object} ({0 bytes}) is too small for what {target} points to ({1 bytes})"
				c.Raise(problem)
			case plain.Op == expr.Sum && plain.K < 0 && plain.Scale%whole == 0 && splitsScalar(unit, pointee, whole+plain.K%whole):
				problem.Text = "{object} ({0 bytes}) ends inside the last of the elements that {target} points to ({1 bytes} each)"
				c.Raise(problem)
			}
		},
	}
}

// splitsScalar reports whether an offset is strictly inside a number or pointer. Programs leave out whole members,
// the end of an array or the larger part of a union on purpose, but never half a value.
func splitsScalar(unit *ir.Module, id ir.TypeID, offset int64) bool {
	t := unit.Types[id]
	if offset <= 0 || offset >= t.Size {
		return false
	}
	switch t.Kind {
	case ir.SignedType, ir.UnsignedType, ir.FloatType, ir.PointerType:
		return true
	case ir.StructType:
		return slices.ContainsFunc(t.Fields, func(f ir.Field) bool { return splitsScalar(unit, f.Type, offset-f.Offset) })
	default:
		return false
	}
}
