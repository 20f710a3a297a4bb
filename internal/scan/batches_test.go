package scan

import (
	"reflect"
	"testing"

	"github.com/memward/memward/bench/synth"
	"github.com/memward/memward/internal/build"
	"github.com/memward/memward/internal/ir/irtest"
)

func TestBatchesOfTwoSessionsAddUpToAScan(t *testing.T) {
	const cycle = `int odd(char *p, int n);
		int even(char *p, int n) { return n ? odd(p, n - 1) : *p; }
		int odd(char *p, int n) { return n ? even(p, n - 1) : 0; }
		int top(void) { return even(0, 0); }`
	program := irtest.C(t, synth.Generate(synth.Shape{Seed: 1, Functions: 30, Depth: 3, Aliases: 2, BugEvery: 4}).Source+cycle)
	z3, err := build.FindZ3("")
	if err != nil {
		t.Fatal(err)
	}
	options := Options{Z3: z3, Jobs: 2}
	sessions := []*Session{NewSession(program, options), NewSession(program, options)}
	var archives [][]byte
	for batch := range sessions[0].Batches {
		own := sessions[batch%2]
		for earlier, archive := range archives {
			if own.Needs(batch, earlier) {
				own.Add(archive)
			}
		}
		archive, err := own.Analyse(t.Context(), batch)
		if archives = append(archives, archive); err != nil {
			t.Fatal(err)
		}
	}
	alone, _ := Run(t.Context(), program, options)
	options.Archives = archives
	joined, _ := Run(t.Context(), program, options)
	if len(archives) < 3 || joined.Fresh != 0 || len(alone.Findings) == 0 || !reflect.DeepEqual(alone.Findings, joined.Findings) {
		t.Errorf("%d batches left %d functions, and gave %d findings for %d", len(archives), joined.Fresh, len(joined.Findings), len(alone.Findings))
	}
}
