package crash

import (
	"slices"
	"strings"
	"testing"

	"github.com/memward/memward/internal/finding"
)

// stackOf has a frame for each letter, innermost first.
func stackOf(functions string) (s Stack) {
	for _, name := range functions {
		s = append(s, finding.Location{File: "/src/a.c", Line: int(name), Function: string(name)})
	}
	return s
}

func TestRecursionIsOneBugWhereverTheStackEnds(t *testing.T) {
	for _, innermost := range []string{"", "c", "bc", "x", "yxc"} {
		r := Report{Kind: finding.StackExhaustion, Stack: stackOf(innermost + strings.Repeat("abc", 80))[:240]}
		if got := r.Finding().Location.Function; got != "a" {
			t.Errorf("ending in %q, it is in %s", innermost, got)
		}
	}
}

func TestCommonIsTheFunctionThatLoops(t *testing.T) {
	if got := Common([]Stack{stackOf("xalm"), stackOf("blm"), stackOf("alm")}); !slices.Equal(got, stackOf("lm")) {
		t.Errorf("got %v", got)
	}
}

func TestOtherSanitizers(t *testing.T) {
	const frame = "\n    #0 0x1 in f /src/a.c:3:5\n\nSUMMARY: x\n"
	for heading, want := range map[string]string{
		"a.c:3:5: runtime error: signed integer overflow":              "runtime-error: signed integer overflow",
		"==1==WARNING: MemorySanitizer: use-of-uninitialized-value":    "uninitialized-read: an uninitialised value is used",
		"==1==ERROR: memward: FPE on address 0x1":                      "runtime-error: the program is stopped by SIGFPE",
		"==1==ERROR: UndefinedBehaviorSanitizer: SEGV on address 0x1f": "wild-access: access at an invalid address",
	} {
		if found := findingsIn(t, heading+frame); len(found) != 1 || string(found[0].Kind)+": "+found[0].Message != want || found[0].Location.Line != 3 {
			t.Errorf("%s: got %+v", heading, found)
		}
	}
}
