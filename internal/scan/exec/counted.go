package exec

import (
	"slices"

	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/trace"
)

// fixedCounter reports whether a variable, at a site, counts a loop from one constant to another with no other
// way out. It then takes the same values on every path.
func (a *analysis) fixedCounter(site trace.Site, variable int32) bool {
	body := a.World.Flow.Bodies[site.Proc.ID]
	for loop := body.LoopOf[site.Instr().Block]; loop != nil; loop = loop.Parent {
		if slices.ContainsFunc(loop.Inductions, func(i flow.Induction) bool { return i.Variable == variable }) {
			return loop.Exits == 1 && startsAtConstant(site.Proc, body, loop, variable) && endsAtConstant(site.Proc, body, loop, variable)
		}
	}
	return false
}

func startsAtConstant(proc *ir.Proc, body *flow.Body, loop *flow.Loop, variable int32) bool {
	setsConstant := func(block ir.Block) bool {
		for _, in := range slices.Backward(proc.Instrs[block.First:block.End]) {
			if in.Op == ir.Store && in.Args[0].Kind == ir.Result && in.Args[0].Index == variable {
				return in.Args[1].Kind == ir.Constant
			}
		}
		return false
	}
	return !slices.ContainsFunc(proc.Blocks[loop.Header].Preds, func(from int32) bool {
		return !loop.Contains(body.LoopOf[from]) && !setsConstant(proc.Blocks[from])
	})
}

func endsAtConstant(proc *ir.Proc, body *flow.Body, loop *flow.Loop, variable int32) bool {
	header := proc.Blocks[loop.Header]
	branch := &proc.Instrs[header.End-1]
	if branch.Op != ir.Branch || branch.Args[0].Kind != ir.Result || loop.Contains(body.LoopOf[header.Succs[1]]) {
		return false
	}
	test := &proc.Instrs[branch.Args[0].Index]
	if test.Op != ir.Compare || test.Args[1].Kind != ir.Constant {
		return false
	}
	root, _ := body.Root(test.Args[0])
	return root.Kind == ir.Result && root.Index == variable
}
