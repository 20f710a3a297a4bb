package rewrite

import (
	"sort"

	"github.com/memward/memward/internal/rewrite/cfg"
	"github.com/memward/memward/internal/rewrite/elfimage"
	"github.com/memward/memward/internal/rewrite/x86"
)

// alignment is that of trampolines, and of the loops in them.
const alignment = 16

type pieceKind uint8

const (
	// instruction is one of the original's, and jump one that is added.
	instruction pieceKind = iota
	jump
	// mark, setOne and count are probes.
	mark
	setOne
	count
	align
	// spacer keeps a landing pad from offset 0, which means none.
	spacer
	// shortcut takes the place of the loader's stub, while that would lead here anyway.
	shortcut
)

// piece is something in a trampoline. Its instruction is the one that it is, or else one whose place it shares.
type piece struct {
	*x86.Inst
	// offset is from the trampoline's start.
	offset uint32
	// number is a probe's, or that of the piece which a jump within the trampoline goes to. Otherwise it is elsewhere.
	number int32
	length uint8
	kind   pieceKind
	short  bool
	// isAside says that jumps to its address pass it by.
	isAside bool
}

const elsewhere = -1

func (p *piece) jumps() bool { return p.kind <= jump && (p.Flow == x86.Jump || p.Flow == x86.Branch) }

// trampoline is the copy of a part.
type trampoline struct {
	part *cfg.Part
	// pieces are in the order of their instructions' addresses.
	pieces []piece
	// probed has the addresses of its blocks that have probes, and firstProbe the number of the first.
	probed     []uint64
	firstProbe int
	// stub and slot are those through which the file calls the part by its exported name, or 0.
	stub, slot uint64
	start      uint64
	size       uint32
}

// layOut gives the pieces their offsets. Jumps start short, and grow until all reach.
func (t *trampoline) layOut(file *elfimage.File) {
	code := file.At(t.part.Start)
	lengthOf := func(p *piece) uint8 { return uint8(x86.MovedLength(*p.Inst, t.bytesOf(p, code), p.short)) }
	for i := range t.pieces {
		p := &t.pieces[i]
		if p.jumps() && p.number == elsewhere && t.part.Has(p.Target) {
			if label, exists := t.label(p.Target); exists {
				p.number = int32(label)
			}
		}
		// The original's padding is for its own layout.
		if p.kind <= jump && (!p.Is(x86.Padding) || p.Flow != x86.Next) {
			p.short = p.number != elsewhere && x86.CanBeShort(*p.Inst, t.bytesOf(p, code))
			p.length = lengthOf(p)
		}
	}
	// A chain of jumps that each push the next out of reach would take a round for each.
	const patience = 16
	for round, grown := 0, true; grown; round++ {
		t.size, grown = 0, false
		for i := range t.pieces {
			p := &t.pieces[i]
			if p.kind == align {
				p.length = uint8(-t.size % alignment)
			}
			p.offset, t.size = t.size, t.size+uint32(p.length)
		}
		for i := range t.pieces {
			if p := &t.pieces[i]; p.short && (round == patience || !x86.IsNear(uint64(p.offset), uint64(t.pieces[p.number].offset))) {
				p.short, grown = false, true
				p.length = lengthOf(p)
			}
		}
	}
}

func (t *trampoline) bytesOf(p *piece, code []byte) []byte {
	return code[p.Address-t.part.Start:][:p.Length]
}

// first gives the first piece that stands for an address or a later one.
func (t *trampoline) first(address uint64) int {
	return sort.Search(len(t.pieces), func(i int) bool { return t.pieces[i].Address >= address })
}

// label gives the piece at which a jump to an instruction arrives, if the instruction has a copy.
func (t *trampoline) label(address uint64) (int, bool) {
	i := t.first(address)
	for i < len(t.pieces) && t.pieces[i].isAside {
		i++
	}
	return i, i < len(t.pieces) && t.pieces[i].Address == address
}

// entry is where the copy of the first instruction is.
func (t *trampoline) entry() uint64 {
	i, _ := t.label(t.pieces[0].Address)
	return t.start + uint64(t.pieces[i].offset)
}

// moved is the place that stands for an address of the part, or for its end.
func (t *trampoline) moved(address uint64) uint64 {
	i := t.first(address)
	switch {
	case address <= t.part.Start:
		return t.start
	case address >= t.part.End || i == len(t.pieces):
		return t.start + uint64(t.size)
	case t.pieces[i].kind == spacer:
		i++
	}
	return t.start + uint64(t.pieces[i].offset)
}

// original is the address that a place in the trampoline stands for.
func (t *trampoline) original(address uint64) uint64 {
	offset := uint32(address - t.start)
	p := t.pieces[sort.Search(len(t.pieces), func(i int) bool { return t.pieces[i].offset > offset })-1]
	if p.kind != instruction {
		return p.Address
	}
	return p.Address + min(uint64(offset-p.offset), uint64(p.Length)-1)
}

// emit writes the trampoline into code, which starts at its start. resolve gives where a jump or call should go.
func (t *trampoline) emit(file *elfimage.File, code []byte, counters uint64, resolve func(uint64) uint64) {
	c, original := x86.Code{Start: t.start, Bytes: code[:0]}, file.At(t.part.Start)
	for i := range t.pieces {
		p := &t.pieces[i]
		switch counter := counters + uint64(t.firstProbe) + uint64(p.number); p.kind {
		case mark:
			c.Mark(counter)
		case setOne:
			c.SetOne(counter)
		case count:
			c.Count(counter)
		case align, spacer:
			c.Pad(int(p.length))
		case shortcut:
			c.JumpUnlessHolds(t.slot, t.part.Start, t.stub)
		case instruction, jump:
			target := p.Target
			if p.number != elsewhere {
				target = t.start + uint64(t.pieces[p.number].offset)
			} else if p.jumps() || p.Flow == x86.Call {
				target = resolve(target)
			}
			if p.length > 0 {
				c.Move(*p.Inst, t.bytesOf(p, original), target, p.short)
			}
		}
	}
}
