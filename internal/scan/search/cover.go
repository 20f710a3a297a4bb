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
	forward [][]int32
	needed  []bool
	waiting [][]*Point[S]
	failed  map[[2]int32]bool
	paths   [][]int32
	// path is what is left of the one being followed; from is the block last run on it, or -1.
	path   []int32
	from   int32
	covers int
}

// mostCovers is how often a cover is picked.
const mostCovers = 4

// NewCover prepares to cover a graph without cycles, which it takes over.
func NewCover[S any](forward [][]int32) *Cover[S] {
	return &Cover[S]{
		forward: forward, needed: slices.Repeat([]bool{true}, len(forward)),
		waiting: make([][]*Point[S], len(forward)), failed: map[[2]int32]bool{},
	}
}

// Add implements Searcher.
func (c *Cover[S]) Add(at *Point[S], state S) {
	at.Waiting, c.waiting[at.Block] = append(at.Waiting, state), append(c.waiting[at.Block], at)
}

// Next implements Searcher.
func (c *Cover[S]) Next() (*Point[S], []S) {
	for {
		switch ahead := c.firstNeeded(); {
		case ahead < 0:
			if !c.nextPath() {
				return nil, nil
			}
		case ahead > 0 && len(c.waiting[c.path[ahead]]) > 0:
			c.path, c.from = c.path[ahead:], -1
		case len(c.waiting[c.path[0]]) > 0:
			c.from, c.path = c.path[0], c.path[1:]
			return c.take(c.from)
		case c.from >= 0 && c.again():
			return c.take(c.from)
		default:
			c.abandon(ahead)
		}
	}
}

func (c *Cover[S]) firstNeeded() int {
	return slices.IndexFunc(c.path, func(block int32) bool { return c.needed[block] })
}

func (c *Cover[S]) take(block int32) (*Point[S], []S) {
	last := len(c.waiting[block]) - 1
	at := c.waiting[block][last]
	c.waiting[block], c.needed[block] = c.waiting[block][:last], false
	return at, at.takeNewest()
}

// again reports whether another state waits at the block that failed to lead on, such as one that has been round a loop.
func (c *Cover[S]) again() bool { return len(c.waiting[c.from]) > 0 }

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
		if len(c.waiting[path[at]]) > 0 {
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
