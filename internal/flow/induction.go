package flow

import (
	"slices"

	"github.com/memward/memward/internal/ir"
)

// Induction is a promoted variable or a phi that changes by Step on each way round
// a loop: in bytes for a pointer, and wrapping at the variable's width.
type Induction struct {
	Variable int32
	Step     int64
}

type inductionFinder struct {
	*bodyAnalysis
	dispatch dispatch
	storesTo map[int32][]int32 // per variable, for the loop in hand
}

func newInductionFinder(a *bodyAnalysis) *inductionFinder {
	return &inductionFinder{bodyAnalysis: a, dispatch: a.findDispatch(), storesTo: map[int32][]int32{}}
}

// study fills in Assigned and Inductions, given the loop's stores to promoted variables.
func (f *inductionFinder) study(l *Loop, assignments []int32) {
	clear(f.storesTo)
	for _, store := range assignments {
		variable := f.instrs[store].Args[0].Index
		if f.storesTo[variable] == nil {
			l.Assigned = append(l.Assigned, variable)
		}
		f.storesTo[variable] = append(f.storesTo[variable], store)
	}
	for id := f.proc.Blocks[l.Header].First; f.instrs[id].Op == ir.Phi; id++ {
		l.Assigned = append(l.Assigned, id)
	}
	slices.Sort(l.Assigned)
	for _, variable := range l.Assigned {
		stepOf := f.variableStep
		if f.instrs[variable].Op == ir.Phi {
			stepOf = f.phiStep
		}
		if step := stepOf(l, variable); step != 0 {
			l.Inductions = append(l.Inductions, Induction{variable, step})
		}
	}
}

// phiStep returns what every edge from inside the loop adds to a phi, or 0.
func (f *inductionFinder) phiStep(l *Loop, id int32) int64 {
	phi, common := &f.instrs[id], int64(0)
	for i, from := range phi.Incoming {
		if !f.inLoop(l, from) {
			continue
		}
		base, step := f.splitStep(phi.Args[i])
		if base.Kind != ir.Result || base.Index != id || step == 0 || (common != 0 && step != common) {
			return 0
		}
		common = step
	}
	return common
}

// variableStep returns what each way round the loop adds to a promoted variable, or 0.
func (f *inductionFinder) variableStep(l *Loop, variable int32) int64 {
	stores, common := f.storesTo[variable], int64(0)
	for _, id := range stores {
		store := &f.instrs[id]
		if f.forest.LoopOf[store.Block] != int32(l.Index) {
			return 0
		}
		base, step := f.splitStep(store.Args[1])
		load := f.definedBy(base, ir.Load)
		if load == nil || load.Args[0] != store.Args[0] || load.Block != store.Block || step == 0 || (common != 0 && step != common) {
			return 0
		}
		common = step
	}
	for _, u := range f.uses.of(variable) {
		// A variable declared in the loop starts afresh each time.
		if user := &f.instrs[u.instr]; user.Op == ir.LifetimeStart && f.inLoop(l, user.Block) {
			return 0
		}
	}
	if !f.oncePerRound(l, stores) {
		return 0
	}
	return common
}

// splitStep writes v as base + step, in v's own width.
func (f *inductionFinder) splitStep(v ir.Value) (base ir.Value, step int64) {
	width := v.Shape.Bits
	for range f.instrs {
		in := f.definition(v)
		if in == nil || in.Shape.Bits < width {
			break
		}
		operand, added, ok := constantStep(in)
		if !ok {
			break
		}
		v, step = operand, step+added
	}
	if width > 0 && width < 64 {
		step = step << (64 - width) >> (64 - width)
	}
	return v, step
}

// constantStep matches an instruction that converts an operand or adds a constant to it.
func constantStep(in *ir.Instr) (operand ir.Value, step int64, ok bool) {
	switch {
	case isCast(in.Op):
		return in.Args[0], 0, in.Shape.Class != ir.Float && in.Args[0].Shape.Class != ir.Float
	case in.Op == ir.Offset:
		constant, scales := displacement(in)
		return in.Args[0], constant, len(scales) == 0
	case in.Op == ir.Add && in.Args[0].Kind == ir.Constant:
		return in.Args[1], in.Args[0].Int, true
	case in.Op == ir.Add && in.Args[1].Kind == ir.Constant:
		return in.Args[0], in.Args[1].Int, true
	case in.Op == ir.Sub && in.Args[1].Kind == ir.Constant:
		return in.Args[0], -in.Args[1].Int, true
	}
	return ir.Value{}, 0, false
}

// oncePerRound reports whether every way from the header back to it runs exactly one of the stores.
func (f *inductionFinder) oncePerRound(l *Loop, stores []int32) bool {
	if block := f.instrs[stores[0]].Block; len(stores) == 1 && f.dominates(l.Header, block) {
		avoids := func(latch int32) bool { return f.inLoop(l, latch) && !f.dominates(block, latch) }
		if !slices.ContainsFunc(f.proc.Blocks[l.Header].Preds, avoids) {
			return true
		}
	}
	storesIn := make(map[int32]int, len(stores))
	for _, id := range stores {
		storesIn[f.instrs[id].Block]++
	}
	type state struct {
		block  int32
		stores int
		route  route
	}
	seen, work := map[state]bool{}, []state{{block: l.Header}}
	for len(work) > 0 {
		s := work[len(work)-1]
		work = work[:len(work)-1]
		s.stores = min(s.stores+storesIn[s.block], 2)
		var next []int32
		s.route, next = f.dispatch.follow(s.block, s.route)
		for _, s.block = range next {
			switch {
			case s.block == l.Header && s.stores != 1:
				return false
			case s.block != l.Header && f.inLoop(l, s.block) && !seen[s]:
				seen[s] = true
				work = append(work, s)
			}
		}
	}
	return true
}
