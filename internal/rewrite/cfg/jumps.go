package cfg

import "slices"

// mostEdges bounds those of a function's indirect jumps.
const mostEdges = 1 << 22

// resolveJumps finds the targets of the indirect jumps. Each new path may bring another table to a jump, so it goes on
// until nothing changes.
func (e *explorer) resolveJumps() {
	for len(e.jumps) == 0 {
		if e.function.Problem != "" || !e.adoptOrphans() {
			return
		}
	}
	e.edges, e.tables = map[[2]int32]bool{}, map[table][]Slot{}
	var dispatches []dispatch
	var labels labels
	for known := -1; known < len(e.edges) && e.function.Problem == ""; {
		known, dispatches = len(e.edges), nil
		for at := 0; at < len(e.jumps); at++ {
			d := e.dispatchOf(e.jumps[at])
			for _, t := range d.tables {
				e.jumpThrough(e.jumps[at], e.entries(t))
			}
			dispatches = append(dispatches, d)
			e.follow()
		}
		if known == len(e.edges) {
			labels = e.findLabels(dispatches)
			for at, d := range dispatches {
				e.guess(e.jumps[at], d, labels)
			}
			if e.follow(); known == len(e.edges) && len(labels.taken) == 0 && e.adoptOrphans() {
				known = -1
			}
		}
	}
	// Any sum can be made of a label, so only the code that is left over shows that one was missed.
	isIncomplete := len(labels.taken) > 0 && len(e.orphans()) > 0
	for at, d := range dispatches {
		jump := &e.steps[e.jumps[at]]
		if d.bySum && len(labels.distances)+len(labels.summed) == 0 || (d.bySum || d.byPointer) && isIncomplete {
			e.fail("the targets of the jump at %#x are not known", jump.Address)
		}
		if jump.leaves = jump.leaves || d.byPointer || d.bySum; d.byPointer && e.noteCallee(jump.Inst) {
			e.function.returns = true
		}
	}
	e.keepSlots(dispatches, labels)
}

func (e *explorer) jumpThrough(jump int32, slots []Slot) {
	for _, slot := range slots {
		e.jumpTo(jump, slot.Target)
	}
}

func (e *explorer) jumpTo(jump int32, target uint64) {
	if edge := [2]int32{jump, int32(target)}; len(e.edges) >= mostEdges {
		e.fail("its jumps, such as that at %#x, have more than 4 million targets", e.steps[jump].Address)
	} else if !e.edges[edge] {
		e.edges[edge] = true
		e.transfer(jump, target)
	}
}

// guess gives a jump each target that it may have besides those of its own tables.
func (e *explorer) guess(jump int32, d dispatch, l labels) {
	if e.Import(e.steps[jump].Inst).Name != "" {
		return
	}
	e.jumpThrough(jump, l.strays)
	if d.bySum {
		e.jumpThrough(jump, l.distances)
	}
	if d.byPointer {
		for _, target := range l.loose {
			e.jumpTo(jump, target)
		}
	}
	if d.bySum || d.byPointer {
		for _, target := range slices.Concat(l.taken, l.summed) {
			e.jumpTo(jump, target)
		}
	}
}

// keepSlots records the entries that may be made to point elsewhere. The targets of the others are doors.
func (e *explorer) keepSlots(dispatches []dispatch, l labels) {
	f, slots := e.function, slices.Concat(l.distances, l.pointers)
	kept := map[table]bool{}
	for _, d := range dispatches {
		for _, t := range d.tables {
			if !kept[t] {
				kept[t], slots = true, append(slots, e.entries(t)...)
			}
		}
	}
	for _, slot := range slots {
		if part := e.PartAt(slot.Target); !e.isJumpedTo(slot.Target) || slot.Base == 0 && part.isEntry(slot.Target) {
			continue
		} else if slot.Base == 0 && (l.pinned[slot.Target] || part.uses[slot.Target]&taken != 0) {
			f.Doors = append(f.Doors, slot.Target)
		} else {
			f.Slots = append(f.Slots, slot)
		}
	}
	for label := range l.pinned {
		if e.isJumpedTo(label) {
			f.Doors = append(f.Doors, label)
		}
	}
}

func (e *explorer) isJumpedTo(address uint64) bool {
	i, isReached := e.stepAt[address]
	return isReached && len(e.steps[i].from) > 0
}
