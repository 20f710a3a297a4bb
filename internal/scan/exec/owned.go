package exec

import (
	"slices"

	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
	"github.com/memward/memward/internal/scan/model"
)

// fewestFreeingCalls is how many calls it takes to show a convention.
const fewestFreeingCalls = 3

// FindOwnedResults marks, by Proc.ID, the functions whose result is the caller's to free, going by the callers:
// several of them, and at least a third, free it on every path.
func FindOwnedResults(program *ir.Program, facts *flow.Program) []bool {
	calls, freeing := make([]int, len(program.Procs)), make([]int, len(program.Procs))
	for _, proc := range program.Procs {
		for id := range int32(len(proc.Instrs)) {
			if in := &proc.Instrs[id]; in.Op == ir.Call && in.Shape.Class == ir.Pointer && in.Args[0].Kind == ir.FunctionAddress {
				callee := proc.Unit.Procs[in.Args[0].Index].ID
				if calls[callee]++; resultAlwaysFreed(proc, facts.Bodies[proc.ID], id) {
					freeing[callee]++
				}
			}
		}
	}
	owned := make([]bool, len(program.Procs))
	for id, proc := range program.Procs {
		owned[id] = proc.Defined() && facts.Effects[id].ReturnsArg == 0 && freeing[id] >= fewestFreeingCalls && 3*freeing[id] >= calls[id]
	}
	return owned
}

// resultAlwaysFreed reports whether a call's result goes to a variable that is freed before the function returns
// or the variable changes, unless it is null.
func resultAlwaysFreed(proc *ir.Proc, body *flow.Body, call int32) bool {
	store := &proc.Instrs[call+1]
	if store.Op != ir.Store || store.Args[1].Kind != ir.Result || store.Args[1].Index != call ||
		store.Args[0].Kind != ir.Result || !body.Promoted[store.Args[0].Index] {
		return false
	}
	variable := store.Args[0]
	isRead := func(v ir.Value) bool {
		return v.Kind == ir.Result && proc.Instrs[v.Index].Op == ir.Load && proc.Instrs[v.Index].Args[0] == variable
	}
	freed, seen := false, flow.NewSet(len(proc.Blocks))
	var survives func(from int32) bool
	survives = func(from int32) bool {
		block := proc.Blocks[proc.Instrs[from].Block]
		for id := from; id < block.End; id++ {
			switch in := &proc.Instrs[id]; {
			case in.Op == ir.Return, in.Op == ir.Store && in.Args[0] == variable:
				return true
			case in.Op == ir.Call && in.Args[0].Kind == ir.FunctionAddress && proc.Unit.Procs[in.Args[0].Index].Name == "free" &&
				slices.ContainsFunc(in.Args[1:], isRead):
				freed = true
				return false
			}
		}
		return slices.ContainsFunc(unlessNull(proc, block, isRead), func(to int32) bool {
			isNew := !seen.Has(to)
			seen.Add(to)
			return isNew && survives(proc.Blocks[to].First)
		})
	}
	return !survives(call+2) && freed
}

// unlessNull returns a block's successors, but for one that is taken when a pointer is null.
func unlessNull(proc *ir.Proc, block ir.Block, isPointer func(ir.Value) bool) []int32 {
	branch := &proc.Instrs[block.End-1]
	if branch.Op != ir.Branch || branch.Args[0].Kind != ir.Result {
		return block.Succs
	}
	switch test := &proc.Instrs[branch.Args[0].Index]; {
	case test.Op != ir.Compare || !isPointer(test.Args[0]) || test.Args[1].Kind != ir.Constant:
		return block.Succs
	case test.Predicate == ir.Equal:
		return block.Succs[1:]
	}
	return block.Succs[:1]
}

// adopt turns a call's result that was lost track of into a new block, if it is the caller's to free.
// A constant number among the arguments may ask for another kind of result than other callers get.
func (a *activation) adopt(s *state, call *ir.Instr, result *expr.Expr) *expr.Expr {
	callee := call.Args[0]
	if s.thrown != nil || callee.Kind != ir.FunctionAddress || !a.OwnedResult[a.proc.Unit.Procs[callee.Index].ID] ||
		result != nil && (!result.From(expr.Imprecise) || s.Path.IsZero(result)) ||
		slices.ContainsFunc(call.Args, func(v ir.Value) bool { return v.Kind == ir.Constant && v.Shape.Class == ir.Int }) {
		return result
	}
	base := a.Pool.Symbol(expr.Spec{Origin: expr.Block, K: int64(a.Name()), Bounds: expr.Interval{Hi: expr.LastAddress}, Pointer: true, Site: a.Site})
	if result != nil && s.Path.Proves(a.Pool.Truth(result)) {
		s.Imply(a.Pool.Truth(base))
	}
	s.Create(heap.Region{Base: base, Kind: heap.Heap, Family: model.Malloc, Born: a.here(s, -1)})
	return base
}
