package scalar

import (
	"math"

	"github.com/memward/memward/internal/ir"
)

// comparison says that a value stands in a relation to another.
type comparison struct {
	value, other ir.Value
	predicate    ir.Predicate
	// block is where it starts to hold.
	block int32
}

// comparisons yields what follows from a test having an outcome, from the side of each operand.
func (f *Function) comparisons(test ir.Value, holds bool, yield func(comparison)) {
	// Tests that share their parts could otherwise take exponential time.
	const mostParts = 16
	for parts, i := []ir.Value{test}, 0; i < min(len(parts), mostParts); i++ {
		if parts[i].Kind != ir.Result {
			continue
		}
		switch in := &f.Instrs[parts[i].Index]; {
		case in.Op == ir.Compare:
			p := in.Predicate
			if !holds {
				p = negated(p)
			}
			yield(comparison{value: in.Args[0], other: in.Args[1], predicate: p})
			yield(comparison{value: in.Args[1], other: in.Args[0], predicate: swapped(p)})
		case in.Op == ir.And && holds, in.Op == ir.Or && !holds:
			parts = append(parts, in.Args...)
		case in.Op == ir.Select && holds && isConstant(in.Args[2], 0):
			parts = append(parts, in.Args[0], in.Args[1])
		case in.Op == ir.Select && !holds && isConstant(in.Args[1], 1):
			parts = append(parts, in.Args[0], in.Args[2])
		}
	}
}

// onEdge yields what holds when one block leads to another.
func (f *Function) onEdge(from, to int32, yield func(comparison)) {
	block := f.Blocks[from]
	if branch := &f.Instrs[block.End-1]; branch.Op == ir.Branch && block.Succs[0] != block.Succs[1] {
		f.comparisons(branch.Args[0], block.Succs[0] == to, yield)
	}
}

// mostComparisons bounds the work for a value that is tested very often.
const mostComparisons = 32

func (f *Function) noteComparisons() {
	for _, index := range f.Loops.Order {
		if preds := f.Blocks[index].Preds; len(preds) == 1 {
			f.onEdge(preds[0], index, func(c comparison) {
				if c.block = index; c.value.Kind != ir.Constant && len(f.known[c.value]) < mostComparisons {
					f.known[c.value] = append(f.known[c.value], c)
				}
			})
		}
	}
}

func (f *Function) refine(r Range, c comparison) Range {
	other := f.rangeOf(c.other)
	if other.Empty() || r.Empty() {
		return Nothing()
	}
	p := c.predicate
	switch {
	case c.value.Shape.Bits == 1 || !isNumber(c.value.Shape):
		return r
	case (p == ir.ULess || p == ir.ULessEqual) && other.Lo >= 0:
		r, p = r.between(0, math.MaxInt64), withSign(p)
	case other.Lo >= 0 && r.Lo >= 0:
		p = withSign(p)
	}
	switch {
	case p == ir.Equal:
		return r.between(other.Lo, other.Hi)
	case p == ir.LessEqual:
		return r.between(r.Lo, other.Hi)
	case p == ir.GreaterEqual:
		return r.between(other.Lo, r.Hi)
	case p == ir.Less && other.Hi > math.MinInt64, p == ir.NotEqual && other.Lo == other.Hi && other.Hi == r.Hi && r.Hi > math.MinInt64:
		return r.between(r.Lo, other.Hi-1)
	case p == ir.Greater && other.Lo < math.MaxInt64, p == ir.NotEqual && other.Lo == other.Hi && other.Lo == r.Lo && r.Lo < math.MaxInt64:
		return r.between(other.Lo+1, r.Hi)
	}
	return r
}

func negated(p ir.Predicate) ir.Predicate {
	return [...]ir.Predicate{
		ir.Equal: ir.NotEqual, ir.NotEqual: ir.Equal,
		ir.Less: ir.GreaterEqual, ir.LessEqual: ir.Greater, ir.Greater: ir.LessEqual, ir.GreaterEqual: ir.Less,
		ir.ULess: ir.UGreaterEqual, ir.ULessEqual: ir.UGreater, ir.UGreater: ir.ULessEqual, ir.UGreaterEqual: ir.ULess,
	}[p]
}

func swapped(p ir.Predicate) ir.Predicate {
	return [...]ir.Predicate{
		ir.Equal: ir.Equal, ir.NotEqual: ir.NotEqual,
		ir.Less: ir.Greater, ir.LessEqual: ir.GreaterEqual, ir.Greater: ir.Less, ir.GreaterEqual: ir.LessEqual,
		ir.ULess: ir.UGreater, ir.ULessEqual: ir.UGreaterEqual, ir.UGreater: ir.ULess, ir.UGreaterEqual: ir.ULessEqual,
	}[p]
}

// withSign is the signed form of a predicate.
func withSign(p ir.Predicate) ir.Predicate {
	if p >= ir.ULess {
		return p - (ir.ULess - ir.Less)
	}
	return p
}

func isConstant(v ir.Value, n int64) bool { return v.Kind == ir.Constant && v.Int == n }
