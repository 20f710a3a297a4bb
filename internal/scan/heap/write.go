package heap

import (
	"slices"

	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/solver"
)

// Beyond these a region's older contents are forgotten.
const (
	mostSpans   = 16
	mostNesting = 3
)

// snapshot is the owner of a region that a Copied span refers to.
const snapshot = ^uint32(0)

func (r *Region) frozen() bool { return r.owner == snapshot }

// Imply adds a condition that must hold for the program to have come this far.
// One that the path contradicts is left out: the path is then wrong in a way that has been reported.
func (s *State) Imply(test *expr.Expr) {
	if !s.Path.Refutes(test) {
		s.Path.Assume(solver.Condition{Test: test, Reason: solver.Implied})
	}
}

// Store writes a scalar.
func (s *State) Store(address, value *expr.Expr, size int64, class flow.Class) {
	r, offset := s.target(address)
	if offset.Op != expr.Const {
		s.addSpan(r, &Span{Kind: Repeated, Offset: offset, Length: s.Pool.Const(size), Value: value, Width: size})
		return
	}
	s.putCell(r, Cell{Offset: offset.K, Size: int32(size), Value: value, Class: class, Written: true})
}

func (s *State) putCell(r *Region, cell Cell) {
	at := r.firstCell(cell.Offset)
	if at < len(r.Cells) && r.Cells[at].Offset == cell.Offset && r.Cells[at].Size == cell.Size {
		r.Cells[at] = cell
		return
	}
	r.Cells = slices.Insert(r.Cells, s.clear(r, cell.Offset, cell.end()), cell)
}

// clear removes the cells between two offsets, keeping the parts that stick out, and returns the gap's index.
func (s *State) clear(r *Region, from, to int64) int {
	first := r.firstCell(from)
	last := first
	for last < len(r.Cells) && r.Cells[last].Offset < to {
		last++
	}
	if first == last {
		return first
	}
	var kept []Cell
	gap := first
	if cell := r.Cells[first]; cell.Offset < from && cell.Written {
		kept, gap = append(kept, s.part(cell, cell.Offset, from)), gap+1
	}
	if cell := r.Cells[last-1]; cell.end() > to && cell.Written {
		kept = append(kept, s.part(cell, to, cell.end()))
	}
	r.Cells = slices.Replace(r.Cells, first, last, kept...)
	return gap
}

func (s *State) part(cell Cell, from, to int64) Cell {
	if cell.Stale || cell.Size > 8 {
		cell.Value, cell.Stale = nil, true
	} else {
		cell.Value = s.slice(cell.Value, int64(cell.Size), from-cell.Offset, to-from)
	}
	cell.Offset, cell.Size = from, int32(to-from)
	return cell
}

// Write writes a span, whose Offset it sets, at an address.
func (s *State) Write(address *expr.Expr, span Span) {
	span.Length = s.Path.Simplify(span.Length)
	switch {
	case span.Length.Is(0):
	case span.Kind == Repeated && span.Length.Is(span.Width):
		s.Store(address, span.Value, span.Width, 0)
	case span.Kind == Copied:
		s.paste(address, span)
	default:
		r, offset := s.target(address)
		span.Offset = offset
		s.addSpan(r, &span)
	}
}

// addSpan puts a span on top. Cells that it may or may not cover sink below it.
func (s *State) addSpan(r *Region, span *Span) {
	start, end := s.Path.Range(span.Offset), s.Path.Range(s.Pool.Add(span.Offset, span.Length))
	if span.Kind == Scrambled {
		s.giveUpBetween(r, start.Lo, end.Hi)
	}
	if start.Hi < end.Lo {
		s.clear(r, start.Hi, end.Lo)
	}
	spans := make([]*Span, 0, len(r.Spans)+1)
	for _, older := range r.Spans {
		into := s.Pool.Sub(older.Offset, span.Offset)
		if s.Path.Range(into).Lo < 0 || s.Path.Range(s.Pool.Sub(span.Length, s.Pool.Add(into, older.Length))).Lo < 0 {
			spans = append(spans, older)
		}
	}
	r.Cells = slices.DeleteFunc(r.Cells, func(cell Cell) bool {
		if cell.end() <= start.Lo || cell.Offset >= end.Hi || s.spares(r, span, cell) {
			return false
		}
		sunk := &Span{Kind: Repeated, Offset: s.Pool.Const(cell.Offset), Length: s.Pool.Const(int64(cell.Size)), Value: cell.Value, Width: int64(cell.Size)}
		if cell.Stale || cell.Size > 8 {
			sunk.Kind, sunk.Origin, sunk.Value = Scrambled, expr.Havoc, nil
		}
		if cell.Written || cell.Stale {
			spans = append(spans, sunk)
		}
		return true
	})
	r.Spans = spans
	if len(spans) >= mostSpans {
		s.forget(r)
	}
	r.Spans = append(slices.Clip(r.Spans), span)
}

// giveUpBetween lets go of the pointers in a range that a write may or may not have reached.
func (s *State) giveUpBetween(r *Region, from, to int64) {
	covered := Region{Spans: r.Spans}
	for _, cell := range r.Cells[r.firstCell(from):] {
		if cell.Offset < to {
			covered.Cells = append(covered.Cells, cell)
		}
	}
	s.exposeContents(&covered, Escaped, nil)
}

// spares reports whether a write at a symbolic offset is taken to miss a cell. Its stride may show that.
// Otherwise it is a write to an array member, whose index is taken to be in range: that of a cell which is
// a member of its own stays as it is.
func (s *State) spares(r *Region, span *Span, cell Cell) bool {
	if span.Offset.Op == expr.Const {
		return false
	}
	return span.Length.Op == expr.Const && !strikes(span.Offset, span.Length.K, cell) ||
		span.Offset.Op == expr.Sum && span.Offset.K > 0 && cell.end() <= span.Offset.K && r.Kind != Nowhere &&
			span.Width != int64(cell.Size)
}

// forget drops all below the cells. What it pointed to is given up.
func (s *State) forget(r *Region) {
	dropped := Region{Spans: r.Spans}
	r.Spans, r.Fill, r.version = nil, Unknown, s.Name()
	r.Exposure |= Wiped
	s.exposeContents(&dropped, Escaped, nil)
}

// Copy copies bytes, as memmove does.
func (s *State) Copy(to, from, length *expr.Expr) {
	source, offset := s.Locate(from)
	if source.Base.Op != expr.Symbol {
		s.Expose(source.Base, InnerEscaped, nil)
	}
	s.Write(to, Span{Kind: Copied, Length: length, Value: offset, From: s.freeze(source)})
}

// freeze returns a copy of a region's present contents.
func (s *State) freeze(r *Region) *Region {
	frozen := r.clone()
	if r.nesting() >= mostNesting || r.Fill >= Entry && !s.untouched(r, 0) {
		s.Expose(r.Base, InnerEscaped, nil)
		frozen.Spans, frozen.Fill = nil, Unknown
	}
	frozen.owner = snapshot
	return frozen
}

// paste writes a Copied span. Where it can it lifts the source's cells out, so that they can be overwritten.
func (s *State) paste(address *expr.Expr, span Span) {
	r, offset := s.target(address)
	span.Offset = offset
	if offset.Op != expr.Const || span.Value.Op != expr.Const || span.Length.Op != expr.Const || span.Length.K < 0 {
		s.addSpan(r, &span)
		return
	}
	from, to := span.Value.K, span.Value.K+span.Length.K
	cells, below := span.From.Cells[span.From.firstCell(from):], *span.From
	below.Cells, span.From = nil, &below
	s.addSpan(r, &span)
	for _, cell := range cells {
		if cell.Offset >= to {
			break
		}
		cell = s.part(cell, max(cell.Offset, from), min(cell.end(), to))
		cell.Offset, cell.Written, cell.Class = cell.Offset-from+offset.K, true, 0
		s.putCell(r, cell)
	}
}

// Overlay repeats at an address what a callee wrote to a region, given in this state's terms.
// Where the callee copied from its caller's memory, that is taken from before, the state at the call.
func (s *State) Overlay(address *expr.Expr, image *Region, before *State) {
	for _, span := range image.Spans {
		copied := *span
		if span.Kind == Copied {
			copied.From, copied.Value = s.rebase(span.From, span.Value, before)
		}
		s.Write(s.Pool.Add(address, span.Offset), copied)
	}
	for _, cell := range image.Cells {
		if cell.Stale {
			cell.Value = s.Fresh(expr.Havoc, expr.Signed(8*int64(cell.Size)))
		}
		s.Store(s.Pool.Plus(address, cell.Offset), cell.Value, int64(cell.Size), cell.Class)
	}
}

func (s *State) rebase(image *Region, offset *expr.Expr, before *State) (*Region, *expr.Expr) {
	scratch := before.Fork()
	if image.Fill != Entry {
		base := s.Pool.Address(expr.Local, int64(s.Name()), s.Site)
		r := scratch.Create(Region{Base: base, Kind: Stack, Size: s.Pool.Const(0), Fill: image.Fill})
		scratch.Overlay(base, image, before)
		if image.Fill == Initializer {
			r.Base, r.Kind = image.Base, Global
		}
		r.owner = snapshot
		return r, offset
	}
	scratch.Overlay(image.Base, image, before)
	r, start := scratch.Locate(image.Base)
	frozen := scratch.freeze(r)
	s.Expose(r.Base, scratch.Region(r.Base).Exposure&InnerEscaped, nil)
	return frozen, s.Pool.Add(start, offset)
}
