package guard

import (
	"slices"

	"github.com/memward/memward/internal/graph"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/llvm"
)

// sampling divides a function into stretches whose only cycles are short loops. A counter at the start of each sends some of its runs
// through a copy that has the checks, so one count serves them all.
type sampling struct {
	*ir.Function
	body       *llvm.Body
	loops      *graph.Forest
	dominators *graph.DominatorTree
	// short marks the loops that need no counter of their own.
	short []bool
	// rare marks the blocks that need one although no loop starts or ends there.
	rare []bool
	// starts marks the instructions at which a stretch starts.
	starts []bool
	// ahead is the most frequent mode of the checks that the stretch can still reach from an instruction, or "".
	ahead []Mode
}

// addSampling moves the checks that only sometimes run into checked copies. The function has been read again.
func (u *unit) addSampling(f *function, code *ir.Function) {
	pending := map[llvm.Instruction]*site{}
	for _, r := range f.remaining {
		if r.sometimes {
			pending[r.call] = r.site
		}
	}
	if len(pending) == 0 {
		return
	}
	s := newSampling(code, u.editor.Body(f.index))
	siteAt := func(id int32) *site { return pending[s.body.At(id)] }
	if u.counts != nil {
		s.followProfile(f, u.counts, siteAt)
	}
	s.findStarts()
	s.lookAhead(func(id int32) Mode {
		if at := siteAt(id); at != nil {
			return at.Mode
		}
		return ""
	})
	tests, stays := map[int32][]llvm.Test{}, make([]bool, len(code.Instrs))
	for id, mode := range s.ahead {
		if stays[id] = mode != "" && !s.starts[id]; mode != "" && s.starts[id] {
			u.countTest(s.body, int32(id))
			tests[int32(id)] = []llvm.Test{s.counter(int32(id))}
		}
	}
	copies := s.body.Fork(tests, stays)
	checks := map[llvm.Instruction]remaining{}
	for _, r := range f.remaining {
		checks[r.call] = r
	}
	f.remaining = slices.DeleteFunc(f.remaining, func(r remaining) bool { return r.sometimes })
	for id := range int32(len(code.Instrs)) {
		r, isCheck := checks[s.body.At(id)]
		if call, copied := copies[id]; isCheck && copied {
			f.remaining = append(f.remaining, remaining{site: r.site, call: call, inline: u.isHot(r.site)})
		}
		if r.sometimes {
			s.body.Erase(r.call)
		}
	}
}

func newSampling(code *ir.Function, body *llvm.Body) *sampling {
	successors := code.Successors()
	s := &sampling{
		Function: code, body: body, loops: graph.Loops(successors), dominators: graph.Dominators(successors),
		starts: make([]bool, len(code.Instrs)), ahead: make([]Mode, len(code.Instrs)),
	}
	s.short, s.rare = make([]bool, len(s.loops.Loops)), make([]bool, len(code.Blocks))
	return s
}

func (s *sampling) findStarts() {
	for _, index := range s.loops.Order {
		block := s.Blocks[index]
		starts := index == 0 || s.rare[index] || slices.ContainsFunc(block.Preds, func(pred int32) bool { return s.cuts(pred, index) })
		for id := block.First; id < block.End; id++ {
			if in := &s.Instrs[id]; in.Op != ir.Phi {
				s.starts[id], starts = starts, !copyable(in)
			}
		}
	}
}

// cuts reports whether an edge ends a stretch: it goes round a loop that is not short, leaves one, or cannot be copied.
func (s *sampling) cuts(from, to int32) bool {
	for loop := s.loops.LoopOf[from]; loop != graph.None; loop = s.loops.Loops[loop].Parent {
		if !s.short[loop] && (to == s.loops.Loops[loop].Header || !s.loops.Contains(loop, to)) {
			return true
		}
	}
	return !copyable(&s.Instrs[s.Blocks[from].End-1])
}

func copyable(in *ir.Instr) bool {
	return !slices.Contains([]ir.Op{ir.Alloca, ir.Assembly, ir.Invoke, ir.IndirectJump, ir.LandingPad}, in.Op)
}

func (s *sampling) lookAhead(modeAt func(id int32) Mode) {
	for known := []Mode(nil); !slices.Equal(known, s.ahead); {
		known = slices.Clone(s.ahead)
		s.walkBack(modeAt)
	}
}

func (s *sampling) walkBack(modeAt func(id int32) Mode) {
	for _, index := range slices.Backward(s.loops.Order) {
		block := s.Blocks[index]
		for id := block.End - 1; id >= block.First; id-- {
			next := []int32{id + 1}
			if id == block.End-1 {
				next = nil
				for _, to := range block.Succs {
					next = append(next, s.Blocks[to].First)
				}
			}
			s.ahead[id] = modeAt(id)
			for _, n := range next {
				if copyable(&s.Instrs[id]) && !s.starts[n] && s.ahead[n] != "" && s.ahead[id] != Sampled {
					s.ahead[id] = s.ahead[n]
				}
			}
		}
	}
}

// counter is the test at the start of a stretch: it holds while the runs that go unchecked last.
func (s *sampling) counter(id int32) llvm.Test {
	turn, limited := s.body.NewThreadLocal(privatePrefix+"turn", 2), int64(0)
	if s.ahead[id] == Limited {
		limited = 1
	}
	next := llvm.Call(privatePrefix+"next", turn, llvm.Number(limited))
	left := turn.Store(turn.Load(8, true).Plus(-1))
	// In a tight loop, a count that went through memory would take longer than the iteration.
	if block := s.Instrs[id].Block; s.headsTightLoop(block) {
		slot := s.body.NewSlot()
		s.body.Insert(s.body.At(s.Blocks[s.dominators.Parent[block]].End-1), slot.Store(turn.Load(8, true)))
		left, next = turn.Store(slot.Store(slot.Load(8, true).Plus(-1))), slot.Store(next)
	}
	zero := llvm.Number(0)
	return llvm.Test{Quick: []*llvm.Code{left.Is(ir.GreaterEqual, zero)}, Slow: next.Is(ir.Less, zero)}
}

func (s *sampling) headsTightLoop(block int32) bool {
	const mostInstrs = 40
	loop := s.loops.LoopOf[block]
	if loop == graph.None || s.loops.Loops[loop].Header != block {
		return false
	}
	size := int32(0)
	for _, index := range s.loops.Loops[loop].Nodes {
		size += s.Blocks[index].End - s.Blocks[index].First
	}
	return size <= mostInstrs
}
