package cfg

import (
	"maps"
	"slices"
	"strings"

	"github.com/memward/memward/internal/rewrite/elfimage"
	"github.com/memward/memward/internal/rewrite/x86"
)

// use is a set of ways in which an address in code is referred to.
type use uint8

const (
	// entered is by a call, or by name from another file.
	entered use = 1 << iota
	// taken is by lea, and held by a word of data.
	taken
	held
	// read is as data.
	read
	// branched is by a conditional jump from another part.
	branched
)

// noteUses records who refers to what, and from that tells cold parts from functions.
func (p *Program) noteUses(symbols []elfimage.Symbol) {
	note := func(address uint64, how use) *Part {
		part := p.PartAt(address)
		if part != nil {
			if part.uses == nil {
				part.uses = map[uint64]use{}
			}
			part.uses[address] |= how
		}
		return part
	}
	for _, start := range p.links.Starts {
		note(start, entered)
	}
	for _, s := range symbols {
		if s.Exported || !isColdName(s.Name) {
			note(s.Address, entered)
		}
	}
	for _, slot := range slices.Sorted(maps.Keys(p.links.Pointers)) {
		target := p.links.Pointers[slot].Value
		if part := note(target, held); part != nil {
			part.holders = append(part.holders, slot)
		}
		p.referenced = append(p.referenced, target)
	}
	for _, part := range p.Parts {
		for _, in := range part.Sweep {
			switch {
			case in.Flow == x86.Call:
				note(in.Target, entered)
			case in.Flow == x86.Branch && !part.Has(in.Target):
				note(in.Target, branched)
			case in.Is(x86.TakesAddress):
				note(in.Target, taken)
			case in.Is(x86.TouchesMemory):
				note(in.Target, read)
			}
			p.referenced = p.appendAddresses(p.referenced, in)
		}
	}
	slices.Sort(p.referenced)
	p.referenced = slices.Compact(p.referenced)
	for _, part := range p.Parts {
		part.IsCold = p.isCold(part)
	}
}

// appendAddresses adds those that an instruction's operands may be.
func (p *Program) appendAddresses(list []uint64, in x86.Inst) []uint64 {
	if in.Is(x86.TakesAddress | x86.TouchesMemory) {
		list = append(list, in.Target)
	}
	if p.File.IsFixed() && in.Constant != 0 && !in.Is(x86.Compares) && p.File.At(uint64(in.Constant)) != nil {
		list = append(list, uint64(in.Constant))
	}
	return list
}

func isColdName(name string) bool { return strings.Contains(name, ".cold") }

func (p *Program) isCold(part *Part) bool {
	switch uses := part.uses[part.Start]; {
	case uses&entered != 0:
		return false
	case isColdName(part.Name) || part.startsInFrame():
		return true
	default:
		return uses == branched && !p.IsReferenced(elfimage.Range{Start: part.Start, End: part.Start + 1})
	}
}

func (part *Part) startsInFrame() bool { return part.Frame != nil && part.Frame.StartsInFrame() }
