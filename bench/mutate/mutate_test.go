package main

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/memward/memward/bench/programs"
	"github.com/memward/memward/bench/tool"
)

const sample = `#include <stdlib.h>
static void unused(char *p)
{
  free(p);
}
static void work(int n)
{
  char *lost = malloc(1);
  char *p = malloc(n + 1);
  for (int i = 0; i < n + 1; i++)
    p[i] = 0;
  p[0] = 1;
  free(p);
}
int main(void) { work(1); }
`

// The sample leaks already, has a free that never runs, and has an allocation that can be shortened without harm.
func TestPlantAndJudge(t *testing.T) {
	tree := &programs.Tree{Dir: t.TempDir(), Program: programs.Program{
		Name: "sample", Build: "gcc -c a.c",
		Workload: &programs.Workload{Link: "$CC $OBJ/a.c.o -o $OBJ/a", Test: "LSAN_OPTIONS=use_stacks=0:use_registers=0 $OBJ/a"},
	}}
	path := filepath.Join(tree.Dir, "a.c")
	if err := os.WriteFile(path, []byte(sample), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := tree.Capture(t.Context()); err != nil {
		t.Fatal(err)
	}
	var log strings.Builder
	mutants, err := planter{each: 2, tries: 1, out: &log}.plantIn(t.Context(), tree, t.TempDir())
	wants := []string{
		"sample drop-free a.c 13: `free(p);` -> `;`",
		"sample double-free a.c 13: `free(p);` -> `{ free(p); free(p); }`",
		"sample early-free a.c 12: `p[0] = 1;` -> `free(p); p[0] = 1;` 13: `free(p);` -> `;`",
		"sample short-size a.c 9: `char *p = malloc(n + 1);` -> `char *p = malloc(n);`",
		"sample loose-bound a.c 10: `for (int i = 0; i < n + 1; i++)` -> `for (int i = 0; i <= n + 1; i++)`",
	}
	if err != nil || len(mutants) != len(wants) || !strings.Contains(log.String(), "drop-free: 1 sites") {
		t.Fatalf("got %v, %v after:\n%s", mutants, err, &log)
	}
	for i, m := range mutants {
		if m.String() != wants[i] {
			t.Errorf("got %s, want %s", m, wants[i])
		}
	}

	// As it comes, clang checks no bounds. Its old warning of a leak must not count.
	clang := tool.DefaultClang()
	s := scorer{tool: &clang, before: map[string]tool.Result{}, found: map[string]int{}}
	harmless := mutant{File: "a.c", Kind: mutants[0].Kind}
	for m, want := range map[*mutant]string{&mutants[1]: "found a.c:13: double-free", &harmless: "missed", &mutants[4]: "missed"} {
		if got, err := s.judge(t.Context(), tree, *m); err != nil || !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, %v, want %q", m, got, err, want)
		}
	}
	if text, _ := os.ReadFile(path); string(text) != sample {
		t.Errorf("the source was not restored:\n%s", text)
	}
	stale := mutant{File: "a.c", Edits: []edit{{13, "  free(q);", ";"}}}
	if _, err := s.judge(t.Context(), tree, stale); err == nil {
		t.Error("a mutant of other code was accepted")
	}
}

func TestLargerSampleStartsWithSmaller(t *testing.T) {
	planted := set{Seed: 1}
	for _, name := range strings.Split("abcdefgh", "") {
		planted.Mutants = append(planted.Mutants, mutant{File: name})
	}
	small, large, all := planted.sample(3), planted.sample(20), planted.sample(0)
	if !reflect.DeepEqual(small, large[:3]) || len(large) != len(all) || reflect.DeepEqual(large, all) {
		t.Errorf("got samples %v and %v of %v", small, large, all)
	}
}
