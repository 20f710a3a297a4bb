package reach

import (
	"cmp"
	"slices"
)

// withoutGrowing takes out of the lost samples those that one unseen pointer, as in a register, would explain. What is lost
// cannot grow, so it looks at all that hangs together with a site's newest sample, and asks whether that took long to build.
func (g *graph) withoutGrowing(lost []Block) []Block {
	const mostStructures, shortBuild = 16, 2
	sources, bySite := g.sources(), map[uint64][]Block{}
	for _, b := range lost {
		bySite[b.Site] = append(bySite[b.Site], b)
	}
	isHeld, reachedIn, floods := map[uint64]bool{}, make([]int32, len(g.nodes)), int32(0)
	flood := func(waiting []int, next func([]int, int) []int) (reached []int) {
		for floods++; len(waiting) > 0; {
			i := waiting[len(waiting)-1]
			if waiting = waiting[:len(waiting)-1]; reachedIn[i] != floods {
				reachedIn[i], reached, waiting = floods, append(reached, i), next(waiting, i)
			}
		}
		return reached
	}
	for _, samples := range bySite {
		slices.SortFunc(samples, func(a, b Block) int { return cmp.Or(cmp.Compare(b.Born, a.Born), cmp.Compare(b.Address, a.Address)) })
		for structures := 0; structures < mostStructures && len(samples) > 1; structures++ {
			flood(flood([]int{g.at(samples[0].Address)}, sources.appendOf), g.appendTargets)
			isReached := func(b Block) bool { return reachedIn[g.at(b.Address)] == floods }
			tookLong := slices.ContainsFunc(samples, func(b Block) bool { return b.Born < samples[0].Born-shortBuild && isReached(b) })
			samples = slices.DeleteFunc(samples, func(b Block) bool {
				isHeld[b.Address] = tookLong && isReached(b) && sources.appendOf(nil, g.at(b.Address)) != nil
				return isReached(b)
			})
		}
	}
	return slices.DeleteFunc(lost, func(b Block) bool { return isHeld[b.Address] })
}

// sources is the edges between nodes that were not found, in order: the target in the upper half, and the source in the lower.
type sources []uint64

func (g *graph) sources() (edges sources) {
	var targets []int
	for from := range g.nodes {
		if !g.isFound[from] {
			targets = g.appendTargets(targets[:0], from)
			for _, to := range targets {
				edges = append(edges, uint64(to)<<32|uint64(from))
			}
		}
	}
	slices.Sort(edges)
	return edges
}

func (edges sources) appendOf(nodes []int, to int) []int {
	at, _ := slices.BinarySearch(edges, uint64(to)<<32)
	for ; at < len(edges) && int(edges[at]>>32) == to; at++ {
		nodes = append(nodes, int(uint32(edges[at])))
	}
	return nodes
}
