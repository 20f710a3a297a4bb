package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/memward/memward/bench/tool"
	_ "github.com/memward/memward/internal/cli" // so that a cached result does not outlast a change to memward
	"github.com/memward/memward/internal/finding"
)

func TestVerdicts(t *testing.T) {
	b, err := newBench(t.Context(), tool.Memward(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	const source = `#include <stdlib.h>
		void run(int x, int y) { int *p = malloc(4);
			if (x == 1 && y == 2) free(p);
			if (x == 3 && y == 3) *(volatile int *)0 = 0;
			free(p); }`
	if err := os.WriteFile(filepath.Join(b.Dir, programFile), []byte(source), 0o644); err != nil {
		t.Fatal(err)
	}
	runs, err := b.runAll(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		kind    finding.Kind
		line    int
		witness string
		want    verdict
	}{
		{finding.DoubleFree, 5, "x=1 y=2", confirmed},
		{finding.NullDeref, 4, "x=3 y=3", confirmed},
		{finding.DoubleFree, 5, "x=2 y=2", badWitness},
		{finding.DoubleFree, 5, "x=1", badWitness},
		{finding.DoubleFree, 3, "x=1 y=2", falseAlarm},
		{finding.Leak, 2, "x=0", falseAlarm},
		{finding.Leak, 2, "x=3 y=3", undecided},
	} {
		w := tool.Warning{Kind: c.kind, Places: []finding.Location{{File: programFile, Line: c.line}}}
		for pair := range strings.FieldsSeq(c.witness) {
			w.Witness = append(w.Witness, finding.Value{Name: pair[:1], Value: pair[2:]})
		}
		if got := judge(w, runs); got != c.want {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

func TestFindingsOnRandomProgramsAreTrue(t *testing.T) {
	memward := filepath.Join(t.TempDir(), "memward")
	// These are the Makefile's settings, so that its compiled packages serve.
	if _, err := (tool.Shell{Env: []string{"CGO_ENABLED=0"}}).Must(t.Context(), "go", "build", "-o", memward, "../../cmd/memward"); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	err := reality(t.Context(), []string{"--memward", memward, "--seed", "1", "--count", "10"}, t.TempDir(), &out)
	if err != nil || strings.Contains(out.String(), "findings: 0 confirmed") {
		t.Errorf("%v\n%s", err, &out)
	}
}

func TestReduceKeepsWhatMatters(t *testing.T) {
	program := []statement{{text: "a;"}, {"if (x) {", "}", []statement{{text: "b;"}, {text: "c;"}}}, {"if (y) {", "}", []statement{{text: "d;"}, {text: "e;"}}}}
	got := format(reduce(program, func(block []statement) bool {
		text := format(block, "")
		return strings.Contains(text, "b;") && strings.Contains(text, "  e;")
	}), "")
	if want := "b;\nif (y) {\n  e;\n}\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
