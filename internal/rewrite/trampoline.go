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
	instruction pieceKind = iota
	mark
	count
	// onward jumps to where the original would have run on to.
	onward
	align
	// spacer keeps a landing pad from offset 0, which means none.
	spacer
)

// piece is something in a trampoline. Its instruction is the one that it is, or else one that it stands before.
type piece struct {
	*x86.Inst
	// offset is from the trampoline's start.
	offset uint32
	// near is the piece that a jump within the trampoline goes to, or -1.
	near   int32
	length uint8
	kind   pieceKind
	short  bool
}

// trampoline is the copy of a part.
type trampoline struct {
	part   *cfg.Part
	pieces []piece
	// probed has the addresses of its blocks that have probes, and firstProbe the number of the first.
	probed     []uint64
	firstProbe int
	start      uint64
	size       uint32
}

// add appends a block, and what has to go with it. next is the block that follows in the same part, if any.
func (t *trampoline) add(b, next *cfg.Block, isLoop bool, site probeSite) {
	if b.IsPad && len(t.pieces) == 0 {
		t.pieces = append(t.pieces, piece{Inst: &b.Insts[0], kind: spacer, length: 1})
	}
	if isLoop && b.Address()%alignment == 0 {
		t.pieces = append(t.pieces, piece{Inst: &b.Insts[0], kind: align})
	}
	for i := range b.Insts {
		if i == site.before {
			t.pieces, t.probed = append(t.pieces, site.piece(&b.Insts[i])), append(t.probed, b.Address())
		}
		t.pieces = append(t.pieces, piece{Inst: &b.Insts[i]})
	}
	last := b.Last()
	after := &x86.Inst{Address: last.End()}
	if site.before == len(b.Insts) {
		t.pieces, t.probed = append(t.pieces, site.piece(&b.Insts[len(b.Insts)-1])), append(t.probed, b.Address())
	}
	// Even after a call that is thought never to return.
	if last.Flow.Continues() && (next == nil || next.Address() != last.End()) {
		t.pieces = append(t.pieces, piece{Inst: after, kind: onward, length: x86.JumpLength})
	}
}

// layOut gives the pieces their offsets. Jumps start short, and grow until all reach.
func (t *trampoline) layOut(file *elfimage.File) {
	code := file.At(t.part.Start)
	for i := range t.pieces {
		p := &t.pieces[i]
		if p.near = -1; p.kind != instruction || p.Is(x86.Padding) && p.Flow == x86.Next {
			continue
		}
		original := code[p.Address-t.part.Start:]
		if (p.Flow == x86.Jump || p.Flow == x86.Branch) && t.part.Has(p.Target) {
			p.near, p.short = int32(t.label(p.Target)), x86.CanBeShort(*p.Inst, original)
		}
		p.length = uint8(x86.MovedLength(*p.Inst, original, p.short))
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
			if p := &t.pieces[i]; p.short && (round == patience || !x86.IsNear(uint64(p.offset), uint64(t.pieces[p.near].offset))) {
				p.short, p.length, grown = false, uint8(x86.MovedLength(*p.Inst, code[p.Address-t.part.Start:], false)), true
			}
		}
	}
}

// first gives the first piece that stands for an address or a later one.
func (t *trampoline) first(address uint64) int {
	return sort.Search(len(t.pieces), func(i int) bool { return t.pieces[i].Address >= address })
}

// label gives the piece at which a jump to an instruction arrives.
func (t *trampoline) label(address uint64) int {
	i := t.first(address)
	for t.pieces[i].kind == align || t.pieces[i].kind == spacer {
		i++
	}
	return i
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
	c, original, counter := x86.Code{Start: t.start, Bytes: code[:0]}, file.At(t.part.Start), counters+uint64(t.firstProbe)
	for _, p := range t.pieces {
		switch p.kind {
		case mark:
			c.Mark(counter)
			counter++
		case count:
			c.Count(counter)
			counter++
		case onward:
			c.Jump(resolve(p.Address))
		case align, spacer:
			c.Pad(int(p.length))
		case instruction:
			target := p.Target
			if p.near >= 0 {
				target = t.start + uint64(t.pieces[p.near].offset)
			} else if p.Flow == x86.Call || p.Flow == x86.Jump || p.Flow == x86.Branch {
				target = resolve(target)
			}
			if p.length > 0 {
				c.Move(*p.Inst, original[p.Address-t.part.Start:], target, p.short)
			}
		}
	}
}
