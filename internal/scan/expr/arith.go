package expr

import "math/bits"

// blockAlignment is what malloc guarantees. Code that tags pointers to other objects aligns them too.
const blockAlignment = 16

// lightBits is the weight up to which a mask is carried into the parts of a value.
const lightBits = 24

// Binary returns a op b, for the operations from Mul to Xor.
func (p *Pool) Binary(op Op, a, b *Expr) *Expr {
	if a.Op == Const && b.Op == Const {
		return p.Const(fold(op, a.K, b.K))
	}
	commutes := op == Mul || op == And || op == Or || op == Xor
	if commutes && (a.Op == Const || b.Op != Const && b.ID < a.ID) {
		a, b = b, a
	}
	if b.Op == Const {
		if e := p.withConstant(op, a, b.K); e != nil {
			return e
		}
	}
	switch {
	case a == b && (op == And || op == Or):
		return a
	case a == b && op == Xor:
		return p.Const(0)
	case op == And && a.IsTest() && b.IsTest():
		return p.All(a, b)
	case op == Or && a.IsTest() && b.IsTest():
		return p.Any(a, b)
	case op == Or || op == Xor:
		if e := p.tag(op, a, b); e != nil {
			return e
		}
		if e := p.tag(op, b, a); e != nil {
			return e
		}
	}
	return p.node(op, 0, 0, a, b)
}

// withConstant simplifies a op k, or returns nil.
func (p *Pool) withConstant(op Op, a *Expr, k int64) *Expr {
	switch {
	case op == Mul:
		return p.Times(a, k)
	case op == Shl && k >= 0 && k < 63:
		return p.Times(a, 1<<k)
	case k == 0 && op >= Shl && op != And, k == 1 && (op == SDiv || op == UDiv):
		return a
	case op == Xor && k == 1 && a.IsTest():
		return p.Not(a)
	case op == Xor && k == -1:
		return p.Sub(p.Const(-1), a)
	case (op == URem || op == SRem && a.Bounds.Lo >= 0) && isLowMask(k-1):
		return p.Binary(And, a, p.Const(k-1))
	case (op == SDiv || op == UDiv) && k > 0 && a.Op == Sum && a.Scale%k == 0 && a.K%k == 0:
		// For UDiv this takes the sum not to be negative: a size that has wrapped stays huge, but not exact.
		return p.AddScaled(p.Const(a.K/k), a.Core, a.Scale/k)
	case a.Op == Ite && a.Args[1].Op == Const && a.Args[2].Op == Const:
		return p.Ite(a.Args[0], p.Const(fold(op, a.Args[1].K, k)), p.Const(fold(op, a.Args[2].K, k)))
	case op == And:
		return p.masked(a, k)
	case op == AShr && a.Op == Sum && k > 0 && k < 63:
		if high, low := p.halves(a, k); (Interval{0, 1<<k - 1}).Covers(low.Bounds) && Signed(64-k).Covers(high.Bounds) {
			return high
		}
	}
	return nil
}

// masked simplifies a & mask, or returns nil.
func (p *Pool) masked(a *Expr, mask int64) *Expr {
	switch {
	case mask == 0, a.Bounds.Lo >= 0 && a.Bounds.Hi < mask&-mask:
		return p.Const(0)
	case mask == -1, isLowMask(mask) && (Interval{0, mask}).Covers(a.Bounds):
		return a
	case a.Op == And && a.Args[1].Op == Const:
		return p.Binary(And, a.Args[0], p.Const(mask&a.Args[1].K))
	case a.Op == Or && a.Args[1].Op == Const && a.Args[1].K&mask == mask:
		return p.Const(mask)
	case (a.Op == Or || a.Op == Xor) && a.Args[1].Op == Const && a.Args[1].K&mask == 0,
		a.Op == Wrap && mask > 0 && int64(bits.Len64(uint64(mask))) <= a.K:
		return p.Binary(And, a.Args[0], p.Const(mask))
	}
	// Reading a bit-field leaves out its neighbours.
	if a.Op == Or && a.Weight <= lightBits {
		x, y := p.Binary(And, a.Args[0], p.Const(mask)), p.Binary(And, a.Args[1], p.Const(mask))
		if x.Op == Const || y.Op == Const {
			return p.Binary(Or, x, y)
		}
	}
	base, rest := p.aligned(a)
	switch {
	case base != nil && mask > 0 && mask < blockAlignment:
		return p.Binary(And, rest, p.Const(mask))
	case base != nil && mask < 0 && ^mask < blockAlignment:
		return p.Add(base, p.Binary(And, rest, p.Const(mask)))
	}
	return nil
}

// tag simplifies setting or flipping the spare low bits of an address, or returns nil.
func (p *Pool) tag(op Op, address, tag *Expr) *Expr {
	if !(Interval{0, blockAlignment - 1}).Covers(tag.Bounds) {
		return nil
	}
	base, rest := p.aligned(address)
	if base == nil {
		return nil
	}
	return p.Add(base, p.Binary(op, rest, tag))
}

func (p *Pool) aligned(e *Expr) (base, rest *Expr) {
	if !e.Has(Block.Flag()) {
		return nil, nil
	}
	if base, rest = p.Split(e); !base.From(Block.Flag()) {
		return nil, nil
	}
	return base, rest
}

// Wrap returns the low width bits of a, sign-extended. One bit gives 0 or 1.
func (p *Pool) Wrap(a *Expr, width int64) *Expr {
	switch {
	case Signed(width).Covers(a.Bounds):
		return a
	case width == 1:
		return p.Truth(p.Binary(And, a, p.Const(1)))
	case a.Op == Const:
		return p.Const(SignExtend(a.K, width))
	case a.Op == Wrap,
		a.Op == And && a.Args[1].Op == Const && ^a.Args[1].K&(1<<width-1) == 0:
		return p.Wrap(a.Args[0], width)
	case a.Op == Sum:
		if high, low := p.halves(a, width); high.Op != Const {
			return p.Wrap(low, width)
		}
	}
	return p.node(Wrap, width, 0, a)
}

// halves gives a sum as high × 2^width + low, which takes apart a small struct that travels as one integer.
func (p *Pool) halves(sum *Expr, width int64) (high, low *Expr) {
	high, low = p.Const(sum.K>>width), p.Const(sum.K&(1<<width-1))
	for i, term := range sum.Args {
		if coef := sum.Coefs[i]; coef&(1<<width-1) == 0 {
			high = p.AddScaled(high, term, coef>>width)
		} else {
			low = p.AddScaled(low, term, coef)
		}
	}
	return high, low
}

// Unsigned returns the low width bits of a, zero-extended.
func (p *Pool) Unsigned(a *Expr, width int64) *Expr {
	if width >= 64 {
		return a
	}
	return p.Binary(And, a, p.Const(1<<width-1))
}

// Ite returns then where the condition holds, and otherwise elsewhere.
func (p *Pool) Ite(condition, then, otherwise *Expr) *Expr {
	condition = p.Truth(condition)
	switch {
	case then == otherwise || condition.Is(1):
		return then
	case condition.Is(0):
		return otherwise
	case then.Is(1) && otherwise.Is(0):
		return condition
	case then.Is(0) && otherwise.Is(1):
		return p.Not(condition)
	case then.Op == Tuple && otherwise.Op == Tuple && len(then.Args) == len(otherwise.Args):
		parts := make([]*Expr, len(then.Args))
		for i := range parts {
			parts[i] = p.Ite(condition, then.Args[i], otherwise.Args[i])
		}
		return p.Tuple(parts...)
	}
	// Keeping a shared base outside lets the result still be split into base and offset.
	if base, offset := p.Split(then); base.Pointer && otherwise.Coefficient(base) == 1 {
		return p.Add(base, p.Ite(condition, offset, p.Sub(otherwise, base)))
	}
	e := p.node(Ite, 0, 0, condition, then, otherwise)
	e.Pointer = e.Op == Ite && (then.Pointer || otherwise.Pointer)
	return e
}

// Min returns the smaller of two sizes, of which a negative one is huge.
func (p *Pool) Min(a, b *Expr) *Expr { return p.Ite(p.Below(a, b), a, b) }

// SignExtend returns the low width bits of k as a signed number.
func SignExtend(k, width int64) int64 {
	if width >= 64 {
		return k
	}
	return k << (64 - width) >> (64 - width)
}

// fold computes as SMT-LIB's bit vectors do, division by zero included.
func fold(op Op, a, b int64) int64 {
	ua, ub := uint64(a), uint64(b)
	switch {
	case op == Mul:
		return a * b
	case b == 0 && (op == SRem || op == URem):
		return a
	case b == 0 && op == SDiv && a < 0:
		return 1
	case b == 0 && (op == SDiv || op == UDiv):
		return -1
	case op == SDiv:
		return a / b
	case op == UDiv:
		return int64(ua / ub)
	case op == SRem:
		return a % b
	case op == URem:
		return int64(ua % ub)
	case op == Shl:
		return a << ub
	case op == LShr:
		return int64(ua >> ub)
	case op == AShr:
		return a >> ub
	case op == And:
		return a & b
	case op == Or:
		return a | b
	}
	return a ^ b
}
