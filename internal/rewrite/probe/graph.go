// Package probe chooses the blocks that need a probe, and defines the memory that probes write to.
//
// Coverage is inferred upwards only: a block has run if one that it dominates has. The other direction, from a block to
// those that must follow it, fails whenever a process or a thread dies on the way. Post-dominators serve only to save
// probes, so a sudden death can make a block look uncovered, but never covered.
package probe

import (
	"slices"

	"github.com/memward/memward/internal/graph"
	"github.com/memward/memward/internal/rewrite/cfg"
)

// Policy says how many blocks are probed.
type Policy string

// The policies.
const (
	// Any probes enough to know every block's status.
	Any Policy = "any"
	// All probes only the leaves. If they are covered, all is.
	All Policy = "all"
)

// Graph is a function's blocks with their dominators. Block i is node i+1. Node 0 is the outside: it leads to the roots,
// and in Backward it stands for every way to leave.
type Graph struct {
	Forward, Backward [][]int32
	Pre, Post         *graph.DominatorTree
	leaves            []bool
}

// NewGraph analyses the blocks of a function.
func NewGraph(blocks []cfg.Block) *Graph {
	g := &Graph{Forward: make([][]int32, len(blocks)+1), leaves: make([]bool, len(blocks)+1)}
	for i, b := range blocks {
		node := int32(i + 1)
		if b.IsRoot {
			g.Forward[0] = append(g.Forward[0], node)
		}
		g.Forward[node] = make([]int32, len(b.Successors))
		for at, next := range b.Successors {
			g.Forward[node][at] = next + 1
		}
		g.leaves[node] = b.Leaves
	}
	g.Pre = graph.Dominators(g.Forward)
	g.reverse()
	g.Post = graph.Dominators(g.Backward)
	return g
}

// reverse makes Backward. Code that has no way out can only be killed, so each of its blocks counts as one.
func (g *Graph) reverse() {
	g.Backward = graph.Reverse(append([][]int32{nil}, g.Forward[1:]...))
	var exits []int32
	for node, leaves := range g.leaves {
		if leaves {
			exits = append(exits, int32(node))
		}
	}
	canLeave := make([]bool, len(g.leaves))
	for _, node := range graph.Postorder(g.Backward, exits) {
		canLeave[node] = true
	}
	for node := 1; node < len(canLeave); node++ {
		if !canLeave[node] {
			g.leaves[node], exits = true, append(exits, int32(node))
		}
	}
	g.Backward[0] = exits
}

// Dominator gives the block that most closely dominates another, or graph.None.
func (g *Graph) Dominator(block int) int32 { return max(g.Pre.Parent[block+1]-1, graph.None) }

// Superblock is blocks that always run together, each dominating the next.
type Superblock struct {
	Blocks []int32
	// Parent is the superblock that dominates it, or graph.None.
	Parent int32
	// IsLeaf says that its last block dominates no other, and IsCritical that this can run without any that it does.
	IsLeaf, IsCritical bool
}

// Superblocks gives the superblock dominator graph, parents first.
func (g *Graph) Superblocks() (all []Superblock) {
	owner := make([]int32, len(g.Forward))
	owner[0] = graph.None
	for _, node := range graph.ReversePostorder(g.Forward)[1:] {
		above := g.Pre.Parent[node]
		if above != 0 && g.Post.Dominates(node, above) {
			owner[node] = owner[above]
		} else {
			owner[node] = int32(len(all))
			all = append(all, Superblock{Parent: owner[above]})
		}
		s := &all[owner[node]]
		s.Blocks, s.IsLeaf, s.IsCritical = append(s.Blocks, node-1), true, g.canEscape(node)
		if above != 0 {
			parent := &all[owner[above]]
			parent.IsLeaf = parent.IsLeaf && parent.Blocks[len(parent.Blocks)-1] != above-1
		}
	}
	return all
}

// canEscape reports whether the function can be left after a node, without running anything that the node dominates.
func (g *Graph) canEscape(node int32) bool {
	return g.leaves[node] || slices.ContainsFunc(g.Forward[node], func(next int32) bool { return g.isEscape(node, next) })
}

func (g *Graph) isEscape(node, next int32) bool {
	return !g.Pre.Dominates(node, next) && !g.Post.Dominates(node, next)
}

// OnlyEscape gives the successor on the way to which a probe would do as well as one in the block, if there is one.
// The other edge leads to blocks that tell of this one.
func (g *Graph) OnlyEscape(block int) (successor int32, exists bool) {
	node := int32(block + 1)
	next := g.Forward[node]
	for i := 0; len(next) == 2 && !g.leaves[node] && i < 2; i++ {
		if other := next[1-i]; g.isEscape(node, next[i]) && other != node && g.Pre.Dominates(node, other) {
			return next[i] - 1, true
		}
	}
	return graph.None, false
}

// Choose tells for each block whether it gets a probe. In a superblock that is the last, which implies the others.
func (g *Graph) Choose(policy Policy) []bool {
	probed := make([]bool, len(g.Forward)-1)
	for _, s := range g.Superblocks() {
		probed[s.Blocks[len(s.Blocks)-1]] = s.IsLeaf || s.IsCritical && policy == Any
	}
	return probed
}
