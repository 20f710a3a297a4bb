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
	states = a.merge(states, heap.Alike, 1)
	states = a.merge(states, heap.Scalars, limit)
	states = a.merge(states, heap.Pointers, limit)
	if len(states) > limit {
		slices.SortStableFunc(states, func(x, y *state) int { return cmp.Compare(x.handicap(), y.handicap()) })
		states = states[:limit]
		a.dropPaths("too many paths")
	}
	return states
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

// neighbours is how far apart, in the order of their paths, two states may be to be tried for a merge.
const neighbours = 12

// merge merges states until there are only enough left. Those that parted last go first: their conditions cancel.
func (a *analysis) merge(states []*state, tolerance heap.Tolerance, enough int) []*state {
	if len(states) <= enough {
		return states
	}
	type pair struct{ i, j, shared int }
	for merged := true; merged && len(states) > enough; {
		var pairs []pair
		for i := range states {
			for j := i + 1; j < min(len(states), i+neighbours); j++ {
				if mergeable(states[i], states[j], tolerance, false) {
					pairs = append(pairs, pair{i, j, solver.Shared(&states[i].Path, &states[j].Path)})
				}
			}
		}
		slices.SortStableFunc(pairs, func(x, y pair) int { return cmp.Compare(y.shared, x.shared) })
		merged = false
		left, changed := len(states), make([]bool, len(states))
		for _, p := range pairs {
			x, y := states[p.i], states[p.j]
			if x == nil || y == nil || left <= enough {
				continue
			}
			a.result.Steps += 4
			if changed[p.i] || changed[p.j] {
				// Its place in the order is out of date.
				break
			}
			if mergeable(x, y, tolerance, true) {
				states[p.i], states[p.j] = join(x, y, tolerance), nil
				merged, changed[p.i], left = true, true, left-1
			}
		}
		states = slices.DeleteFunc(states, func(s *state) bool { return s == nil })
	}
	return states
}

func mergeable(x, y *state, tolerance heap.Tolerance, memory bool) bool {
	m := heap.NewMerger(&x.State, &y.State, tolerance)
	if memory {
		return m.Possible()
	}
	if x.faulted != y.faulted || x.thrown != y.thrown || !m.Compatible(x.result, y.result) {
		return false
	}
	for i, value := range x.registers {
		if value != y.registers[i] && !m.Compatible(value, y.registers[i]) {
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
		joined.registers[i] = m.Value(value, y.registers[i])
	}
	joined.result, joined.guessed, joined.time = m.Value(x.result, y.result), x.guessed|y.guessed, max(x.time, y.time)
	m.Finish()
	return &joined
}
