package search

import (
	"slices"

	"github.com/memward/memward/internal/graph"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/expr"
)

// CorrelatedJoins returns the joins after which a function tests a value that was tested or set on the way there.
// Which way a path came to one decides where it can go next. forward is the function's graph without cycles.
//
// Values are told apart by how they are written, not by what they hold: a mistake costs only time.
func CorrelatedJoins(proc *ir.Proc, forward [][]int32) (joins []int32) {
	order := graph.ReversePostorder(forward)
	position, lastTest := make([]int, len(forward)), map[uint64]int{}
	subjects := make([][]uint64, len(forward))
	for at, block := range order {
		position[block], subjects[block] = at, testedIn(proc, block)
		for _, subject := range subjects[block] {
			lastTest[subject] = at
		}
	}
	lastTestOf := func(subjects []uint64) (last int) {
		for _, subject := range subjects {
			last = max(last, lastTest[subject])
		}
		return last
	}
	// bearsUntil is, by position, that of the last test which the block bears on.
	bearsUntil := make([]int, len(order))
	for at, block := range order {
		bearsUntil[at] = max(lastTestOf(subjects[block]), lastTestOf(setIn(proc, block)))
	}
	dominator, backward := graph.Dominators(forward).Parent, graph.Reverse(forward)
	for at, block := range order {
		if len(backward[block]) < 2 {
			continue
		}
		// What the block at which the paths part has set is the same on all of them.
		fork := dominator[block]
		if lastTestOf(subjects[fork]) >= at || slices.ContainsFunc(bearsUntil[position[fork]+1:at], func(until int) bool { return until >= at }) {
			joins = append(joins, block)
		}
	}
	return joins
}

// deepestOperand is how far back the computation of a value is followed.
const deepestOperand = 8

// testedIn names the parameters and places in memory that decide where a block leads.
func testedIn(proc *ir.Proc, block int32) (subjects []uint64) {
	var follow func(v ir.Value, depth int)
	follow = func(v ir.Value, depth int) {
		if v.Kind == ir.Argument {
			subjects = append(subjects, spelling(proc, v, 0))
		}
		if v.Kind != ir.Result || depth == 0 {
			return
		}
		switch in := &proc.Instrs[v.Index]; in.Op {
		case ir.Load:
			subjects = append(subjects, spelling(proc, in.Args[0], deepestOperand))
		case ir.Call, ir.Invoke, ir.Phi:
		default:
			for _, operand := range in.Args {
				follow(operand, depth-1)
			}
		}
	}
	if last := &proc.Instrs[proc.Blocks[block].End-1]; last.Op == ir.Branch || last.Op == ir.Switch {
		follow(last.Args[0], deepestOperand)
	}
	return subjects
}

// setIn names the places that a block stores to.
func setIn(proc *ir.Proc, block int32) (subjects []uint64) {
	for id := proc.Blocks[block].First; id < proc.Blocks[block].End; id++ {
		if in := &proc.Instrs[id]; in.Op == ir.Store {
			subjects = append(subjects, spelling(proc, in.Args[0], deepestOperand))
		}
	}
	return subjects
}

// spelling is the same for two values that are computed in the same way.
func spelling(proc *ir.Proc, v ir.Value, depth int) uint64 {
	if v.Kind != ir.Result || depth == 0 || !repeatable(proc.Instrs[v.Index].Op) {
		return expr.Mix(expr.Mix(uint64(v.Kind), int64(v.Index)), v.Int)
	}
	in := &proc.Instrs[v.Index]
	name := expr.Mix(^uint64(in.Op), in.Size)
	for _, operand := range in.Args {
		name = expr.Mix(name, int64(spelling(proc, operand, depth-1)))
	}
	return name
}

func repeatable(op ir.Op) bool {
	return op != ir.Alloca && op != ir.Call && op != ir.Invoke && op != ir.Phi
}
