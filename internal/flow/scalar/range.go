package scalar

import (
	"math"
	"math/bits"
)

// Range holds the values from Lo to Hi, read as signed, whose low Zeros bits are clear. It is empty if Lo > Hi.
type Range struct {
	Lo, Hi int64
	Zeros  int
}

// Nothing is the empty range.
func Nothing() Range { return Range{1, 0, 64} }

// Any is all values of a width. As in the IR's constants, one bit is 0 or 1.
func Any(width int32) Range {
	if width == 1 {
		return Range{0, 1, 0}
	}
	shift := 64 - min(width, 64)
	return Range{math.MinInt64 >> shift, math.MaxInt64 >> shift, 0}
}

func exactly(n int64) Range { return Range{n, n, bits.TrailingZeros64(uint64(n))} }

// Empty reports whether the range has no value, as in code that never runs.
func (r Range) Empty() bool { return r.Lo > r.Hi }

// Within reports whether every value is from lo to hi.
func (r Range) Within(lo, hi int64) bool { return r.Lo >= lo && r.Hi <= hi }

// Join is the least range that holds both.
func (r Range) Join(other Range) Range {
	switch {
	case r.Empty():
		return other
	case other.Empty():
		return r
	}
	return Range{min(r.Lo, other.Lo), max(r.Hi, other.Hi), min(r.Zeros, other.Zeros)}
}

// between keeps the values from lo to hi.
func (r Range) between(lo, hi int64) Range {
	r.Lo, r.Hi = max(r.Lo, lo), min(r.Hi, hi)
	if mask := int64(1)<<min(r.Zeros, 62) - 1; r.Lo <= r.Hi && r.Lo <= math.MaxInt64-mask {
		r.Lo, r.Hi = (r.Lo+mask)&^mask, r.Hi&^mask
	}
	if r.Empty() {
		return Nothing()
	}
	return r
}

// wrapped is what the values become in a width.
func (r Range) wrapped(width int32) Range {
	all := Any(width)
	if r.Within(all.Lo, all.Hi) {
		return r
	}
	all.Zeros = min(r.Zeros, int(width)-1)
	return all.between(all.Lo, all.Hi)
}

// unsigned is the values of a width read without sign. With 64 bits it serves only for shifting and dividing.
func (r Range) unsigned(width int32) Range {
	switch {
	case r.Lo >= 0:
		return r
	case width >= 64:
		return Any(64)
	}
	return Range{0, 1<<width - 1, r.Zeros}
}

// plus and times wrap at 64 bits.
func (r Range) plus(other Range) Range {
	lo, hi, zeros := r.Lo+other.Lo, r.Hi+other.Hi, min(r.Zeros, other.Zeros)
	if (lo < r.Lo) != (other.Lo < 0) || (hi < r.Hi) != (other.Hi < 0) {
		lo, hi = math.MinInt64, math.MaxInt64
	}
	return Range{lo, hi, zeros}
}

func (r Range) times(other Range) Range {
	product := Range{math.MaxInt64, math.MinInt64, min(r.Zeros+other.Zeros, 64)}
	for _, a := range [...]int64{r.Lo, r.Hi} {
		for _, b := range [...]int64{other.Lo, other.Hi} {
			if math.Abs(float64(a)*float64(b)) > 1<<62 {
				return Range{math.MinInt64, math.MaxInt64, product.Zeros}
			}
			product.Lo, product.Hi = min(product.Lo, a*b), max(product.Hi, a*b)
		}
	}
	return product
}

// allOnes is the least number of the form 2^n - 1 that is at least n, which is not negative.
func allOnes(n int64) int64 { return int64(uint64(1)<<bits.Len64(uint64(n)) - 1) }
