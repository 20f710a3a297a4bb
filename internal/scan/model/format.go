package model

import (
	"strings"

	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
)

func formatModels() []Model {
	return []Model{
		{"printf warn warnx", "", printer(0, 1)},
		{"wprintf", "", printer(0, wide)},
		{"fprintf", "p", printer(1, 1)},
		{"fwprintf", "p", printer(1, wide)},
		{"dprintf syslog __printf_chk", "", printer(1, 1)},
		{"__fprintf_chk", "p", printer(2, 1)},
		{"err errx", "!", printer(1, 1)},
		{"error", "", reportError(2)},
		{"error_at_line", "", reportError(4)},
		{"vprintf vwarn vwarnx", "z", nil},
		{"vfprintf", "ps", nil},
		{"vwprintf vfwprintf vdprintf vsyslog", "", nil},
		{"verr verrx", "!", nil},
		{"sprintf", "W", stringPrinter(1, unlimited, 1, true)},
		{"vsprintf", "W", stringPrinter(1, unlimited, 1, false)},
		{"snprintf", "W", stringPrinter(2, 1, 1, true)},
		{"vsnprintf", "W", stringPrinter(2, 1, 1, false)},
		{"swprintf", "W", stringPrinter(2, 1, wide, true)},
		{"vswprintf", "W", stringPrinter(2, 1, wide, false)},
		{"__sprintf_chk", "W", stringPrinter(3, unlimited, 1, true)},
		{"__snprintf_chk", "W", stringPrinter(4, 1, 1, true)},
		{"asprintf", "W", allocatingPrinter(true)},
		{"vasprintf", "W", allocatingPrinter(false)},
		{"scanf", "-W*", scanner(0, 1, false)},
		{"wscanf", "-W*", scanner(0, wide, false)},
		{"fscanf", "p-W*", scanner(1, 1, false)},
		{"fwscanf", "p-W*", scanner(1, wide, false)},
		{"sscanf", "--W*", scanner(1, 1, true)},
		{"swscanf", "--W*", scanner(1, wide, true)},
	}
}

func printer(format int, width int64) func(*Call) {
	return func(c *Call) {
		if !c.Path.IsZero(c.arg(format)) {
			c.formatted(format, format+1, width, false)
		}
	}
}

// reportError is glibc's error, which exits unless its status is 0.
func reportError(format int) func(*Call) {
	return func(c *Call) {
		printer(format, 1)(c)
		c.Machine.Assume(c, c.Pool.IsZero(c.arg(0)))
	}
}

// measured returns the length of a call's output. Its operands follow the format, or are in a va_list.
func (c *Call) measured(format int, width int64, inline bool) *expr.Expr {
	if inline {
		return c.formatted(format, format+1, width, true)
	}
	c.readString(format, width)
	return c.Fresh(expr.Havoc, expr.Interval{Hi: expr.LongestText})
}

func stringPrinter(format, room int, width int64, inline bool) func(*Call) {
	return func(c *Call) {
		c.Result = c.measured(format, width, inline)
		// With nothing known of the text, all the room that the caller promises has to be there.
		if room != unlimited && !inline {
			c.optional(0).write(0, c.bytes(c.arg(room), width), width)
		}
		if room != unlimited {
			c.putTruncated(0, c.Result, c.arg(room), width)
			return
		}
		c.write(0, c.Pool.Plus(c.Result, 1), 1)
		c.putText(c.arg(0), c.Result, 1)
	}
}

func allocatingPrinter(inline bool) func(*Call) {
	return func(c *Call) {
		length, text := c.measured(1, 1, inline), Allocator{Family: Malloc}
		base := text.address(c)
		c.either(c.Pool.Truth(base), func(c *Call) {
			c.store(0, text.create(c, base, c.Pool.Plus(length, 1)), c.pointerSize())
			c.putText(base, length, 1)
			c.Result = length
		}, func(c *Call) {
			c.store(0, c.FreshPointer(expr.Havoc), c.pointerSize())
			c.Result = c.number(-1)
		})
	}
}

// directives reads and parses the format in an argument.
func (c *Call) directives(format int, width int64, scanning bool) ([]directive, bool) {
	c.readString(format, width)
	text, known := c.Literal(c.arg(format), c.width(width))
	if !known {
		return nil, false
	}
	return parseFormat(text, scanning)
}

// formatted checks a format's operands, from argument next on, and if asked returns the output's length.
func (c *Call) formatted(format, next int, width int64, measure bool) *expr.Expr {
	directives, known := c.directives(format, width, false)
	if !known {
		return c.Fresh(expr.Havoc, expr.Interval{Hi: expr.LongestText})
	}
	operand := func(n int) *expr.Expr {
		if n != starred {
			return c.number(int64(n))
		}
		next++
		return c.arg(next - 1)
	}
	total := c.number(0)
	for _, d := range directives {
		total = c.Pool.Plus(total, int64(d.plain))
		if d.verb == 0 {
			break
		}
		least, precision := operand(d.width), operand(d.precision)
		length := c.converted(d, next, precision, measure)
		if measure {
			total = c.Pool.Add(total, c.Path.Simplify(c.Pool.Ite(c.Pool.Less(length, least), least, length)))
		}
		if d.verb != 'm' {
			next++
		}
	}
	return total
}

// converted checks one conversion's operand, and if asked returns the length that it prints.
func (c *Call) converted(d directive, argument int, precision *expr.Expr, measure bool) *expr.Expr {
	switch {
	case (d.verb == 's' || d.verb == 'S') && c.Path.IsZero(c.arg(argument)):
		// glibc prints a word in place of crashing, and programs lean on it.
		return c.number(int64(len("(null)")))
	case (d.verb == 's' || d.verb == 'S') && d.precision == absent:
		return c.optional(argument).readString(argument, d.characterWidth())
	case d.verb == 's' || d.verb == 'S':
		return c.optional(argument).readPrefix(argument, precision, d.characterWidth())
	case d.verb == 'n':
		size := d.integerSize(c.pointerSize())
		c.store(argument, c.Fresh(expr.Havoc, expr.Signed(8*size)), size)
		return c.number(0)
	case !measure:
		return nil
	case d.verb == 'c':
		return c.number(1)
	case strings.IndexByte("diuxXo", d.verb) >= 0 && d.precision == absent && !strings.ContainsAny(d.flags, "+ #'"):
		return c.digits(d, c.arg(argument))
	}
	return c.Fresh(expr.Havoc, expr.Interval{Lo: 1, Hi: 512})
}

// digits returns the length of a number in print, as a sum of tests of its magnitude.
func (c *Call) digits(d directive, value *expr.Expr) *expr.Expr {
	base, bits, signed := int64(10), 8*d.integerSize(c.pointerSize()), d.verb == 'd' || d.verb == 'i'
	switch d.verb {
	case 'x', 'X':
		base = 16
	case 'o':
		base = 8
	}
	length := c.number(1)
	if signed {
		value = c.Pool.Wrap(value, bits)
		length = c.Pool.Add(length, c.Path.Simplify(c.Pool.Negative(value)))
	} else {
		value = c.Pool.Unsigned(value, bits)
	}
	for limit := base; ; limit *= base {
		short := expr.Interval{Hi: limit - 1}
		if signed {
			short.Lo = 1 - limit
		}
		length = c.Pool.Add(length, c.Path.Simplify(c.Pool.Not(c.Pool.Within(value, short))))
		if limit > expr.Max/base {
			return length
		}
	}
}

// scanner stores through every operand, as if each conversion succeeded, and returns any count.
func scanner(format int, width int64, fromString bool) func(*Call) {
	return func(c *Call) {
		origin, longest := expr.Input, c.number(expr.LongestText)
		if fromString {
			longest = c.readString(0, width)
			origin = originOf(longest)
		}
		directives, known := c.directives(format, width, true)
		next := format + 1
		for _, d := range directives {
			if d.verb != 0 && !strings.Contains(d.flags, "*") {
				c.scanned(d, next, origin, longest)
				next++
			}
		}
		for ; !known && next < len(c.Args); next++ {
			c.writeObject(next)
		}
		c.Result = c.Fresh(expr.Choice, expr.Interval{Lo: -1, Hi: int64(next - format - 1)})
	}
}

// originOf says where values come from that are parsed from a text of the given length.
// A text that the program wrote itself does not hold just any number.
func originOf(length *expr.Expr) expr.Origin {
	if length.Op == expr.Const {
		return expr.Havoc
	}
	return expr.Input
}

func (c *Call) scanned(d directive, argument int, origin expr.Origin, longest *expr.Expr) {
	size := d.integerSize(c.pointerSize())
	switch {
	case strings.Contains(d.size, "m"):
		c.store(argument, c.FreshPointer(expr.External), c.pointerSize())
		return
	case d.verb == 's' || d.verb == '[' || d.verb == 'S':
		if d.width > 0 {
			longest = c.smaller(longest, c.number(int64(d.width)))
		}
		length := c.upTo(origin, 1, longest)
		c.write(argument, c.bytes(c.Pool.Plus(length, 1), d.characterWidth()), d.characterWidth())
		c.putText(c.arg(argument), length, d.characterWidth())
		return
	case d.verb == 'c' || d.verb == 'C':
		size = int64(max(d.width, 1)) * c.width(d.characterWidth())
	case d.verb == 'p':
		size, origin = c.pointerSize(), expr.Havoc
	case d.verb == 'n':
		origin = expr.Havoc
	case strings.IndexByte("aefgAEFG", d.verb) >= 0:
		size = map[string]int64{"": 4, "l": 8, "L": 10}[d.size]
	case d.width > 0:
		// So few digits do not make just any number.
		origin = expr.Havoc
	}
	c.write(argument, c.number(size), 1)
	c.Write(c.arg(argument), heap.Span{Kind: heap.Scrambled, Origin: origin, Length: c.number(size)})
}
