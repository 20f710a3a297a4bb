package direct

import (
	"math"
	"slices"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/fuzz/corpus"
)

const none = -1

// Compass is a Map with a program's edges on it. It is for one goroutine.
type Compass struct {
	*Map
	// starts has the blocks that each edge may stand for.
	starts [][]int32
	// onward is the reverse of the blocks' From.
	onward [][]int32

	// proof has, for each block, the least trodden edge which shows that it has run, or none.
	proof []int32
	// isAhead marks the blocks that some way leads to from one that has run.
	isAhead []bool
	// visited holds the number of the latest search that took each block.
	visited  []int32
	searches int32
}

// Compass takes where each edge starts.
func (m *Map) Compass(edges []finding.Location) *Compass {
	n := len(m.Blocks)
	c := &Compass{Map: m, starts: make([][]int32, len(edges)), onward: make([][]int32, n), proof: make([]int32, n), isAhead: make([]bool, n), visited: make([]int32, n)}
	for edge, at := range edges {
		c.starts[edge] = m.earliest(m.blocksAt(at))
	}
	for to, block := range m.Blocks {
		for _, way := range block.From {
			c.onward[way.Block] = append(c.onward[way.Block], int32(to))
		}
	}
	return c
}

// earliest drops the blocks that follow another of the same place, as those of one macro do: they need not have run.
func (m *Map) earliest(blocks []int32) []int32 {
	const mostCopies = 64
	if len(blocks) > mostCopies {
		return blocks[:1]
	}
	return slices.DeleteFunc(slices.Clone(blocks), func(b int32) bool {
		return slices.ContainsFunc(m.Blocks[b].Implies, func(other int32) bool { return other < b && slices.Contains(blocks, other) })
	})
}

// survey works out which blocks have run. The edges are those that have, the least trodden first.
func (c *Compass) survey(edges []int32) {
	for i := range c.proof {
		c.proof[i], c.isAhead[i] = none, false
	}
	var waiting, ahead []int32
	pop := func(stack *[]int32) int32 {
		last := (*stack)[len(*stack)-1]
		*stack = (*stack)[:len(*stack)-1]
		return last
	}
	for _, edge := range edges {
		if int(edge) < len(c.starts) {
			waiting = append(waiting, c.starts[edge]...)
		}
		for len(waiting) > 0 {
			if b := pop(&waiting); c.proof[b] == none {
				c.proof[b], waiting, ahead = edge, append(waiting, c.Blocks[b].Implies...), append(ahead, b)
			}
		}
	}
	for len(ahead) > 0 {
		if b := pop(&ahead); !c.isAhead[b] {
			c.isAhead[b], ahead = true, append(ahead, c.onward[b]...)
		}
	}
}

// foothold is a block that has run, and its distance from a goal.
type foothold struct {
	block    int32
	distance int
}

// next gives the first of a goal's steps that has not run: its own line may run for other callers all the time.
// When all have, it gives the least trodden, which is what sets the path apart.
func (c *Compass) next(goal *Goal, hits []uint32) []int32 {
	rarest, fewest := goal.Blocks, uint32(math.MaxUint32)
	for _, step := range append(slices.Clip(goal.Steps), goal.Blocks) {
		at := slices.IndexFunc(step, func(b int32) bool { return c.proof[b] != none })
		if at < 0 {
			return step
		}
		if edge := c.proof[step[at]]; hits[edge] <= fewest {
			rarest, fewest = step, hits[edge]
		}
	}
	return rarest
}

// footholds searches back from some blocks for the few nearest that have run, which may be those blocks themselves.
func (c *Compass) footholds(blocks []int32) (found []foothold) {
	const most, slack = 4, 2
	c.searches++
	rings := [][]int32{slices.Clone(blocks)}
	for distance := 0; distance < len(rings) && len(found) < most; distance++ {
		if found != nil && (found[0].distance == 0 || distance > found[0].distance+slack) {
			break
		}
		for i := 0; i < len(rings[distance]) && len(found) < most; i++ {
			b := rings[distance][i]
			if c.visited[b] == c.searches || !c.isAhead[b] {
				continue
			}
			if c.visited[b] = c.searches; c.proof[b] != none {
				found = append(found, foothold{b, distance})
				continue
			}
			for _, way := range c.Blocks[b].From {
				for len(rings) <= distance+int(way.Cost) {
					rings = append(rings, nil)
				}
				rings[distance+int(way.Cost)] = append(rings[distance+int(way.Cost)], way.Block)
			}
		}
	}
	return found
}

// The most of the fuzzer's time that goes to findings, and to other suspects. The rest explores.
const findingsShare, suspectsShare = 0.35, 0.1

// patience is the sampled executions through an edge, about a second's, after which it is half as tempting.
const patience = 250

// Lures shares out visits among the edges nearest to the goals. Of an edge, hits tells how often it has been sampled, so
// a goal gives way as work is spent on it, whether or not it has been reached. A settled one gets nothing.
func (c *Compass) Lures(reached []int32, hits []uint32, isSettled func(finding.Location) bool) []corpus.Lure {
	slices.SortStableFunc(reached, func(a, b int32) int { return int(hits[a]) - int(hits[b]) })
	c.survey(reached)
	var findings, suspects []corpus.Lure
	for i := range c.Goals {
		goal := &c.Goals[i]
		if isSettled(goal.At) {
			continue
		}
		footholds := c.footholds(c.next(goal, hits))
		if footholds == nil {
			// The scan's path may start at a function that this program does not call.
			footholds = c.footholds(goal.Blocks)
		}
		for _, f := range footholds {
			edge := c.proof[f.block]
			lure := corpus.Lure{Edge: int(edge), Hints: &goal.Hints, Share: 1 / float64(len(footholds)*(1+f.distance)) / (1 + float64(hits[edge])/patience)}
			if goal.IsFinding {
				findings = append(findings, lure)
			} else {
				suspects = append(suspects, lure)
			}
		}
	}
	return append(scaled(findings, findingsShare, 0.05), scaled(suspects, suspectsShare, 0.5)...)
}

// scaled makes shares add up to less than most: to half of it, if their sum is now halfway.
func scaled(lures []corpus.Lure, most, halfway float64) []corpus.Lure {
	sum := 0.0
	for _, lure := range lures {
		sum += lure.Share
	}
	for i := range lures {
		lures[i].Share *= most / (sum + halfway)
	}
	return lures
}

// Pursuits tells, for each finding, how near some edges have come to it.
func (m *Map) Pursuits(reached []finding.Location) (pursuits []finding.Pursuit) {
	c, edges := m.Compass(reached), make([]int32, len(reached))
	for i := range edges {
		edges[i] = int32(i)
	}
	c.survey(edges)
	hits := make([]uint32, len(edges))
	for i := 0; i < len(m.Goals) && m.Goals[i].IsFinding; i++ {
		switch near := c.footholds(c.next(&m.Goals[i], hits)); {
		case near == nil:
			pursuits = append(pursuits, finding.Pursuit{Fuzzer: finding.OutOfReach})
		case near[0].distance == 0:
			pursuits = append(pursuits, finding.Pursuit{Fuzzer: finding.Reached})
		default:
			pursuits = append(pursuits, finding.Pursuit{Fuzzer: finding.NotReached, Nearest: m.Blocks[near[0].block].At})
		}
	}
	return pursuits
}
