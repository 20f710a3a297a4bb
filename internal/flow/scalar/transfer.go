package scalar

import (
	"math"
	"math/bits"
	"strings"

	"github.com/memward/memward/internal/ir"
)

// compute bounds the result of an instruction other than a phi.
func (f *Function) compute(in *ir.Instr) Range {
	width := in.Shape.Bits
	switch {
	case in.Op == ir.Call:
		return f.called(in)
	case in.Op == ir.Select:
		return f.chosen(in, 1).Join(f.chosen(in, 2))
	case len(in.Args) == 0 || !isNumber(in.Args[0].Shape) || width == 1, WidensArgument(in):
		return Any(width)
	}
	a, from := f.RangeAt(in.Args[0], in.Block), in.Args[0].Shape.Bits
	b := f.RangeAt(in.Args[len(in.Args)-1], in.Block)
	if a.Empty() || b.Empty() {
		return Nothing()
	}
	switch in.Op {
	case ir.SExt:
		if from == 1 {
			return Range{-1, 0, 0}
		}
		return a
	case ir.ZExt:
		return a.unsigned(from)
	case ir.Trunc:
		return a.wrapped(width)
	}
	return arithmetic(in.Op, a, b, width).wrapped(width)
}

// WidensArgument reports whether an instruction extends a parameter of under 32 bits. The machine code leaves that to
// the caller, so a corrupt bool or a wrong prototype can give any value.
func WidensArgument(in *ir.Instr) bool {
	return (in.Op == ir.ZExt || in.Op == ir.SExt) && in.Args[0].Kind == ir.Argument && in.Args[0].Shape.Bits < 32
}

func arithmetic(op ir.Op, a, b Range, width int32) Range {
	shifts := b.Within(0, int64(width)-1)
	switch natural := a.unsigned(width); {
	case op == ir.Add:
		return a.plus(b)
	case op == ir.Sub:
		return a.plus(b.times(exactly(-1)))
	case op == ir.Mul:
		return a.times(b)
	case op == ir.Shl && shifts && b.Hi < 63:
		return a.times(Range{1 << b.Lo, 1 << b.Hi, int(b.Lo)})
	case op == ir.LShr && shifts && natural.Lo >= 0:
		return Range{natural.Lo >> b.Hi, natural.Hi >> b.Lo, 0}
	case op == ir.LShr && shifts && b.Lo > 0:
		return Range{0, math.MaxInt64 >> (b.Lo - 1), 0}
	case op == ir.AShr && shifts && b.Lo == b.Hi:
		return Range{a.Lo >> b.Lo, a.Hi >> b.Lo, max(a.Zeros-int(b.Lo), 0)}
	case op == ir.And:
		return masked(a, b, width)
	case (op == ir.Or || op == ir.Xor) && a.Lo >= 0 && b.Lo >= 0:
		return Range{0, allOnes(max(a.Hi, b.Hi)), min(a.Zeros, b.Zeros)}.between(0, a.plus(b).Hi)
	case op == ir.UDiv && b.Lo > 0 && natural.Lo >= 0:
		return Range{natural.Lo / b.Hi, natural.Hi / b.Lo, 0}
	case op == ir.SDiv && b.Lo > 0 && b.Lo == b.Hi:
		return Range{a.Lo / b.Lo, a.Hi / b.Lo, 0}
	case op == ir.URem && b.Lo > 0, op == ir.SRem && b.Lo > 0 && a.Lo >= 0:
		return Range{0, b.Hi - 1, 0}
	case op == ir.SRem && b.Lo > 0:
		return Range{1 - b.Hi, b.Hi - 1, 0}
	}
	return Any(width)
}

func masked(a, b Range, width int32) Range {
	result := Any(width)
	result.Zeros = max(a.Zeros, b.Zeros)
	for _, operand := range [...]Range{a, b} {
		if operand.Lo >= 0 {
			result = result.between(0, operand.Hi)
		}
	}
	return result
}

// chosen bounds an arm of a select, given that it is the one chosen.
func (f *Function) chosen(in *ir.Instr, arm int) Range {
	r := f.RangeAt(in.Args[arm], in.Block)
	f.comparisons(in.Args[0], arm == 1, func(c comparison) {
		if c.value == in.Args[arm] {
			r = f.refine(r, c)
		}
	})
	return r
}

// called knows the intrinsics that optimised code clamps and counts with.
func (f *Function) called(in *ir.Instr) Range {
	name, _, _ := strings.Cut(strings.TrimPrefix(f.Callee(in), "llvm."), ".")
	if !strings.HasPrefix(f.Callee(in), "llvm.") || len(in.Args) < 2 {
		return Any(in.Shape.Bits)
	}
	a, b := f.RangeAt(in.Args[1], in.Block), f.RangeAt(in.Args[len(in.Args)-1], in.Block)
	switch natural := a.Lo >= 0 && b.Lo >= 0; {
	case a.Empty() || b.Empty():
		return Nothing()
	case name == "smin", name == "umin" && natural:
		return Range{min(a.Lo, b.Lo), min(a.Hi, b.Hi), 0}
	case name == "smax", name == "umax" && natural:
		return Range{max(a.Lo, b.Lo), max(a.Hi, b.Hi), 0}
	case name == "umin" && b.Lo >= 0:
		return Range{0, b.Hi, 0}
	case name == "ctpop", (name == "ctlz" || name == "cttz") && (b.Hi == 0 || a.Lo > 0): // a flag makes them undefined for 0
		return Range{0, int64(in.Shape.Bits), 0}.wrapped(in.Shape.Bits)
	}
	return Any(in.Shape.Bits)
}

// disjoint reports whether two values have no bit in common, so that or is addition.
func disjoint(a, b Range) bool {
	return b.Lo >= 0 && bits.Len64(uint64(b.Hi)) <= a.Zeros || a.Lo >= 0 && bits.Len64(uint64(a.Hi)) <= b.Zeros
}

func isNumber(shape ir.Shape) bool { return shape.Class == ir.Int && shape.Bits <= 64 }
