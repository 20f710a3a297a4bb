package heap

import (
	"bytes"
	"slices"

	"github.com/memward/memward/internal/scan/expr"
)

// run is a stretch of characters that are alike.
type run struct {
	kind runKind
	// length is in bytes. It is nil for a run to the region's end.
	length *expr.Expr
}

type runKind uint8

const (
	murky      runKind = iota // not known
	chosen                    // chosen by the outside world
	unwritten                 // uninitialised
	letters                   // not zero
	terminator                // zero
	whole                     // letters, and a terminator right after them
)

// mostRuns bounds the work for one string.
const mostRuns = 300

// StringLength returns the number of characters, of width bytes each, before the terminator.
// A string that fills its object is given the object's length, so that reading its terminator overflows.
func (s *State) StringLength(address *expr.Expr, width int64) *expr.Expr {
	r, start := s.Locate(address)
	at := start
	for range mostRuns {
		next := s.runAt(r, at, width)
		if s.atEnd(r, at) || next.kind == terminator {
			return s.characters(s.Pool.Sub(at, start), width)
		}
		if next.kind < letters || next.length == nil {
			break
		}
		at = s.Pool.Add(at, next.length)
		if next.kind == whole {
			return s.characters(s.Pool.Sub(at, start), width)
		}
	}
	return s.Pool.Add(s.characters(s.Pool.Sub(at, start), width), s.restLength(r, at, width))
}

func (s *State) atEnd(r *Region, at *expr.Expr) bool {
	return r.Size != nil && !r.Dead() && s.Path.Range(s.Pool.Sub(r.Size, at)).Hi <= 0
}

func (s *State) characters(length *expr.Expr, width int64) *expr.Expr {
	return s.Pool.Binary(expr.SDiv, length, s.Pool.Const(width))
}

// restLength makes up a length for characters that are not known, bounded by the next terminator.
func (s *State) restLength(r *Region, start *expr.Expr, width int64) *expr.Expr {
	origin, at := expr.Havoc, start
	next := s.runAt(r, at, width)
	if next.kind == chosen {
		origin = expr.Input
	}
	for hops := 0; next.kind != terminator && next.length != nil && !s.atEnd(r, at); hops++ {
		if hops == 4 || next.kind == murky || next.kind == whole {
			origin = expr.Havoc
		}
		if hops == 4 {
			break
		}
		at = s.Pool.Add(at, next.length)
		next = s.runAt(r, at, width)
	}
	if next.kind == murky && !s.atEnd(r, at) {
		origin = expr.Havoc
	}
	var sources []*expr.Expr
	for _, span := range r.Spans {
		sources = append(sources, span.Length)
	}
	length := s.named(expr.Mix(s.contentName(r, start), width), origin, expr.Interval{Hi: expr.LongestText}, false, append(sources, start))
	if next.kind == terminator {
		s.Imply(s.Pool.Not(s.Pool.Less(s.Pool.Sub(at, start), s.Pool.Times(length, width))))
	}
	return length
}

// runAt returns the run that starts at an offset.
func (s *State) runAt(r *Region, at *expr.Expr, width int64) run {
	var limit *expr.Expr
	position := s.Path.Range(at)
	for _, cell := range r.Cells[r.firstCell(position.Lo):] {
		if !cell.Written && !cell.Stale {
			continue
		}
		if cell.Offset-width < position.Hi && (at.Op == expr.Const || cell.Offset < position.Hi) {
			return s.character(r, at, width)
		}
		limit = s.Pool.Sub(s.Pool.Const(cell.Offset), at)
		break
	}
	for _, span := range slices.Backward(r.Spans) {
		ahead := s.Pool.Sub(span.Offset, at)
		left := s.Pool.Add(ahead, span.Length)
		switch start, end := s.Path.Range(ahead), s.Path.Range(left); {
		case end.Hi <= 0:
		case start.Hi <= 0 && (end.Lo > 0 || ahead.Is(0) || end.Lo == 0 && span.Kind == Repeated && span.Value.Is(0)):
			return s.clip(s.runIn(r, span, at, width), s.nearer(limit, left))
		case start.Lo >= 0:
			limit = s.nearer(limit, ahead)
		default:
			return run{}
		}
	}
	return s.clip(s.runInFill(r, at, width), limit)
}

func (s *State) character(r *Region, at *expr.Expr, width int64) run {
	if at.Op != expr.Const {
		return run{}
	}
	next := run{length: s.Pool.Const(width)}
	switch value := s.read(r, at, Scalar{Size: width}).value; {
	case s.Path.IsZero(value):
		next.kind = terminator
	case s.Path.Refutes(s.Pool.IsZero(value)):
		next.kind = letters
	}
	return next
}

func (s *State) runIn(r *Region, span *Span, at *expr.Expr, width int64) run {
	switch {
	case span.Kind == Copied:
		return s.runAt(span.From, s.Pool.Add(span.Value, s.Pool.Sub(at, span.Offset)), width)
	case span.Kind == Scrambled && span.Origin == expr.Input:
		return run{kind: chosen}
	case span.Kind == Text && span.Width <= width,
		span.Kind == Repeated && span.Width <= width && s.Path.Refutes(s.Pool.IsZero(span.Value)):
		return run{kind: letters}
	case span.Kind == Repeated && span.Value.Is(0):
		return run{kind: terminator}
	case span.Kind == Repeated && span.Width > width:
		return s.character(r, at, width)
	}
	return run{}
}

func (s *State) runInFill(r *Region, at *expr.Expr, width int64) run {
	switch address := s.Pool.Add(r.Base, at); {
	case r.Fill == Zero:
		return run{kind: terminator}
	case r.Fill == Outside:
		if at.Is(0) && width == 1 {
			return run{whole, s.outsideLength(r)}
		}
	case r.Fill == Uninitialized:
		return run{kind: unwritten}
	case !s.untouched(r, 0):
	case r.Fill == Entry && CallerKnows(address):
		return run{whole, s.Pool.Times(s.Pool.Symbol(expr.Spec{
			Origin: expr.Length, K: width, Args: []*expr.Expr{address}, Bounds: expr.Interval{Hi: expr.LongestText}, Site: s.Site,
		}), width)}
	case r.Fill == Initializer && at.Op == expr.Const && at.K >= 0 && len(s.Static(r.Base).Addresses) == 0:
		static := s.Static(r.Base)
		end := at.K
		for end < static.Size && littleEndian(static.Bytes, end, width) != 0 {
			end += width
		}
		if end == at.K {
			return run{kind: terminator}
		}
		return run{letters, s.Pool.Const(end - at.K)}
	}
	return run{}
}

func (s *State) outsideLength(r *Region) *expr.Expr {
	return s.Pool.Symbol(expr.Spec{Origin: expr.Input, K: r.Base.K, K2: 1, Bounds: expr.Interval{Hi: expr.LongestText}, Site: r.Base.Site})
}

// clip ends a run where newer contents begin.
func (s *State) clip(next run, limit *expr.Expr) run {
	if limit == nil {
		return next
	}
	if next.kind == whole {
		switch room := s.Path.Range(s.Pool.Sub(limit, next.length)); {
		case room.Lo > 0:
			return next
		case room.Hi <= 0:
			return run{letters, limit}
		}
		return run{murky, limit}
	}
	next.length = s.nearer(next.length, limit)
	return next
}

func (s *State) nearer(a, b *expr.Expr) *expr.Expr {
	if a == nil {
		return b
	}
	switch gap := s.Path.Range(s.Pool.Sub(b, a)); {
	case gap.Lo >= 0:
		return a
	case gap.Hi <= 0:
		return b
	}
	return s.Pool.Min(a, b)
}

// Literal returns the string at an address if all of it is known. Wide characters outside ASCII become '?'.
func (s *State) Literal(address *expr.Expr, width int64) (string, bool) {
	r, offset := s.Locate(address)
	if r.Fill == Initializer && s.readOnly(r) && width == 1 && offset.Op == expr.Const {
		all := s.Static(r.Base).Bytes
		text, _, _ := bytes.Cut(all[min(max(offset.K, 0), int64(len(all))):], []byte{0})
		return string(text), true
	}
	var text []byte
	for i := range int64(mostRuns) {
		switch c := s.read(r, s.Pool.Plus(offset, i*width), Scalar{Size: width}).value; {
		case c.Op != expr.Const:
			return "", false
		case c.K == 0:
			return string(text), true
		case width > 1 && c.K > 127:
			text = append(text, '?')
		default:
			text = append(text, byte(c.K))
		}
	}
	return "", false
}

// Observe returns the answer of a library function that only reads: the same for as long as the
// operands and the memory that they point to are. The outside world chooses it if it chose that memory.
func (s *State) Observe(bounds expr.Interval, operands ...*expr.Expr) *expr.Expr {
	origin := expr.Havoc
	if slices.ContainsFunc(operands, s.FromOutside) {
		origin = expr.Choice
	}
	return s.Answer(s.Question(operands...), origin, bounds, operands)
}

// Question names some operands together with the present contents of the memory that they point to.
func (s *State) Question(operands ...*expr.Expr) (name uint64) {
	for _, operand := range operands {
		r, offset := s.Locate(operand)
		name = expr.Mix(name, int64(s.contentName(r, offset)))
	}
	return name
}

// Answer returns the symbol that a question has for an answer.
func (w *World) Answer(question uint64, origin expr.Origin, bounds expr.Interval, sources []*expr.Expr) *expr.Expr {
	return w.named(question, origin, bounds, false, sources)
}

// FromOutside reports whether the outside world has a say in a value. It has in main's arguments.
func (w *World) FromOutside(e *expr.Expr) bool {
	return e.Has(expr.Input.Flag()) || w.AtStart && e.Has(expr.CallerHeap)
}
