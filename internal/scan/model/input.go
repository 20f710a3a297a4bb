package model

import (
	"math"
	"strconv"
	"strings"

	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
	"github.com/memward/memward/internal/scan/trace"
)

func inputModels() []Model {
	return []Model{
		{"read pread recv", "-W", receive},
		{"recvfrom", "-W--oo", receive},
		{"readlink", "sW", receive},
		{"fread fread_unlocked", "W--p", readItems},
		{"getrandom getentropy arc4random_buf", "W", func(c *Call) { c.fillFromOutside(0, c.arg(1)) }},
		{"fgets fgets_unlocked", "B-p", readLine(1)},
		{"fgetws", "B-p", readLine(wide)},
		{"gets", "B", func(c *Call) { c.Args = append(c.Args[:1:1], c.number(expr.LongestText)); readLine(1)(c) }},
		{"getline", "KWp", readGrowing},
		{"getdelim __getdelim", "KW-p", readGrowing},
		{"getchar getchar_unlocked", "", yields(expr.Input, -1, math.MaxUint8)},
		{"fgetc getc getc_unlocked fgetc_unlocked _IO_getc __uflow", "p", yields(expr.Input, -1, math.MaxUint8)},
		{"getwchar fgetwc getwc", "", yields(expr.Input, -1, 0x10ffff)},
		{"rand random lrand48", "", yields(expr.Input, 0, math.MaxInt32)},
		{"rand_r", "w", yields(expr.Input, 0, math.MaxInt32)},
		{"mrand48 arc4random", "", yields(expr.Input, math.MinInt32, math.MaxInt32)},
		{"arc4random_uniform", "", func(c *Call) { c.Result = c.upTo(expr.Input, 0, c.Pool.Plus(c.arg(0), -1)) }},
		{"getenv secure_getenv", "s", environmentVariable},
		{"getopt getopt_long getopt_long_only", "--sko", nextOption},
		{"atoi atol atoll", "", parseNumber(1, false)},
		{"strtol strtoll strtoul strtoull strtoimax strtoumax", "KW", parseNumber(1, true)},
		{"wcstol wcstoll wcstoul wcstoull", "KW", parseNumber(wide, true)},
		{"strtod strtof strtold", "KW", func(c *Call) { c.storeEnd(c.readDigits(1), 1) }},
		{"atof", "s", nil},
		{"write pwrite send sendto", "", func(c *Call) {
			c.read(1, c.arg(2), 1, false)
			c.Result = c.upTo(expr.Choice, -1, c.arg(2))
		}},
		{"fwrite fwrite_unlocked", "---p", func(c *Call) {
			c.read(0, c.Pool.Binary(expr.Mul, c.arg(1), c.arg(2)), 1, false)
			c.Result = c.upTo(expr.Choice, 0, c.arg(2))
		}},
	}
}

func (c *Call) fillFromOutside(argument int, length *expr.Expr) {
	c.write(argument, length, 1)
	c.Write(c.arg(argument), heap.Span{Kind: heap.Scrambled, Origin: expr.Input, Length: length})
}

func receive(c *Call) {
	c.fillFromOutside(1, c.arg(2))
	c.Result = c.upTo(expr.Input, -1, c.arg(2))
}

func readItems(c *Call) {
	c.fillFromOutside(0, c.Pool.Binary(expr.Mul, c.arg(1), c.arg(2)))
	c.Result = c.upTo(expr.Input, 0, c.arg(2))
}

func readLine(width int64) func(*Call) {
	return func(c *Call) {
		c.write(0, c.bytes(c.arg(1), width), width)
		c.mayFail(func(c *Call) {
			c.putText(c.arg(0), c.upTo(expr.Input, 1, c.Pool.Plus(c.arg(1), -1)), width)
			c.Result = c.arg(0)
		}, returns(0))
	}
}

// readGrowing is getline, which leaves a block for the caller to free even when it fails.
func readGrowing(c *Call) {
	c.store(1, c.Fresh(expr.External, expr.Interval{Lo: 1, Hi: expr.LongestText}), c.pointerSize())
	c.read(0, c.number(c.pointerSize()), c.pointerSize(), true)
	c.Expose(c.Load(c.arg(0), heap.Scalar{Size: c.pointerSize(), Pointer: true}), heap.Escaped|heap.Wiped, nil)
	line := Allocator{Family: Malloc, NeverNull: true}.block(c, nil)
	c.store(0, line, c.pointerSize())
	c.mayFail(func(c *Call) {
		c.Result = c.Fresh(expr.Input, expr.Interval{Lo: 1, Hi: expr.LongestText})
		c.putText(line, c.Result, 1)
	}, returns(-1))
}

// environmentVariable gives the same text, or the same null, each time that it is asked for one name.
func environmentVariable(c *Call) {
	name, known := c.Literal(c.arg(0), 1)
	key := uint64(0)
	for _, letter := range name {
		key = expr.Mix(key, int64(letter))
	}
	if !known {
		key = c.Name()
	}
	c.Result = c.Pool.Symbol(expr.Spec{Origin: expr.Input, K: int64(key), Bounds: expr.Everything(), Pointer: true, Site: c.Site})
}

// nextOption leaves an argument in optarg. Whether the option has one is the program's to know.
func nextOption(c *Call) {
	for _, static := range c.Site.Proc.Unit.Statics {
		switch address := c.Pool.Address(expr.Static, int64(static.ID), trace.Site{}); static.Name {
		case "optarg":
			// Its bounds say that it is not null: a condition that says so is lost where paths join.
			text := c.Pool.Symbol(expr.Spec{Origin: expr.Input, K: int64(c.Name()), Bounds: expr.Interval{Lo: 1, Hi: expr.Max}, Pointer: true, Site: c.Site})
			c.Store(address, text, c.pointerSize(), 0)
		case "optind", "optopt":
			c.Store(address, c.Fresh(expr.Havoc, expr.Interval{Hi: math.MaxInt32}), 4, 0)
		}
	}
	// The flags of long options are set through pointers in the table.
	if len(c.Args) > 3 {
		c.Clobber(c.Flow.Everything())
	}
}

// readDigits checks the start of a number, which need not be followed by a terminator, and returns the text's length.
func (c *Call) readDigits(width int64) *expr.Expr {
	c.read(0, c.number(c.width(width)), width, true)
	return c.length(0, width)
}

func (c *Call) storeEnd(length *expr.Expr, width int64) {
	if !c.Path.IsZero(c.arg(1)) {
		end := c.Pool.Add(c.arg(0), c.bytes(c.upTo(expr.Havoc, 0, length), width))
		c.optional(1).store(1, end, c.pointerSize())
	}
}

func parseNumber(width int64, withBase bool) func(*Call) {
	return func(c *Call) {
		length, base := c.readDigits(width), c.number(10)
		if withBase {
			base = c.arg(2)
			c.storeEnd(length, width)
		}
		bounds := expr.Signed(int64(c.Site.Instr().Shape.Bits))
		if text, known := c.Literal(c.arg(0), c.width(width)); known && base.Op == expr.Const {
			if value, err := strconv.ParseInt(strings.TrimSpace(text), int(base.K), 64); err == nil && bounds.Has(value) {
				c.Result = c.number(value)
				return
			}
		}
		c.Result = c.Fresh(originOf(length), bounds)
	}
}
