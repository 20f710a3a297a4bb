package guard

import (
	"github.com/memward/memward/internal/graph"
	"github.com/memward/memward/internal/guard/proof"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/llvm"
)

// addTests puts in a function's tests, and a checked copy of the code from each to the last check that it stands for.
// It erases the calls that are not needed, and lists the rest.
func (u *unit) addTests(f *function) {
	tests := map[int32][]llvm.Test{}
	stays, oftenRun := make([]bool, len(f.Instrs)), make([]bool, len(f.Instrs))
	seen := make([]int, len(f.Instrs))
	for number, test := range f.tests {
		tests[test.At] = append(tests[test.At], test.Parts...)
		u.countTest(f.body, test.At)
		for _, id := range f.between(test, seen, number+1) {
			stays[id], oftenRun[id] = true, oftenRun[id] || test.Speculative
		}
	}
	var copies map[int32]llvm.Instruction
	if len(tests) > 0 {
		f.distrustRanges()
		copies = f.body.Fork(tests, stays)
	}
	callbacks := u.prefersCallbacks(f)
	for _, s := range f.sites {
		if s.Callback = callbacks && s.Mode == Full && !s.Odd; s.Mode == None {
			f.body.Erase(s.call)
		} else {
			f.remaining = append(f.remaining, remaining{site: s, call: s.call, inline: !callbacks, sometimes: s.Mode != Full})
		}
		switch call, copied := copies[s.ID]; {
		case !copied:
		case s.Mode == None && (s.Reason == "" || s.Reason == proof.InBounds || s.Reason == proof.Repeated):
			f.body.Erase(call)
		default:
			f.remaining = append(f.remaining, remaining{site: s, call: call, inline: oftenRun[s.ID] && !callbacks})
		}
	}
}

// distrustRanges keeps the code generator from settling a test by the type of what was loaded, which may be corrupt.
func (f *function) distrustRanges() {
	for id := range int32(len(f.Instrs)) {
		if f.Instrs[id].Op == ir.Load {
			f.body.Forget(f.body.At(id), "range")
		}
	}
}

// between lists the instructions after a test from which one of its checks can be reached without passing it again.
// It marks them in seen.
func (f *function) between(test proof.Test, seen []int, mark int) (ids []int32) {
	visit := func(id int32) {
		if id != test.At && seen[id] != mark {
			seen[id], ids = mark, append(ids, id)
		}
	}
	for _, id := range test.Covers {
		visit(id)
	}
	for i := 0; i < len(ids); i++ {
		block := f.Blocks[f.Instrs[ids[i]].Block]
		if ids[i] > block.First {
			visit(ids[i] - 1)
			continue
		}
		for _, pred := range block.Preds {
			if f.Loops.Position[pred] != graph.None {
				visit(f.Blocks[pred].End - 1)
			}
		}
	}
	return ids
}
