package search

import (
	"testing"

	"github.com/memward/memward/internal/ir/irtest"
)

func TestCorrelatedJoins(t *testing.T) {
	program := irtest.C(t, `
		struct pair { int a, b; };
		void work(void);
		void same_parameter(int x) { if (x < 3) work(); if (x < 9) work(); }
		void other_parameter(int x, int y) { if (x < 3) work(); if (y < 9) work(); }
		void same_member(struct pair *p) { if (p->b) work(); switch (p->b) { case 1: work(); } }
		void other_member(struct pair *p) { if (p->a) work(); if (p->b) work(); }
		void other_element(char *s) { if (s[1]) work(); if (s[2]) work(); }
		void flag(int x) { int set = 0; if (x) set = 1; if (set) work(); }
		void across(int x, int y) { if (x) work(); if (y) work(); if (x) work(); }`)
	for name, want := range map[string]int{
		"same_parameter": 1, "other_parameter": 0, "same_member": 1, "other_member": 0, "other_element": 0, "flag": 1, "across": 1,
	} {
		proc := irtest.Proc(t, program, name)
		var forward [][]int32
		for _, block := range proc.Blocks {
			forward = append(forward, block.Succs)
		}
		if joins := CorrelatedJoins(proc, forward); len(joins) != want {
			t.Errorf("%s has the joins %v, want %d", name, joins, want)
		}
	}
}
