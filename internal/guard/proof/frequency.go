package proof

import (
	"github.com/memward/memward/internal/flow/scalar"
	"github.com/memward/memward/internal/graph"
	"github.com/memward/memward/internal/ir"
)

// usualIterations is the guess for every loop.
const usualIterations = 16

// frequencies guesses how often each block runs. Ways out of a loop are rare, those that end the program
// never taken, early ways out of a series of tests unlikely, and all others alike.
func frequencies(f *scalar.Function) []float64 {
	frequency := make([]float64, len(f.Blocks))
	frequency[0] = 1
	for _, index := range f.Loops.Order {
		loop, successors := f.Loops.LoopOf[index], f.Blocks[index].Succs
		if loop != graph.None && f.Loops.Loops[loop].Header == index {
			frequency[index] *= usualIterations
		}
		weight := func(to int32) float64 {
			switch next := f.Blocks[to]; {
			case f.Instrs[next.End-1].Op == ir.Unreachable, f.Instrs[next.First].Op == ir.LandingPad:
				return 1e-6
			case loop != graph.None && !f.Loops.Contains(loop, to):
				return 1.0 / (usualIterations - 1)
			case isWayOut(f, to):
				return 1.0 / 5
			}
			return 1
		}
		total := 0.0
		for _, to := range successors {
			total += weight(to)
		}
		for _, to := range successors {
			if f.Loops.Position[to] > f.Loops.Position[index] {
				frequency[to] += frequency[index] * weight(to) / total
			}
		}
	}
	return frequency
}

// isWayOut reports whether a block is, or leads straight to, one in which many paths meet.
func isWayOut(f *scalar.Function, index int32) bool {
	const manyPaths, shortBlock = 4, 4
	block := f.Blocks[index]
	if len(block.Succs) == 1 && block.End-block.First <= shortBlock && len(block.Preds) == 1 {
		block = f.Blocks[block.Succs[0]]
	}
	return len(block.Preds) >= manyPaths
}
