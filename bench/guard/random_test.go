package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/memward/memward/bench/console"
	"github.com/memward/memward/bench/tool"
)

// expectMatches runs a command, and matches patterns against its output with the spacing made uniform.
func expectMatches(t *testing.T, args []string, wantErr error, patterns ...string) {
	t.Helper()
	var out strings.Builder
	if err := run(t.Context(), args, t.TempDir(), &out); !errors.Is(err, wantErr) {
		t.Fatalf("got error %v, want %v\n%s", err, wantErr, &out)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(strings.Join(strings.Fields(out.String()), " ")) {
			t.Errorf("no %q in:\n%s", pattern, &out)
		}
	}
}

func TestGuardBesideStockASan(t *testing.T) {
	memward := filepath.Join(t.TempDir(), "memward")
	// These are the Makefile's settings, so that its compiled packages serve.
	if _, err := (tool.Shell{Env: []string{"CGO_ENABLED=0"}}).Must(t.Context(), "go", "build", "-o", memward, "../../cmd/memward"); err != nil {
		t.Fatal(err)
	}
	lossy := memward + "-lossy"
	script := fmt.Sprintf("#!/bin/sh\n[ $1 = cc ] && set -- \"$@\" -mllvm -asan-instrument-writes=0\nexec '%s' \"$@\"\n", memward)
	if err := os.WriteFile(lossy, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Run("random programs agree, and use every proof", func(t *testing.T) {
		expectMatches(t, []string{"random", "--memward", memward, "--seed", "2", "--count", "2", "--cases", "36", "--inputs", "12"}, nil,
			"hoisted", "in-bounds", "loop-range", "merged", "repeated", "heap-use-after-free", "stack-use-after-scope", " 0 differences")
	})
	t.Run("random programs show lost checks", func(t *testing.T) {
		expectMatches(t, []string{"random", "--memward", lossy, "--levels", "sound", "--count", "1", "--cases", "3"}, console.ErrFailed,
			`stock ASan: \S+ write of .* sound: ok`)
	})
	t.Run("cases are told apart by what catches them", func(t *testing.T) {
		expectMatches(t, []string{"cases", "--memward", lossy, "--levels", "sound", "testdata/cases"}, nil,
			`missed: sound, write.c \(bad\): global-buffer-overflow`, "asan 2 100.0% 1 100.0% 0 sound 1 50.0% 0 0.0% 0")
	})
}
