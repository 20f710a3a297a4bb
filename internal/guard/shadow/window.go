package shadow

import (
	"math/bits"
	"slices"

	"github.com/memward/memward/internal/llvm"
)

// CheckCost is the machine instructions of one check that passes: copy, shift, compare, branch.
const CheckCost = 4

// Window reads, at once, every shadow byte that probes at some offsets from one address would, however that address
// is aligned. It reads none below the first probe's or above the last's.
type Window struct {
	First, Last int64
	// loads are at granules from First's.
	loads []load
	// tail says that Last's granule may be one further than they reach.
	tail bool
}

type load struct{ at, bytes int64 }

// NewWindow covers the probes at some offsets.
func NewWindow(probes []int64) Window {
	w := Window{First: slices.Min(probes), Last: slices.Max(probes)}
	top := (w.Last - w.First) / Granule
	var needed []int64
	for _, probe := range probes {
		below, above := (probe-w.First)/Granule, (probe-w.First+Granule-1)/Granule
		needed, w.tail = append(needed, below, min(above, top)), w.tail || above > top
	}
	slices.Sort(needed)
	for len(needed) > 0 {
		// The widest load that fits, moved down if it would reach past the top.
		widest := int64(1) << (bits.Len64(uint64(min(top+1, 8))) - 1)
		reach, _ := slices.BinarySearch(needed, needed[0]+widest)
		bytes := int64(1) << bits.Len64(uint64(needed[reach-1]-needed[0]))
		w.loads, needed = append(w.loads, load{min(needed[0], top+1-bytes), bytes}), needed[reach:]
	}
	return w
}

// Loose returns a window of one load that reads what w does, and may read further up. It reports false if there is none.
func (w Window) Loose() (Window, bool) {
	granules := (w.Last-w.First+Granule-1)/Granule + 1
	return Window{First: w.First, Last: w.Last, loads: []load{{0, 1 << bits.Len64(uint64(granules-1))}}}, granules <= 8
}

// Cost is the machine instructions of the test.
func (w Window) Cost() float64 {
	cost := CheckCost + 1.5*float64(len(w.loads)-1)
	if w.tail {
		cost += CheckCost - 1
	}
	return cost
}

// Clear tests that all the shadow bytes are 0.
func (w Window) Clear(address *llvm.Code) *llvm.Code {
	first := of(address.Plus(w.First))
	state := first.Plus(w.loads[0].at).Load(w.loads[0].bytes, false)
	for _, l := range w.loads[1:] {
		state = state.Or(first.Plus(l.at).Load(l.bytes, false))
	}
	if w.tail {
		state = state.Or(of(address.Plus(w.Last)).Load(1, false))
	}
	return isZero(state)
}
