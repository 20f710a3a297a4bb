package checker

import (
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
)

func nullDeref() Checker {
	return Checker{
		Name: "null-deref",
		Doc:  "A null pointer, or one just past null, is dereferenced.",
		OnAccess: func(c *Context, a Access) {
			// An environment variable need not be set.
			if c.Region.Fill == heap.Outside && !c.IsNull(c.Region) {
				c.Raise(Problem{Kind: finding.NullDeref, CWE: cweUncheckedResult, Margin: c.Pool.Times(c.Pool.IsZero(c.Region.Base), -1),
					Text: a.verb() + " through {pointer}, which is NULL if the variable is not set"})
			}
			// Other constant addresses are devices or fixed mappings.
			if !c.IsNull(c.Region) || c.Region.Kind == heap.Nowhere && c.Offset.Op == expr.Const && uint64(c.Offset.K) >= 1<<16 {
				return
			}
			problem := Problem{Kind: finding.NullDeref, Strict: true, Fatal: true, Text: a.verb() + " through {pointer}, which is NULL"}
			if a.Length.Op != expr.Const {
				problem.Margin = c.Pool.Times(c.Pool.Truth(a.Length), -1)
			}
			c.Raise(problem)
		},
	}
}

// cweUncheckedResult is the weakness of using a result that may be null.
const cweUncheckedResult = 690

func uncheckedAllocation() Checker {
	return Checker{
		Name: "unchecked-malloc",
		Doc:  "A block is used although its allocation may have failed.",
		OnAccess: func(c *Context, a Access) {
			if c.Region.Kind == heap.Heap {
				c.Raise(Problem{Kind: finding.NullDeref, CWE: cweUncheckedResult, Margin: c.Pool.Plus(c.Region.Base, -1),
					Text: a.verb() + " through {pointer}, which is NULL if {allocator} fails"})
			}
		},
	}
}

// UninitializedText is the message of an uninitialised read.
const UninitializedText = "{target} is read before it is given a value"

func uninitializedRead() Checker {
	return Checker{
		Name: "uninitialized-read",
		Doc:  "A value is used that was never written.",
		OnAccess: func(c *Context, a Access) {
			if a.Consumed && c.Path.Refutes(c.Pool.IsZero(a.Length)) && c.Uninitialized(c.Region, c.Offset, a.Unit) {
				c.Raise(Problem{Kind: finding.UninitializedRead, Strict: true, Text: UninitializedText})
			}
		},
	}
}
