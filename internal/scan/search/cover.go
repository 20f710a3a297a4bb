package search

import (
	"slices"

	"github.com/memward/memward/internal/graph"
)

// Cover reaches every block in as few steps as it can. It follows a minimum set of paths that visit all blocks,
// each from the last state that an earlier one left on it and only as far as there are new blocks ahead.
// Where paths prove infeasible it picks another cover for the blocks that are left. It then stops.
type Cover[S any] struct {
	// forward is the control-flow graph without the edges that go round loops, or have failed twice.
	forward, backward [][]int32
	needed            []bool
	// waiting lists each block's points that have states, the newest last.
	waiting [][]*Point[S]
	failed  map[[2]int32]bool
	paths   [][]int32
	// path is what is left of the one being followed; from is the block last run on it, or -1.
	path   []int32
	from   int32
	covers int

	// meetings are the predecessors of each join at which paths wait, and latches those that go round to each header.
	meetings, latches [][]int32
	merge             func([]S) []S
	// detour are the blocks to run before the path goes on.
	detour []int32
}

// mostCovers is how often a cover is picked.
const mostCovers = 4

// NewCover prepares to cover a graph without cycles, which it takes over.
func NewCover[S any](forward [][]int32) *Cover[S] {
	return &Cover[S]{
		forward: forward, backward: graph.Reverse(forward), needed: slices.Repeat([]bool{true}, len(forward)),
		waiting: make([][]*Point[S], len(forward)), failed: map[[2]int32]bool{},
		meetings: make([][]int32, len(forward)), latches: make([][]int32, len(forward)),
	}
}

// Meet makes a path wait at each of the joins for the others that lead there, and go on merged with them.
// The merged state has not chosen between their branches, so a later test of the same values can go either way.
// merge returns the states that are left, the best last.
func (c *Cover[S]) Meet(joins []int32, merge func([]S) []S) {
	c.merge = merge
	for _, join := range joins {
		c.meetings[join] = c.backward[join]
	}
}

// Loop adds an edge that goes round a loop. A path that cannot leave at the header goes round, and tries again.
func (c *Cover[S]) Loop(latch, header int32) { c.latches[header] = append(c.latches[header], latch) }

// Add implements Searcher.
func (c *Cover[S]) Add(at *Point[S], state S) {
	others := slices.DeleteFunc(c.waiting[at.Block], func(p *Point[S]) bool { return p == at })
	at.Waiting, c.waiting[at.Block] = append(at.Waiting, state), append(others, at)
}

// Next implements Searcher.
func (c *Cover[S]) Next() (*Point[S], []S) {
	for {
		if len(c.detour) > 0 {
			block := c.detour[0]
			if c.detour = c.detour[1:]; c.waits(block) {
				return c.take(block)
			}
			continue
		}
		switch ahead := c.firstNeeded(); {
		case ahead < 0:
			if !c.nextPath() {
				return nil, nil
			}
		case ahead > 0 && c.waits(c.path[ahead]):
			c.path, c.from = c.path[ahead:], -1
		case c.waits(c.path[0]) && c.needed[c.path[0]] && c.planDetour(c.meetings[c.path[0]]):
		case c.waits(c.path[0]):
			c.from, c.path = c.path[0], c.path[1:]
			return c.take(c.from)
		case c.from >= 0 && c.waits(c.from):
			// Another state, such as one that has been round a loop, may take the edge that failed.
			return c.take(c.from)
		case c.from >= 0 && c.planDetour(c.latches[c.from]):
		default:
			c.abandon(ahead)
		}
	}
}

func (c *Cover[S]) waits(block int32) bool { return len(c.waiting[block]) > 0 }

func (c *Cover[S]) firstNeeded() int {
	return slices.IndexFunc(c.path, func(block int32) bool { return c.needed[block] })
}

// planDetour lists the new blocks that lead to the ends, each after those before it, if any can be run.
func (c *Cover[S]) planDetour(ends []int32) bool {
	listed := map[int32]bool{}
	var list func(blocks []int32)
	list = func(blocks []int32) {
		for _, block := range blocks {
			if c.needed[block] && !listed[block] {
				listed[block] = true
				list(c.backward[block])
				c.detour = append(c.detour, block)
			}
		}
	}
	if list(ends); !slices.ContainsFunc(c.detour, c.waits) {
		c.detour = nil
	}
	return len(c.detour) > 0
}

func (c *Cover[S]) take(block int32) (*Point[S], []S) {
	last := len(c.waiting[block]) - 1
	at := c.waiting[block][last]
	if len(at.Waiting) > 1 && c.meetings[block] != nil {
		at.Waiting = c.merge(at.Waiting)
	}
	if c.needed[block] = false; len(at.Waiting) == 1 {
		c.waiting[block] = c.waiting[block][:last]
	}
	return at, at.takeNewest()
}

// abandon leaves an infeasible edge, and goes on from a later block of the path if a state waits there.
func (c *Cover[S]) abandon(ahead int) {
	if c.from >= 0 {
		edge := [2]int32{c.from, c.path[0]}
		if c.failed[edge] {
			c.forward[c.from] = slices.DeleteFunc(c.forward[c.from], func(to int32) bool { return to == edge[1] })
		}
		c.failed[edge] = true
	}
	c.resume(c.path[ahead+1:])
}

// resume follows a path from the last waiting state before its first new block.
func (c *Cover[S]) resume(path []int32) {
	c.path, c.from = path, -1
	for at := c.firstNeeded(); at > 0; at-- {
		if c.waits(path[at]) {
			c.path = path[at:]
			return
		}
	}
}

func (c *Cover[S]) nextPath() bool {
	if len(c.paths) == 0 && c.covers < mostCovers && slices.Contains(c.needed, true) {
		c.paths, c.covers = graph.PathCover(c.forward, c.needed), c.covers+1
	}
	if len(c.paths) == 0 {
		return false
	}
	c.resume(c.paths[0])
	c.paths = c.paths[1:]
	return true
}
