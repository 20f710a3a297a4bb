package scalar

import (
	"cmp"
	"slices"

	"github.com/memward/memward/internal/ir"
)

// interpreter runs a function on numbers, which it keeps as the IR keeps constants.
type interpreter struct {
	*ir.Function
	arguments, results []int64
}

func signed(n int64, bits int32) int64 {
	if bits == 1 {
		return n & 1
	}
	return n << (64 - bits) >> (64 - bits)
}

func unsigned(n int64, bits int32) uint64 { return uint64(n) << (64 - bits) >> (64 - bits) }

func (m *interpreter) value(v ir.Value) int64 {
	switch v.Kind {
	case ir.Result:
		return m.results[v.Index]
	case ir.Argument:
		return m.arguments[v.Index]
	case ir.GlobalAddress:
		return 0x5555_0000_1000
	}
	return v.Int
}

// run calls visit after each block, for so many at most.
func (m *interpreter) run(blocks int, visit func(from, block int32)) {
	m.results = make([]int64, len(m.Instrs))
	for from, at := int32(-1), int32(0); blocks > 0; blocks-- {
		block, before := m.Blocks[at], interpreter{m.Function, m.arguments, slices.Clone(m.results)}
		for id := block.First; id < block.End-1; id++ {
			if in := &m.Instrs[id]; in.Op == ir.Phi {
				m.results[id] = before.value(in.Args[slices.Index(in.Incoming, from)])
			} else {
				m.results[id] = signed(m.compute(in), in.Shape.Bits)
			}
		}
		visit(from, at)
		switch last := m.Instrs[block.End-1]; last.Op {
		case ir.Return:
			return
		case ir.Branch:
			from, at = at, block.Succs[1-m.value(last.Args[0])]
		default:
			from, at = at, block.Succs[0]
		}
	}
}

func (m *interpreter) compute(in *ir.Instr) int64 {
	a, b, bits := m.value(in.Args[0]), m.value(in.Args[len(in.Args)-1]), in.Args[0].Shape.Bits
	switch in.Op {
	case ir.Trunc, ir.SExt, ir.PtrToInt:
		return a
	case ir.ZExt:
		return int64(unsigned(a, bits))
	case ir.Offset:
		return a + in.Size + b*in.Scales[0]
	case ir.Select:
		return m.value(in.Args[2-a])
	case ir.Call: // in the order of intrinsics
		a = m.value(in.Args[1])
		return [...]int64{min(a, b), max(a, b), int64(min(uint64(a), uint64(b))), int64(max(uint64(a), uint64(b)))}[in.Args[0].Index]
	case ir.Compare:
		if holds(a, in.Predicate, b) {
			return 1
		}
		return 0
	}
	return calculate(in.Op, a, b, bits)
}

func calculate(op ir.Op, a, b int64, bits int32) int64 {
	const undefined = 0x5a5a5a5a5a5a5a5a
	x, y := unsigned(a, bits), unsigned(b, bits)
	switch {
	case op >= ir.SDiv && op <= ir.URem && b == 0, op >= ir.Shl && op <= ir.AShr && y >= uint64(bits):
		return undefined
	case op >= ir.SDiv && op <= ir.URem:
		return map[ir.Op]int64{ir.SDiv: a / b, ir.SRem: a % b, ir.UDiv: int64(x / y), ir.URem: int64(x % y)}[op]
	}
	return map[ir.Op]int64{
		ir.Add: a + b, ir.Sub: a - b, ir.Mul: a * b, ir.And: a & b, ir.Or: a | b, ir.Xor: a ^ b,
		ir.Shl: a << y, ir.LShr: int64(x >> y), ir.AShr: a >> y,
	}[op]
}

// holds compares numbers of one width. Extending the sign keeps their unsigned order.
func holds(a int64, p ir.Predicate, b int64) bool {
	s, u := cmp.Compare(a, b), cmp.Compare(uint64(a), uint64(b))
	return [...]bool{
		ir.Equal: s == 0, ir.NotEqual: s != 0, ir.Less: s < 0, ir.LessEqual: s <= 0, ir.Greater: s > 0, ir.GreaterEqual: s >= 0,
		ir.ULess: u < 0, ir.ULessEqual: u <= 0, ir.UGreater: u > 0, ir.UGreaterEqual: u >= 0,
	}[p]
}

func (m *interpreter) total(terms []Term, k int64) int64 {
	for _, t := range terms {
		n := m.value(t.Value)
		if t.Unsigned {
			n = int64(unsigned(n, t.Value.Shape.Bits))
		}
		k += n * t.Scale
	}
	return k
}
