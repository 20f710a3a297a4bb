package proof

import (
	"slices"

	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/flow/scalar"
)

// place is an address, as far as it can be told from others.
type place struct {
	terms string
	k     int64
}

// mostRepeated bounds the checks of one function that are followed along all paths.
const mostRepeated = 8192

// byPlace groups the checks that are left by their address, and drops those that are alone.
func (p *prover) byPlace() (groups [][]int) {
	numbers := map[place]int{}
	for i, c := range p.checks {
		if sum, known := p.Sum(c.Address); known && p.Outcomes[i].Reason != InBounds {
			at := place{scalar.Key(sum.Terms), sum.K}
			if _, seen := numbers[at]; !seen {
				numbers[at], groups = len(groups), append(groups, nil)
			}
			groups[numbers[at]] = append(groups[numbers[at]], i)
		}
	}
	return slices.DeleteFunc(groups, func(group []int) bool { return len(group) == 1 })
}

// proveRepeated has a fact for each address and size: its check would pass. A fact never outlives the values
// in its address, since it does not hold on the path that first defines them.
func (p *prover) proveRepeated() {
	var examples []int // a check for each fact
	index, needs, gives := map[int32]int{}, map[int32]int32{}, map[int32][]int32{}
	for _, group := range p.byPlace() {
		first := len(examples)
		if first > mostRepeated {
			break
		}
		for _, i := range group {
			c := p.checks[i]
			at := slices.IndexFunc(examples[first:], func(j int) bool { return c.Implies(p.checks[j].Access) && c.Size == p.checks[j].Size })
			if at < 0 {
				at, examples = len(examples)-first, append(examples, i)
			}
			index[c.ID], needs[c.ID] = i, int32(first+at)
		}
		for _, i := range group {
			for fact := first; fact < len(examples); fact++ {
				if c := p.checks[i]; !c.Optional && !c.Recovers && c.Implies(p.checks[examples[fact]].Access) {
					gives[c.ID] = append(gives[c.ID], int32(fact))
				}
			}
		}
	}
	latest := make([]int32, len(examples))
	p.onAllPaths(len(examples), func(id int32, facts flow.Set) {
		if p.ends[id] {
			clear(facts)
		}
		for _, fact := range gives[id] {
			facts.Add(fact)
		}
	}, func(id int32, facts flow.Set) {
		if fact, ok := needs[id]; ok && facts.Has(fact) {
			p.Outcomes[index[id]] = Outcome{Repeated, "every path has checked this address since the last possible free, as at", latest[fact]}
			return
		}
		for _, fact := range gives[id] {
			latest[fact] = id
		}
	})
}
