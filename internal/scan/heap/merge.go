package heap

import (
	"slices"

	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/solver"
)

// Tolerance says how different two states may be and still be merged.
type Tolerance uint8

// The tolerances. Merging keeps every value exact, as a choice between two, but ranges say less about a choice.
const (
	// Alike merges only where that costs no precision to speak of.
	Alike Tolerance = iota
	// Scalars lets numbers differ.
	Scalars
	// Pointers lets pointers differ too, unless they own something, and forgets text that differs.
	Pointers
)

// Weights above which a merged condition or value is given up.
const (
	heaviestCondition = 48
	heaviestChoice    = 64
)

// Merger merges two states that are at the same point.
type Merger struct {
	a, b      *State
	tolerance Tolerance
	merged    *State
	isA       *expr.Expr
	// dropped are the values that were given up while merging.
	dropped []*expr.Expr
}

// NewMerger prepares to merge a and b.
func NewMerger(a, b *State, tolerance Tolerance) Merger {
	return Merger{a: a, b: b, tolerance: tolerance}
}

// Compatible reports whether two values can be merged. nil is a variable that is not initialised.
func (m *Merger) Compatible(a, b *expr.Expr) bool {
	switch {
	case a == b:
		return true
	case a == nil || b == nil:
		return m.tolerance == Pointers && !m.a.Owes(a) && !m.b.Owes(b)
	case a.Op == expr.Tuple || b.Op == expr.Tuple:
		return a.Op == b.Op && slices.EqualFunc(a.Args, b.Args, m.Compatible)
	}
	baseA, _ := m.a.Pool.Split(a)
	baseB, _ := m.a.Pool.Split(b)
	switch {
	case baseA == baseB || !baseA.Pointer && !baseB.Pointer && !a.Has(expr.Owned) && !b.Has(expr.Owned):
		return m.tolerance >= Scalars || a.Op != expr.Const && b.Op != expr.Const && !baseA.Pointer && baseA != baseB
	case baseA.From(expr.Imprecise) && baseB.From(expr.Imprecise):
		return !m.a.Region(baseA).Dead() && !m.b.Region(baseB).Dead()
	}
	return m.tolerance == Pointers && !m.a.Owes(a) && !m.b.Owes(b)
}

// Possible reports whether the memories can be merged.
func (m *Merger) Possible() bool {
	return m.eachRegion(func(a, b *Region) bool {
		switch {
		case a == b:
			return true
		case a == nil:
			return !m.b.owed(b)
		case b == nil:
			return !m.a.owed(a)
		case m.a.IsNull(a) || m.b.IsNull(b):
			return true
		case a.Dead() != b.Dead():
			return a.Kind == Stack && m.tolerance == Pointers
		case a.Size != b.Size && (m.tolerance == Alike || a.Size == nil || b.Size == nil),
			a.Family != b.Family, m.a.owed(a) != m.b.owed(b),
			a.Kind == Foreign && a.Exposure&Escaped != b.Exposure&Escaped && m.tolerance < Pointers,
			!sameBelow(a, b) && m.tolerance < Pointers && a.Fill != Unknown && b.Fill != Unknown:
			return false
		}
		return m.eachCell(a, b, func(x, y Cell) bool { return x.Stale || y.Stale || m.Compatible(x.Value, y.Value) })
	})
}

func sameBelow(a, b *Region) bool {
	return a.Fill == b.Fill && slices.EqualFunc(a.Spans, b.Spans, func(x, y *Span) bool {
		if x.From == nil || y.From == nil {
			return *x == *y
		}
		return x.Offset == y.Offset && x.Length == y.Length && x.Value == y.Value && x.From.Base == y.From.Base &&
			sameBelow(x.From, y.From) && slices.Equal(x.From.Cells, y.From.Cells)
	})
}

// eachRegion pairs the regions up. An object that only one path made is paired with nil.
func (m *Merger) eachRegion(visit func(a, b *Region) bool) bool {
	as, bs := m.a.regions, m.b.regions
	for len(as) > 0 || len(bs) > 0 {
		var a, b *Region
		if len(bs) == 0 || len(as) > 0 && as[0].Base.ID <= bs[0].Base.ID {
			a, as = as[0], as[1:]
		}
		if len(bs) > 0 && (a == nil || a.Base == bs[0].Base) {
			b, bs = bs[0], bs[1:]
		}
		switch {
		case a == nil && !b.Owned() && b.Changed():
			a = m.a.blank(b.Base)
		case b == nil && !a.Owned() && a.Changed():
			b = m.a.blank(a.Base)
		}
		if !visit(a, b) {
			return false
		}
	}
	return true
}

// eachCell pairs the cells up, reading from the other region where only one has a cell.
func (m *Merger) eachCell(a, b *Region, visit func(x, y Cell) bool) bool {
	xs, ys := a.Cells, b.Cells
	for len(xs) > 0 || len(ys) > 0 {
		var x, y Cell
		switch {
		case len(ys) == 0 || len(xs) > 0 && xs[0].end() <= ys[0].Offset:
			x, y, xs = xs[0], m.b.counterpart(b, xs[0]), xs[1:]
		case len(xs) == 0 || ys[0].end() <= xs[0].Offset:
			x, y, ys = m.a.counterpart(a, ys[0]), ys[0], ys[1:]
		case xs[0].Offset == ys[0].Offset && xs[0].Size == ys[0].Size:
			x, y, xs, ys = xs[0], ys[0], xs[1:], ys[1:]
		default:
			return false
		}
		if !visit(x, y) {
			return false
		}
	}
	return true
}

// counterpart returns what a region holds in the place of another's cell.
func (s *State) counterpart(r *Region, cell Cell) Cell {
	if cell.Stale || !cell.Written {
		cell.Stale = cell.Stale || !cell.Value.Has(expr.Imprecise) && (r.Fill == Unknown || !s.untouched(r, cell.Class))
		return cell
	}
	base, _ := s.Pool.Split(cell.Value)
	got := s.read(r, s.Pool.Const(cell.Offset), Scalar{Size: int64(cell.Size), Class: cell.Class, Pointer: base.Pointer})
	cell.Value, cell.Written = got.value, false
	if got.uninitialized {
		cell.Value = nil
	}
	return cell
}

// Begin merges the conditions into merged. Value can be called after it, and Finish must be.
func (m *Merger) Begin(merged *State) {
	m.merged, *merged = merged, m.a.Fork()
	m.b.Fork() // b's regions are shared from here on
	merged.Path, m.isA = solver.Join(&m.a.Path, &m.b.Path, heaviestCondition, func(dropped *expr.Expr) *expr.Expr {
		return merged.Pool.Truth(merged.Fresh(expr.Havoc, expr.Signed(1), dropped))
	})
	merged.Clobbered = m.a.Clobbered.Union(m.b.Clobbered)
	if m.a.epoch != m.b.epoch {
		merged.epoch = merged.Name()
	}
}

// Value merges two compatible values.
func (m *Merger) Value(a, b *expr.Expr) *expr.Expr {
	switch {
	case a == b || b == nil:
		return a
	case a == nil:
		return b
	}
	choice := m.a.Pool.Ite(m.isA, a, b)
	if choice.Op == expr.Tuple {
		return choice
	}
	bounds := m.a.Path.Range(a).Join(m.b.Path.Range(b))
	notZero := bounds.Has(0) && m.a.Path.Proves(m.a.Pool.Truth(a)) && m.b.Path.Proves(m.a.Pool.Truth(b))
	if choice.Weight > heaviestChoice {
		m.dropped = append(m.dropped, a, b)
		base, _ := m.a.Pool.Split(choice)
		choice = m.a.named(m.a.Name(), expr.Havoc, bounds, base.Pointer, []*expr.Expr{choice})
	}
	if m.merged.Path.Confine(choice, bounds); notZero {
		m.merged.Path.Note(m.a.Pool.Truth(choice))
	}
	return choice
}

// Finish merges the memories.
func (m *Merger) Finish() {
	regions := make([]*Region, 0, len(m.a.regions)+2)
	var forgotten []*Region
	m.eachRegion(func(a, b *Region) bool {
		switch {
		case a == b || b == nil || a != nil && m.b.IsNull(b):
			regions = append(regions, m.a.survivor(a, b, m.b))
		case a == nil || m.a.IsNull(a):
			regions = append(regions, m.b.survivor(b, a, m.a))
		default:
			regions = append(regions, m.region(a, b))
			if !sameBelow(a, b) {
				forgotten = append(forgotten, &Region{Spans: slices.Concat(a.Spans, b.Spans)})
			}
		}
		return true
	})
	m.merged.regions = regions
	for _, r := range forgotten {
		m.merged.exposeContents(r, Escaped, nil)
	}
	for _, value := range m.dropped {
		m.merged.Expose(value, Escaped|Wiped, nil)
	}
}

// survivor returns the region that stands for both paths. That its allocation failed on both would be forgotten.
func (s *State) survivor(r, other *Region, of *State) *Region {
	if r.Kind != Heap || !s.IsNull(r) || other != nil && !of.IsNull(other) {
		return r
	}
	failed := r.clone()
	failed.Exposure |= Escaped
	return failed
}

func (m *Merger) region(a, b *Region) *Region {
	r := *a
	r.owner, r.Cells = m.merged.owner, make([]Cell, 0, max(len(a.Cells), len(b.Cells)))
	r.Exposure, r.Reach = a.Exposure|b.Exposure, min(a.Reach, b.Reach)
	r.Doubtful, r.Reported = a.Doubtful || b.Doubtful, a.Reported || b.Reported
	r.Size = m.Value(a.Size, b.Size)
	if !b.Dead() {
		r.Died = nil
	}
	if a.version != b.version {
		r.version = m.a.Name()
	}
	if !sameBelow(a, b) {
		r.Spans, r.Fill = nil, Unknown
		r.Exposure |= Wiped
	}
	m.eachCell(a, b, func(x, y Cell) bool {
		switch {
		case !x.Stale && !y.Stale:
			x.Value = m.Value(x.Value, y.Value)
		case x.Value != y.Value || x.Stale != y.Stale:
			for _, cell := range []Cell{x, y} {
				if cell.Written && !cell.Stale {
					m.dropped = append(m.dropped, cell.Value)
				}
			}
			if x.Value != y.Value {
				x.Value = nil
			}
			x.Stale = true
		}
		x.Written = x.Written || y.Written
		r.Cells = append(r.Cells, x)
		return true
	})
	return &r
}
