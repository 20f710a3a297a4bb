package proof

import (
	"slices"

	"github.com/memward/memward/internal/graph"
	"github.com/memward/memward/internal/ir"
)

// explainRest names, for each check that stays, the nearest miss.
func (p *prover) explainRest() {
	earlier := map[int]int32{}
	for _, group := range p.byPlace() {
		for at, i := range group {
			for _, j := range group[max(at-mostNeighbours, 0):at] {
				if p.Precedes(p.checks[j].ID, p.checks[i].ID) && p.epochs[p.checks[j].ID] != p.epochs[p.checks[i].ID] {
					earlier[i] = p.checks[j].ID
				}
			}
		}
	}
	freeing := make([]int32, len(p.Loops.Loops))
	for index, loop := range p.Loops.Loops {
		freeing[index] = p.firstEnd(loop.Nodes)
	}
	for i, c := range p.checks {
		before, wasChecked := earlier[i]
		switch loop := p.Loops.LoopOf[p.Instrs[c.ID].Block]; {
		case p.Outcomes[i].Reason != "":
		case wasChecked && p.epochs[c.ID] >= 0:
			p.Outcomes[i] = Outcome{Note: "its address was checked before, but memory may have been freed since, by " + p.culprit(p.epochs[c.ID]), About: p.epochs[c.ID]}
		case wasChecked:
			p.Outcomes[i] = Outcome{Note: "on some path, memory may have been freed since its address was checked at", About: before}
		case loop != graph.None && freeing[loop] >= 0:
			p.Outcomes[i] = Outcome{Note: "it cannot move out of its loop, in which memory may be freed by " + p.culprit(freeing[loop]), About: freeing[loop]}
		case loop != graph.None:
			p.Outcomes[i] = Outcome{Note: "its object is not known, and no test before its loop would cover it for less", About: -1}
		default:
			p.Outcomes[i] = Outcome{Note: "it is not known to be inside a live object, and no other check covers it", About: -1}
		}
	}
}

// firstEnd is the first instruction in some blocks that ends an epoch, or -1.
func (f *Function) firstEnd(blocks []int32) int32 {
	for _, index := range blocks {
		block := f.Blocks[index]
		if at := slices.Index(f.ends[block.First:block.End], true); at >= 0 {
			return block.First + int32(at)
		}
	}
	return -1
}

func (f *Function) culprit(id int32) string {
	switch in := &f.Instrs[id]; {
	case managesFrame(f.Callee(in)), in.Op == ir.LifetimeEnd, in.Op == ir.Store && !in.Atomic:
		return "the start or end of a scope at"
	case isDirectCall(in):
		return "the call of " + f.Module.Functions[in.Args[0].Index].SourceName + " at"
	case in.Op == ir.Load, in.Op == ir.Store, in.Op == ir.Exchange, in.Op == ir.CompareSwap, in.Op == ir.Fence:
		return "another thread, given the atomic or volatile access at"
	}
	return "the unknown code reached from"
}
