package flow

import (
	"slices"

	"github.com/memward/memward/internal/graph"
	"github.com/memward/memward/internal/ir"
)

// Loop is a loop of a function. Its lists include those of the loops inside it.
type Loop struct {
	Index  int // in Body.Loops
	Header int32
	Parent *Loop
	Depth  int     // 1 for an outermost loop
	Blocks []int32 // in the order of Body.Order, so the header is first
	Size   int     // in instructions
	// Assigned are the promoted variables stored in the loop and the header's phis, in rising order.
	Assigned []int32
	// Inductions are those that change by one constant step exactly once on every way round.
	Inductions []Induction
	// Exits counts the blocks with an edge out of the loop, other than unwinding
	// edges and those that can only end in Unreachable.
	Exits int
	// Stores are the instructions that may write memory, calls included.
	Stores []int32
}

// Contains reports whether inner is l or is nested in it.
func (l *Loop) Contains(inner *Loop) bool {
	if l == nil {
		return false
	}
	for inner != nil && inner.Depth > l.Depth {
		inner = inner.Parent
	}
	return inner == l
}

func (a *bodyAnalysis) findLoops() {
	a.LoopOf = make([]*Loop, len(a.proc.Blocks))
	if len(a.forest.Loops) == 0 {
		return
	}
	// A loop is a range of blocks, so its lists are ranges of the function's.
	type counts struct{ instrs, stores, assignments int }
	before := make([]counts, len(a.blocks)+1)
	var stores, assignments []int32
	for position, index := range a.blocks {
		block := a.proc.Blocks[index]
		for id := block.First; id < block.End; id++ {
			switch in := &a.instrs[id]; {
			case in.Op == ir.Store && a.isPromoted(in.Args[0]):
				assignments = append(assignments, id)
			case isWrite(in.Op) || isCall(in.Op) || in.Op == ir.Assembly:
				stores = append(stores, id)
			}
		}
		before[position+1] = counts{before[position].instrs + int(block.End-block.First), len(stores), len(assignments)}
	}

	inductions := newInductionFinder(a)
	for index, shape := range a.forest.Loops {
		start := int(a.Order[shape.Header])
		from, to := before[start], before[start+len(shape.Nodes)]
		loop := &Loop{
			Index: index, Header: shape.Header, Depth: shape.Depth, Blocks: shape.Nodes,
			Size:   to.instrs - from.instrs,
			Stores: slices.Clip(stores[from.stores:to.stores]),
		}
		if shape.Parent != graph.None {
			loop.Parent = a.Loops[shape.Parent]
		}
		inductions.study(loop, assignments[from.assignments:to.assignments])
		a.Loops = append(a.Loops, loop)
	}
	for block, index := range a.forest.LoopOf {
		if index != graph.None {
			a.LoopOf[block] = a.Loops[index]
		}
	}
	a.countExits()
}

func (a *bodyAnalysis) inLoop(l *Loop, block int32) bool {
	return a.forest.Contains(int32(l.Index), block)
}

// normalSuccessors leaves out the block that an Invoke unwinds to.
func (a *bodyAnalysis) normalSuccessors(block int32) []int32 {
	if a.terminator(block).Op == ir.Invoke {
		return a.successors[block][:1]
	}
	return a.successors[block]
}

func (a *bodyAnalysis) countExits() {
	// A block on a cycle is never doomed: what follows may be a program's main loop.
	doomed := make([]bool, len(a.proc.Blocks))
	for _, block := range slices.Backward(a.blocks) {
		next := a.normalSuccessors(block)
		doomed[block] = a.terminator(block).Op == ir.Unreachable ||
			(len(next) > 0 && !slices.ContainsFunc(next, func(to int32) bool { return !doomed[to] }))
	}
	for _, block := range a.blocks {
		for loop := a.LoopOf[block]; loop != nil; loop = loop.Parent {
			leaves := func(to int32) bool { return !doomed[to] && !a.inLoop(loop, to) }
			if !slices.ContainsFunc(a.normalSuccessors(block), leaves) {
				break
			}
			loop.Exits++
		}
	}
}
