package crash

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/memward/memward/internal/finding"
)

func findingsIn(t testing.TB, log string) []finding.Finding {
	t.Helper()
	reports, err := Read(strings.NewReader(log))
	if err != nil {
		t.Fatal(err)
	}
	return Findings(reports)
}

func realLog(t testing.TB, clang int) string {
	t.Helper()
	log, err := os.ReadFile(fmt.Sprintf("testdata/clang-%d.log", clang))
	if err != nil {
		t.Fatal(err)
	}
	return string(log)
}

// outline gives each finding's kind, line and function, and the lines of its other events.
func outline(found []finding.Finding) (lines []string) {
	for _, f := range found {
		line := fmt.Sprintf("%s %d %s", f.Kind, f.Location.Line, f.Location.Function)
		for _, step := range f.Trace {
			if step.Event != finding.Called && step.Event != finding.Failed {
				line += fmt.Sprintf(", %s %d", step.Event, step.Line)
			}
		}
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}

// The logs hold what testdata/bugs.cpp prints for each of its cases, less the shadow bytes.
func TestRealRuntimes(t *testing.T) {
	want := []string{
		"heap-buffer-overflow 7 Box<char>::operator(), allocated 9",
		"use-after-free 16 main, allocated 9, freed 16",
		"stack-buffer-overflow 17 main, declared 13",
		"global-buffer-overflow 18 main",
		"null-deref 19 main",
		"use-after-return 20 main, declared 20",
		"use-after-return 21 main, declared 10",
		"mismatched-free 22 main, allocated 9",
		"mismatched-free 23 main, allocated 23",
		"overlapping-copy 24 main, allocated 9",
		"container-overflow 25 main, allocated 9",
		"use-after-poison 26 main, allocated 9",
		"stack-exhaustion 11 deep",
		"double-free 28 main, allocated 9, freed 28",
		"invalid-free 29 main, allocated 9",
		"leak 30 main, allocated 9",
		"leak 30 main, allocated 30",
		"wild-access 31 main",
		"negative-size 32 main, allocated 9",
		"bad-allocation 33 main",
		"null-deref 0",
		"runtime-error 35 main",
		"null-deref 36 main",
	}
	for _, clang := range []int{16, 19, 22} {
		log := realLog(t, clang)
		for form, text := range map[string]string{
			"as printed": log,
			"with CRLF":  strings.ReplaceAll(log, "\n", "\r\n"),
			"in colour":  strings.ReplaceAll(log, "\n", "\n\x1b[1m\x1b[31m"),
			"with noise": strings.ReplaceAll(log, "    #1 ", strings.Repeat("x", 2*longestLine)+"\n    #1 "),
		} {
			if got := outline(findingsIn(t, text)); !slices.Equal(got, want) {
				t.Errorf("clang %d, %s:\n%s", clang, form, strings.Join(got, "\n"))
			}
		}
	}
}

func TestFrames(t *testing.T) {
	type at = finding.Location
	for text, want := range map[string]at{
		"in main /src/a.c:3:9":                         {File: "/src/a.c", Line: 3, Column: 9, Function: "main"},
		"in main src/a.c:3":                            {File: "src/a.c", Line: 3, Function: "main"},
		"in f(char const*) /my (old) code/a b.cc:3":    {File: "/my (old) code/a b.cc", Line: 3, Function: "f"},
		"in V::operator/(V const&) const /a.cc:1":      {File: "/a.cc", Line: 1, Function: "V::operator/"},
		"in bool operator< <int>(A<int>, int) /a.cc:1": {File: "/a.cc", Line: 1, Function: "operator< <int>"},
		"in void ns::f<int, 2>(int (*)(int)) /a.cc:1":  {File: "/a.cc", Line: 1, Function: "ns::f<int, 2>"},
		"in (anonymous namespace)::f() /a.cc:1":        {File: "/a.cc", Line: 1, Function: "(anonymous namespace)::f"},
		"in f(int)::$_0::operator()() const /a.cc:1":   {File: "/a.cc", Line: 1, Function: "f(int)::$_0::operator()"},
		"in operator new[](unsigned long) (/a+0x1f)":   {Function: "operator new[]", Module: "/a", Offset: 0x1f},
		"in free (/my bin/a+0x1f) (BuildId: c1)":       {Function: "free", Module: "/my bin/a", BuildID: "c1", Offset: 0x1f},
		" (/a (deleted)+0x1f) (BuildId: c1)":           {Module: "/a (deleted)", BuildID: "c1", Offset: 0x1f},
		" (<unknown module>)":                          {},
		"in cut_of":                                    {Function: "cut_of"},
	} {
		if got, ok := readFrame("#1 0x55f6 "+text, false); !ok || got.Location != want {
			t.Errorf("%s: got %+v", text, got)
		}
	}
}

// stack writes frames such as "main:3", which are in /a.c.
func stack(frames string) (text string) {
	for i, frame := range strings.Fields(frames) {
		function, line, _ := strings.Cut(frame, ":")
		text += fmt.Sprintf("    #%d 0x1 in %s /a.c:%s\n", i, function, line)
	}
	return text + "\n"
}

func useAfterFree(use, free string) string {
	return "==1==ERROR: AddressSanitizer: heap-use-after-free on address 0x1\n" + stack(use) + "freed by thread T0 here:\n" + stack(free)
}

func leak(frames string) string {
	return "Direct leak of 8 byte(s) in 2 object(s) allocated from:\n" + stack(frames)
}

func TestPartialReports(t *testing.T) {
	whole := useAfterFree("use:1", "drop:2")
	for name, c := range map[string]struct{ log, want string }{
		"no report":        {"hello\n    #0 0x1 in main /a.c:1\n", ""},
		"heading alone":    {"==1==ERROR: AddressSanitizer: heap-use-after-free on addr", "use-after-free 0"},
		"cut by another":   {strings.Split(whole, "freed")[0] + leak("f:5"), "use-after-free 1 use; leak 5 f, allocated 5"},
		"thread's stack":   {whole + "Thread T1 created by T0 here:\n" + stack("main:9"), "use-after-free 1 use, freed 2"},
		"empty free stack": {useAfterFree("use:1", "") + "Thread T1 created by T0 here:\n" + stack("main:9"), "use-after-free 1 use"},
		"unknown error":    {"==1==ERROR: AddressSanitizer: novel-error\n" + stack("f:1"), "runtime-error 1 f"},
		"leaked cycle":     {"Indirect leak of 8 byte(s) in 1 object(s) allocated from:\n" + stack("f:5"), "leak 5 f, allocated 5"},
	} {
		if got := strings.Join(outline(findingsIn(t, c.log)), "; "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestSameBug(t *testing.T) {
	for name, c := range map[string]struct {
		a, b string
		same bool
	}{
		"other callers":           {useAfterFree("use:1 main:8", "drop:2"), useAfterFree("use:1 main:9", "drop:2"), true},
		"other free":              {useAfterFree("use:1", "drop:2"), useAfterFree("use:1", "drop:3"), false},
		"other call of a wrapper": {useAfterFree("use:1", "xfree:2 main:8"), useAfterFree("use:1", "xfree:2 main:9"), false},
		"leak for other callers":  {leak("make:1 main:8"), leak("make:1 main:9"), true},
		"leaks through a wrapper": {leak("xmalloc:1 main:8"), leak("xmalloc:1 main:9"), false},
		"other family":            {leak("use:1"), useAfterFree("use:1", "drop:2"), false},
	} {
		if got := SameBug(findingsIn(t, c.a)[0], findingsIn(t, c.b)[0]); got != c.same {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestMatchChoosesTheCaller(t *testing.T) {
	scanned := findingsIn(t, useAfterFree("use:1 main:8", "drop:2")+useAfterFree("use:1 main:9", "drop:2"))
	for log, want := range map[string]int{useAfterFree("use:1 main:9", "drop:2"): 1, useAfterFree("use:1 main:9", "drop:3"): -1} {
		if got := Match(findingsIn(t, log)[0], scanned); got != want {
			t.Errorf("got %d, want %d for\n%s", got, want, log)
		}
	}
}

func FuzzRead(f *testing.F) {
	for report := range strings.SplitSeq(realLog(f, 19), "=====\n") {
		f.Add(report)
	}
	f.Fuzz(func(t *testing.T, log string) {
		found := findingsIn(t, log)
		for _, one := range found {
			if one.Message == "" || one.CWE == 0 || one.Evidence[0].Count < 1 || one.Location.Line < 0 || !SameBug(one, one) {
				t.Errorf("malformed: %+v", one)
			}
			if len(one.Trace) > 0 && one.Location != (finding.Location{}) && Match(one, found) < 0 {
				t.Errorf("does not match itself: %+v", one)
			}
		}
	})
}
