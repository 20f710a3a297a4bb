package shape

import "slices"

// write stores a pointer in a cell.
func (s *state) write(address, value Value) {
	c := s.now.find(address.Var)
	c.set(Field{Offset: address.Offset, Value: value, Written: true})
	s.Changed = s.Changed || c.From != allocated
}

// wipe forgets the pointers in some bytes of a cell, or sets them to null.
func (s *state) wipe(address Value, length int64, zero bool) {
	c := s.now.find(address.Var)
	offsets := []int64{}
	for _, f := range c.Fields {
		offsets = append(offsets, f.Offset)
	}
	if c.Layout != nil {
		for _, m := range c.Layout.Pointers {
			offsets = append(offsets, m.Offset)
		}
	}
	value := unknown()
	if zero {
		value = Value{}
	}
	covers := func(offset int64) bool { return offset >= address.Offset && offset-address.Offset < length }
	c.Zeroed = zero && (c.Zeroed || address.Offset == 0 && !slices.ContainsFunc(offsets, func(offset int64) bool { return !covers(offset) }))
	for _, offset := range offsets {
		if covers(offset) {
			s.write(Value{address.Var, offset}, value)
		}
	}
}

// release frees a cell, and reports whether it is one that can be.
func (s *state) release(address Value) bool {
	c := s.now.find(address.Var)
	if c.Kind != Cell || address.Offset != 0 {
		return false
	}
	if given := c.From &^ allocated; given != 0 {
		if s.Changed = true; !c.Part {
			s.Freed |= given
		}
	}
	*c = Chunk{At: c.At, From: c.From, Optional: c.Optional, Part: c.Part, Freed: true}
	return true
}

// followed reports whether losing sight of a value would lose sight of memory that the state describes.
func (s *state) followed(v Value) bool { return s.now.find(v.Var) != nil }

// leadsOn reports whether the memory at v may hold pointers that the state describes.
func (s *state) leadsOn(v Value) bool {
	c := s.now.find(v.Var)
	return c != nil && (c.Layout.linked() || slices.ContainsFunc(c.Fields, func(f Field) bool { return s.followed(f.Value) }))
}
