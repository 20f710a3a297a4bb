package scan

import (
	"testing"

	"github.com/memward/memward/internal/ir"
)

func TestScheduleStartsTheLongestChainAndKeepsNoThreadWaiting(t *testing.T) {
	sized := func(size int) *task {
		return &task{proc: &ir.Proc{Function: &ir.Function{Instrs: make([]ir.Instr, size)}}}
	}
	alone, taken, leaf, root := sized(5), sized(4), sized(1), sized(9)
	s := newSchedule([]*task{alone, taken, leaf, root}, func(user *task) []*task {
		return map[*task][]*task{root: {leaf}}[user]
	})
	if s.next() != leaf || s.next() != alone {
		t.Fatal("the small callee of a large function should start first, and then what does not wait for it")
	}
	if !s.claim(taken) || s.claim(taken) || s.claim(leaf) {
		t.Error("a task should be claimed exactly once")
	}
	if s.finish(leaf); s.next() != root || s.next() != nil {
		t.Error("only the caller should be left")
	}
}
