package model

import (
	"strings"

	"github.com/memward/memward/internal/scan/checker"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
)

func memoryModels() []Model {
	return []Model{
		{"memcpy memmove llvm.memcpy. llvm.memmove. __memcpy_chk __memmove_chk", "B", move(0, 1, 1)},
		{"wmemcpy wmemmove", "B", move(0, 1, wide)},
		{"mempcpy __mempcpy_chk", "B", func(c *Call) { move(0, 1, 1)(c); c.Result = c.Pool.Add(c.arg(0), c.arg(2)) }},
		{"bcopy", "-W", move(1, 0, 1)},
		{"memset llvm.memset. __memset_chk", "B", func(c *Call) { c.set(c.arg(1), c.arg(2), 1) }},
		{"wmemset", "B", func(c *Call) { c.set(c.arg(1), c.arg(2), wide) }},
		{"bzero explicit_bzero", "W", func(c *Call) { c.set(c.number(0), c.arg(1), 1) }},
		{"memcmp bcmp", "", compareBytes(1)},
		{"wmemcmp", "", compareBytes(wide)},
		{"memchr memrchr", "A", func(c *Call) { c.findWithin(c.arg(2), 1) }},
		{"wmemchr", "A", func(c *Call) { c.findWithin(c.arg(2), wide) }},
		{"memmem", "A", func(c *Call) { c.findWithin(c.arg(1), 1) }},
		{"strlcpy", "W", truncatingCopy},
		{"strlcat memccpy", "wp", nil},
		{"strtok strtok_r", "Bso", firstToken},
		{"wcstok", "kpo", nil},
		{"strsep", "ks", nil},
		{"rawmemchr strchrnul", "A", func(c *Call) { c.touch(0, false); c.Result = c.inside(expr.LongestText, 1) }},
		{"basename __xpg_basename dirname", "k", nil},
		{"strxfrm mbstowcs wcstombs mbsrtowcs wcsrtombs", "op", nil},
	}
}

// stringModels are the same for narrow and wide characters, but for their names.
func stringModels(width int64) []Model {
	models := []Model{
		{"strlen", "", func(c *Call) { c.Result = c.readString(0, width) }},
		{"strnlen", "", func(c *Call) { c.Result = c.readPrefix(0, c.arg(1), width) }},
		{"strcpy __strcpy_chk", "B", func(c *Call) { c.append(c.number(0), unlimited, width); c.Result = c.arg(0) }},
		{"stpcpy __stpcpy_chk", "B", func(c *Call) { c.append(c.number(0), unlimited, width) }},
		{"strcat __strcat_chk", "B", func(c *Call) { c.append(c.readString(0, width), unlimited, width); c.Result = c.arg(0) }},
		{"strncat __strncat_chk", "B", func(c *Call) { c.append(c.readString(0, width), 2, width); c.Result = c.arg(0) }},
		{"strncpy __strncpy_chk", "B", func(c *Call) { c.copyPadded(width); c.Result = c.arg(0) }},
		{"stpncpy", "B", func(c *Call) { c.copyPadded(width) }},
		{"strcmp strcoll", "", compareStrings(width, unlimited, true)},
		{"strcasecmp strverscmp", "", compareStrings(width, unlimited, false)},
		{"strncmp", "", compareStrings(width, 2, true)},
		{"strncasecmp", "", compareStrings(width, 2, false)},
		{"strchr strrchr", "A", findCharacter(width)},
		{"strstr strcasestr strpbrk", "A", func(c *Call) { c.readString(1, width); c.findWithin(c.readString(0, width), width) }},
		{"strspn strcspn", "", func(c *Call) { c.readString(1, width); c.Result = c.position(c.readString(0, width)) }},
	}
	if width == wide {
		for i := range models {
			words := strings.Fields(models[i].Names)
			for j, word := range words {
				words[j] = strings.Replace(strings.Replace(word, "str", "wcs", 1), "stp", "wcp", 1)
			}
			models[i].Names = strings.Join(words, " ")
		}
	}
	return models
}

func move(to, from int, width int64) func(*Call) {
	return func(c *Call) {
		length := c.bytes(c.arg(2), width)
		c.write(to, length, width)
		c.read(from, length, width, false)
		c.Copy(c.arg(to), c.arg(from), length)
		c.Result = c.arg(to)
	}
}

func (c *Call) set(value, count *expr.Expr, width int64) {
	length := c.bytes(count, width)
	c.write(0, length, width)
	c.Write(c.arg(0), heap.Span{Kind: heap.Repeated, Length: length, Value: c.Pool.Wrap(value, 8*c.width(width)), Width: c.width(width)})
	c.Result = c.arg(0)
}

// limited reads the string in an argument, as far as the limit in another allows, and returns that length.
func (c *Call) limited(argument, limit int, width int64) *expr.Expr {
	if limit == unlimited {
		return c.readString(argument, width)
	}
	return c.readPrefix(argument, c.arg(limit), width)
}

// append copies the second argument to the first, start characters in. The result is the new end.
func (c *Call) append(start *expr.Expr, limit int, width int64) {
	length, offset := c.limited(1, limit, width), c.bytes(start, width)
	c.access(0, offset, checker.Access{Length: c.bytes(c.Pool.Plus(length, 1), width), Unit: c.width(width), Write: true})
	to := c.Pool.Add(c.arg(0), offset)
	c.putString(to, c.arg(1), length, width)
	c.Result = c.Pool.Add(to, c.bytes(length, width))
}

// copyPadded is strncpy: it writes all of its limit, and no terminator if the text fills that.
func (c *Call) copyPadded(width int64) {
	size := c.bytes(c.readPrefix(1, c.arg(2), width), width)
	c.write(0, c.bytes(c.arg(2), width), width)
	c.Result = c.Pool.Add(c.arg(0), size)
	c.Write(c.arg(0), heap.Span{Kind: heap.Repeated, Length: c.bytes(c.arg(2), width), Value: c.number(0), Width: 1})
	if size.Op == expr.Const {
		c.Copy(c.arg(0), c.arg(1), size)
	} else {
		c.Write(c.arg(0), heap.Span{Kind: heap.Text, Length: size, Width: c.width(width)})
	}
}

// firstToken returns a pointer into the text that it is given, and cuts it up. Later tokens are not followed.
func firstToken(c *Call) {
	if !c.Path.Proves(c.Pool.Truth(c.arg(0))) && !c.arg(0).Has(expr.Objects) {
		c.Expose(c.arg(0), heap.Wiped, nil)
		return
	}
	length := c.optional(0).readString(0, 1)
	c.Write(c.arg(0), heap.Span{Kind: heap.Scrambled, Origin: expr.Havoc, Length: length})
	c.findWithin(length, 1)
}

func truncatingCopy(c *Call) {
	c.Result = c.readString(1, 1)
	c.putTruncated(0, c.Result, c.arg(2), 1)
}

// putTruncated writes as much of a text as fits in room characters, with its terminator.
func (c *Call) putTruncated(argument int, length, room *expr.Expr, width int64) {
	if c.Path.IsZero(room) {
		return
	}
	if !c.Path.Proves(c.Pool.Truth(room)) {
		c.optional(argument)
	}
	written := c.smaller(c.Pool.Plus(length, 1), room)
	c.write(argument, c.bytes(written, width), width)
	c.putText(c.arg(argument), c.Pool.Plus(written, -1), width)
}

func compareBytes(width int64) func(*Call) {
	return func(c *Call) {
		length := c.bytes(c.arg(2), width)
		c.read(0, length, width, true)
		c.read(1, length, width, true)
	}
}

func compareStrings(width int64, limit int, exact bool) func(*Call) {
	return func(c *Call) {
		a, b := c.limited(0, limit, width), c.limited(1, limit, width)
		if exact && a.Op == expr.Const && b.Op == expr.Const {
			x, knownX := c.Literal(c.arg(0), c.width(width))
			y, knownY := c.Literal(c.arg(1), c.width(width))
			if knownX && knownY && int64(len(x)) >= a.K && int64(len(y)) >= b.K {
				c.Result = c.number(int64(strings.Compare(x[:a.K], y[:b.K])))
				return
			}
		}
		// The same question about the same texts gets the same answer, and equal texts have equal lengths.
		c.Result = c.Observe(expr.Signed(32), c.arg(0), c.arg(1), a, b, c.Pool.Bool(exact))
		c.Result = c.Pool.Ite(c.Pool.Equal(a, b), c.Result, c.Pool.Ite(c.Pool.Negative(c.Result), c.number(-1), c.number(1)))
	}
}

// inside returns a pointer at most limit characters into the first argument.
func (c *Call) inside(limit, width int64) *expr.Expr {
	return c.Pool.Add(c.arg(0), c.bytes(c.Fresh(expr.Havoc, expr.Interval{Hi: limit}), width))
}

// findWithin returns a pointer to one of the first count characters of the first argument, or null.
// Whether the search can fail depends on text that is not followed, so failing is no evidence, unless that comes from outside.
func (c *Call) findWithin(count *expr.Expr, width int64) {
	if c.Path.IsZero(count) {
		c.Result = c.number(0)
		return
	}
	c.read(0, c.Pool.Truth(count), 1, false)
	found := c.Pool.Truth(c.Observe(expr.Signed(1), c.arg(0), c.arg(1), count))
	if c.arg(1).Has(expr.Input.Flag()) {
		// Looking a character up is a test of it.
		found = c.Pool.Truth(c.Fresh(expr.Havoc, expr.Signed(1), c.arg(1)))
	}
	c.either(found, func(c *Call) {
		c.Result = c.Pool.Add(c.arg(0), c.bytes(c.position(c.Pool.Plus(count, -1)), width))
	}, returns(0))
}

func findCharacter(width int64) func(*Call) {
	return func(c *Call) {
		length := c.readString(0, width)
		if c.arg(1).Is(0) {
			c.Result = c.Pool.Add(c.arg(0), c.bytes(length, width))
			return
		}
		if text, known := c.Literal(c.arg(0), c.width(width)); known && c.arg(1).Op == expr.Const {
			switch at := strings.IndexByte(text, byte(c.arg(1).K)); {
			case at < 0:
				c.Result = c.number(0)
				return
			case at == strings.LastIndexByte(text, byte(c.arg(1).K)):
				c.Result = c.Pool.Plus(c.arg(0), int64(at)*c.width(width))
				return
			}
		}
		c.findWithin(length, width)
	}
}
