package flow

import (
	"slices"

	"github.com/memward/memward/internal/ir"
)

// reads appends the results that an instruction needs from the frame: its
// operands, and the Start of each operand's Bound.
func (a *bodyAnalysis) reads(results []int32, args ...ir.Value) []int32 {
	for _, arg := range args {
		if arg.Kind != ir.Result {
			continue
		}
		results = append(results, arg.Index)
		if len(a.bounds) == 0 || a.instrs[arg.Index].Op == ir.Alloca {
			continue
		}
		if m, ok := a.bounds[locationOf(arg)]; ok && m.Start.Kind == ir.Result {
			results = append(results, m.Start.Index)
		}
	}
	return results
}

func (a *bodyAnalysis) assignSlots() {
	shared := make([]bool, len(a.instrs))
	lastUse := make([]int32, len(a.instrs))
	var results []int32
	for id := range a.instrs {
		in := &a.instrs[id]
		shared[id] = shared[id] || in.Op == ir.Alloca || in.Op == ir.Phi
		results = a.reads(results[:0], in.Args...)
		for _, result := range results {
			shared[result] = shared[result] || in.Op == ir.Phi || a.instrs[result].Block != in.Block || int(result) >= id
			lastUse[result] = int32(id)
		}
	}

	a.Slot = make([]int32, len(a.instrs))
	for id := range a.instrs {
		a.Slot[id] = -1
		if shared[id] {
			a.Slot[id] = int32(len(a.Owner))
			a.Owner = append(a.Owner, int32(id))
		}
	}
	a.Shared = int32(len(a.Owner))
	a.Slots = a.Shared

	var free []int32
	for id := range a.instrs {
		in := &a.instrs[id]
		if !shared[id] && in.Shape.Class != ir.Void {
			if len(free) == 0 {
				free = append(free, a.Slots)
				a.Slots++
			}
			a.Slot[id] = free[len(free)-1]
			if lastUse[id] > int32(id) {
				free = free[:len(free)-1]
			}
		}
		results = a.reads(results[:0], in.Args...)
		for _, result := range results {
			if !shared[result] && lastUse[result] == int32(id) {
				free = append(free, a.Slot[result])
				lastUse[result] = -1 // an operand may appear twice
			}
		}
	}
}

// blockEffect is what a block does to the shared slots.
type blockEffect struct {
	reads  Set // before writing them; phi operands count in the block that they come from
	writes Set
	phis   Set
}

func (a *bodyAnalysis) findLiveness() {
	words := wordsFor(int(a.Shared))
	carver := func(sets int) func() Set {
		space := make(Set, sets*words)
		return func() (s Set) {
			s, space = space[:words:words], space[words:]
			return s
		}
	}
	kept, scratch := carver(len(a.proc.Blocks)), carver(3*len(a.proc.Blocks)+1)
	a.LiveIn = make([]Set, len(a.proc.Blocks))
	effects := make([]blockEffect, len(a.proc.Blocks))
	for block := range effects {
		a.LiveIn[block], effects[block] = kept(), blockEffect{scratch(), scratch(), scratch()}
	}
	a.findBlockEffects(effects)

	stale := make([]bool, len(effects))
	for _, block := range a.blocks {
		stale[block] = true
	}
	live := scratch()
	for again := true; again; {
		again = false
		for _, block := range slices.Backward(a.blocks) {
			if !stale[block] {
				continue
			}
			stale[block] = false
			copy(live, effects[block].reads)
			for _, next := range a.successors[block] {
				for i, word := range a.LiveIn[next] {
					live[i] |= word &^ effects[next].phis[i] &^ effects[block].writes[i]
				}
			}
			if slices.Equal(live, a.LiveIn[block]) {
				continue
			}
			copy(a.LiveIn[block], live)
			for _, from := range a.proc.Blocks[block].Preds {
				stale[from] = true
				again = again || a.Order[from] >= a.Order[block]
			}
		}
	}
}

func (a *bodyAnalysis) findBlockEffects(effects []blockEffect) {
	var results, phis []int32
	read := func(e blockEffect, args ...ir.Value) {
		results = a.reads(results[:0], args...)
		for _, result := range results {
			if slot := a.Slot[result]; slot < a.Shared && !e.writes.Has(slot) {
				e.reads.Add(slot)
			}
		}
	}
	for id := range a.instrs {
		in := &a.instrs[id]
		e := effects[in.Block]
		switch {
		case in.Op == ir.Phi:
			e.phis.Add(a.Slot[id])
			phis = append(phis, int32(id))
		case (in.Op == ir.Store || isLifetimeMarker(in.Op)) && a.isPromoted(in.Args[0]):
			read(e, in.Args[1:]...)
			e.writes.Add(a.Slot[in.Args[0].Index])
		default:
			read(e, in.Args...)
			if slot := a.Slot[id]; slot >= 0 && slot < a.Shared {
				e.writes.Add(slot)
			}
		}
	}
	for _, id := range phis {
		for i, from := range a.instrs[id].Incoming {
			read(effects[from], a.instrs[id].Args[i])
		}
	}
}
