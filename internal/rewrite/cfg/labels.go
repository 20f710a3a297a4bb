package cfg

import (
	"maps"
	"slices"

	"github.com/memward/memward/internal/rewrite/x86"
)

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
	// taken are those whose address the code has, and summed those that a table's entry, added to one, may give.
	taken, summed []uint64
}

func (e *explorer) findLabels(dispatches []dispatch) labels {
	l := labels{pinned: map[uint64]bool{}}
	used, slotted, anyByPointer, anyBySum := map[uint64]bool{}, map[uint64]bool{}, false, false
	for _, d := range dispatches {
		anyByPointer, anyBySum = anyByPointer || d.byPointer, anyBySum || d.bySum
		for _, t := range d.tables {
			if !used[t.address] && t.base == 0 {
				l.pointers = append(l.pointers, e.entries(t)...)
			}
			used[t.address] = true
		}
	}
	var addresses, taken []uint64
	for i := range e.steps {
		before := len(addresses)
		addresses = e.appendAddresses(addresses, e.steps[i].Inst)
		for _, address := range addresses[before:] {
			if e.isLabel(address) && !e.steps[i].Is(x86.TouchesMemory) && !e.isDereferenced(int32(i)) {
				taken = append(taken, address)
			}
		}
	}
	slices.Sort(taken)
	slices.Sort(addresses)
	taken, addresses = slices.Compact(taken), slices.Compact(addresses)
	for _, address := range taken {
		if anyByPointer || anyBySum {
			l.pinned[address] = true
		}
	}
	for _, address := range addresses {
		if t := (table{address: address, base: address}); e.leadsInside(t) && len(e.entries(t)) > 1 {
			delete(l.pinned, address)
			if l.distances = append(l.distances, e.entries(t)...); !used[address] {
				l.strays = append(l.strays, e.entries(t)...)
			}
		} else if t := (table{address: address}); anyByPointer && !used[address] && e.leadsInside(t) {
			l.pointers = append(l.pointers, e.entries(t)...)
		} else {
			for _, target := range e.sumsWithLabels(address, taken) {
				// It is only a guess that this is a table, so its entries stay as they are.
				if l.summed = append(l.summed, target); !used[address] {
					l.pinned[target] = true
				}
			}
		}
	}
	l.taken = slices.DeleteFunc(taken, func(address uint64) bool { return !l.pinned[address] })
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

// sumsWithLabels gives where the data at an address would lead, were it a table of distances from one of the labels.
func (e *explorer) sumsWithLabels(address uint64, labels []uint64) (targets []uint64) {
	for _, label := range labels {
		if e.budget--; e.budget <= 0 {
			break
		}
		var sums []uint64
		for _, slot := range e.entries(table{address: address, base: label}) {
			if !e.isLabel(slot.Target) {
				break
			}
			sums = append(sums, slot.Target)
		}
		if len(slices.Compact(slices.Clone(sums))) > 1 {
			targets = append(targets, sums...)
		}
	}
	return targets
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
