package exec

import (
	"slices"

	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
)

// compute returns the result of an instruction that does not touch memory.
func (a *activation) compute(s *state, in *ir.Instr) *expr.Expr {
	pool := a.Pool
	if in.Op == ir.Compute || len(in.Args) == 0 {
		return a.unknown(in.Shape, expr.Havoc, a.values(s, in.Args)...)
	}
	first, from := a.value(s, in.Args[0]), in.Args[0].Shape
	switch in.Op {
	case ir.Offset:
		return a.offset(s, in, first)
	case ir.Extract:
		return a.extract(first, in)
	case ir.Insert:
		return a.insert(first, a.value(s, in.Args[1]), in)
	case ir.Copy:
		return first
	default:
	}
	if !isScalar(from) || !isScalar(in.Shape) {
		s.Expose(first, heap.Escaped, nil)
		return a.unknown(in.Shape, expr.Havoc, a.values(s, in.Args)...)
	}
	switch in.Op {
	case ir.Compare:
		return a.compare(in.Predicate, from, first, a.value(s, in.Args[1]))
	case ir.SExt:
		if from.Bits == 1 {
			return pool.Times(first, -1)
		}
		return first
	case ir.ZExt, ir.Trunc, ir.PtrToInt, ir.IntToPtr:
		if in.Shape.Bits > from.Bits {
			return s.Narrowed(pool.Unsigned(first, int64(from.Bits)))
		}
		if in.Shape.Bits == from.Bits {
			return first
		}
		return s.Narrowed(pool.Wrap(first, int64(in.Shape.Bits)))
	default:
		return a.arithmetic(s, in.Op, in.NoSignedWrap, in.Shape, first, a.value(s, in.Args[1]))
	}
}

func isScalar(shape ir.Shape) bool {
	return (shape.Class == ir.Int || shape.Class == ir.Pointer) && shape.Bits <= 64
}

func (a *activation) offset(s *state, in *ir.Instr, base *expr.Expr) *expr.Expr {
	address := a.Pool.Plus(base, in.Size)
	for i, scale := range in.Scales {
		index := a.value(s, in.Args[i+1])
		// Any element of a null array is as good as the first, and keeps the address constant.
		if index.Op == expr.Const || !base.Is(0) || index.Has(expr.Objects) {
			address = a.Pool.AddScaled(address, index, scale)
		}
	}
	return address
}

func (a *activation) extract(aggregate *expr.Expr, in *ir.Instr) *expr.Expr {
	switch {
	case aggregate.Op == expr.Tuple && int(in.Size) < len(aggregate.Args):
		return aggregate.Args[in.Size]
	case aggregate.Is(0):
		return aggregate
	}
	return a.unknown(in.Shape, expr.Havoc, aggregate)
}

func (a *activation) insert(aggregate, value *expr.Expr, in *ir.Instr) *expr.Expr {
	parts := slices.Clone(aggregate.Args)
	if aggregate.Op != expr.Tuple {
		parts = make([]*expr.Expr, len(in.Parts))
		for i, part := range in.Parts {
			parts[i] = a.unknown(part.Shape, expr.Havoc)
		}
	}
	if int(in.Size) < len(parts) {
		parts[in.Size] = value
	}
	return a.Pool.Tuple(parts...)
}

func (a *activation) compare(predicate ir.Predicate, shape ir.Shape, x, y *expr.Expr) *expr.Expr {
	less := a.Pool.Less
	// Addresses lie in the lower half of the range, where signed order is the same and simpler.
	if predicate >= ir.ULess {
		predicate -= ir.ULess - ir.Less
		if shape.Class != ir.Pointer {
			less = a.Pool.Below
		}
	}
	switch predicate {
	case ir.Equal:
		return a.Pool.Equal(x, y)
	case ir.NotEqual:
		return a.Pool.Not(a.Pool.Equal(x, y))
	case ir.Less:
		return less(x, y)
	case ir.LessEqual:
		return a.Pool.Not(less(y, x))
	case ir.Greater:
		return less(y, x)
	default:
		return a.Pool.Not(less(x, y))
	}
}

func (a *activation) arithmetic(s *state, op ir.Op, noSignedWrap bool, shape ir.Shape, x, y *expr.Expr) *expr.Expr {
	pool, width := a.Pool, int64(shape.Bits)
	var result *expr.Expr
	switch op {
	case ir.Add:
		result = pool.Add(x, y)
	case ir.Sub:
		result = pool.Sub(x, y)
	case ir.UDiv, ir.URem, ir.LShr:
		result = pool.Binary(binaryOp(op), s.Narrowed(pool.Unsigned(x, width)), s.Narrowed(pool.Unsigned(y, width)))
	case ir.Mul, ir.Shl:
		result = pool.Binary(binaryOp(op), x, y)
	default:
		return pool.Binary(binaryOp(op), x, y)
	}
	// Held sign-extended, an unsigned sum wraps only on crossing 2^31. Unless the outside world can
	// steer it there, it is taken not to, which keeps sums linear.
	staysSmall := (op == ir.Add || op == ir.Sub) && width >= 32 && !result.Has(expr.Input.Flag())
	if result.Op != expr.Const && (noSignedWrap || staysSmall && !s.Path.Range(result).Meet(expr.Signed(width)).Empty()) {
		return result
	}
	return s.Narrowed(pool.Wrap(result, width))
}

func binaryOp(op ir.Op) expr.Op {
	return [...]expr.Op{
		ir.Mul: expr.Mul, ir.SDiv: expr.SDiv, ir.UDiv: expr.UDiv, ir.SRem: expr.SRem, ir.URem: expr.URem, ir.Shl: expr.Shl,
		ir.LShr: expr.LShr, ir.AShr: expr.AShr, ir.And: expr.And, ir.Or: expr.Or, ir.Xor: expr.Xor,
	}[op]
}
