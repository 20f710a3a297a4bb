package rewrite

import (
	"github.com/memward/memward/internal/rewrite/cfg"
	"github.com/memward/memward/internal/rewrite/x86"
)

// probeSite says before which of a block's instructions its probe goes, or -1 for none.
type probeSite struct {
	before int
	counts bool
}

func (s probeSite) piece(in *x86.Inst) piece {
	if s.counts {
		return piece{Inst: in, kind: count, length: x86.CountLength}
	}
	return piece{Inst: in, kind: mark, length: x86.MarkLength}
}

// siteIn puts a probe at the start of a block, behind any endbr64. One that counts needs a place where the flags are dead.
func siteIn(f *cfg.Function, block int, counts bool) probeSite {
	insts, start := f.Blocks[block].Insts, 0
	if insts[0].Is(x86.Landing) {
		start++
	}
	for i := start; counts && i < len(insts); i++ {
		if i == start || insts[i-1].Is(x86.ReadsFlags) {
			if areFlagsDead(f, block, i) {
				return probeSite{i, true}
			}
		}
	}
	return probeSite{before: start}
}

// areFlagsDead follows the only path from an instruction, for a few blocks. By the ABI, no flag passes a call or a return.
func areFlagsDead(f *cfg.Function, block, from int) bool {
	const farthest = 4
	for range farthest {
		b := &f.Blocks[block]
		for _, in := range b.Insts[from:] {
			switch {
			case in.Is(x86.ReadsFlags):
				return false
			case in.Is(x86.SetsFlags) || in.Flow == x86.Call || in.Flow == x86.IndirectCall || in.Flow == x86.Return:
				return true
			}
		}
		if len(b.Successors) != 1 || b.Leaves {
			return len(b.Successors) == 0
		}
		block, from = int(b.Successors[0]), 0
	}
	return false
}
