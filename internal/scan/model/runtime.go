package model

import (
	"slices"

	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
)

// runtimeModels cover what the compiler itself calls.
func runtimeModels() []Model {
	extreme := func(less func(p *expr.Pool, a, b *expr.Expr) *expr.Expr, first int) func(*Call) {
		return func(c *Call) { c.Result = c.Pool.Ite(less(c.Pool, c.arg(0), c.arg(1)), c.arg(first), c.arg(1-first)) }
	}
	return []Model{
		// The other intrinsics compute on their operands and touch no memory that a program can see.
		{"llvm.", "", nil},
		{"llvm.masked. llvm.x86. llvm.vp.", "k*", nil},
		{"llvm.trap llvm.ubsantrap", "!", nil},
		{"llvm.expect. llvm.threadlocal.address. llvm.launder.invariant.group. llvm.strip.invariant.group. " +
			"llvm.ptr.annotation. llvm.annotation.", "A", returnsArg(0)},
		{"llvm.ptrmask.", "A", func(c *Call) { c.Result = c.Pool.Binary(expr.And, c.arg(0), c.arg(1)) }},
		{"llvm.stacksave llvm.stacksave.", "", func(c *Call) { c.Result = c.number(int64(c.Machine.Here(c, -1).Time)) }},
		{"llvm.stackrestore llvm.stackrestore.", "", endVariableArrays},
		{"llvm.assume", "", func(c *Call) { c.Machine.Assume(c, c.Pool.Truth(c.arg(0))) }},
		{"llvm.is.constant.", "", returns(0)},
		{"llvm.objectsize.", "", func(c *Call) { c.Result = c.Pool.Plus(c.arg(1), -1) }},
		{"llvm.smin.", "", extreme((*expr.Pool).Less, 0)},
		{"llvm.smax.", "", extreme((*expr.Pool).Less, 1)},
		{"llvm.umin.", "", extreme((*expr.Pool).Below, 0)},
		{"llvm.umax.", "", extreme((*expr.Pool).Below, 1)},
		{"llvm.bswap.i16", "", swapBytes(2)},
		{"llvm.bswap.i32", "", swapBytes(4)},
		{"llvm.ctlz. llvm.cttz. llvm.ctpop.", "", yields(expr.Havoc, 0, 64)},
		{"llvm.sadd.with.overflow. llvm.uadd.with.overflow.", "", checked((*expr.Pool).Add)},
		{"llvm.ssub.with.overflow. llvm.usub.with.overflow.", "", checked((*expr.Pool).Sub)},
		{"llvm.smul.with.overflow. llvm.umul.with.overflow.", "", checked(func(p *expr.Pool, a, b *expr.Expr) *expr.Expr {
			return p.Binary(expr.Mul, a, b)
		})},
		{"llvm.va_start llvm.va_start.", "W", startVariadic},
		{"llvm.va_copy llvm.va_copy.", "W", func(c *Call) {
			if c.Machine.Variadic() != nil || c.pointerSize() == 8 {
				c.Copy(c.arg(0), c.arg(1), c.number(vaListSize))
			} else {
				c.writeObject(0)
			}
		}},
		{"setjmp _setjmp __sigsetjmp sigsetjmp", "w", setJump},
	}
}

// checked is arithmetic that reports overflow, which is ruled out where the result is known to be small.
func checked(compute func(p *expr.Pool, a, b *expr.Expr) *expr.Expr) func(*Call) {
	return func(c *Call) {
		result, overflowed := compute(c.Pool, c.arg(0), c.arg(1)), c.number(0)
		fits := expr.Interval{Hi: expr.Signed(int64(c.Site.Instr().Args[1].Shape.Bits)).Hi >> 1}
		if !fits.Covers(c.Path.Range(result)) || !fits.Covers(c.Path.Range(c.arg(0))) || !fits.Covers(c.Path.Range(c.arg(1))) {
			overflowed = c.Pool.Truth(c.Fresh(expr.Havoc, expr.Signed(1), c.Args...))
		}
		c.Result = c.Pool.Tuple(result, overflowed)
	}
}

// endVariableArrays ends the arrays of variable length that were made since the stack was saved.
func endVariableArrays(c *Call) {
	for _, r := range slices.Clone(c.Regions()) {
		if since := c.arg(0); since.Op == expr.Const && r.Kind == heap.Stack && int64(r.Born.Time) > since.K && r.Born.Inner == nil &&
			r.Born.Proc == c.Site.Proc && r.Born.Instr().Variable != nil {
			c.Release(r.Base, c.Machine.Here(c, -1))
		}
	}
}

// setJump returns 0 now. A later return, by longjmp, finds memory in any state.
func setJump(c *Call) {
	c.Result = c.Fresh(expr.Havoc, expr.Signed(32))
	c.either(c.Pool.IsZero(c.Result), returns(0), func(c *Call) {
		for _, r := range slices.Clone(c.Regions()) {
			c.Expose(r.Base, heap.Escaped|heap.Wiped, nil)
		}
		c.Clobber(c.Flow.Everything())
	})
}
