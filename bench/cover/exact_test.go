package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/memward/memward/bench/tool"
	_ "github.com/memward/memward/internal/cli" // so that a cached result does not outlast a change to memward
)

func TestBlocksAreThoseOfTheTrace(t *testing.T) {
	memward := filepath.Join(t.TempDir(), "memward")
	if _, err := (tool.Shell{Env: []string{"CGO_ENABLED=0"}}).Must(t.Context(), "go", "build", "-o", memward, "../../cmd/memward"); err != nil {
		t.Fatal(err)
	}
	flow, _ := filepath.Abs("testdata/flow.c")
	builds := []string{"g++ -O2 -s workloads/throws.cpp", "clang-19 -O1 -s -std=c++17 -fno-pie -no-pie workloads/throws.cpp -lstdc++"}
	for _, compiler := range []string{"gcc", tool.Compiler} {
		for _, flags := range []string{"-O0 -s", "-O1 -s", "-O2 -s", "-O3", "-Os -s", "-O0 -fno-pie -no-pie -s", "-O2 -fno-pie -no-pie -s",
			"-O2 -fcf-protection -fno-plt -s", "-O2 -fno-asynchronous-unwind-tables"} {
			builds = append(builds, compiler+" "+flags+" flow.c")
		}
	}
	for _, build := range builds {
		t.Run(build, func(t *testing.T) {
			t.Parallel()
			l, err := newLab(memward, t.TempDir())
			if err != nil {
				t.Fatal(err)
			}
			script := "$PROG"
			if strings.Contains(build, "throws") {
				script += " 500"
			}
			if _, err := l.Must(t.Context(), strings.Fields(strings.Replace(build, "flow.c", flow, 1)+" -w -o prog")...); err != nil {
				t.Fatal(err)
			}
			s, err := l.compare(t.Context(), l.path("prog"), script)
			if err != nil || s.right < 50 || len(s.wrong)+len(s.missed)+s.unknown > 0 {
				t.Errorf("%v: %d right, %d unknown, falsely covered %#x, missed %#x", err, s.right, s.unknown, s.wrong, s.missed)
			}
		})
	}
}

func TestJudge(t *testing.T) {
	yes, no := new(true), new(false)
	s := judge([]block{{10, 4, yes}, {14, 4, yes}, {18, 4, no}, {22, 4, nil}, {26, 4, no}, {30, 4, nil}},
		map[uint64]bool{10: true, 12: true, 20: true, 22: true, 50: true})
	if s.right != 1 || !slices.Equal(s.wrong, []uint64{14}) || !slices.Equal(s.missed, []uint64{18, 22, 50}) || s.unknown != 2 || s.fScore() != "33.333%" {
		t.Errorf("got %+v, %s", s, s.fScore())
	}
}
