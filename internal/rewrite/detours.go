package rewrite

import (
	"fmt"

	"github.com/memward/memward/internal/rewrite/cfg"
	"github.com/memward/memward/internal/rewrite/elfimage"
	"github.com/memward/memward/internal/rewrite/x86"
)

// detour leads from a door of the original to the copy.
type detour struct {
	// at is the door, or the instruction after its endbr64.
	at uint64
	// hop is where a door with too little room for a jump sends a short one, or 0.
	hop uint64
	// isPun says that the door has room only for the short jump's first byte. What follows serves as its distance.
	isPun bool
}

// byteUse says whether a byte of the original may be overwritten. Lower is safer.
type byteUse uint8

const (
	kept byteUse = iota
	padding
	// replaced is code that has a copy, and replacedTarget the target of a jump there. Neither runs, unless the analysis
	// has missed a way in.
	replaced
	replacedTarget
)

// room is the original code's bytes, by their place in the file.
type room struct {
	file *elfimage.File
	uses []byteUse
	// first has the opcode that each detour starts with.
	first map[uint64]byte
	// isWaiting has the doors that have no detour yet, and may need the byte after them.
	isWaiting map[uint64]bool
}

// placeDetours gives a function that has no room a Problem. That takes away its bytes from the others, so it starts again.
func placeDetours(p *cfg.Program, d *x86.Decoder) []detour {
	for {
		r := surveyRoom(p, d)
		if detours, fit := r.placeAll(p); fit {
			return detours
		}
	}
}

func surveyRoom(p *cfg.Program, d *x86.Decoder) *room {
	r := &room{file: p.File, first: map[uint64]byte{}, isWaiting: map[uint64]bool{}}
	for _, code := range p.File.Code {
		last, _ := p.File.Offset(code.End - 1)
		r.uses = append(r.uses, make([]byteUse, max(0, int(last+1)-len(r.uses)))...)
	}
	for _, f := range p.Functions {
		for i := range f.Blocks {
			b := &f.Blocks[i]
			r.set(b.Address(), b.Last().End()-b.Address(), replaced)
			if b.IsTarget {
				r.set(b.Address(), 1, replacedTarget)
			}
			if !b.FallsThrough {
				r.surveyPadding(p, d, b.Last().End())
			}
		}
	}
	for _, f := range p.Functions {
		for _, door := range f.Doors {
			r.set(door, detourAt(f, door)-door+1, kept)
		}
	}
	return r
}

// surveyPadding marks what follows a block that does not run on, as far as it is padding that nothing refers to.
func (r *room) surveyPadding(p *cfg.Program, d *x86.Decoder, start uint64) {
	own := p.PartAt(start - 1)
	for at := start; ; {
		code, isCode := r.file.CodeAt(at)
		if part := p.PartAt(at); !isCode || part != nil && part != own {
			return
		} else if _, isBlock := own.Function().BlockAt(at); isBlock {
			return
		}
		in := d.Decode(r.file.At(at)[:code.End-at], at)
		if next := p.PartAt(in.End() - 1); !in.Is(x86.Padding) || next != nil && next != own || p.IsReferenced(elfimage.Range{Start: at, End: in.End()}) {
			return
		}
		r.set(at, uint64(in.Length), padding)
		at = in.End()
	}
}

// detourAt keeps a door's endbr64, which an indirect jump has to find there.
func detourAt(f *cfg.Function, door uint64) uint64 {
	i, _ := f.BlockAt(door)
	if first := f.Blocks[i].Insts[0]; first.Is(x86.Landing) && f.Blocks[i].Part.Has(first.End()) {
		return first.End()
	}
	return door
}

func (r *room) set(address, length uint64, use byteUse) {
	offset, _ := r.file.Offset(address)
	for i := range length {
		r.uses[offset+i] = use
	}
}

// isFree reports whether so many bytes have no use that is worse than worst.
func (r *room) isFree(address, length uint64, worst byteUse) bool {
	code, _ := r.file.CodeAt(address)
	if address+length > code.End {
		return false
	}
	offset, _ := r.file.Offset(address)
	for _, use := range r.uses[offset:][:length] {
		if use == kept || use > worst {
			return false
		}
	}
	return true
}

// placeAll serves the doors in rounds, from the safest way to the last resort, so that no hop takes a door's own room.
func (r *room) placeAll(p *cfg.Program) (detours []detour, fit bool) {
	type door struct {
		at       uint64
		function *cfg.Function
	}
	var waiting []door
	for _, f := range p.Functions {
		for _, address := range f.Doors {
			// The instruction after an endbr64 may be a door too.
			if at := detourAt(f, address); !r.isWaiting[at] {
				waiting, r.isWaiting[at] = append(waiting, door{at, f}), true
			}
		}
	}
	for _, way := range []func(at uint64) (detour, bool){
		r.direct(replaced), r.byHop(replaced, padding), r.direct(replacedTarget), r.byHop(replacedTarget, replacedTarget), r.byPun,
	} {
		var left []door
		for _, w := range waiting {
			if d, fits := way(w.at); fits {
				detours, r.isWaiting[w.at] = append(detours, d), false
			} else {
				left = append(left, w)
			}
		}
		waiting = left
	}
	for _, w := range waiting {
		*w.function = cfg.Function{Parts: w.function.Parts, Problem: fmt.Sprintf("there is no room for a jump at %#x", w.at)}
	}
	return detours, len(waiting) == 0
}

func (r *room) direct(worst byteUse) func(uint64) (detour, bool) {
	return func(at uint64) (detour, bool) {
		if !r.isFree(at+1, x86.JumpLength-1, worst) {
			return detour{}, false
		}
		r.set(at, x86.JumpLength, kept)
		r.first[at] = x86.JumpOpcode
		return detour{at: at}, true
	}
}

// byHop puts the jump nearby: in padding, or in a neighbour whose own code has been replaced.
func (r *room) byHop(worstOwn, worstHop byteUse) func(uint64) (detour, bool) {
	return func(at uint64) (detour, bool) {
		if !r.isFree(at+1, 1, worstOwn) {
			return detour{}, false
		}
		for hop := at + x86.ShortJumpLength - min(at, 128); x86.IsNear(at, hop); hop++ {
			if (hop > at+1 || hop+x86.JumpLength <= at) && r.isFree(hop, x86.JumpLength, worstHop) && !r.isWaiting[hop-1] {
				r.set(at, x86.ShortJumpLength, kept)
				r.set(hop, x86.JumpLength, kept)
				r.first[at], r.first[hop] = x86.ShortJumpOpcode, x86.JumpOpcode
				return detour{at: at, hop: hop}, true
			}
		}
		return detour{}, false
	}
}

// byPun serves a function of one byte.
func (r *room) byPun(at uint64) (detour, bool) {
	next, isDetour := r.first[at+1]
	if following := r.file.At(at + 1); !isDetour && len(following) > 0 {
		next = following[0]
	}
	hop := at + x86.ShortJumpLength + uint64(int8(next))
	if r.isWaiting[at+1] || r.isFree(at+1, 1, replacedTarget) || !r.isFree(hop, x86.JumpLength, replacedTarget) {
		return detour{}, false
	}
	r.set(hop, x86.JumpLength, kept)
	r.first[at] = x86.ShortJumpOpcode
	return detour{at, hop, true}, true
}

// write puts the detour into the file's content.
func (d detour) write(file *elfimage.File, content []byte, target uint64) {
	put := func(c x86.Code) {
		offset, _ := file.Offset(c.Start)
		copy(content[offset:], c.Bytes)
	}
	long := x86.Code{Start: d.at}
	if d.hop != 0 {
		short := x86.Code{Start: d.at}
		if short.ShortJump(d.hop); d.isPun {
			short.Bytes = short.Bytes[:1]
		}
		put(short)
		long.Start = d.hop
	}
	long.Jump(target)
	put(long)
}
