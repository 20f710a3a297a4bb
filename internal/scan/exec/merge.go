package exec

import (
	"cmp"
	"slices"

	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
	"github.com/memward/memward/internal/scan/solver"
)

// mostStates is how many states go on from one point while the budget lasts.
const mostStates = 8

// allowance returns how many states may go on from a point now.
func (a *analysis) allowance() int {
	switch spent := a.result.Steps; {
	case a.scouting:
		return 2
	case spent < a.budget/2:
		return mostStates
	case spent < a.budget:
		return mostStates / 2
	case spent < a.budget*(1+overdraft)/2:
		return 2
	}
	return 1
}

// reduce merges the states at one point, harder as long as they are too many, and then drops the surplus.
func (a *analysis) reduce(states []*state, limit int) []*state {
	if len(states) < 2 {
		return states
	}
	states = a.merge(a.keepBest(states, mostMerged), heap.Alike, 1)
	enough := limit
	if a.result.Steps > smallWork && !slices.ContainsFunc(states, (*state).promising) {
		enough = min(limit, fewStates)
	}
	states = a.merge(states, heap.Scalars, enough)
	return a.keepBest(a.merge(states, heap.Pointers, enough), limit)
}

// Once a function has taken more than smallWork steps its summary will not be exact, and paths that promise
// no report are merged down to fewStates.
const (
	smallWork = 600
	fewStates = 2
)

// promising reports whether keeping a path apart may lead to a report.
func (s *state) promising() bool {
	return s.Path.Flags()&(expr.CallerHeap|expr.Imprecise) == 0 || s.OwesAny()
}

// mostMerged is how many states at one point are tried for merging.
const mostMerged = 64

func (a *analysis) keepBest(states []*state, limit int) []*state {
	if len(states) <= limit {
		return states
	}
	slices.SortStableFunc(states, func(x, y *state) int { return cmp.Compare(x.handicap(), y.handicap()) })
	a.dropPaths("too many paths")
	return states[:limit]
}

// handicap ranks the states that are least likely to lead to a report last.
func (s *state) handicap() int {
	handicap := s.Path.Len()
	if s.Path.Flags()&expr.Block.Flag() != 0 {
		handicap += 4
	}
	if s.faulted {
		handicap += 1000
	}
	return handicap
}

// neighbours is how far apart, in order of arrival, two states may be to be tried for a merge.
const neighbours = 10

// merge merges states until there are only enough left. Those that parted last go first: their conditions cancel.
func (a *analysis) merge(states []*state, tolerance heap.Tolerance, enough int) []*state {
	if len(states) <= enough {
		return states
	}
	type pair struct{ i, j, shared int }
	var pairs []pair
	differing := differingSlots(states)
	consider := func(i, j int) {
		if x, y := states[i], states[j]; x != nil && y != nil && alike(x, y, differing, tolerance) {
			pairs = append(pairs, pair{i, j, solver.Shared(&x.Path, &y.Path)})
		}
	}
	for i := range states {
		for j := i + 1; j < min(len(states), i+neighbours); j++ {
			consider(i, j)
		}
	}
	for left := len(states); left > enough && len(pairs) > 0; {
		best := 0
		for i := range pairs {
			if pairs[i].shared > pairs[best].shared {
				best = i
			}
		}
		p := pairs[best]
		pairs = slices.Delete(pairs, best, best+1)
		a.result.Steps += 2
		m := heap.NewMerger(&states[p.i].State, &states[p.j].State, tolerance)
		if !m.Possible() {
			continue
		}
		a.result.Steps += 8
		states[p.i], states[p.j], left = join(states[p.i], states[p.j], tolerance), nil, left-1
		// What could be merged with either may be with both.
		var partners []int
		pairs = slices.DeleteFunc(pairs, func(other pair) bool {
			for _, ends := range [][2]int{{other.i, other.j}, {other.j, other.i}} {
				if ends[0] == p.i || ends[0] == p.j {
					partners = append(partners, ends[1])
					return true
				}
			}
			return false
		})
		slices.Sort(partners)
		for _, partner := range slices.Compact(partners) {
			consider(min(p.i, partner), max(p.i, partner))
		}
	}
	return slices.DeleteFunc(states, func(s *state) bool { return s == nil })
}

func differingSlots(states []*state) (slots []int) {
	for slot, value := range states[0].registers {
		for _, other := range states[1:] {
			if other.registers[slot] != value {
				slots = append(slots, slot)
				break
			}
		}
	}
	return slots
}

// foundNull reports whether s has found a pointer to be null that other has not, on a path so plain that its use would be reported.
func (s *state) foundNull(other *state) bool {
	if s.Path.Flags()&(expr.CallerHeap|expr.Imprecise) != 0 {
		return false
	}
	return slices.ContainsFunc(s.Path.Since(&other.Path), func(c solver.Condition) bool {
		return c.Reason == solver.Tested && c.Test.Op == expr.Within && c.Test.Args[0].Pointer && s.Path.IsZero(c.Test.Args[0])
	})
}

// ranOut reports whether s has left a loop on reaching its bound, and other earlier, with the count still in use.
func (s *state) ranOut(other *state) bool {
	counter := s.Path.Latest().Counter
	return counter != nil && s.Path.Range(counter).Single() && !other.Path.Range(counter).Single() &&
		slices.ContainsFunc(s.registers, func(value *expr.Expr) bool { return value != nil && value.Coefficient(counter) != 0 })
}

// alike reports whether all but the memory of two states can be merged.
func alike(x, y *state, slots []int, tolerance heap.Tolerance) bool {
	m := heap.NewMerger(&x.State, &y.State, tolerance)
	if x.faulted != y.faulted || x.thrown != y.thrown || x.caught != y.caught || !m.Compatible(x.result, y.result) {
		return false
	}
	// A leak is reported with the return statement that it happens at.
	if x.leaving != y.leaving && (x.OwesAny() || y.OwesAny()) {
		return false
	}
	if tolerance == heap.Alike && (x.foundNull(y) || y.foundNull(x) || x.ranOut(y) || y.ranOut(x)) {
		return false
	}
	for _, slot := range slots {
		if a, b := x.registers[slot], y.registers[slot]; a != b && !m.Compatible(a, b) {
			return false
		}
	}
	return true
}

func join(x, y *state, tolerance heap.Tolerance) *state {
	m := heap.NewMerger(&x.State, &y.State, tolerance)
	joined := *x
	m.Begin(&joined.State)
	for i, value := range x.registers {
		if value != y.registers[i] {
			joined.registers[i] = m.Value(value, y.registers[i])
		}
	}
	joined.result, joined.guessed, joined.time = m.Value(x.result, y.result), x.guessed|y.guessed, max(x.time, y.time)
	joined.short &= y.short
	m.Finish()
	return &joined
}
