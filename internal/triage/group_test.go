package triage

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/finding"
)

// stack reads frames such as "main:3". The build id, if any, is last.
func stack(frames string) (s crash.Stack) {
	for frame := range strings.FieldsSeq(frames) {
		l := finding.Location{Module: "/prog"}
		if _, err := fmt.Sscanf(strings.Replace(frame, ":", " ", 1), "%s %d", &l.Function, &l.Line); err == nil {
			l.File, l.Module = "/src/a.c", ""
		} else if build, is := strings.CutPrefix(frame, "="); is {
			l.Function, l.BuildID = "_start", build
		}
		s = append(s, l)
	}
	return s
}

func freed(use, free, allocation string) crash.Report {
	return crash.Report{Kind: finding.UseAfterFree, Stack: stack(use), Freed: stack(free), Allocated: stack(allocation)}
}

func null(use string) crash.Report { return crash.Report{Kind: finding.NullDeref, Stack: stack(use)} }

func bugsOf(reports ...crash.Report) []Bug {
	var pile Pile
	for _, r := range reports {
		pile.Add(Sighting{Report: r, Order: r.Line})
	}
	return pile.Bugs()
}

func cases() map[string]struct {
	a, b crash.Report
	bugs int
} {
	return map[string]struct {
		a, b crash.Report
		bugs int
	}{
		"lines drift":             {null("f:1 main:9 =a"), null("f:3 main:11 =b"), 1},
		"two lines of one build":  {null("g:21 main:29 =a"), null("g:23 main:29 =a"), 2},
		"inlined without lines":   {null("inner:31 outer:35 main:39"), null("outer main"), 1},
		"a callee's and its own":  {null("callee:41 h:45 main:49"), null("h:46 main:49"), 2},
		"other frees":             {freed("use:51", "drop:52", "make:53"), freed("use:51", "close:54", "make:53"), 2},
		"a free as a tail call":   {freed("read:61", "release:62 run:63", ""), freed("read:61", "run:63", ""), 1},
		"one free, two uses":      {freed("one:71", "end:72 run:73", "new:74"), freed("two:75", "end:72 run:73", "new:74"), 1},
		"a destructor's callers":  {freed("one:81", "destroy:82 run:83", "new:84"), freed("two:85", "destroy:82 run:86", "new:84"), 2},
		"a debugger's view":       {null("i:91 main:99"), crash.Report{Kind: finding.WildAccess, Stack: stack("i:91 main:99")}, 1},
		"two lines, no build id":  {null("n:121 main:129"), null("n:123 main:129"), 2},
		"a constructor's callers": {crash.Report{Kind: finding.Leak, Stack: stack("list_new:131 o:132")}, crash.Report{Kind: finding.Leak, Stack: stack("list_new:131 p:133")}, 2},
		"other kinds":             {null("j:101"), freed("j:101", "k:102", ""), 2},
		"messages and no stacks":  {crash.Report{Kind: finding.RuntimeError, What: "a"}, crash.Report{Kind: finding.RuntimeError, What: "b"}, 2},
		"a wrapper's two callers": {crash.Report{Kind: finding.Leak, Stack: stack("xmalloc:111 l:112")}, crash.Report{Kind: finding.Leak, Stack: stack("xmalloc:111 m:113")}, 2},
	}
}

func TestGroups(t *testing.T) {
	for name, c := range cases() {
		if got := len(bugsOf(c.a, c.b)); got != c.bugs {
			t.Errorf("%s: %d bugs", name, got)
		}
	}
}

func TestOrderOfArrivalDoesNotMatter(t *testing.T) {
	var reports []crash.Report
	for _, c := range cases() {
		c.a.Line, c.b.Line = len(reports), len(reports)+1
		reports = append(reports, c.a, c.b)
	}
	want := bugsOf(reports...)
	for seed := range uint64(50) {
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(reports), func(i, j int) { reports[i], reports[j] = reports[j], reports[i] })
		if !reflect.DeepEqual(bugsOf(reports...), want) {
			t.Fatalf("seed %d gives other bugs", seed)
		}
	}
}
