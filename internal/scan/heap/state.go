package heap

import (
	"slices"

	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/solver"
	"github.com/memward/memward/internal/scan/trace"
)

// State is the memory of one path, and the conditions under which it is so. Copy it only by Fork.
type State struct {
	*World
	Path solver.Path
	// Clobbered is what code that was not followed may have written since the function was entered.
	Clobbered *flow.Writes

	regions []*Region // in order of Base.ID
	// epoch changes whenever such code runs.
	epoch uint64
	// owner marks the regions that no other state shares.
	owner uint32
}

// NewState returns the state on entry to a function.
func NewState(w *World) State {
	w.owners++
	return State{World: w, Path: solver.NewPath(w.Pool), owner: w.owners}
}

// Fork returns an independent copy.
func (s *State) Fork() State {
	s.owners += 2
	s.owner = s.owners - 1
	fork := *s
	fork.owner, fork.Path, fork.regions = s.owners, s.Path.Fork(), slices.Clone(s.regions)
	return fork
}

// Regions returns the regions that the path has touched. The caller must not change them.
func (s *State) Regions() []*Region { return s.regions }

func (s *State) search(base *expr.Expr) (int, bool) {
	low, high := 0, len(s.regions)
	for low < high {
		if middle := (low + high) / 2; s.regions[middle].Base.ID < base.ID {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low, low < len(s.regions) && s.regions[low].Base == base
}

// Region returns the region at a base address. The caller must not change it.
func (s *State) Region(base *expr.Expr) *Region {
	if at, found := s.search(base); found {
		return s.regions[at]
	}
	return s.blank(base)
}

// Edit returns the region at a base address, to be changed.
func (s *State) Edit(base *expr.Expr) *Region {
	at, found := s.search(base)
	switch {
	case !found:
		s.regions = slices.Insert(s.regions, at, s.blank(base))
	case s.regions[at].owner != s.owner:
		s.regions[at] = s.regions[at].clone()
	}
	s.regions[at].owner = s.owner
	return s.regions[at]
}

// clone returns a copy that can be changed.
func (r *Region) clone() *Region {
	clone := *r
	clone.owner = 0
	clone.Cells, clone.Spans = append(make([]Cell, 0, len(r.Cells)+1), r.Cells...), slices.Clip(r.Spans)
	return &clone
}

// Locate returns the region that an address points into, and the offset.
func (s *State) Locate(address *expr.Expr) (*Region, *expr.Expr) {
	base, offset := s.Pool.Split(address)
	if base.Op == expr.Ite {
		if chosen := s.Path.Simplify(base); chosen != base {
			return s.Locate(s.Pool.Add(chosen, offset))
		}
	}
	return s.Region(base), s.Path.Simplify(offset)
}

// target is Locate for a write. Where the address may be one of several objects, they are given up.
func (s *State) target(address *expr.Expr) (*Region, *expr.Expr) {
	r, offset := s.Locate(address)
	if r.Base.Op != expr.Symbol {
		s.Expose(r.Base, Escaped|Wiped, nil)
	}
	r = s.Edit(r.Base)
	r.version = s.Name()
	return r, offset
}

// Create adds an object, in place of any with the same base.
func (s *State) Create(r Region) *Region {
	r.owner, r.version = s.owner, s.Name()
	if at, found := s.search(r.Base); found {
		s.regions[at] = &r
	} else {
		s.regions = slices.Insert(s.regions, at, &r)
	}
	return &r
}

// Forget removes an object that nothing points to any more.
func (s *State) Forget(base *expr.Expr) {
	if at, found := s.search(base); found {
		s.regions = slices.Delete(s.regions, at, at+1)
	}
}

// Release frees the block that address points into, or ends a stack object's life.
func (s *State) Release(address *expr.Expr, at *trace.Chain) *Region {
	r, _ := s.target(address)
	if !r.Dead() {
		if r.Kind == Foreign || r.Kind == Heap && r.Exposure&Escaped != 0 {
			s.unlink(r)
		}
		r.Died, r.Cells, r.Spans, r.Fill = at, nil, nil, Unknown
	}
	return r
}

// DoubtReleases marks every release so far as doubtful.
func (s *State) DoubtReleases() {
	for _, r := range s.regions {
		if r.Dead() && r.Kind != Stack && !r.Doubtful {
			s.Edit(r.Base).Doubtful = true
		}
	}
}

// unlink doubts the pointers to a block that is being freed, if the program has written through a pointer that
// it read from the block. Pointers whose objects are not known are otherwise taken not to alias, but removing
// a node from a linked structure depends on their doing so.
func (s *State) unlink(node *Region) {
	writtenThrough := func(link Cell) bool {
		if link.Value == nil || link.Value.Op != expr.Symbol || link.Value == node.Base {
			return false
		}
		at, found := s.search(link.Value)
		return found && !s.regions[at].Owned() &&
			slices.ContainsFunc(s.regions[at].Cells, func(c Cell) bool { return c.Written && c.Size == link.Size })
	}
	if !slices.ContainsFunc(node.Cells, writtenThrough) {
		return
	}
	for _, holder := range slices.Clone(s.regions) {
		for i, cell := range holder.Cells {
			if !cell.Stale && cell.Value.Coefficient(node.Base) == 1 && (!holder.Owned() || holder.Exposure&(Escaped|Wiped) != 0) {
				changed := s.Edit(holder.Base)
				changed.Cells[i].Stale, changed.version = true, s.Name()
			}
		}
	}
}

// IsNull reports whether a region's base is known to be null, as that of a failed allocation is.
func (s *State) IsNull(r *Region) bool { return s.Path.IsZero(r.Base) }

// Collect forgets the objects that cannot be reached from the roots, from live variables or from
// memory that others can see. It returns those that are live heap blocks.
func (s *State) Collect(roots []*expr.Expr) (lost []*Region) {
	if !slices.ContainsFunc(s.regions, func(r *Region) bool { return r.Kind == Heap || r.Kind == Stack && r.Dead() }) {
		return nil
	}
	reached := make([]bool, len(s.regions))
	var reach func(value *expr.Expr)
	mark := func(at int) {
		if !reached[at] {
			reached[at] = true
			s.regions[at].Values(reach)
		}
	}
	reach = func(value *expr.Expr) {
		value.Symbols(expr.Owned, func(base *expr.Expr) {
			if at, found := s.search(base); found {
				mark(at)
			}
		})
	}
	for _, root := range roots {
		if root != nil {
			reach(root)
		}
	}
	for at, r := range s.regions {
		if !r.Owned() || r.Kind == Stack && !r.Dead() {
			mark(at)
		}
	}
	visible := slices.Clone(reached)
	for at, r := range s.regions {
		if r.Exposure&Escaped != 0 {
			mark(at)
		}
	}
	kept := make([]*Region, 0, len(s.regions))
	for at, r := range s.regions {
		switch {
		case visible[at]:
			kept = append(kept, r)
		case !reached[at] && r.Kind == Heap && !r.Dead() && !s.IsNull(r):
			lost = append(lost, r)
		}
	}
	s.regions = kept
	return lost
}

// Narrowed drops a truncation or zero-extension that the path shows to change nothing.
func (s *State) Narrowed(e *expr.Expr) *expr.Expr {
	switch {
	case e.Op == expr.Wrap && expr.Signed(e.K).Covers(s.Path.Range(e.Args[0])):
		return e.Args[0]
	case e.Op == expr.And && e.Args[1].Op == expr.Const:
		if mask := e.Args[1].K; mask > 0 && mask&(mask+1) == 0 && (expr.Interval{Hi: mask}).Covers(s.Path.Range(e.Args[0])) {
			return e.Args[0]
		}
	}
	return e
}

// Owes reports whether a value, which may be nil, points to a block that still has to be freed.
func (s *State) Owes(value *expr.Expr) bool {
	owes := false
	if value != nil {
		value.Symbols(expr.Block.Flag(), func(base *expr.Expr) { owes = owes || s.owed(s.Region(base)) })
	}
	return owes
}

func (s *State) owed(r *Region) bool {
	return r.Kind == Heap && !r.Dead() && r.Exposure&Escaped == 0 && !s.IsNull(r)
}

// Held reports whether other memory has a pointer to one of the path's own objects.
func (s *State) Held(base *expr.Expr) bool {
	return slices.ContainsFunc(s.regions, func(r *Region) bool { return r.Base != base && r.Holds(base) })
}

// OwesAny reports whether any block still has to be freed.
func (s *State) OwesAny() bool { return slices.ContainsFunc(s.regions, s.owed) }

// OwesChain reports whether one block that has to be freed points to another from the same allocation.
func (s *State) OwesChain() bool {
	return slices.ContainsFunc(s.regions, func(r *Region) bool {
		return s.owed(r) && slices.ContainsFunc(s.regions, func(next *Region) bool {
			return next != r && s.owed(next) && next.Base.Site == r.Base.Site && r.Holds(next.Base)
		})
	})
}
