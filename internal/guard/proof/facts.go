package proof

import (
	"slices"

	"github.com/memward/memward/internal/flow"
)

// onAllPaths finds which of some numbered facts hold, on every path, before each reachable instruction.
// None holds at the entry, and step changes them as an instruction does.
func (f *Function) onAllPaths(count int, step, visit func(id int32, facts flow.Set)) {
	leaving := make([]flow.Set, len(f.Blocks))
	run := func(index int32, visit func(int32, flow.Set)) flow.Set {
		facts, isFirst := flow.NewSet(count), true
		for _, pred := range f.Blocks[index].Preds {
			for i, word := range leaving[pred] {
				if !isFirst {
					word &= facts[i]
				}
				facts[i] = word
			}
			isFirst = isFirst && leaving[pred] == nil
		}
		for id := f.Blocks[index].First; id < f.Blocks[index].End; id++ {
			visit(id, facts)
			step(id, facts)
		}
		return facts
	}
	for changed := count > 0; changed; {
		changed = false
		for _, index := range f.Loops.Order {
			facts := run(index, func(int32, flow.Set) {})
			changed, leaving[index] = changed || !slices.Equal(facts, leaving[index]), facts
		}
	}
	for _, index := range f.Loops.Order {
		run(index, visit)
	}
}
