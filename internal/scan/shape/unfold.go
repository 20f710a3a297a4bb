package shape

// unfold splits a state into those in which the segment's node at v is a cell: the segment was as short as
// it can be, or longer. It uses s up.
func (s *state) unfold(v Var) []*state {
	segment := *s.now.find(v)
	s.now = s.now.without(segment.At)
	longer := s.fork()
	s.shortest(segment)
	longer.peel(segment, v)
	return []*state{longer, s}
}

func (s *state) shortest(segment Chunk) {
	if !segment.doubly() {
		s.addNode(segment, segment.At, segment.Fields...)
		return
	}
	back := segment.Layout.Back
	before, _ := segment.field(back)
	end, _ := segment.field(segment.Link)
	s.addNode(segment, segment.At, Field{Offset: back, Value: before}, link(segment.Link, segment.Last))
	s.addNode(segment, segment.Last, link(back, segment.At), Field{Offset: segment.Link, Value: end})
}

// peel takes the node at v off either end of a segment.
func (s *state) peel(segment Chunk, v Var) {
	rest, inner := segment, s.fresh()
	inwards, outwards := segment.Link, segment.Layout.Back
	if v == segment.At {
		rest.At = inner
	} else {
		rest.Last, inwards, outwards = inner, outwards, inwards
	}
	fields := []Field{link(inwards, inner)}
	if segment.doubly() {
		outside, _ := segment.field(outwards)
		fields = append(fields, Field{Offset: outwards, Value: outside})
		rest.set(link(outwards, v))
	}
	s.now = append(s.now, rest)
	s.addNode(segment, v, fields...)
}

func link(offset int64, to Var) Field { return Field{Offset: offset, Value: Value{Var: to}} }

func (s *state) addNode(segment Chunk, at Var, links ...Field) {
	node := Chunk{At: at, Layout: segment.Layout, From: segment.From}
	for _, f := range links {
		node.set(f)
	}
	s.addCell(node, segment.Payloads)
}

// addCell adds a cell to the heap, with a field and perhaps a block for each payload.
func (s *state) addCell(c Chunk, payloads []Payload) {
	for _, p := range payloads {
		f := Field{Offset: p.Offset, Written: p.Holds == Other}
		switch p.Holds {
		case Owned, Dangling:
			f.Value.Var = s.fresh()
			s.addCell(Chunk{At: f.Value.Var, Layout: p.Layout, From: c.From, Optional: true, Part: true, Freed: p.Holds == Dangling}, p.Inner)
		case Other:
			f.Value = unknown()
		default:
		}
		c.set(f)
	}
	s.now = append(s.now, c)
}
