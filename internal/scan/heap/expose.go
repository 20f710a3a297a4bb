package heap

import (
	"slices"

	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/scan/expr"
)

// Expose records what code that is not followed may do with a pointer. writes, if not nil, is all
// that the code can write; pointers that it cannot overwrite survive a wipe.
func (s *State) Expose(pointer *expr.Expr, how Exposure, writes *flow.Writes) {
	if how != 0 && pointer.Has(expr.Owned|expr.FromCaller|expr.Static.Flag()|expr.Stale.Flag()) {
		var wiped []*expr.Expr
		s.expose(pointer, how, writes, &wiped)
	}
}

func (s *State) expose(pointer *expr.Expr, how Exposure, writes *flow.Writes, wiped *[]*expr.Expr) {
	if how&Escaped != 0 {
		how |= InnerEscaped
	}
	pointer.Symbols(expr.Owned|expr.FromCaller|expr.Static.Flag()|expr.Stale.Flag(), func(base *expr.Expr) {
		if base.Origin == expr.Stale {
			s.expose(base.Args[0], how, writes, wiped)
			return
		}
		if !base.Pointer && (base != pointer || base.Bounds.Hi < expr.LastAddress) {
			return
		}
		r := s.Region(base)
		wipe := how&Wiped != 0 && !slices.Contains(*wiped, base)
		if r.Dead() || s.readOnly(r) || !wipe && how&^r.Exposure == 0 && how&InnerEscaped == 0 || s.settled(r, how) {
			return
		}
		r = s.Edit(base)
		r.Exposure |= how
		inner := how & Wiped
		if how&InnerEscaped != 0 {
			inner |= Escaped
		}
		if wipe {
			*wiped = append(*wiped, base)
		} else {
			inner &^= Wiped
		}
		r.Values(func(value *expr.Expr) {
			if inner&Wiped != 0 || inner != 0 && s.holdsPrivate(value) {
				s.expose(value, inner, writes, wiped)
			}
		})
		s.exposeSources(r, inner)
		if wipe && r.Owned() {
			s.wipe(r, writes)
		}
	})
}

// settled reports whether exposing a region again would change nothing.
func (s *State) settled(r *Region, how Exposure) bool {
	return how&^r.Exposure == 0 && len(r.Spans) == 0 && (!r.Owned() || r.Fill == Unknown && len(r.Cells) == 0) &&
		!slices.ContainsFunc(r.Cells, func(c Cell) bool { return c.Written && !c.Stale && c.Value.Op != expr.Const })
}

// holdsPrivate reports whether a value may point to something that has not escaped yet.
func (s *State) holdsPrivate(value *expr.Expr) bool {
	private := false
	value.Symbols(expr.Owned|expr.FromCaller, func(base *expr.Expr) {
		private = private || s.Region(base).Exposure&Escaped == 0
	})
	return private
}

// exposeSources covers the pointers that were copied, unread, from the caller's memory.
func (s *State) exposeSources(r *Region, how Exposure) {
	for _, span := range r.Spans {
		if span.Kind == Copied && how != 0 {
			if span.From.Fill == Entry && s.Region(span.From.Base).Exposure&InnerEscaped == 0 {
				s.Expose(span.From.Base, InnerEscaped, nil)
			}
			s.exposeSources(span.From, how)
		}
	}
}

func (s *State) exposeContents(r *Region, how Exposure, writes *flow.Writes) {
	r.Values(func(value *expr.Expr) { s.Expose(value, how, writes) })
	s.exposeSources(r, how)
}

// wipe forgets the contents of one of the path's own objects.
func (s *State) wipe(r *Region, writes *flow.Writes) {
	s.forget(r)
	s.spoil(r, func(cell Cell) bool { return writes == nil || !cell.Value.Has(expr.Objects) || writes.Has(cell.Class) })
}

// spoil makes cells stale. What they pointed to is given up.
func (s *State) spoil(r *Region, spoils func(Cell) bool) {
	for i, cell := range r.Cells {
		if !cell.Stale && spoils(cell) {
			r.Cells[i].Stale = true
			if cell.Written {
				s.Expose(cell.Value, Escaped, nil)
			}
		}
	}
}

// Clobber records that code which is not followed may have written these classes of location,
// in all the memory that it can reach.
func (s *State) Clobber(writes *flow.Writes) {
	if writes == nil {
		return
	}
	s.Clobbered, s.epoch = s.Clobbered.Union(writes), s.Name()
	for _, r := range slices.Clone(s.regions) {
		if !r.Owned() || r.Exposure&Escaped != 0 {
			r.Values(func(value *expr.Expr) {
				if value.Has(expr.Owned|expr.Param.Flag()) && s.holdsPrivate(value) {
					s.Expose(value, Escaped, nil)
				}
			})
		}
	}
	spoils := func(cell Cell) bool { return !cell.Stale && writes.Has(cell.Class) }
	for _, r := range slices.Clone(s.regions) {
		if r.Owned() && r.Exposure&Escaped == 0 || r.Dead() || s.readOnly(r) {
			continue
		}
		if len(r.Spans) > 0 || r.Owned() && r.Fill != Unknown {
			s.forget(s.Edit(r.Base))
		}
		if slices.ContainsFunc(r.Cells, spoils) {
			s.spoil(s.Edit(r.Base), spoils)
		}
	}
}

// Scramble forgets what an object holds from an address on, for a write of unknown length.
// It takes the write to stay within the member that the address is in, if it knows that member's size.
func (s *State) Scramble(address *expr.Expr, size int64, origin expr.Origin) {
	r, offset := s.Locate(address)
	length := s.Pool.Const(expr.LongestText)
	switch {
	case size > 0:
		length = s.Pool.Const(size)
	case r.Size != nil:
		length = s.Pool.Sub(r.Size, offset)
	}
	s.Write(address, Span{Kind: Scrambled, Origin: origin, Length: length})
}
