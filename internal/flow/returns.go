package flow

import (
	"slices"

	"github.com/memward/memward/internal/graph"
	"github.com/memward/memward/internal/ir"
)

// returnSearch looks for a way to a Return in every function at once. A search
// that meets a call waits there until the callee is known to return.
type returnSearch struct {
	*Program
	reached []Set      // by function: its blocks
	waiting [][]callID // by callee
	passed  map[callID]bool
	work    []callID // instructions to go on from
}

func (p *Program) findNoReturn() {
	s := returnSearch{Program: p, reached: make([]Set, len(p.Bodies)), waiting: make([][]callID, len(p.Bodies)), passed: map[callID]bool{}}
	for id, proc := range p.source.Procs {
		external := p.externals[id]
		p.Effects[id].NoReturn = proc.NoReturn || p.followsBody(proc) || (external != nil && external.NoReturn)
		if p.followsBody(proc) && !proc.NoReturn {
			s.reached[id] = NewSet(len(proc.Blocks))
			s.reach(proc, 0)
		}
	}
	for len(s.work) > 0 {
		next := s.work[len(s.work)-1]
		s.work = s.work[:len(s.work)-1]
		if p.Effects[next.proc].NoReturn {
			s.run(p.source.Procs[next.proc], next.instr)
		}
	}
}

func (s *returnSearch) reach(proc *ir.Proc, blocks ...int32) {
	for _, block := range blocks {
		if !s.reached[proc.ID].Has(block) {
			s.reached[proc.ID].Add(block)
			s.work = append(s.work, callID{proc.ID, proc.Blocks[block].First})
		}
	}
}

func (s *returnSearch) run(proc *ir.Proc, id int32) {
	block := proc.Blocks[proc.Instrs[id].Block]
	for ; id < block.End; id++ {
		in := &proc.Instrs[id]
		if in.Op == ir.Invoke {
			s.reach(proc, block.Succs[1:]...)
		}
		if isCall(in.Op) && s.waits(proc, id) {
			return
		}
		if in.Op == ir.Return {
			s.returns(proc)
		}
	}
	s.reach(proc, block.Succs...)
}

// waits reports whether no target of a call is yet known to return, and if so queues the call with each.
func (s *returnSearch) waits(proc *ir.Proc, id int32) bool {
	targets, exact := s.Targets(proc, id)
	if !exact || slices.ContainsFunc(targets, func(t *ir.Proc) bool { return !s.Effects[t.ID].NoReturn }) {
		return false
	}
	for _, target := range targets {
		s.waiting[target.ID] = append(s.waiting[target.ID], callID{proc.ID, id})
	}
	return true
}

func (s *returnSearch) returns(proc *ir.Proc) {
	s.Effects[proc.ID].NoReturn = false
	for _, call := range s.waiting[proc.ID] {
		if !s.passed[call] {
			s.passed[call] = true
			s.work = append(s.work, call)
		}
	}
}

// findMayThrow follows plain calls only: an exception gets past an Invoke by a Resume.
func (p *Program) findMayThrow() {
	unwindsTo := make([][]int32, len(p.Bodies))
	var throwers []int32
	for id, proc := range p.source.Procs {
		if proc.NoUnwind {
			continue
		}
		if throws(proc.Name) {
			throwers = append(throwers, int32(id))
		}
		if !p.followsBody(proc) {
			continue
		}
		for i := range proc.Instrs {
			if in := &proc.Instrs[i]; in.Op == ir.Resume {
				throwers = append(throwers, int32(id))
			} else if in.Op == ir.Call && !in.NoUnwind {
				targets, _ := p.Targets(proc, int32(i))
				for _, target := range targets {
					unwindsTo[target.ID] = append(unwindsTo[target.ID], int32(id))
				}
			}
		}
	}
	for _, id := range graph.Postorder(unwindsTo, throwers) {
		p.Effects[id].MayThrow = true
	}
}
