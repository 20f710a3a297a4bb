package heap

import (
	"slices"

	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/scan/expr"
)

// Scalar describes a value to be read.
type Scalar struct {
	Size    int64
	Class   flow.Class
	Pointer bool
}

// deepest is how many pointers deep the caller's memory is followed.
const deepest = 5

// reading is a value that was read, and how.
type reading struct {
	value         *expr.Expr
	uninitialized bool
	// madeUp marks a new symbol, which later reads must agree with.
	madeUp bool
	// ambiguous says that the value is one of those in the region, but not which.
	ambiguous bool
}

// Load reads memory. Later reads of the same place agree with it.
func (s *State) Load(address *expr.Expr, as Scalar) *expr.Expr {
	r, offset := s.Locate(address)
	got := s.read(r, offset, as)
	if as.Size >= s.Site.Proc.Unit.PointerSize && (got.ambiguous || r.Base.Op != expr.Symbol) {
		s.Expose(r.Base, InnerEscaped, nil)
	}
	if got.madeUp && offset.Op == expr.Const && r.Kind != Nowhere {
		s.remember(s.Edit(r.Base), offset.K, got.value, as)
	}
	return got.value
}

// Peek reads memory and leaves no trace.
func (s *State) Peek(address *expr.Expr, as Scalar) *expr.Expr {
	r, offset := s.Locate(address)
	return s.read(r, offset, as).value
}

// Uninitialized reports whether none of the bytes have been written.
func (s *State) Uninitialized(r *Region, offset *expr.Expr, size int64) bool {
	return r.Owned() && (r.Fill == Uninitialized || len(r.Spans) > 0) && s.read(r, offset, Scalar{Size: min(size, 8)}).uninitialized
}

func (s *State) remember(r *Region, offset int64, value *expr.Expr, as Scalar) {
	cell := Cell{Offset: offset, Size: int32(as.Size), Value: value, Class: as.Class}
	switch at := r.firstCell(offset); {
	case at == len(r.Cells) || r.Cells[at].Offset >= cell.end():
		r.Cells = slices.Insert(r.Cells, at, cell)
	case r.Cells[at].Offset == offset && r.Cells[at].Size == cell.Size:
		r.Cells[at].Value, r.Cells[at].Stale = value, false
	}
}

func (s *State) read(r *Region, offset *expr.Expr, as Scalar) reading {
	switch {
	case as.Size > 8:
		return reading{value: s.unknown(r, offset, as, expr.Havoc).value, ambiguous: true}
	case r.Base.From(expr.Static.Flag()) && r.Base.K < 0:
		return reading{value: s.readBuiltin(r, offset, as.Size)}
	case offset.Op != expr.Const:
		if s.mayTouchCells(r, offset, as.Size) {
			return s.ambiguous(r, offset, as)
		}
		return s.readSpans(r, offset, as)
	}
	at := r.firstCell(offset.K)
	if at == len(r.Cells) || r.Cells[at].Offset >= offset.K+as.Size {
		return s.readSpans(r, offset, as)
	}
	switch cell := r.Cells[at]; {
	case cell.Offset > offset.K:
		return s.readPieces(r, offset, as, cell.Offset-offset.K)
	case cell.end() < offset.K+as.Size:
		return s.readPieces(r, offset, as, cell.end()-offset.K)
	case cell.Stale || cell.Size > 8:
		return s.readStale(r, cell, offset, as)
	default:
		return reading{value: s.slice(cell.Value, int64(cell.Size), offset.K-cell.Offset, as.Size)}
	}
}

func (s *State) mayTouchCells(r *Region, offset *expr.Expr, size int64) bool {
	span := s.Path.Range(offset)
	for _, cell := range r.Cells[r.firstCell(span.Lo):] {
		if cell.Offset-size >= span.Hi {
			break
		}
		if (cell.Written || cell.Stale) && strikes(offset, size, cell) {
			return true
		}
	}
	return false
}

// strikes reports whether an access at an offset that moves in strides can land on the cell.
func strikes(offset *expr.Expr, size int64, cell Cell) bool {
	return offset.Op != expr.Sum || !expr.Interval{Lo: cell.Offset - size + 1, Hi: cell.end() - 1}.Solve(offset.Scale, offset.K).Empty()
}

// slice returns size bytes of a value, starting at its byte from.
func (s *State) slice(value *expr.Expr, whole, from, size int64) *expr.Expr {
	if size == whole {
		return value
	}
	return s.Pool.Wrap(s.Pool.Binary(expr.AShr, value, s.Pool.Const(8*from)), 8*size)
}

// readPieces reads a value that lies across a boundary, split bytes in.
func (s *State) readPieces(r *Region, offset *expr.Expr, as Scalar, split int64) reading {
	low := s.read(r, offset, Scalar{Size: split})
	high := s.read(r, s.Pool.Plus(offset, split), Scalar{Size: as.Size - split})
	return reading{
		value:         s.Pool.AddScaled(s.Pool.Unsigned(low.value, 8*split), high.value, 1<<(8*split)),
		uninitialized: low.uninitialized && high.uninitialized,
		ambiguous:     low.ambiguous || high.ambiguous,
	}
}

// readStale keeps the old value with the new symbol, so that a report can be made to hold without the change.
// A small variable whose address was handed out is there to be changed, and so is a null or freed pointer.
func (s *State) readStale(r *Region, cell Cell, offset *expr.Expr, as Scalar) reading {
	got := s.unknown(r, offset, as, expr.Havoc)
	got.ambiguous = !r.Owned()
	old := cell.Value
	if old == nil || int64(cell.Size) != as.Size || r.Kind == Stack && r.Size.Is(as.Size) ||
		as.Pointer && (s.Path.IsZero(old) || s.pointsToDead(old)) {
		return got
	}
	// Only the first value matters, and a chain of them would be walked over and over.
	if old.Has(expr.Stale.Flag()) && old.Op != expr.Symbol {
		return got
	}
	if old.From(expr.Stale.Flag()) {
		old = old.Args[0]
	}
	spec := got.value.Spec()
	spec.Origin, spec.Args = expr.Stale, []*expr.Expr{old}
	got.value = s.Pool.Symbol(spec)
	return got
}

func (s *State) pointsToDead(pointer *expr.Expr) bool {
	r, _ := s.Locate(pointer)
	return r.Dead()
}

func (s *State) readSpans(r *Region, offset *expr.Expr, as Scalar) reading {
	for i, span := range slices.Backward(r.Spans) {
		into := s.Pool.Sub(offset, span.Offset)
		start, left := s.Path.Range(into), s.Path.Range(s.Pool.Sub(span.Length, into))
		switch {
		case start.Hi <= -as.Size || left.Hi <= 0:
		case start.Lo >= 0 && left.Lo >= as.Size:
			return s.readSpan(r, span, into, as)
		case i > 0 && s.terminates(span, r.Spans[i-1], offset, as):
			return s.readCharacter(r, offset, span.Offset, as)
		default:
			return s.ambiguous(r, offset, as, span.Offset, span.Length)
		}
	}
	return s.readFill(r, offset, as)
}

// terminates reports whether a span ends the text before it, and a read is of one of that string's characters.
func (s *State) terminates(span, text *Span, offset *expr.Expr, as Scalar) bool {
	return span.Kind == Repeated && span.Value.Is(0) && text.Kind == Text && text.Width == as.Size &&
		span.Offset == s.Pool.Add(text.Offset, text.Length) && s.Path.Range(s.Pool.Sub(offset, text.Offset)).Lo >= 0
}

// readCharacter reads from a string that is known only by where it ends. Programs do not look past that.
func (s *State) readCharacter(r *Region, offset, end *expr.Expr, as Scalar) reading {
	origin := expr.Havoc
	if end.Has(expr.Input.Flag()) {
		origin = expr.Input
	}
	letter := s.unknown(r, offset, as, origin).value
	s.Imply(s.Pool.Truth(letter))
	return reading{value: s.Path.Simplify(s.Pool.Ite(s.Pool.Less(offset, end), letter, s.Pool.Const(0)))}
}

func (s *State) readSpan(r *Region, span *Span, into *expr.Expr, as Scalar) reading {
	offset := s.Pool.Add(span.Offset, into)
	switch {
	case span.Kind == Copied:
		return s.read(span.From, s.Pool.Add(span.Value, into), as)
	case span.Kind == Scrambled:
		return s.unknown(r, offset, as, span.Origin)
	case span.Kind == Text:
		return s.readCharacter(r, offset, s.Pool.Add(span.Offset, span.Length), as)
	case span.Value.Is(0), span.Width == as.Size && (into.Op != expr.Const || into.K%as.Size == 0):
		return reading{value: span.Value}
	case into.Op == expr.Const && into.K%span.Width+as.Size <= span.Width:
		return reading{value: s.slice(span.Value, span.Width, into.K%span.Width, as.Size)}
	case into.Op == expr.Const:
		return s.readPieces(r, offset, as, span.Width-into.K%span.Width)
	}
	return s.ambiguous(r, offset, as)
}

func (s *State) readFill(r *Region, offset *expr.Expr, as Scalar) reading {
	switch {
	case r.Fill == Zero:
		return reading{value: s.Pool.Const(0)}
	case r.Fill == Outside && as.Size == 1:
		return s.readCharacter(r, offset, s.outsideLength(r), as)
	case r.Fill == Outside:
		return s.unknown(r, offset, as, expr.Havoc, s.outsideLength(r))
	case r.Fill == Uninitialized:
		return reading{value: s.unknown(r, offset, as, expr.Havoc).value, uninitialized: true}
	case !s.untouched(r, as.Class):
	case r.Fill == Initializer:
		if value := s.initial(s.Static(r.Base), offset, as.Size); value != nil {
			return reading{value: value}
		}
	case r.Fill == Entry:
		address := s.Pool.Add(r.Base, offset)
		if !CallerKnows(address) {
			return s.ambiguous(r, offset, as)
		}
		return reading{madeUp: true, value: s.Pool.Symbol(expr.Spec{
			Origin: expr.Initial, K: as.Size, Args: []*expr.Expr{address},
			Bounds: expr.Signed(8 * as.Size), Pointer: as.Pointer, Class: as.Class, Site: s.Site,
		})}
	}
	got := s.unknown(r, offset, as, expr.Havoc)
	got.ambiguous = r.Fill == Entry
	return got
}

// untouched reports whether the fill still shows, for all the code that was not followed.
// A copy of a region has no owner and was checked when it was taken.
func (s *State) untouched(r *Region, class flow.Class) bool {
	return !s.Clobbered.Has(class) || r.frozen() || s.readOnly(r)
}

// CallerKnows reports whether a caller can work out the address.
func CallerKnows(address *expr.Expr) bool {
	return address.Flags&^(expr.FromCaller|expr.Static.Flag()) == 0 && address.Weight < 16 && address.Depth() < deepest
}

func (s *State) ambiguous(r *Region, offset *expr.Expr, as Scalar, sources ...*expr.Expr) reading {
	got := s.unknown(r, offset, as, expr.Havoc, sources...)
	got.ambiguous = true
	return got
}

// unknown returns a symbol that is the same for the same place until something is written.
func (s *State) unknown(r *Region, offset *expr.Expr, as Scalar, origin expr.Origin, sources ...*expr.Expr) reading {
	name := s.contentName(r, offset)
	return reading{madeUp: true, value: s.named(name, origin, expr.Signed(8*as.Size), as.Pointer, append(sources, offset))}
}

func (s *State) contentName(r *Region, offset *expr.Expr) uint64 {
	name := expr.Mix(expr.Mix(r.version, int64(r.Base.ID)), int64(offset.ID))
	if r.Owned() && r.Exposure&Escaped == 0 || s.readOnly(r) {
		return name
	}
	return expr.Mix(name, int64(s.epoch))
}

// ShowsEntry reports whether a read would get what the caller left there.
func (s *State) ShowsEntry(r *Region, offset *expr.Expr, size int64) bool {
	value := s.read(r, offset, Scalar{Size: min(max(size, 1), 8)}).value
	return value.From(expr.Initial.Flag()) && value.Args[0] == s.Pool.Add(r.Base, offset)
}
