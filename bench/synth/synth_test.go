package synth

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/memward/memward/bench/asan"
	"github.com/memward/memward/bench/tool"
)

// runUnderASan tries the inputs that take every path through three levels of calls at depth 1.
func runUnderASan(t *testing.T, p Program) []tool.Warning {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "a.c"), []byte(p.Source), 0o644); err != nil {
		t.Fatal(err)
	}
	out, err := tool.Shell{Dir: dir, Env: []string{"ASAN_OPTIONS=halt_on_error=0:exitcode=0"}}.Must(t.Context(), "sh", "-ec",
		asan.Compile+` -fsanitize-recover=address a.c
		for a in 0 377; do for b in 0 377; do for c in 0 377; do printf "\\$a\\$b\\$c" | ./a.out; done; done; done`)
	if err != nil {
		t.Fatal(err)
	}
	return asan.Parse(string(out.Stderr))
}

func TestPlantedBugsAreRealAndCorrectionsWork(t *testing.T) {
	shape := Shape{Seed: 1, Functions: 4, Depth: 1, Aliases: 3, Loops: 2, BugEvery: 1}
	buggy := Generate(shape)
	if len(buggy.Bugs) != len(patterns()) || !reflect.DeepEqual(buggy, Generate(shape)) {
		t.Fatalf("want the same bug of each kind every time, got %v", buggy.Bugs)
	}
	reports := runUnderASan(t, buggy)
	for _, bug := range buggy.Bugs {
		if !slices.ContainsFunc(reports, func(w tool.Warning) bool { return w.Kind == bug.Kind && w.Mentions("a.c", bug.Line) }) {
			t.Errorf("ASan does not confirm %v", bug)
		}
	}
	shape.Correct = true
	if reports := runUnderASan(t, Generate(shape)); len(reports) > 0 {
		t.Errorf("the correct variant has bugs: %v", reports)
	}
}
