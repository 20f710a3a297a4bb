package proof

import (
	"github.com/memward/memward/internal/flow/scalar"
	"github.com/memward/memward/internal/graph"
	"github.com/memward/memward/internal/ir"
)

// usualIterations is the guess for every loop.
const usualIterations = 12

// frequencies guesses how often each block runs. Ways out of a loop are rare, those that end the program
// never taken, and all others alike.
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
