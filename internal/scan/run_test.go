package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/ir/irtest"
)

// wantFindings compares findings, each as "FUNCTION KIND".
func wantFindings(t *testing.T, result *Result, want ...string) {
	t.Helper()
	var got []string
	for _, f := range result.Findings {
		got = append(got, f.Location.Function+" "+string(f.Kind))
	}
	if !slices.Equal(got, want) {
		t.Errorf("found %q, want %q", got, want)
	}
}

func wantOnly(t *testing.T, incomplete []Incomplete, function, reason string) {
	t.Helper()
	if len(incomplete) != 1 || incomplete[0].Location.Function != function || !strings.Contains(incomplete[0].Reason, reason) {
		t.Errorf("the incomplete functions are %+v, want %s, because of %q", incomplete, function, reason)
	}
}

func TestDeclarations(t *testing.T) {
	t.Parallel()
	files := []string{absolute(t, "testdata/declared.c")}
	marks, options := readMarks(t, files)
	options.UncheckedMalloc = true
	options.Declared = []Declaration{
		{Name: "pool_get", Allocates: true, Size: []int{2}, NeverNull: true, Family: "pool"},
		{Name: "pool_grow", Allocates: true, Size: []int{3}, Frees: 2, NeverNull: true, Family: "pool"},
		{Name: "pool_put", Frees: 2, Family: "pool"},
		{Name: "zeroed_array", Allocates: true, Size: []int{1, 2}, Zeroed: true},
		{Name: "describe", Allocates: true, NeverNull: true},
		{Name: "attach", Borrows: []int{1}, Takes: []int{2}},
		{Name: "panic", NoReturn: true},
	}
	for _, complaint := range compare(marks, scan(t, irtest.Files(t, files), options).Findings) {
		t.Error(complaint)
	}
}

func TestJobsDoNotChangeTheResult(t *testing.T) {
	t.Parallel()
	for _, pattern := range []string{"testdata/cases/calls.c", "testdata/cases/real.c", "../../examples/notes/*.c"} {
		files, err := filepath.Glob(pattern)
		if err != nil {
			t.Fatal(err)
		}
		program := irtest.Files(t, files)
		alone := scan(t, program, Options{Jobs: 1, Suspects: true})
		if len(alone.Findings) == 0 {
			t.Fatalf("%s has no findings to compare", pattern)
		}
		for range 3 {
			if together := scan(t, program, Options{Jobs: 4, Suspects: true}); !reflect.DeepEqual(alone, together) {
				t.Fatalf("%s on one job:\n%+v\non four:\n%+v", pattern, alone, together)
			}
		}
	}
}

func TestDyingSolverCostsOneFunction(t *testing.T) {
	t.Parallel()
	program := irtest.C(t, `
		#define NEEDS_SOLVER(a, b) (a > 1 && a < 99 && b > 1 && b < 99 && a * b == 3599)
		void easy(void) { char s[4]; s[4] = 0; }
		void first(int a, int b) { char s[4]; if (NEEDS_SOLVER(a, b)) s[4] = 0; }
		void second(int a, int b) { char s[4]; if (NEEDS_SOLVER(a, b)) s[4] = 0; }`)
	z3 := filepath.Join(t.TempDir(), "z3")
	const diesOnce = "#!/bin/sh\n[ -e \"$0.died\" ] && exec z3 \"$@\"\n: >\"$0.died\"\n"
	// A child of a parallel test could inherit the file while it is open for writing, which stops it from running.
	syscall.ForkLock.RLock()
	err := os.WriteFile(z3, []byte(diesOnce), 0o700)
	syscall.ForkLock.RUnlock()
	if err != nil {
		t.Fatal(err)
	}
	result := scan(t, program, Options{Z3: z3})
	wantOnly(t, result.Skipped, "first", "solver")
	wantFindings(t, result, "easy stack-buffer-overflow", "second stack-buffer-overflow")
	if result.Analysed != 2 {
		t.Errorf("%d functions were analysed, want 2", result.Analysed)
	}
}

func TestUnmodelledInstructionCostsOneFunction(t *testing.T) {
	t.Parallel()
	result := scan(t, irtest.Files(t, []string{"testdata/unmodelled.ll"}), Options{})
	wantOnly(t, slices.Concat(result.CutShort, result.Skipped), "odd", "not modelled")
	wantFindings(t, result, "caller stack-buffer-overflow")
}

func TestCancelledScanHasNoFindings(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if result, err := Run(ctx, irtest.C(t, "int f(void) { return *(int *)0; }"), Options{Z3: "z3"}); result.Findings != nil || result.Analysed != 0 || !errors.Is(err, context.Canceled) {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestSuspects(t *testing.T) {
	t.Parallel()
	program := irtest.C(t, `int opaque(void), table[8];
		int clean(unsigned i) { return table[i % 8]; }
		int unsure(void) { return table[opaque()]; }
		static int at(int i) { return table[i]; }
		int unsure_caller(void) { return at(opaque()); }`)
	if result := scan(t, program, Options{}); result.Suspects != nil {
		t.Errorf("suspects were listed unasked: %+v", result.Suspects)
	}
	result := scan(t, program, Options{Suspects: true})
	wantFindings(t, result)
	var got []string
	for _, access := range result.Suspects {
		text := fmt.Sprintf("%s:%d %s, run %d", access.Location.Function, access.Location.Line, access.Verdict, access.Executed)
		for _, call := range slices.Concat(access.Stacks...) {
			text += " from " + call.Function
		}
		if got = append(got, text); !strings.Contains(access.Instruction, "load") {
			t.Errorf("%s is the instruction %q, want a load", text, access.Instruction)
		}
	}
	if want := []string{"unsure:3 suspect, run 1", "at:4 suspect, run 1 from unsure_caller"}; !slices.Equal(got, want) {
		t.Errorf("the suspects are %q, want %q", got, want)
	}
}

func TestCallerWithUnknownObjectClearsNothing(t *testing.T) {
	t.Parallel()
	program := irtest.C(t, `long *slots[8], *find(void), known[2];
		long from_table(long *p) { return p[1]; }
		long from_outside(long *p) { return p[1]; }
		long passed_on(long *p) { return p[1]; }
		long from_known(long *p) { return p[1]; }
		long between(long *p) { return passed_on(p); }
		int main(void) {
			long sum = from_outside(find()) + between(find()) + from_known(known);
			for (int i = 0; i < 8; i++) slots[i] = __builtin_calloc(2, 8);
			for (long i = 0; i < 3000000; i++) sum += from_table(slots[i & 7]);
			return sum;
		}`)
	var got []string
	for _, access := range scan(t, program, Options{Suspects: true}).Suspects {
		got = append(got, fmt.Sprint(access.Location.Function, " ", access.Verdict))
	}
	if want := []string{"from_table unexplored", "from_outside unexplored", "passed_on unexplored"}; !slices.Equal(got, want) {
		t.Errorf("the suspects are %q, want %q", got, want)
	}
}

// TestWitnesses compares with triggers.tsv, which holds the least n for which AddressSanitizer reports each error.
func TestWitnesses(t *testing.T) {
	t.Parallel()
	triggers, err := os.ReadFile("testdata/idioms/triggers.tsv")
	if err != nil {
		t.Fatal(err)
	}
	// These witnesses trigger the error too.
	others := map[string]string{"xmalloc_hooks.c": "-1", "queue_drain.c": "2"}
	for line := range strings.Lines(string(triggers)) {
		fields := strings.Fields(line)
		name, kind := fields[0], finding.Kind(fields[1])
		if filepath.Ext(name) != ".c" {
			continue
		}
		want := finding.Value{Name: "n", Value: cmp.Or(others[name], fields[2])}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			findings := scan(t, irtest.Files(t, []string{"testdata/idioms/" + name}), Options{}).Findings
			at := slices.IndexFunc(findings, func(f finding.Finding) bool { return f.Kind == kind })
			if at < 0 {
				t.Fatalf("no %s was found", kind)
			}
			if witness := findings[at].Evidence[0].Witness; !slices.Contains(witness, want) {
				t.Errorf("the witness is %v, want %v", witness, want)
			}
		})
	}
}
