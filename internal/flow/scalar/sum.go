package scalar

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/memward/memward/internal/ir"
)

// Term is a multiple of a value that is not looked into, extended to 64 bits.
type Term struct {
	// Value is a result, an argument, or a global's address with no offset.
	Value    ir.Value
	Unsigned bool
	Scale    int64
}

// Sum is its terms plus K, modulo 2^64. The sum of a narrower value agrees with it in that value's bits.
type Sum struct {
	Terms []Term // sorted
	K     int64
	// Provided lists what has to be so for the sum to be right. It is empty unless the sum is hopeful.
	Provided []Proviso
}

// Proviso says that some terms add up to a number from Lo to Hi, so that narrow arithmetic did not wrap.
type Proviso struct {
	Terms  []Term
	Lo, Hi int64
}

// mostTerms keeps a sum cheaper to evaluate than the check that it may save.
const mostTerms = 5

// Sum writes an integer or pointer as a sum. It reports false for a value that code cannot name.
func (f *Function) Sum(v ir.Value) (Sum, bool) { return f.sum(v, false) }

// HopefulSum also looks through 32-bit arithmetic that is not known not to wrap.
func (f *Function) HopefulSum(v ir.Value) (Sum, bool) { return f.sum(v, true) }

// Key is the same for sums that differ only by a constant.
func Key(terms []Term) string {
	var key []byte
	for _, t := range terms {
		key = binary.AppendVarint(binary.AppendVarint(key, t.rank()), t.Scale)
	}
	return string(key)
}

func (t Term) rank() int64 {
	rank := int64(t.Value.Index)<<8 | int64(t.Value.Kind)<<1
	if t.Unsigned {
		rank++
	}
	return rank
}

// Plus adds a multiple of another sum.
func (s Sum) Plus(other Sum, scale int64) Sum {
	terms := slices.Clone(s.Terms)
	for _, t := range other.Terms {
		t.Scale *= scale
		if at, found := slices.BinarySearchFunc(terms, t, func(a, b Term) int { return cmp.Compare(a.rank(), b.rank()) }); found {
			terms[at].Scale += t.Scale
		} else {
			terms = slices.Insert(terms, at, t)
		}
	}
	terms = slices.DeleteFunc(terms, func(t Term) bool { return t.Scale == 0 })
	return Sum{terms, s.K + other.K*scale, Conjoin(s.Provided, other.Provided)}
}

// Conjoin returns provisos that hold when both lists do.
func Conjoin(a, b []Proviso) []Proviso {
	if len(b) == 0 {
		return a
	}
	all := slices.Clone(a)
	for _, p := range b {
		if at := slices.IndexFunc(all, func(old Proviso) bool { return slices.Equal(old.Terms, p.Terms) }); at >= 0 {
			all[at].Lo, all[at].Hi = max(all[at].Lo, p.Lo), min(all[at].Hi, p.Hi)
		} else {
			all = append(all, p)
		}
	}
	return all
}

// Bound is the range of some terms plus k in a block.
func (f *Function) Bound(terms []Term, k int64, block int32) Range {
	total := exactly(k)
	for _, t := range terms {
		r := f.RangeAt(t.Value, block)
		if r.Empty() {
			return Any(64)
		}
		if t.Unsigned {
			r = r.unsigned(t.Value.Shape.Bits)
		}
		total = total.plus(r.times(exactly(t.Scale)))
	}
	return total
}

func (f *Function) sum(v ir.Value, hopeful bool) (Sum, bool) {
	switch {
	case !isNumber(v.Shape) && v.Shape != (ir.Shape{Class: ir.Pointer, Bits: 64}):
		return Sum{}, false
	case v.Kind == ir.Constant:
		return Sum{K: v.Int}, true
	case v.Kind == ir.GlobalAddress:
		base := ir.Value{Kind: v.Kind, Index: v.Index, Shape: ir.Shape{Class: ir.Pointer, Bits: 64}}
		return Sum{Terms: []Term{{Value: base, Scale: 1}}, K: v.Int}, true
	case v.Kind == ir.Argument:
		return leaf(v, false), true
	case v.Kind != ir.Result:
		return Sum{}, false
	}
	sums := f.sums[0]
	if hopeful {
		sums = f.sums[1]
	}
	s, known := sums[v.Index]
	if !known {
		var ok bool
		sums[v.Index] = leaf(v, false) // unreachable code may use its own result
		if s, ok = f.expand(&f.Instrs[v.Index], hopeful); !ok || len(s.Terms) > mostTerms || len(s.Provided) > mostTerms {
			s = leaf(v, false)
		}
		sums[v.Index] = s
	}
	return s, true
}

func leaf(v ir.Value, unsigned bool) Sum { return Sum{Terms: []Term{{v, unsigned, 1}}} }

func (f *Function) expand(in *ir.Instr, hopeful bool) (Sum, bool) {
	switch in.Op {
	case ir.ZExt, ir.SExt:
		if WidensArgument(in) {
			return Sum{}, false
		}
		return f.extended(in.Args[0], in.Op == ir.ZExt, in.Block, hopeful)
	case ir.Trunc, ir.PtrToInt:
		return f.sum(in.Args[0], hopeful)
	case ir.IntToPtr:
		return f.extended(in.Args[0], true, in.Block, hopeful)
	case ir.Offset:
		total, ok := f.sum(in.Args[0], hopeful)
		total.K += in.Size
		for i, scale := range in.Scales {
			index, known := f.extended(in.Args[i+1], false, in.Block, hopeful)
			total, ok = total.Plus(index, scale), ok && known
		}
		return total, ok
	case ir.Add, ir.Sub, ir.Mul, ir.Shl, ir.Or, ir.And, ir.Xor:
		a, first := f.sum(in.Args[0], hopeful)
		b, second := f.sum(in.Args[1], hopeful)
		total, ok := f.combine(in, a, b, hopeful)
		return total, ok && first && second
	}
	return Sum{}, false
}

func (f *Function) combine(in *ir.Instr, a, b Sum, hopeful bool) (Sum, bool) {
	switch constant := in.Args[1].Kind == ir.Constant; {
	case in.Op == ir.Add, in.Op == ir.Or && disjoint(f.RangeAt(in.Args[0], in.Block), f.RangeAt(in.Args[1], in.Block)):
		return a.Plus(b, 1), true
	case in.Op == ir.Sub:
		return a.Plus(b, -1), true
	case in.Op == ir.Mul && constant:
		return Sum{}.Plus(a, b.K), true
	case in.Op == ir.Shl && constant && b.K >= 0 && b.K < int64(in.Shape.Bits):
		return Sum{}.Plus(a, 1<<b.K), true
	case in.Op == ir.Xor && constant && b.K == -1:
		return b.Plus(a, -1), true
	case in.Op == ir.And && constant && b.K == math.MaxUint32:
		return f.fitted(a, 0, math.MaxUint32, in.Block, hopeful)
	}
	return Sum{}, false
}

// extended is the sum of a value that is extended to 64 bits.
func (f *Function) extended(v ir.Value, unsigned bool, block int32, hopeful bool) (Sum, bool) {
	s, ok := f.sum(v, hopeful)
	width := v.Shape.Bits
	if !ok || width == 64 || width == 1 {
		return s, ok && width == 64
	}
	all := Any(width)
	if unsigned {
		all = all.unsigned(width)
	}
	// Narrower arithmetic often wraps on purpose.
	if s, ok = f.fitted(s, all.Lo, all.Hi, block, hopeful && width == 32); ok {
		return s, true
	}
	return leaf(v, unsigned), v.Kind == ir.Result || v.Kind == ir.Argument
}

// fitted returns a sum if it lies from lo to hi, or may be hoped to.
func (f *Function) fitted(s Sum, lo, hi int64, block int32, hopeful bool) (Sum, bool) {
	if f.Bound(s.Terms, s.K, block).Within(lo, hi) {
		return s, true
	}
	s.Provided = Conjoin(s.Provided, []Proviso{{s.Terms, lo - s.K, hi - s.K}})
	return s, hopeful && s.K >= math.MinInt32 && s.K <= math.MaxInt32
}
