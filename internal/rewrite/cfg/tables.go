package cfg

import (
	"encoding/binary"
	"slices"

	"github.com/memward/memward/internal/rewrite/elfimage"
	"github.com/memward/memward/internal/rewrite/x86"
)

// table is a jump table: of distances from base, or with no base of whole addresses.
type table struct {
	address, base uint64
	// count is the most entries that can be used, or 0 if that is not known.
	count uint64
}

// dispatch is how an indirect jump finds its target.
type dispatch struct {
	tables []table
	// byPointer says that it may take one from elsewhere: it is a tail call, or a computed goto.
	byPointer bool
	// bySum says that it may add one up in some way that is not understood.
	bySum bool
}

func (e *explorer) dispatchOf(jump int32) (d dispatch) {
	operand := e.operation(jump).Operands[0]
	if operand.Kind != x86.InRegister {
		e.readPointer(&d, operand, jump)
		return d
	}
	definitions := e.definitions(operand.Base, jump)
	for _, i := range definitions {
		o := e.operation(i)
		switch source := o.Operands[1]; {
		case o.Name == "mov" && source.Kind == x86.InMemory:
			e.readPointer(&d, source, i)
		case o.Name == "add" && source.Kind == x86.InRegister:
			e.readSum(&d, o.Operands[0].Base, source.Base, i)
		case o.Name == "lea" && source.Base != x86.NoRegister && source.Index != x86.NoRegister && source.Scale == 1 && source.Value == 0:
			e.readSum(&d, source.Base, source.Index, i)
		case o.Name == "add" || o.Name == "sub" || o.Name == "lea" && !e.steps[i].Is(x86.TakesAddress):
			d.bySum = true
		default:
			d.byPointer = true
		}
	}
	d.byPointer = d.byPointer || len(definitions) == 0
	d.bySum = d.bySum || e.budget <= 0
	return d
}

func (e *explorer) readPointer(d *dispatch, memory x86.Operand, at int32) {
	before := len(d.tables)
	if memory.Index != x86.NoRegister && memory.Scale == 8 {
		for _, base := range e.constants(memory.Base, at) {
			if t := (table{address: base + uint64(memory.Value), count: e.bound(memory.Index, at)}); e.leadsInside(t) {
				d.tables = append(d.tables, t)
			}
		}
	}
	d.byPointer = d.byPointer || len(d.tables) == before
}

// readSum understands an entry of four bytes, added to the table's own address or to a label.
func (e *explorer) readSum(d *dispatch, a, b x86.Register, at int32) {
	before := len(d.tables)
	for _, pair := range [][2]x86.Register{{a, b}, {b, a}} {
		for _, load := range e.definitions(pair[0], at) {
			o := e.operation(load)
			memory := o.Operands[1]
			if !copies(o) || memory.Kind != x86.InMemory || memory.Bits != 32 {
				continue
			}
			starts, count := e.constants(memory.Base, load), uint64(0)
			if memory.Scale == 4 {
				count = e.bound(memory.Index, load)
			} else if memory.Index != x86.NoRegister {
				starts = append(starts, e.constants(memory.Index, load)...)
			}
			for _, base := range e.constants(pair[1], at) {
				for _, start := range starts {
					t := table{start + uint64(memory.Value), base, count}
					if (t.address == base || e.isOwnInstruction(base)) && e.leadsInside(t) {
						d.tables = append(d.tables, t)
					}
				}
			}
		}
		if len(d.tables) > before {
			return
		}
	}
	d.bySum = true
}

func (e *explorer) isOwnInstruction(address uint64) bool {
	part := partAt(e.function.Parts, address)
	return part != nil && part.isInstruction(address)
}

// leadsInside tells a jump table from a table of functions.
func (e *explorer) leadsInside(t table) bool {
	return slices.ContainsFunc(e.entries(t), func(s Slot) bool {
		part := e.PartAt(s.Target)
		return !part.isEntry(s.Target) && (part.function == e.function || part.IsCold)
	})
}

func (e *explorer) entry(t table, n uint64) (slot Slot, address uint64, exists bool) {
	if t.base == 0 {
		pointer, exists := e.links.PointerAt(t.address + 8*n)
		return Slot{Offset: pointer.Offset, Target: pointer.Value}, t.address + 8*n, exists
	}
	address = t.address + 4*n
	content := e.File.At(address)
	if len(content) < 4 {
		return slot, address, false
	}
	offset, _ := e.File.Offset(address)
	return Slot{offset, t.base, t.base + uint64(int32(binary.LittleEndian.Uint32(content)))}, address, true
}

// entries reads a table up to its end. An entry too many would have other data overwritten, so a bound is not enough:
// the source may test for more cases than it has.
func (e *explorer) entries(t table) (slots []Slot) {
	if known, read := e.tables[t]; read {
		return known
	}
	for n := uint64(0); n < t.count || t.count == 0; n++ {
		slot, address, exists := e.entry(t, n)
		if !exists || n > 0 && e.IsReferenced(elfimage.Range{Start: address, End: address + 1}) && (t.count == 0 || e.startsDistances(address)) {
			break
		}
		if e.isCase(slot.Target) {
			slots = append(slots, slot)
		} else if partAt(e.function.Parts, slot.Target-1) == nil || e.PartAt(slot.Target-1).End != slot.Target {
			// Cases that cannot happen point to the function's end.
			break
		}
	}
	e.tables[t] = slots
	return slots
}

func (e *explorer) startsDistances(address uint64) bool {
	first, _, exists := e.entry(table{address: address, base: address}, 0)
	_, isCode := e.File.CodeAt(first.Target)
	return exists && isCode
}

// isCase reports whether a table of this function may lead to an address. That may be in a cold part that is not yet known as one.
func (e *explorer) isCase(target uint64) bool {
	part := e.PartAt(target)
	switch {
	case part == nil:
		return false
	case part.function == e.function:
		// A table among the code may have put the sweep out of step.
		return part.isInstruction(target) || part.hasData()
	}
	return target == part.Start || part.uses[part.Start]&(entered|taken|held) == 0 && part.isInstruction(target)
}

func (part *Part) hasData() bool {
	for address, uses := range part.uses {
		if uses&(taken|read) != 0 && address != part.Start {
			return true
		}
	}
	return false
}
