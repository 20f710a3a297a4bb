package exec

import (
	"cmp"
	"slices"

	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
	"github.com/memward/memward/internal/scan/search"
	"github.com/memward/memward/internal/scan/trace"
)

// scout follows a path cover of the function, so that every block is reached whatever the full search can afford.
// It reports errors, but leaves the summary to that search, which does not leave paths behind.
func (a *analysis) scout(entry *state, args []*expr.Expr) {
	top := a.activate(a.proc, nil, nil, 0)
	top.args, top.searcher = slices.Clone(args), top.cover()
	unused := a.unused
	a.unused, a.scouting = true, true
	top.run(entry)
	a.unused, a.scouting, a.budget = unused, false, a.budget+a.result.Steps
	a.summary.Coarse, a.summary.Stops = false, false
}

func (a *activation) cover() *search.Cover[*state] {
	forward := make([][]int32, len(a.proc.Blocks))
	var backEdges [][2]int32
	for from, block := range a.proc.Blocks {
		for _, to := range block.Succs {
			if a.body.Order[to] > a.body.Order[from] {
				forward[from] = append(forward[from], to)
			} else {
				backEdges = append(backEdges, [2]int32{int32(from), to})
			}
		}
	}
	cover := search.NewCover[*state](forward)
	cover.Meet(search.CorrelatedJoins(a.proc, forward), a.mergeScouts)
	for _, edge := range backEdges {
		cover.Loop(edge[0], edge[1])
	}
	return cover
}

// mergeScouts merges the states that wait at one point as far as it can, and puts the best last.
func (a *activation) mergeScouts(states []*state) []*state {
	a.Begin(trace.Site{Proc: a.proc}, expr.Mix(^states[0].round.name, int64(a.result.Steps)))
	states = a.merge(a.keepBest(states, mostMerged), heap.Scalars, 1)
	states = a.merge(states, heap.Pointers, 1)
	slices.SortStableFunc(states, func(x, y *state) int { return cmp.Compare(y.handicap(), x.handicap()) })
	return states
}
