package cfg

import (
	"cmp"
	"context"
	"slices"

	"github.com/memward/memward/internal/rewrite/elfimage"
	"github.com/memward/memward/internal/rewrite/x86"
)

// findParts takes ranges from frames, then from symbols. What those leave out is measured from where it is called.
func (p *Program) findParts(ctx context.Context, symbols []elfimage.Symbol) {
	var framed, sized []*Part
	for _, frame := range p.Frames {
		framed = append(framed, &Part{Range: frame.Range, Frame: frame})
	}
	starts := slices.Clone(p.links.Starts)
	for _, s := range symbols {
		starts = append(starts, s.Address)
		sized = append(sized, &Part{Range: elfimage.Range{Start: s.Address, End: s.Address + s.Size}})
	}
	for fresh := slices.Concat(p.addParts(framed), p.addParts(sized)); ctx.Err() == nil; starts = nil {
		p.each(ctx, len(fresh), func(d *x86.Decoder, i int) { p.sweep(d, fresh[i]) })
		for _, part := range fresh {
			if starts = part.appendDestinations(starts); part.Has(p.File.Entry) {
				// Among them is main, which nothing calls.
				for _, in := range part.Sweep {
					if !in.Is(x86.TouchesMemory) {
						starts = p.appendAddresses(starts, in)
					}
				}
			}
		}
		if fresh = p.addParts(p.measure(starts)); len(fresh) == 0 {
			break
		}
	}
	for _, s := range symbols {
		if part := p.PartAt(s.Address); part != nil && part.Name == "" && (part.Start == s.Address || part.isPadding(part.Start, s.Address)) {
			part.Name = s.Name
		}
	}
}

// addParts keeps the candidates that lie in code and overlap no other part.
func (p *Program) addParts(candidates []*Part) (added []*Part) {
	byStart := func(a, b *Part) int { return cmp.Compare(a.Start, b.Start) }
	slices.SortStableFunc(candidates, byStart)
	for _, part := range candidates {
		room := p.roomAt(part.Start)
		if part.End > part.Start && part.End <= room.End && (len(added) == 0 || added[len(added)-1].End <= part.Start) {
			added = append(added, part)
		}
	}
	p.Parts = append(p.Parts, added...)
	slices.SortFunc(p.Parts, byStart)
	return added
}

// roomAt is the code from an address up to the next part. It is empty inside one.
func (p *Program) roomAt(address uint64) elfimage.Range {
	code, isCode := p.File.CodeAt(address)
	if !isCode || p.PartAt(address) != nil {
		return elfimage.Range{}
	}
	next, _ := slices.BinarySearchFunc(p.Parts, address, func(part *Part, start uint64) int { return cmp.Compare(part.Start, start) })
	if next < len(p.Parts) {
		code.End = min(code.End, p.Parts[next].Start)
	}
	return elfimage.Range{Start: address, End: code.End}
}

func (p *Program) sweep(d *x86.Decoder, part *Part) {
	code := p.File.At(part.Start)[:part.End-part.Start]
	part.Sweep = make([]x86.Inst, 0, len(code)/4+1)
	for at := part.Start; at < part.End; {
		in := d.Decode(code[at-part.Start:], at)
		// glibc skips a lock prefix when it has one thread. The copy does as well with it.
		if next := in.End() - part.Start; in.Flow == x86.Branch && in.Target == in.End()+1 && next < uint64(len(code)) && code[next] == x86.LockPrefix {
			in.Target--
		}
		part.Sweep, at = append(part.Sweep, in), in.End()
	}
}

// appendDestinations adds where the part's calls and jumps go outside it. Data can look like a short jump.
func (part *Part) appendDestinations(list []uint64) []uint64 {
	doubtful := part.hasInvalid()
	for _, in := range part.Sweep {
		if isDirect(in) && !part.Has(in.Target) && (in.Length >= x86.JumpLength || part.Frame == nil && !doubtful) {
			list = append(list, in.Target)
		}
	}
	return list
}

func isDirect(in x86.Inst) bool {
	return in.Flow == x86.Call || in.Flow == x86.Jump || in.Flow == x86.Branch
}

// measure makes a part for each start that has none. It ends at the first instruction that nothing before it passes.
func (p *Program) measure(starts []uint64) (parts []*Part) {
	starts = slices.DeleteFunc(starts, func(start uint64) bool { return p.roomAt(start).End == 0 })
	slices.Sort(starts)
	starts = slices.Compact(starts)
	d := p.zydis.Decoder()
	for i, start := range starts {
		room := p.roomAt(start)
		if i+1 < len(starts) {
			room.End = min(room.End, starts[i+1])
		}
		code, end := p.File.At(start)[:room.End-start], start
		for farthest := start; end <= farthest && end < room.End; {
			in := d.Decode(code[end-start:], end)
			if end = in.End(); in.Flow.Continues() {
				farthest = max(farthest, end)
			}
			if (in.Flow == x86.Branch || in.Flow == x86.Jump) && room.Has(in.Target) {
				farthest = max(farthest, in.Target)
			}
		}
		parts = append(parts, &Part{Range: elfimage.Range{Start: start, End: end}})
	}
	return parts
}

// swept gives the instruction that the sweep found at an address.
func (part *Part) swept(address uint64) (x86.Inst, bool) {
	i, end := 0, len(part.Sweep)
	for i < end {
		if middle := (i + end) / 2; part.Sweep[middle].Address < address {
			i = middle + 1
		} else {
			end = middle
		}
	}
	if i < len(part.Sweep) && part.Sweep[i].Address == address {
		return part.Sweep[i], true
	}
	return x86.Inst{}, false
}

// isPadding reports whether the part has nothing but padding in a range.
func (part *Part) isPadding(from, to uint64) bool {
	for from < to {
		in, _ := part.swept(from)
		if !in.Is(x86.Padding) {
			return false
		}
		from = in.End()
	}
	return true
}
