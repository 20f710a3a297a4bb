package heap

import (
	"slices"

	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/scan/expr"
)

// Expose records what code that is not followed may do with a pointer. writes, if not nil, is all
// that the code can write; pointers that it cannot overwrite survive a wipe.
func (s *State) Expose(pointer *expr.Expr, how Exposure, writes *flow.Writes) {
	const exposable = expr.Owned | expr.FromCaller | 1<<expr.Static | 1<<expr.Stale
	if how == 0 || !pointer.Has(exposable) {
		return
	}
	type visit struct {
		base *expr.Expr
		how  Exposure
	}
	var visits []visit
	var plan func(value *expr.Expr, how Exposure)
	plan = func(value *expr.Expr, how Exposure) {
		value.Symbols(exposable, func(base *expr.Expr) {
			switch v := (visit{base, how}); {
			case base.Origin == expr.Stale:
				plan(base.Args[0], how)
			case (base.Pointer || base == value && base.Bounds.Hi >= expr.LastAddress) && !slices.Contains(visits, v):
				visits = append(visits, v)
			}
		})
	}
	plan(pointer, how)
	for i := 0; i < len(visits); i++ {
		r, how := s.Region(visits[i].base), visits[i].how
		inner := how & Wiped
		if how&(Escaped|InnerEscaped) != 0 {
			how, inner = how|InnerEscaped, inner|Escaped
		}
		if r.Dead() || s.readOnly(r) {
			continue
		}
		r.Values(func(value *expr.Expr) { plan(value, inner) })
		if how&^r.Exposure != 0 {
			r = s.Edit(r.Base)
			r.Exposure |= how
		}
		s.exposeSources(r, inner)
		if how&Wiped != 0 && r.Owned() {
			s.wipe(s.Edit(r.Base), writes)
		}
	}
}

// holdsPrivate reports whether a value may point to something that has not escaped yet.
func (s *State) holdsPrivate(value *expr.Expr) bool {
	private := false
	value.Symbols(expr.Owned|expr.FromCaller, func(base *expr.Expr) {
		private = private || base.Pointer && s.Region(base).Exposure&Escaped == 0
	})
	return private
}

// exposeSources covers the pointers that were copied, unread, from the caller's memory.
func (s *State) exposeSources(r *Region, how Exposure) {
	for _, span := range r.Spans {
		if span.Kind == Copied && how != 0 {
			if source := s.Region(span.From.Base); span.From.Fill == Entry && source.Exposure&InnerEscaped == 0 {
				s.Edit(source.Base).Exposure |= InnerEscaped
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
