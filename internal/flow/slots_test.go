package flow

import (
	"slices"
	"strings"
	"testing"

	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/ir/irtest"
)

func TestFrames(t *testing.T) {
	for _, level := range []string{"-O0", "-O2"} {
		for _, proc := range irtest.Files(t, []string{"testdata/frames.c"}, level).Procs {
			if body := Analyse(proc); body != nil {
				checkFrame(t, body)
			}
		}
	}
}

func TestPhiInduction(t *testing.T) {
	proc := irtest.Proc(t, irtest.Files(t, []string{"testdata/frames.c"}, "-O2"), "counts")
	loop := Analyse(proc).Loops[0]
	if len(loop.Inductions) != 1 || loop.Inductions[0].Step != 3 || proc.Instrs[loop.Inductions[0].Variable].Op != ir.Phi {
		t.Errorf("got %+v", loop.Inductions)
	}
}

func TestLongFunctionKeepsFrameSmall(t *testing.T) {
	s := analyseC(t, "int f(int *a, int n) {"+strings.Repeat("for (n = 0; n < a[0]; n++) a[n] += a[n + 1] * n;", 500)+"return n; }")
	body := s.body("f")
	if len(body.Loops) != 500 || body.Shared != 2 || body.Slots > 8 {
		t.Errorf("%d loops, %d shared slots of %d", len(body.Loops), body.Shared, body.Slots)
	}
}

// checkFrame runs each block with only its live slots filled, and checks that
// every read finds its value and that liveness is no larger than it must be.
func checkFrame(t *testing.T, b *Body) {
	t.Helper()
	for _, index := range b.blocks {
		frame := slices.Repeat([]int32{none}, int(b.Slots))
		for slot := range b.LiveIn[index].All() {
			frame[slot] = b.Owner[slot]
			if !isReadFrom(b, b.Owner[slot], index, map[int32]bool{}) {
				t.Errorf("%s: %%%d is live in block %d but never read", b.proc.Name, b.Owner[slot], index)
			}
		}
		need := func(ids ...int32) {
			for _, id := range ids {
				if frame[b.Slot[id]] != id {
					t.Errorf("%s: %%%d is missing in block %d", b.proc.Name, id, index)
				}
			}
		}
		block := b.proc.Blocks[index]
		for id := block.First; id < block.End; id++ {
			reads, writes := readsAndWrites(b, id)
			need(reads...)
			if writes != none {
				frame[b.Slot[writes]] = writes
			}
			need(reads...)
		}
		for _, next := range block.Succs {
			need(phiReads(b, index, next)...)
			for slot := range b.LiveIn[next].All() {
				if owner := b.Owner[slot]; !isPhiOf(b, owner, next) {
					need(owner)
				}
			}
		}
	}
}

func isPhiOf(b *Body, id, block int32) bool {
	return b.proc.Instrs[id].Op == ir.Phi && b.proc.Instrs[id].Block == block
}

func isReadFrom(b *Body, value, index int32, seen map[int32]bool) bool {
	seen[index] = true
	block := b.proc.Blocks[index]
	for id := block.First; id < block.End; id++ {
		if reads, writes := readsAndWrites(b, id); slices.Contains(reads, value) || writes == value {
			return slices.Contains(reads, value)
		}
	}
	return slices.ContainsFunc(block.Succs, func(next int32) bool {
		return slices.Contains(phiReads(b, index, next), value) || (!seen[next] && !isPhiOf(b, value, next) && isReadFrom(b, value, next, seen))
	})
}

func readsAndWrites(b *Body, id int32) (reads []int32, writes int32) {
	switch in := &b.proc.Instrs[id]; {
	case in.Op == ir.Phi:
		return nil, none
	case (in.Op == ir.Store || isLifetimeMarker(in.Op)) && b.isPromoted(in.Args[0]):
		return resultsNeeded(b, in.Args[1:]...), in.Args[0].Index
	case in.Shape.Class == ir.Void:
		return resultsNeeded(b, in.Args...), none
	default:
		return resultsNeeded(b, in.Args...), id
	}
}

func phiReads(b *Body, from, to int32) (reads []int32) {
	for id := b.proc.Blocks[to].First; b.proc.Instrs[id].Op == ir.Phi; id++ {
		phi := &b.proc.Instrs[id]
		reads = append(reads, resultsNeeded(b, phi.Args[slices.Index(phi.Incoming, from)])...)
	}
	return reads
}

func resultsNeeded(b *Body, args ...ir.Value) (ids []int32) {
	for _, arg := range args {
		for _, v := range []ir.Value{arg, b.bounds[locationOf(arg)].Start} {
			if v.Kind == ir.Result {
				ids = append(ids, v.Index)
			}
		}
	}
	return ids
}
