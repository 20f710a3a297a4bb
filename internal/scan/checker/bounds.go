package checker

import (
	"cmp"
	"math"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
)

// The weaknesses of reaching before an object.
const (
	cweUnderwrite = 124
	cweUnderread  = 127
	cweRead       = 125
)

// OverflowKind returns the kind of an overflow in a region. One whose storage is not known counts as heap.
func OverflowKind(r *heap.Region) finding.Kind {
	switch r.Kind {
	case heap.Stack:
		return finding.StackOverflow
	case heap.Global:
		return finding.GlobalOverflow
	default:
		return finding.HeapOverflow
	}
}

func overflow() Checker {
	return Checker{
		Name: "overflow",
		Doc:  "An access reaches before or past its object.",
		OnAccess: func(c *Context, a Access) {
			if c.Region.Size != nil {
				c.checkBounds(a, c.Offset, c.Region.Size, "{object}")
			}
		},
	}
}

func memberOverflow() Checker {
	return Checker{
		Name: "member-overflow",
		Doc:  "An access through an array member reaches into a neighbouring member.",
		OnAccess: func(c *Context, a Access) {
			if a.InMember != nil {
				c.checkBounds(a, a.InMember, c.Pool.Const(a.MemberSize), "the member {member}")
			}
		},
	}
}

func (c *Context) checkBounds(a Access, offset, size *expr.Expr, object string) {
	if offset.Op == expr.Const && a.Length.Op == expr.Const && size.Op == expr.Const &&
		offset.K >= 0 && a.Length.K >= 0 && offset.K <= size.K-a.Length.K {
		return
	}
	// Wrappers of malloc ask for one byte in place of none. The size that was meant is the other one.
	var given *expr.Expr
	if size.Op == expr.Ite && size.Args[2].Is(1) && size.Args[0] == c.Pool.Truth(size.Args[1]) {
		given, size = size.Args[0], size.Args[1]
	} else if size.Op == expr.Ite && size.Args[1].Is(1) && size.Args[0] == c.Pool.IsZero(size.Args[2]) {
		given, size = c.Pool.Not(size.Args[0]), size.Args[2]
	}
	// Whoever judges the problem finds the length and the offset first among the values.
	kind, values := OverflowKind(c.Region), []*expr.Expr{a.Length, offset, size}
	raise := func(p Problem, where string) {
		if c.Path.Range(p.Margin).Lo < 0 {
			p.Kind, p.Values, p.Write, p.Given = kind, values, a.Write, given
			if p.CWE == 0 && kind == finding.GlobalOverflow && !a.Write {
				p.CWE = cweRead
			}
			p.Text = a.verb() + " of {0 bytes} at offset {1} " + where + " " + object + " ({2 bytes})"
			c.Raise(p)
		}
	}
	under := Problem{Margin: offset, Strict: true, CWE: cweUnderread}
	if a.Write {
		under.CWE = cweUnderwrite
	}
	raise(under, "is before the start of")
	if size.Op == expr.Const {
		raise(Problem{Margin: a.Length, Strict: true}, "has a negative length and overruns")
	}
	margin := c.Pool.Sub(size, c.Pool.Add(offset, a.Length))
	if plain := c.unwrapped(margin); plain.Op == expr.Const && plain.K < 0 && plain.K >= -a.Unit {
		given, margin = c.Pool.All(cmp.Or(given, c.Pool.Bool(true)), c.Pool.Equal(margin, plain)), plain
	}
	raise(Problem{Margin: margin, Unit: a.Unit}, "goes past the end of")
}

// unwrapped returns what a sum is if its 32-bit arithmetic does not wrap, so that a size and an index can cancel.
func (c *Context) unwrapped(e *expr.Expr) *expr.Expr {
	switch {
	case e.Op == expr.Sum:
		return c.Pool.Rebuild(e, c.unwrapped)
	case e.Op == expr.Wrap && e.K == 32, e.Op == expr.And && e.Args[1].Is(math.MaxUint32):
		return c.unwrapped(e.Args[0])
	}
	return e
}
