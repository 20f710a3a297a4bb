package model

import (
	"github.com/memward/memward/internal/scan/checker"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
	"github.com/memward/memward/internal/scan/trace"
)

// Machine is what a model needs of the executor.
type Machine interface {
	// Access checks an access at an offset from an argument. With optional, the argument may be null.
	Access(c *Call, argument int, offset *expr.Expr, access checker.Access, optional bool)
	// Free checks that an argument may be released.
	Free(c *Call, argument int, family string)
	// Fork returns a copy of the call, on a path of its own.
	Fork(c *Call) *Call
	// Assume narrows the call's path, and stops the call if that leaves nothing.
	Assume(c *Call, test *expr.Expr)
	// Here returns the place of the call, concerning an argument or -1.
	Here(c *Call, argument int) *trace.Chain
	// MemberSize returns the size of the struct member that an argument points to the start of, or 0.
	MemberSize(argument int) int64
	// Coarse notes that the model would do better in a caller that knows the arguments.
	Coarse()
	// Shared reports whether there is more than one pointer into a block.
	Shared(c *Call, block *expr.Expr) bool
	// Variadic returns the address of the calling function's variable arguments, or nil.
	Variadic() *expr.Expr
}

// Call is a call of a modelled function on one path.
type Call struct {
	*heap.State
	Machine Machine
	Args    []*expr.Expr
	// Result is left nil for a value that is not known.
	Result *expr.Expr
	// Stopped says that the path ends here.
	Stopped bool
	// Thrown, if not nil, is the type of the exception that the call throws.
	Thrown *expr.Expr
	// Caught is the type of the exception that is being handled, or nil.
	Caught *expr.Expr

	mayBeNull int // the argument, counted from 1, whose next accesses allow null
}

// wide stands for sizeof(wchar_t) where a width is given.
const wide = -1

func (c *Call) width(width int64) int64 {
	if width == wide {
		return c.Site.Proc.Unit.WideSize
	}
	return width
}

func (c *Call) pointerSize() int64 { return c.Site.Proc.Unit.PointerSize }

// arg returns an argument. A call that lacks it, as old C allows, gets an unknown value.
func (c *Call) arg(i int) *expr.Expr {
	for len(c.Args) <= i {
		c.Args = append(c.Args, c.Fresh(expr.Havoc, expr.Everything()))
	}
	return c.Args[i]
}

func (c *Call) number(k int64) *expr.Expr { return c.Pool.Const(k) }

// bytes returns the size of count characters.
func (c *Call) bytes(count *expr.Expr, width int64) *expr.Expr {
	return c.Pool.Times(count, c.width(width))
}

// either runs then where the test holds and otherwise where it does not.
func (c *Call) either(test *expr.Expr, then, otherwise func(*Call)) {
	switch {
	case c.Stopped:
	case c.Path.Proves(test):
		then(c)
	case c.Path.Refutes(test):
		otherwise(c)
	default:
		other := c.Machine.Fork(c)
		if c.Machine.Assume(c, test); !c.Stopped {
			then(c)
		}
		if c.Machine.Assume(other, c.Pool.Not(test)); !other.Stopped {
			otherwise(other)
		}
	}
}

// mayFail runs both outcomes of a call that the outside world can make fail.
func (c *Call) mayFail(succeed, fail func(*Call)) {
	c.either(c.Pool.Truth(c.Fresh(expr.Choice, expr.Signed(1))), succeed, fail)
}

func returns(k int64) func(*Call) { return func(c *Call) { c.Result = c.number(k) } }

func returnsArg(i int) func(*Call) { return func(c *Call) { c.Result = c.arg(i) } }

// yields returns a value of an origin, between two bounds.
func yields(origin expr.Origin, lo, hi int64) func(*Call) {
	return func(c *Call) { c.Result = c.Fresh(origin, expr.Interval{Lo: lo, Hi: hi}, c.Args...) }
}

// upTo returns a new value from lo to a symbolic limit.
func (c *Call) upTo(origin expr.Origin, lo int64, limit *expr.Expr) *expr.Expr {
	r := c.Path.Range(limit)
	if r.Lo < 0 || r.Hi > expr.LongestText {
		r.Hi = expr.LongestText
	}
	value := c.Fresh(origin, expr.Interval{Lo: lo, Hi: max(lo, r.Hi)})
	c.Imply(c.Pool.Not(c.Pool.Less(limit, value)))
	return value
}

// position returns a place in a text, up to a limit. In text from outside it can be anywhere.
func (c *Call) position(limit *expr.Expr) *expr.Expr {
	if c.FromOutside(limit) {
		return c.upTo(expr.Input, 0, limit)
	}
	return c.upTo(expr.Havoc, 0, limit)
}

func (c *Call) optional(argument int) *Call {
	c.mayBeNull = argument + 1
	return c
}

func (c *Call) access(argument int, offset *expr.Expr, access checker.Access) {
	c.arg(argument)
	if !c.Stopped {
		c.Machine.Access(c, argument, offset, access, c.mayBeNull == argument+1)
	}
	if access.Length.Op != expr.Const {
		c.Imply(c.Pool.Not(c.Pool.Negative(access.Length)))
	}
}

// read checks that length bytes can be read, in units of width.
func (c *Call) read(argument int, length *expr.Expr, width int64, consumed bool) {
	c.access(argument, c.number(0), checker.Access{Length: length, Unit: c.width(width), Consumed: consumed})
}

// write checks that length bytes can be written, in units of width.
func (c *Call) write(argument int, length *expr.Expr, width int64) {
	c.access(argument, c.number(0), checker.Access{Length: length, Unit: c.width(width), Write: true})
}

// touch checks an access to an object of unknown size.
func (c *Call) touch(argument int, write bool) {
	c.access(argument, c.number(0), checker.Access{Length: c.number(1), Write: write})
}

func (c *Call) writeObject(argument int) {
	c.touch(argument, true)
	c.Scramble(c.arg(argument), c.Machine.MemberSize(argument), expr.External)
}

// store checks and makes the write of one scalar through an argument.
func (c *Call) store(argument int, value *expr.Expr, size int64) {
	c.write(argument, c.number(size), size)
	c.Store(c.arg(argument), value, size, 0)
}

func (c *Call) length(argument int, width int64) *expr.Expr {
	return c.Path.Simplify(c.StringLength(c.arg(argument), c.width(width)))
}

// readString checks that a string can be read to its end, and returns its length.
func (c *Call) readString(argument int, width int64) *expr.Expr {
	length := c.length(argument, width)
	c.read(argument, c.bytes(c.Pool.Plus(length, 1), width), width, true)
	return length
}

// readPrefix is readString for a function that stops after limit characters.
func (c *Call) readPrefix(argument int, limit *expr.Expr, width int64) *expr.Expr {
	length := c.length(argument, width)
	c.read(argument, c.bytes(c.smaller(c.Pool.Plus(length, 1), limit), width), width, true)
	return c.smaller(length, limit)
}

func (c *Call) smaller(a, b *expr.Expr) *expr.Expr {
	if c.Path.Proves(c.Pool.Below(b, c.Pool.Plus(a, 1))) {
		return b
	}
	return c.Path.Simplify(c.Pool.Min(a, b))
}

// putText writes a string of a known length whose characters are not known.
func (c *Call) putText(address, length *expr.Expr, width int64) {
	size := c.bytes(length, width)
	c.Write(address, heap.Span{Kind: heap.Text, Length: size, Width: c.width(width)})
	c.Store(c.Pool.Add(address, size), c.number(0), c.width(width), 0)
}

// putString writes length characters of another string, and a terminator.
func (c *Call) putString(address, source, length *expr.Expr, width int64) {
	if length.Op != expr.Const {
		c.putText(address, length, width)
		return
	}
	c.Copy(address, source, c.bytes(length, width))
	c.Store(c.Pool.Add(address, c.bytes(length, width)), c.number(0), c.width(width), 0)
}
