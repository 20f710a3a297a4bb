package guard

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/memward/memward/internal/build"
)

func TestRuntimeTestsRangesExactlyAndSamplesAtItsRate(t *testing.T) {
	toolchain, err := build.FindToolchain(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	program := filepath.Join(t.TempDir(), "runtime")
	if out, err := exec.CommandContext(t.Context(), toolchain.Clang, "-O1", "-fno-builtin", "-fsanitize=address",
		"-mllvm", "-asan-instrument-reads=0", "-include", "runtime/guard.c", "testdata/runtime.c", "-o", program).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for options, want := range map[string]int{"": 200, "sample=1": 1, "first=10:sample=30": 30} {
		t.Setenv("MEMWARD_OPTIONS", options)
		out, err := exec.CommandContext(t.Context(), program).CombinedOutput()
		var wrong, rate int
		if _, unread := fmt.Sscan(string(out), &wrong, &rate); err != nil || unread != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		if wrong != 0 || max(rate-want, want-rate) > want/10 {
			t.Errorf("with %q, %d ranges are wrong and 1 run in %d is checked; want 0, and 1 in %d", options, wrong, rate, want)
		}
	}
}
