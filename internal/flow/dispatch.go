package flow

import (
	"slices"

	"github.com/memward/memward/internal/ir"
)

// dispatch is how clang leaves a scope by break, continue or return: it stores a
// number, runs the scope's shared clean-up, and switches on the number. Read
// naively, the graph then has paths such as a break that goes round again.
type dispatch struct {
	*bodyAnalysis
	variable int32           // that holds the number, or -1
	stored   map[int32]int64 // per block: the last number that it stores
}

// route is the number last stored, if known.
type route struct {
	known  bool
	number int64
}

func (a *bodyAnalysis) findDispatch() dispatch {
	rejected := map[int32]bool{}
	for _, block := range a.blocks {
		variable := a.switchedOn(block)
		if variable < 0 || rejected[variable] || a.instrs[variable].Variable != nil {
			continue
		}
		if stored, ok := a.storedNumbers(variable); ok {
			return dispatch{a, variable, stored}
		}
		rejected[variable] = true
	}
	return dispatch{bodyAnalysis: a, variable: -1}
}

// switchedOn returns the promoted variable that a block ends by loading and switching on, or -1.
func (a *bodyAnalysis) switchedOn(block int32) int32 {
	if end := a.terminator(block); end.Op == ir.Switch {
		load := a.definedBy(end.Args[0], ir.Load)
		if load != nil && end.Args[0].Index == a.proc.Blocks[block].End-2 && a.isPromoted(load.Args[0]) {
			return load.Args[0].Index
		}
	}
	return -1
}

func (a *bodyAnalysis) storedNumbers(variable int32) (stored map[int32]int64, allConstant bool) {
	stored = map[int32]int64{}
	for _, u := range a.uses.of(variable) {
		if store := &a.instrs[u.instr]; store.Op == ir.Store {
			if store.Args[1].Kind != ir.Constant {
				return nil, false
			}
			stored[store.Block] = store.Args[1].Int
		}
	}
	return stored, true
}

// follow runs a block and returns the successors that can come next.
func (d dispatch) follow(block int32, r route) (route, []int32) {
	if number, ok := d.stored[block]; ok {
		r = route{true, number}
	}
	next := d.successors[block]
	if r.known && d.switchedOn(block) == d.variable {
		taken := slices.Index(d.terminator(block).Cases, r.number) + 1
		next = next[taken : taken+1]
	}
	return r, next
}
