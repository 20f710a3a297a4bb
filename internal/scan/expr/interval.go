package expr

import (
	"math"
	"math/bits"
)

// Min and Max stand for no bound.
const (
	Min = math.MinInt64
	Max = math.MaxInt64
)

// Interval is the integers from Lo to Hi.
type Interval struct{ Lo, Hi int64 }

// Everything returns the interval without bounds.
func Everything() Interval { return Interval{Min, Max} }

// Signed returns the values of an integer of that width. One bit is a truth value.
func Signed(width int64) Interval {
	switch {
	case width == 1:
		return Interval{0, 1}
	case width >= 64 || width <= 0:
		return Everything()
	}
	return Interval{-1 << (width - 1), 1<<(width-1) - 1}
}

// Empty reports whether it holds no value.
func (a Interval) Empty() bool { return a.Lo > a.Hi }

// Single reports whether it holds exactly one value.
func (a Interval) Single() bool { return a.Lo == a.Hi }

// Has reports whether it holds k.
func (a Interval) Has(k int64) bool { return a.Lo <= k && k <= a.Hi }

// Covers reports whether it holds all of b.
func (a Interval) Covers(b Interval) bool { return a.Lo <= b.Lo && b.Hi <= a.Hi }

// Meet returns the intersection.
func (a Interval) Meet(b Interval) Interval { return Interval{max(a.Lo, b.Lo), min(a.Hi, b.Hi)} }

// Join returns the smallest interval that covers both.
func (a Interval) Join(b Interval) Interval { return Interval{min(a.Lo, b.Lo), max(a.Hi, b.Hi)} }

// Plus returns the interval of sums.
func (a Interval) Plus(b Interval) Interval {
	return Interval{addBound(a.Lo, b.Lo, Min), addBound(a.Hi, b.Hi, Max)}
}

func addBound(a, b, open int64) int64 {
	sum := a + b
	if a == open || b == open || (sum > a) != (b > 0) {
		return open
	}
	return sum
}

// Times returns the interval of products with k.
func (a Interval) Times(k int64) Interval {
	switch {
	case k == 1:
		return a
	case k == 0:
		return Interval{}
	case k < 0:
		return Interval{mulBound(a.Hi, k, Min), mulBound(a.Lo, k, Max)}
	}
	return Interval{mulBound(a.Lo, k, Min), mulBound(a.Hi, k, Max)}
}

func mulBound(a, k, open int64) int64 {
	if a == Min || a == Max || k == Min || (a != 0 && a*k/k != a) {
		return open
	}
	return a * k
}

// Solve returns the x for which scale × x + offset lies in a.
func (a Interval) Solve(scale, offset int64) Interval {
	if offset == Min || scale == Min {
		return Everything()
	}
	a = a.Plus(Interval{-offset, -offset})
	if scale < 0 {
		a, scale = a.Times(-1), -scale
	}
	if a.Lo != Min {
		a.Lo = -floorDiv(-a.Lo, scale)
	}
	if a.Hi != Max {
		a.Hi = floorDiv(a.Hi, scale)
	}
	return a
}

func floorDiv(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}

// Bound returns an interval that holds e, given such intervals for its arguments.
func Bound(e *Expr, of func(*Expr) Interval) Interval {
	switch e.Op {
	case Const:
		return Interval{e.K, e.K}
	case Symbol, Lookup, Tuple:
		return e.Bounds
	case Sum:
		total := Interval{e.K, e.K}
		for i, term := range e.Args {
			total = total.Plus(of(term).Times(e.Coefs[i]))
		}
		return total
	case Wrap:
		if inner := of(e.Args[0]); Signed(e.K).Covers(inner) {
			return inner
		}
		return Signed(e.K)
	case Ite:
		return boundChoice(e, of(e.Args[1]), of(e.Args[2]))
	case Within, Outside, Below, AtLeast, All, Any:
		return Interval{0, 1}
	default:
		return boundBinary(e.Op, of(e.Args[0]), of(e.Args[1]))
	}
}

// boundChoice narrows each side of a choice by what the condition says of it, which bounds a minimum or maximum.
func boundChoice(e *Expr, then, otherwise Interval) Interval {
	condition := e.Args[0]
	if condition.Op != Within {
		return then.Join(otherwise)
	}
	narrow := func(side *Expr, known, tested Interval) Interval {
		if side.Op == Sum && side.Core == condition.Args[0] {
			tested = tested.Times(side.Scale).Plus(Interval{side.K, side.K})
		} else if side != condition.Args[0] {
			return known
		}
		if both := known.Meet(tested); !both.Empty() {
			return both
		}
		return known
	}
	then = narrow(e.Args[1], then, Interval{condition.K, condition.K2})
	if condition.K == Min {
		otherwise = narrow(e.Args[2], otherwise, Interval{condition.K2 + 1, Max})
	} else if condition.K2 == Max {
		otherwise = narrow(e.Args[2], otherwise, Interval{Min, condition.K - 1})
	}
	return then.Join(otherwise)
}

func boundBinary(op Op, a, b Interval) Interval {
	if a.Single() && b.Single() {
		k := fold(op, a.Lo, b.Lo)
		return Interval{k, k}
	}
	natural := a.Lo >= 0 && b.Lo >= 0
	shift := b.Single() && b.Lo >= 0 && b.Lo < 64
	switch {
	case op == Mul && b.Single():
		return a.Times(b.Lo)
	case op == Mul && a.Single():
		return b.Times(a.Lo)
	case op == Mul && natural:
		return Interval{max(0, mulBound(a.Lo, max(b.Lo, 1), 0)*min(b.Lo, 1)), mulBound(a.Hi, b.Hi, Max)}
	case (op == SDiv || op == UDiv) && natural:
		return Interval{a.Lo / max(b.Hi, 1), a.Hi / max(b.Lo, 1)}
	case op == SDiv && b.Single() && b.Lo > 0:
		return Interval{a.Lo / b.Lo, a.Hi / b.Lo}
	case op == UDiv && b.Lo > 1:
		return Interval{0, int64(math.MaxUint64 / uint64(b.Lo))}
	case (op == SRem || op == URem) && natural && b.Hi > 0:
		return Interval{0, min(a.Hi, b.Hi-1)}
	case op == URem && b.Lo > 0:
		return Interval{0, b.Hi - 1}
	case op == SRem && b.Lo > 0:
		return Interval{1 - b.Hi, b.Hi - 1}
	case shift && (op == AShr || op == LShr && a.Lo >= 0):
		return Interval{a.Lo >> b.Lo, a.Hi >> b.Lo}
	case shift && op == LShr && b.Lo > 0:
		return Interval{0, int64(uint64(math.MaxUint64) >> b.Lo)}
	case (op == LShr || op == AShr) && natural:
		return Interval{0, a.Hi}
	case op == And || op == Or || op == Xor:
		return boundBitwise(op, a, b)
	}
	return Everything()
}

func boundBitwise(op Op, a, b Interval) Interval {
	natural := a.Lo >= 0 && b.Lo >= 0
	switch {
	case op == And && b.Single() && isLowMask(b.Lo) && (Interval{0, b.Lo}).Covers(a):
		return a
	case op == And && natural:
		return Interval{0, min(a.Hi, b.Hi)}
	case op == And && a.Lo >= 0:
		return Interval{0, a.Hi}
	case op == And && b.Lo >= 0:
		return Interval{0, b.Hi}
	}
	width := int64(bits.Len64(uint64(max(a.Hi, b.Hi, ^a.Lo, ^b.Lo))))
	result := Signed(max(width+1, 2))
	if natural {
		result.Lo = 0
		if op == Or {
			result.Lo = max(a.Lo, b.Lo)
		}
	}
	return result
}

func isLowMask(k int64) bool { return k > 0 && k&(k+1) == 0 }
