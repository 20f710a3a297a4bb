package proof

import (
	"cmp"
	"slices"

	"github.com/memward/memward/internal/flow/scalar"
	"github.com/memward/memward/internal/graph"
	"github.com/memward/memward/internal/guard/shadow"
)

const (
	// longestStride is where testing the bytes that a loop skips costs more than checking those that it uses.
	longestStride = 128
	// largestTable bounds what an index of known range may reach.
	largestTable = 4096
	// widestGap is the most bytes between accesses that share a range.
	widestGap = 256
	// Machine instructions, roughly.
	readableCost, rangeCost, countCost, callCost = 3, 12, 4, 30
)

// reach is all that a check may touch while a loop runs: Size bytes from each address of a walk.
type reach struct {
	check int
	loop  *hoisting
	scalar.Walk
	size     int64
	confined []scalar.Confined
	// table says that size comes from the range of an index, and early that the last iteration ends before the check.
	table, early bool
}

func (r reach) isPoint() bool { return r.Step == 0 && !r.table }

// cost is what the test would take for one call of the function, if it were for this check alone.
func (r reach) cost() float64 {
	cost := float64(shadow.CheckCost + readableCost)
	switch {
	case r.Step != 0:
		cost = rangeCost + countCost
	case r.size > shadow.ShortRange:
		cost = callCost + float64(r.size)/16
	case r.table:
		cost = rangeCost
	}
	return (cost + provisoCost*float64(len(r.confined))) * r.loop.entries
}

// hoist moves checks out of the loops that free nothing.
func (p *prover) hoist() {
	type kin struct {
		loop         *hoisting
		terms        string
		step         int64
		table, early bool
	}
	loops := make([]*hoisting, len(p.Loops.Loops))
	for index := range loops {
		loops[index] = p.newHoisting(int32(index))
	}
	var families [][]reach
	numbers := map[kin]int{}
	for _, i := range p.open() {
		if r, ok := p.cheapestReach(i, loops); ok {
			k := kin{r.loop, scalar.Key(r.Start.Terms), r.Step, r.table, r.early}
			if _, seen := numbers[k]; !seen {
				numbers[k], families = len(families), append(families, nil)
			}
			families[numbers[k]] = append(families[numbers[k]], r)
		}
	}
	for _, family := range families {
		slices.SortStableFunc(family, func(a, b reach) int { return cmp.Compare(a.Start.K, b.Start.K) })
		for len(family) > 0 {
			n := 1
			for n < min(len(family), mostNeighbours) && family[n].adjoins(family[n-1], family[0]) {
				n++
			}
			p.hoistTogether(family[:n])
			family = family[n:]
		}
	}
}

func (r reach) adjoins(previous, first reach) bool {
	return uint64(r.Start.K-first.Start.K) <= furthestNeighbour && (r.isPoint() || r.Start.K-previous.Start.K-previous.size <= widestGap)
}

// cheapestReach picks, of the loops around a check, the one to test before.
func (p *prover) cheapestReach(i int, loops []*hoisting) (best reach, found bool) {
	c := p.checks[i]
	for index := p.Loops.LoopOf[p.Instrs[c.ID].Block]; index != graph.None; index = p.Loops.Loops[index].Parent {
		loop := loops[index]
		if loop == nil || p.epochs[loop.at] != p.epochs[c.ID] || p.ends[loop.at] {
			break
		}
		for _, reachIn := range [...]func(*hoisting, Check) (reach, bool){p.walkIn, p.tableIn} {
			if r, ok := reachIn(loop, c); ok && p.frequencyOf(c.ID) >= loop.entries && (!found || r.cost() < best.cost()) {
				best, best.check, found = r, i, true
			}
		}
	}
	return best, found
}

func (p *prover) walkIn(loop *hoisting, c Check) (reach, bool) {
	walk, confined, ok := loop.Follow(c.Address)
	r := reach{loop: loop, Walk: walk, size: c.Size, confined: confined}
	if walk.Step == 0 {
		return r, ok && !slices.ContainsFunc(confined, func(c scalar.Confined) bool { return c.Step != 0 })
	}
	r.early = loop.exit.Passed != graph.None && p.Dominators.Dominates(loop.exit.Passed, p.Instrs[c.ID].Block)
	return r, ok && loop.counted && max(walk.Step, -walk.Step) <= longestStride
}

// tableIn covers an index that changes in any way within a small range.
func (p *prover) tableIn(loop *hoisting, c Check) (reach, bool) {
	sum, known := p.Sum(c.Address)
	fixed := slices.DeleteFunc(slices.Clone(sum.Terms), func(t scalar.Term) bool { return !loop.Fixed(t) })
	offsets := p.Bound(slices.DeleteFunc(slices.Clone(sum.Terms), loop.Fixed), sum.K, p.Instrs[c.ID].Block)
	r := reach{loop: loop, Walk: scalar.Walk{Start: scalar.Sum{Terms: fixed, K: offsets.Lo}}, size: offsets.Hi - offsets.Lo + c.Size, table: true}
	return r, known && len(fixed) > 0 && len(fixed) < len(sum.Terms) && uint64(offsets.Hi-offsets.Lo) < largestTable
}

// hoistTogether makes one test of some reaches that differ only in their offsets, if that pays.
func (p *prover) hoistTogether(reaches []reach) {
	whole, loop := reaches[0], reaches[0].loop
	test := Test{At: loop.at, Speculative: whole.table || !loop.exit.Only}
	var points group
	for _, r := range reaches {
		c := p.checks[r.check]
		points = points.with(r.check, c, r.Start.K-whole.Start.K, nil, p.frequencyOf(c.ID))
		whole.size = max(whole.size, r.Start.K-whole.Start.K+r.size)
		whole.confined = confineAlso(whole.confined, r.confined)
		test.Speculative = test.Speculative || !loop.EveryIteration(p.Instrs[c.ID].Block)
	}
	cost, saving := whole.cost(), points.saving
	if whole.isPoint() {
		cost = (shadow.NewWindow(points.probes).Cost() + readableCost) * loop.entries
	} else if !loop.exit.Only {
		saving /= 4 // a search tends to end soon
	}
	if saving < cost+leastGain*loop.entries {
		return
	}
	outcome := Outcome{Ranged, "all that it can reach is tested before the loop at", loop.place()}
	if test.Parts = loop.test(whole, points.probes); whole.isPoint() {
		outcome.Reason, outcome.Note = Hoisted, "its address is tested once before the loop at"
	}
	p.cover(test, points.members, outcome)
}

// confineAlso adds to a list of confined walks, and keeps one for those that differ by a constant.
func confineAlso(all, more []scalar.Confined) []scalar.Confined {
	all = slices.Clone(all)
	for _, c := range more {
		at := slices.IndexFunc(all, func(old scalar.Confined) bool {
			apart := c.Start.K - old.Start.K
			return old.Step == c.Step && slices.Equal(old.Start.Terms, c.Start.Terms) && max(apart, -apart) < 1<<32
		})
		if at < 0 {
			all = append(all, c)
			continue
		}
		apart := c.Start.K - all[at].Start.K
		all[at].Lo, all[at].Hi = max(all[at].Lo, c.Lo-apart), min(all[at].Hi, c.Hi-apart)
	}
	return all
}
