package checker

import (
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
)

func (c *Context) freed() bool { return c.Region.Dead() && c.Region.Kind != heap.Stack }

func useAfterFree() Checker {
	return Checker{
		Name: "use-after-free",
		Doc:  "A block is accessed, or a pointer into it returned, after it was released.",
		OnAccess: func(c *Context, a Access) {
			if c.freed() {
				c.Raise(Problem{Kind: finding.UseAfterFree, Strict: c.Region.Doubtful,
					Text: a.verb() + " through {pointer}, which points into memory that {releaser} released"})
			}
		},
		OnReturn: func(c *Context) {
			if c.freed() && !c.Region.Doubtful && !c.IsNull(c.Region) {
				c.Raise(Problem{Kind: finding.UseAfterFree, Fallback: true, Text: "the result points into memory that {releaser} released"})
			}
		},
	}
}

func useAfterReturn() Checker {
	ended := func(c *Context) bool { return c.Region.Dead() && c.Region.Kind == heap.Stack }
	return Checker{
		Name: "use-after-return",
		Doc:  "A stack object is accessed, or its address returned, after its scope has ended.",
		OnAccess: func(c *Context, a Access) {
			if ended(c) {
				c.Raise(Problem{Kind: finding.UseAfterReturn,
					Text: a.verb() + " through {pointer}, which points to {object} after its scope has ended"})
			}
		},
		OnReturn: func(c *Context) {
			if ended(c) {
				c.Raise(Problem{Kind: finding.UseAfterReturn, Fallback: true,
					Text: "the address of {object} is returned, and dangles once the function has ended"})
			}
		},
	}
}

func doubleFree() Checker {
	return Checker{
		Name: "double-free",
		Doc:  "A block is released twice.",
		OnFree: func(c *Context, _ string) {
			if c.freed() {
				c.Raise(Problem{Kind: finding.DoubleFree, Strict: c.Region.Doubtful,
					Text: "{pointer} is freed a second time; {releaser} released it before"})
			}
		},
	}
}

// cweNotAtStart is the weakness of freeing a pointer into the middle of a block.
const cweNotAtStart = 761

func invalidFree() Checker {
	return Checker{
		Name: "invalid-free",
		Doc:  "What is released is not the start of a heap block.",
		OnFree: func(c *Context, family string) {
			// The wrong form of delete is also off by the count that precedes an array.
			if c.mismatched(family) {
				return
			}
			switch c.Region.Kind {
			case heap.Stack, heap.Global:
				c.Raise(Problem{Kind: finding.InvalidFree, Text: "{here} is given {object}, which is not on the heap"})
			case heap.Heap:
				c.Raise(Problem{Kind: finding.InvalidFree, CWE: cweNotAtStart,
					Margin: c.Pool.Times(c.Pool.Truth(c.Offset), -1), Values: []*expr.Expr{c.Offset},
					Text: "{here} is given a pointer at offset {0} of its block, not the start"})
			default:
				if c.Region.Fill == heap.Outside {
					c.Raise(Problem{Kind: finding.InvalidFree, Text: "{here} is given {pointer}, which belongs to the environment"})
				}
			}
		},
	}
}

func (c *Context) mismatched(family string) bool {
	return c.Region.Kind == heap.Heap && c.Region.Family != family && c.Region.Family != "" && family != ""
}

func mismatchedFree() Checker {
	return Checker{
		Name: "mismatched-free",
		Doc:  "A block is released by another family of functions than allocated it.",
		OnFree: func(c *Context, family string) {
			if c.mismatched(family) {
				c.Raise(Problem{Kind: finding.MismatchedFree, Text: "memory from {allocator} is released by {here}"})
			}
		},
	}
}

func leak() Checker {
	return Checker{
		Name: "leak",
		Doc:  "The last pointer to a live block is lost.",
		OnLoss: func(c *Context) {
			c.Raise(Problem{Kind: finding.Leak, Text: "{object} is not freed {exit}"})
		},
	}
}
