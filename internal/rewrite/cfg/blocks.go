package cfg

import (
	"cmp"
	"slices"

	"github.com/memward/memward/internal/graph"
	"github.com/memward/memward/internal/rewrite/frames"
	"github.com/memward/memward/internal/rewrite/x86"
)

// makeBlocks cuts the steps into blocks, and links those.
func (e *explorer) makeBlocks() {
	f := e.function
	order := make([]uint64, len(e.steps))
	for i := range e.steps {
		order[i] = e.steps[i].Address<<32 | uint64(i)
	}
	slices.Sort(order)
	insts, blockOf := make([]x86.Inst, len(order)), make([]int32, len(order))
	var lasts []*step
	for at, key := range order {
		s := &e.steps[uint32(key)]
		if insts[at] = s.Inst; at > 0 && insts[at-1].End() > s.Address {
			e.fail("two of its instructions overlap at %#x", s.Address)
			return
		}
		if s.isRoot || len(s.from) > 0 || s.previous == graph.None || e.steps[s.previous].Flow != x86.Next {
			f.Blocks, lasts = append(f.Blocks, Block{Part: s.part, Insts: insts[at:at], IsRoot: s.isRoot, IsPad: s.isPad, IsTarget: len(s.from) > 0}), append(lasts, nil)
		}
		last := len(f.Blocks) - 1
		b := &f.Blocks[last]
		b.Insts, b.Leaves, b.FallsThrough = b.Insts[:len(b.Insts)+1], s.leaves, s.runsOn
		blockOf[uint32(key)], lasts[last] = int32(last), s
	}
	for i, s := range lasts {
		b := &f.Blocks[i]
		if s.runsOn && s.part.Has(s.End()) {
			b.Successors = append(b.Successors, int32(i+1))
		}
		for _, to := range s.to {
			b.Successors = append(b.Successors, blockOf[to])
		}
		if pad := s.landingPad(); pad != 0 {
			b.Successors = append(b.Successors, blockOf[e.stepAt[pad]])
		}
		slices.Sort(b.Successors)
		b.Successors = slices.Compact(b.Successors)
	}
}

func (s *step) landingPad() uint64 {
	if !s.Flow.IsCall() || s.part.Handlers == nil {
		return 0
	}
	sites := s.part.Handlers.Sites
	i, _ := slices.BinarySearchFunc(sites, s.End(), func(site frames.Site, end uint64) int { return cmp.Compare(site.End, end) })
	if i < len(sites) && sites[i].Has(s.End()-1) {
		return sites[i].Pad
	}
	return 0
}
