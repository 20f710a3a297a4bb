package model

import (
	"slices"
	"strings"

	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
)

// A std::string is three words. Its characters are always in a block of their own, so that they can dangle;
// as a short string really allocates nothing, that block never leaks.
const (
	stringData, stringLength, stringCapacity = 0, 1, 2
	stringWords                              = 4
	shortString                              = 15
)

// stringMember returns the model of a member of std::string. Every member has one, as their bodies, where
// the program has any, use another layout.
func stringMember(name string, p parameters, constant bool) *Model {
	rows := []Model{
		{"basic_string", "W", func(c *Call) { c.construct(p) }},
		{"~basic_string", "W", func(c *Call) { c.touch(0, false); c.releaseText(c.word(c.arg(0), stringData)) }},
		{"c_str data begin cbegin front", "p", func(c *Call) { c.Result = c.word(c.arg(0), stringData) }},
		{"end cend", "p", func(c *Call) { c.Result = c.character(c.sizeOf(c.arg(0))) }},
		{"back", "p", func(c *Call) { c.Result = c.character(c.Pool.Plus(c.sizeOf(c.arg(0)), -1)) }},
		{"operator[] at", "p", func(c *Call) { c.Result = c.character(c.arg(1)) }},
		{"size length", "p", func(c *Call) { c.Result = c.sizeOf(c.arg(0)) }},
		{"empty", "p", func(c *Call) { c.Result = c.Pool.IsZero(c.sizeOf(c.arg(0))) }},
		{"capacity", "p", func(c *Call) { c.Result = c.count(c.arg(0), stringCapacity) }},
		{"operator", "p", func(c *Call) { c.Result = c.Pool.Tuple(c.sizeOf(c.arg(0)), c.word(c.arg(0), stringData)) }},
		{"substr", "Wp", func(c *Call) { c.newString(c.arg(0), text{length: c.upTo(expr.Havoc, 0, c.sizeOf(c.arg(1)))}) }},
		{"get_allocator rbegin rend crbegin crend", "wp", nil},
		{"copy", "pw", nil},
		{"operator= assign", "B", func(c *Call) { c.assign(p) }},
		{"operator+= append push_back", "B", func(c *Call) { c.extend(c.textOf(p, 1).length) }},
		{"insert", "B", func(c *Call) { c.extend(c.textOf(p[min(1, len(p)):], 2).length); c.forgetIterator(p) }},
		{"resize", "W", func(c *Call) { c.rewrite(text{length: c.arg(1)}) }},
		{"clear", "W", func(c *Call) { c.rewrite(text{length: c.number(0)}) }},
		{"pop_back", "W", func(c *Call) { c.extend(c.number(-1)) }},
		{"reserve", "W", func(c *Call) { c.touch(0, true); c.makeRoom(c.arg(1)) }},
		{"swap", "WW", func(c *Call) { c.touch(0, true); c.touch(1, true); c.swapStrings() }},
	}
	for i := range rows {
		if slices.Contains(strings.Fields(rows[i].Names), name) {
			return &rows[i]
		}
	}
	if constant {
		return &Model{name, "p", func(c *Call) { c.search(p) }}
	}
	return &Model{name, "B", func(c *Call) { c.rewrite(text{length: c.anyLength()}); c.forgetIterator(p) }}
}

// text is characters that a string is given. The address is nil unless they are a C string.
type text struct{ address, length *expr.Expr }

func (c *Call) anyLength() *expr.Expr {
	return c.Fresh(expr.Havoc, expr.Interval{Hi: expr.LongestText}, c.Args...)
}

// textOf checks the characters that the arguments from first on describe.
func (c *Call) textOf(p parameters, first int) text {
	switch p {
	case "":
		return text{length: c.number(0)}
	case "s":
		return text{c.arg(first), c.readString(first, 1)}
	case "sn":
		c.read(first, c.arg(first+1), 1, false)
		return text{length: c.arg(first + 1)}
	case "S", "M":
		c.touch(first, false)
		return text{length: c.sizeOf(c.arg(first))}
	case "c":
		return text{length: c.number(1)}
	case "nc":
		return text{length: c.arg(first)}
	}
	return text{length: c.anyLength()}
}

// search is find, compare and the like. A number after their C string is a position, and only a second one is its length.
func (c *Call) search(p parameters) {
	if p == "s" || p == "sn" || strings.HasPrefix(string(p), "S") {
		c.textOf(p[:1], 1)
	}
	yieldsUnknown(c)
}

func (c *Call) count(object *expr.Expr, index int64) *expr.Expr {
	value := c.Load(c.Pool.Plus(object, index*c.pointerSize()), heap.Scalar{Size: c.pointerSize()})
	c.Imply(c.Pool.Not(c.Pool.Negative(value)))
	return value
}

func (c *Call) sizeOf(object *expr.Expr) *expr.Expr { return c.count(object, stringLength) }

func (c *Call) character(index *expr.Expr) *expr.Expr {
	return c.Pool.Add(c.word(c.arg(0), stringData), index)
}

// forgetIterator corrects the result of a member that returns an iterator if it is given one.
func (c *Call) forgetIterator(p parameters) {
	if strings.HasPrefix(string(p), "?") {
		c.Result = c.FreshPointer(expr.Havoc)
	}
}

func (c *Call) newBuffer(object *expr.Expr) *expr.Expr {
	buffer := Allocator{Family: StringFamily, NeverNull: true}.block(c, nil)
	c.Expose(buffer, heap.Escaped, nil)
	c.setWord(object, stringData, buffer)
	return buffer
}

func (c *Call) larger(a, b *expr.Expr) *expr.Expr {
	return c.Path.Simplify(c.Pool.Ite(c.Pool.Less(a, b), b, a))
}

func (c *Call) newString(object *expr.Expr, t text) {
	if buffer := c.newBuffer(object); t.address != nil {
		c.putText(buffer, t.length, 1)
	}
	c.setWord(object, stringLength, t.length)
	c.setWord(object, stringCapacity, c.larger(t.length, c.number(shortString)))
}

func (c *Call) construct(p parameters) {
	c.write(0, c.number(stringWords*c.pointerSize()), 1)
	if p == "M" {
		c.touch(1, true)
		c.newString(c.arg(0), text{length: c.number(0)})
		c.swapStrings()
		return
	}
	c.newString(c.arg(0), c.textOf(p, 1))
}

func (c *Call) assign(p parameters) {
	if p != "M" {
		c.rewrite(c.textOf(p, 1))
		return
	}
	c.touch(0, true)
	c.touch(1, true)
	c.swapStrings()
	c.setWord(c.arg(1), stringLength, c.number(0))
	c.Result = c.arg(0)
}

func (c *Call) swapStrings() {
	words := func(object *expr.Expr) [3]*expr.Expr {
		return [3]*expr.Expr{c.word(object, stringData), c.sizeOf(object), c.count(object, stringCapacity)}
	}
	first, second := words(c.arg(0)), words(c.arg(1))
	for i := range first {
		c.setWord(c.arg(0), int64(i), second[i])
		c.setWord(c.arg(1), int64(i), first[i])
	}
}

// releaseText leaves alone a block that is not known and not in use, as its release would only keep paths apart.
func (c *Call) releaseText(buffer *expr.Expr) {
	if r, _ := c.Locate(buffer); r.Kind == heap.Heap || r.Kind == heap.Foreign && (r.Base.From(expr.FromCaller) || c.Machine.Shared(c, r.Base)) {
		c.Release(buffer, c.Machine.Here(c, 0))
	}
}

func (c *Call) extend(more *expr.Expr) {
	c.rewrite(text{length: c.Pool.Add(c.sizeOf(c.arg(0)), more)})
}

// rewrite gives the string new contents.
func (c *Call) rewrite(t text) {
	c.touch(0, true)
	c.Result = c.arg(0)
	if exceeds := c.Pool.Less(c.count(c.arg(0), stringCapacity), c.sizeOf(c.arg(0))); !exceeds.Has(expr.Imprecise) {
		c.Imply(c.Pool.Not(exceeds))
	}
	c.setWord(c.arg(0), stringLength, t.length)
	if r, _ := c.Locate(c.word(c.arg(0), stringData)); !r.Dead() && (r.Fill == heap.Entry || r.Changed() && r.Kind == heap.Heap) {
		c.Scramble(r.Base, 0, expr.Havoc)
	}
	c.makeRoom(t.length)
}

// makeRoom moves the characters if they outgrow their block. That costs a path, so it is done only where
// something else points to them, and the sizes are known well enough to be evidence.
func (c *Call) makeRoom(needed *expr.Expr) {
	object := c.arg(0)
	buffer, capacity := c.word(object, stringData), c.count(object, stringCapacity)
	grows := c.Pool.Less(capacity, needed)
	switch r, _ := c.Locate(buffer); {
	case c.Path.Refutes(grows):
	case (r.Kind == heap.Heap || buffer.From(expr.FromCaller)) && !grows.Has(expr.Imprecise) && c.Machine.Shared(c, buffer):
		c.either(grows, func(c *Call) {
			c.releaseText(buffer)
			c.newBuffer(object)
			c.setWord(object, stringCapacity, c.larger(needed, c.Pool.Times(capacity, 2)))
		}, func(*Call) {})
	case grows.Flags&^expr.Param.Flag() == 0 && grows.Weight < heaviestGrowth:
		c.setWord(object, stringCapacity, c.Pool.Ite(grows, c.larger(needed, c.Pool.Times(capacity, 2)), capacity))
	default:
		if buffer.From(expr.FromCaller) {
			c.Machine.Coarse()
		}
		c.setWord(object, stringCapacity, c.anyLength())
	}
}

// heaviestGrowth is the weight of a test above which a capacity is no longer followed.
const heaviestGrowth = 8
