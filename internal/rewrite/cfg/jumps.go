package cfg

import (
	"maps"
	"slices"

	"github.com/memward/memward/internal/rewrite/x86"
)

// mostEdges bounds those of a function's indirect jumps.
const mostEdges = 1 << 22

// resolveJumps finds the targets of the indirect jumps. Each new path may bring another table to a jump, so it goes on
// until nothing changes.
func (e *explorer) resolveJumps() {
	if len(e.jumps) == 0 {
		return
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
			e.follow()
		}
	}
	for at, d := range dispatches {
		jump := &e.steps[e.jumps[at]]
		if d.bySum && len(labels.distances) == 0 {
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

// labels is all that a jump whose table was not found may lead to.
type labels struct {
	// distances are the entries of the function's relative tables, and strays those of the ones that no jump was seen to use.
	distances, strays []Slot
	// pointers are words that are known to hold a label.
	pointers []Slot
	// pinned are labels whose address is also kept in some other way. It has to stay as it is, so that it compares equal.
	pinned map[uint64]bool
	// loose are the pinned, and the targets of the pointers.
	loose []uint64
}

func (e *explorer) findLabels(dispatches []dispatch) labels {
	l := labels{pinned: map[uint64]bool{}}
	used, slotted, anyByPointer := map[uint64]bool{}, map[uint64]bool{}, false
	for _, d := range dispatches {
		anyByPointer = anyByPointer || d.byPointer
		for _, t := range d.tables {
			if !used[t.address] && t.base == 0 {
				l.pointers = append(l.pointers, e.entries(t)...)
			}
			used[t.address] = true
		}
	}
	var addresses []uint64
	for i := range e.steps {
		before := len(addresses)
		addresses = e.appendAddresses(addresses, e.steps[i].Inst)
		for _, address := range addresses[before:] {
			if anyByPointer && e.isLabel(address) && !e.steps[i].Is(x86.TouchesMemory) && !e.isDereferenced(int32(i)) {
				l.pinned[address] = true
			}
		}
	}
	slices.Sort(addresses)
	for _, address := range slices.Compact(addresses) {
		if t := (table{address: address, base: address}); e.leadsInside(t) && len(e.entries(t)) > 1 {
			delete(l.pinned, address)
			if l.distances = append(l.distances, e.entries(t)...); !used[address] {
				l.strays = append(l.strays, e.entries(t)...)
			}
		} else if t := (table{address: address}); anyByPointer && !used[address] && e.leadsInside(t) {
			l.pointers = append(l.pointers, e.entries(t)...)
		}
	}
	for _, slot := range l.pointers {
		slotted[slot.Offset] = true
	}
	for _, part := range e.function.Parts {
		for _, holder := range part.holders {
			switch pointer := e.links.Pointers[holder]; {
			case slotted[pointer.Offset] || !anyByPointer || !e.isLabel(pointer.Value):
			case e.File.IsFixed(): // it may only look like a pointer
				l.pinned[pointer.Value] = true
			default:
				l.pointers = append(l.pointers, Slot{Offset: pointer.Offset, Target: pointer.Value})
			}
		}
	}
	l.loose = slices.Sorted(maps.Keys(l.pinned))
	for _, slot := range l.pointers {
		l.loose = append(l.loose, slot.Target)
	}
	return l
}

func (e *explorer) isLabel(address uint64) bool {
	return e.isOwnInstruction(address) && !e.PartAt(address).isEntry(address)
}

// isDereferenced reports whether the address that a step puts in a register is soon read from, and so is of data.
func (e *explorer) isDereferenced(i int32) bool {
	const farthest = 16
	if o := e.operation(i); o.Operands[0].Kind == x86.InRegister && e.steps[i].Is(x86.TakesAddress) {
		register := o.Operands[0].Base
		for range farthest {
			if !e.steps[i].runsOn || !e.steps[i].part.Has(e.steps[i].End()) {
				break
			}
			i = e.stepAt[e.steps[i].End()]
			o := e.operation(i)
			for _, operand := range o.Operands {
				if operand.Kind == x86.InMemory && o.Name != "lea" && (operand.Base == register || operand.Index == register) {
					return true
				}
			}
			if o.Writes(register) {
				break
			}
		}
	}
	return false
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
		_, isReached := e.stepAt[slot.Target]
		if part := e.PartAt(slot.Target); !isReached || slot.Base == 0 && part.isEntry(slot.Target) {
			continue
		} else if slot.Base == 0 && (l.pinned[slot.Target] || part.uses[slot.Target]&taken != 0) {
			f.Doors = append(f.Doors, slot.Target)
		} else {
			f.Slots = append(f.Slots, slot)
		}
	}
	f.Doors = slices.AppendSeq(f.Doors, maps.Keys(l.pinned))
}
