// Package heap is the memory of one path.
//
// Memory is a set of regions, each named by the expression for its base address.
// A region's contents have three layers. On top are cells, scalars at constant
// offsets. Below them is a log of spans, writes whose place or length may be
// symbolic. At the bottom is the fill, what the region held to begin with.
//
// A region that the function did not create is made up when first touched, and
// reading it yields symbols for what the caller left there. That is the abduction
// half of bi-abduction: those symbols are the heap that the function needs.
//
// States share regions until one writes, so a fork is cheap.
package heap

import (
	"slices"

	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/trace"
)

// Kind says where a region lives.
type Kind uint8

// The kinds.
const (
	Foreign Kind = iota // reached through a pointer whose object is not known
	Stack
	Heap
	Global
	Nowhere // at a constant address, such as null
)

// Fill is what a region holds where nothing has been written.
type Fill uint8

// The fills.
const (
	Unknown Fill = iota
	Uninitialized
	Zero
	Outside     // a string whose length the outside world chooses
	Entry       // what the caller left there
	Initializer // a global's initial value
)

// Exposure is what code that is not followed may have done to a region.
type Exposure uint8

// The exposures.
const (
	Escaped      Exposure = 1 << iota // kept or freed it
	InnerEscaped                      // kept or freed what it points to
	Wiped                             // written to it
)

// Region is an object, or all that is known of one.
type Region struct {
	Base *expr.Expr
	// Size is nil where it is not known.
	Size *expr.Expr
	Kind Kind
	Fill Fill
	Exposure
	// Doubtful marks a release that a callee may or may not have made, or whose record in the program a loop has forgotten.
	Doubtful bool
	// Reported marks a region that has had its error, so that one bug gives one finding.
	Reported bool
	// Reach is how far this path is known to have accessed a Foreign region.
	Reach int32
	// Family names the functions that allocate and release it.
	Family string
	// Born is where it was made, and Died where it was freed or went out of scope.
	Born, Died *trace.Chain
	// Cells are in order and do not overlap. Spans are oldest first.
	Cells []Cell
	Spans []*Span

	// version changes with each write, and names what is read where the contents are not known.
	version uint64
	owner   uint32
}

// Cell is a scalar at a constant offset.
type Cell struct {
	Offset int64
	Value  *expr.Expr
	Size   int32
	Class  flow.Class
	// Written is false for a value that was only read.
	Written bool
	// Stale says that code which is not followed may have changed the value since.
	Stale bool
}

func (c Cell) end() int64 { return c.Offset + int64(c.Size) }

// SpanKind says what a span holds.
type SpanKind uint8

// The kinds of span.
const (
	Repeated  SpanKind = iota // Value, every Width bytes
	Text                      // characters of Width bytes, none of them zero
	Scrambled                 // values of Origin
	Copied                    // the bytes that From had, starting at Value
)

// Span is a write to a range of bytes. It is immutable.
type Span struct {
	Kind           SpanKind
	Origin         expr.Origin
	Offset, Length *expr.Expr
	Value          *expr.Expr
	Width          int64
	From           *Region
}

// Owned reports whether the object was made on this path.
func (r *Region) Owned() bool { return r.Kind == Stack || r.Kind == Heap }

// Dead reports whether the object has been freed or has gone out of scope.
func (r *Region) Dead() bool { return r.Died != nil }

// Changed reports whether a caller could tell that the region was touched.
func (r *Region) Changed() bool {
	return r.Dead() || r.Exposure != 0 || len(r.Spans) > 0 || slices.ContainsFunc(r.Cells, func(c Cell) bool { return c.Written })
}

// Values calls visit for each value that has been written to the region, copies included.
func (r *Region) Values(visit func(*expr.Expr)) {
	for _, cell := range r.Cells {
		if cell.Written && !cell.Stale {
			visit(cell.Value)
		}
	}
	for _, span := range r.Spans {
		switch span.Kind {
		case Repeated:
			visit(span.Value)
		case Copied:
			span.From.Values(visit)
		default:
		}
	}
}

// Holds reports whether the region has a pointer to one of the path's own objects.
func (r *Region) Holds(base *expr.Expr) bool {
	holds := false
	r.Values(func(value *expr.Expr) {
		value.Symbols(expr.Owned, func(symbol *expr.Expr) { holds = holds || symbol == base })
	})
	return holds
}

// Map returns a copy of what was written to the region, with each expression rewritten by f.
func (r *Region) Map(f func(*expr.Expr) *expr.Expr) *Region {
	optional := func(e *expr.Expr) *expr.Expr {
		if e == nil {
			return nil
		}
		return f(e)
	}
	mapped := *r
	mapped.Base, mapped.Size, mapped.Cells, mapped.Spans = f(r.Base), optional(r.Size), nil, nil
	mapped.owner, mapped.version, mapped.Reach = 0, 0, 0
	for _, cell := range r.Cells {
		if cell.Written {
			if cell.Stale {
				cell.Value = nil
			}
			cell.Value = optional(cell.Value)
			mapped.Cells = append(mapped.Cells, cell)
		}
	}
	for _, span := range r.Spans {
		copied := *span
		copied.Offset, copied.Length, copied.Value = f(span.Offset), f(span.Length), optional(span.Value)
		if span.From != nil {
			copied.From = span.From.Map(f)
		}
		mapped.Spans = append(mapped.Spans, &copied)
	}
	return &mapped
}

// firstCell returns the index of the first cell that ends after offset.
func (r *Region) firstCell(offset int64) int {
	low, high := 0, len(r.Cells)
	for low < high {
		if middle := (low + high) / 2; r.Cells[middle].end() <= offset {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// nesting is how many copies deep the contents go.
func (r *Region) nesting() int {
	depth := 0
	for _, span := range r.Spans {
		if span.Kind == Copied {
			depth = max(depth, 1+span.From.nesting())
		}
	}
	return depth
}
