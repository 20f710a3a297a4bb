package guard

import "github.com/memward/memward/internal/graph"

// farMore is the ratio of runs at which code stops sharing a counter.
const farMore = 16

// followProfile fits the stretches to how often each sampled check has run.
func (s *sampling) followProfile(f *function, counts *Counts, siteAt func(id int32) *site) {
	// Checks that are gone show how hot a loop is too. Loops had other numbers before the tests were added.
	loopOf := func(at *site) int32 { return f.Loops.LoopOf[f.Instrs[at.ID].Block] }
	before, hottest := map[int32]int64{}, map[int32]int64{}
	for _, at := range f.sites {
		before[loopOf(at)] = max(before[loopOf(at)], counts.Reached[at.number])
	}
	runs, hasChecks := make([]int64, len(s.Blocks)), make([]bool, len(s.Blocks))
	for id, in := range s.Instrs {
		if at, loop := siteAt(int32(id)), s.loops.LoopOf[in.Block]; at != nil {
			runs[in.Block], hasChecks[in.Block] = max(runs[in.Block], counts.Reached[at.number]), true
			hottest[loop] = max(hottest[loop], before[loopOf(at)])
		}
	}
	s.findShortLoops(runs)
	s.findRareBlocks(runs, hasChecks, hottest)
}

// findShortLoops finds those that are entered often and left soon.
func (s *sampling) findShortLoops(runs []int64) {
	for index, loop := range s.loops.Loops {
		var inside, before int64
		for _, block := range loop.Nodes {
			inside = max(inside, runs[block])
		}
		for block := s.dominators.Parent[loop.Header]; block != graph.None && s.loops.LoopOf[block] == loop.Parent && before == 0; block = s.dominators.Parent[block] {
			before = runs[block]
		}
		s.short[index] = before > coldRuns && before <= farMore*inside && inside <= farMore*before
	}
}

// findRareBlocks finds the branches of hot code, such as those that handle errors, whose few runs its counter would skip.
func (s *sampling) findRareBlocks(runs []int64, hasChecks []bool, hottest map[int32]int64) {
	counted := make([]int64, len(s.Blocks)) // the runs of the counter that serves each block
	for _, block := range s.loops.Order {
		counted[block] = hottest[s.loops.LoopOf[block]]
		if parent := s.dominators.Parent[block]; parent != graph.None && s.loops.LoopOf[parent] == s.loops.LoopOf[block] {
			counted[block] = counted[parent]
		}
		if s.rare[block] = hasChecks[block] && counted[block] > max(coldRuns, farMore*runs[block]); s.rare[block] {
			counted[block] = runs[block]
		}
	}
}
