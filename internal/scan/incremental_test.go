package scan

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/ir/irtest"
)

// rescan scans with an archive, checks that a fresh scan gives the same, and counts the functions that were run.
func rescan(t *testing.T, program *ir.Program, options Options, archive []byte) (result *Result, run int) {
	t.Helper()
	fresh := scan(t, program, options)
	options.Archives = [][]byte{archive}
	result = scan(t, program, options)
	same := *result
	same.Archive, same.Reused, same.Fresh = nil, 0, fresh.Fresh
	if !reflect.DeepEqual(&same, fresh) {
		t.Errorf("with an archive:\n%+v\nfresh:\n%+v", &same, fresh)
	}
	return result, result.Fresh
}

const edited = `#include <stdlib.h>
#include <string.h>
/*top*/
struct pair { int left, right; };
void outside(void);
static const int sizes[] = {4, 8};
static int last = 3;
static int three(void) { return 3; }
static int index_of(void) { return three(); }
int indexed(void) { char s[4] = {0}; return s[index_of()]; }
static void drop(char *p) { /*drop*/ }
static void keep(char *p) {}
static void (*const hooks[])(char *) = {keep, drop};
static void apply(void (*f)(char *), char *p) { /*apply*/ f(p); }
void applied(void) { char *p = malloc(1); apply(drop, p); free(p); }
void hooked(void) { char *p = malloc(1); hooks[0](p); free(p); }
static void release(char *p) { free(p); }
void released(void) { char *p = malloc(1); release(p); /*released*/ }
int sized(void) { char s[4] = {0}; return s[sizes[0] - 1]; }
int global(void) { char s[4] = {0}; return s[last]; }
static const char *word(void) { return "abc"; }
void copied(void) { char s[4]; strcpy(s, word()); /*copied*/ }
static int left(struct pair *p) { outside(); return p->left; }
int member(void) { struct pair p = {1, 2}; return left(&p); /*member*/ }
int odd(int n);
int even(int n) { return n ? odd(n - 1) : 1; }
int odd(int n) { return n ? even(n - 1) : 0; }
int fact(int n) { return n ? n * fact(n - 1) : 1; }
void root(int n) { char s[4]; if (n == 4) s[n] = 0; }
`

func TestRescanAfterAnEditEqualsAFreshScan(t *testing.T) {
	t.Parallel()
	const shift = "static int count; const char *first(void) { count++; return \"new\"; }\n"
	for name, edit := range map[string]struct {
		// changes are pairs of old and new text.
		changes []string
		// most bounds the functions that are run again, of 21.
		most, findings int
	}{
		"none":                    {nil, 0, 1},
		"lines move":              {[]string{"/*top*/", "\n\n"}, 0, 1},
		"the summary stays":       {[]string{"return 3;", "int x = 1; return x + 2;"}, 1, 1},
		"instructions shift":      {[]string{"{ free(p); }", "{ volatile int n = 0; if (n) n++; free(p); }"}, 1, 1},
		"the summary changes":     {[]string{"return 3;", "return 4;"}, 3, 2},
		"a callback":              {[]string{"/*drop*/", "free(p);"}, 4, 2},
		"a callee run in place":   {[]string{"/*apply*/", "free(p);"}, 2, 2},
		"a table of functions":    {[]string{"{keep, drop}", "{(void *)free, drop}"}, 3, 2},
		"a constant":              {[]string{"{4, 8}", "{5, 8}"}, 1, 2},
		"a literal":               {[]string{`"abc"`, `"abcd"`}, 2, 2},
		"a global's value":        {[]string{"last = 3", "last = 4"}, 1, 2},
		"a global gets a writer":  {[]string{"/*copied*/", "last = 9;"}, 2, 1},
		"a root gets a caller":    {[]string{"/*copied*/", "void root(int); root(0);"}, 2, 0},
		"a member's address":      {[]string{"/*copied*/", "void use(int *); use(&((struct pair *)s)->right);"}, 3, 1},
		"a cycle":                 {[]string{"even(n - 1) : 0", "even(n - 2) : 0"}, 2, 1},
		"a function goes":         {[]string{"{ return three(); }", "{ return 4; }"}, 2, 2},
		"numbers shift":           {[]string{"/*top*/", shift}, 3, 1},
		"callers of shifted code": {[]string{"/*top*/", shift, "/*released*/", "release(p);", "char s[4]; strcpy", "char s[3]; strcpy"}, 5, 3},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(t.TempDir(), "a.c")
			compile := func(text string) *ir.Program {
				if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
				return irtest.Files(t, []string{path})
			}
			options := Options{Jobs: 2, Suspects: true, Specs: []string{"release", "left", "word"}}
			before, _ := rescan(t, compile(edited), options, nil)
			after, run := rescan(t, compile(strings.NewReplacer(edit.changes...).Replace(edited)), options, before.Archive)
			if run > edit.most || len(after.Findings) != edit.findings {
				t.Errorf("%d functions were run and %d findings made, want at most %d, and %d", run, len(after.Findings), edit.most, edit.findings)
			}
		})
	}
}

// TestStoredSummariesServeAsFreshOnes runs every other function again, against what is stored of the rest.
func TestStoredSummariesServeAsFreshOnes(t *testing.T) {
	t.Parallel()
	for _, files := range programsIn(t, "testdata/cases") {
		t.Run(filepath.Base(files[0]), func(t *testing.T) {
			t.Parallel()
			program, options := irtest.Files(t, files), Options{Suspects: true}
			first := scan(t, program, Options{Suspects: true, Archives: [][]byte{}})
			if again, run := rescan(t, program, options, first.Archive); run != 0 || again.Archive != nil {
				t.Errorf("%d functions were run again", run)
			}
			// Asking for a function's specification changes its role.
			for i, proc := range program.Procs {
				if i%2 == 0 {
					options.Specs = append(options.Specs, proc.SourceName)
				}
			}
			rescan(t, program, options, first.Archive)
		})
	}
}

// TestStoredAnalysesFollowShiftedInstructions adds a statement to every other function, against what is stored of the rest.
func TestStoredAnalysesFollowShiftedInstructions(t *testing.T) {
	t.Parallel()
	opening := regexp.MustCompile(`(?m)^\w[^(=\n]*\(.*?\) \{`)
	for _, files := range programsIn(t, "testdata/cases") {
		if len(files) > 1 || filepath.Ext(files[0]) != ".c" {
			continue
		}
		t.Run(filepath.Base(files[0]), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(files[0])
			if err != nil {
				t.Fatal(err)
			}
			path := filepath.Join(t.TempDir(), "a.c")
			compile := func(shifted func(function int) bool) *ir.Program {
				function := 0
				if err := os.WriteFile(path, []byte(opening.ReplaceAllStringFunc(string(text), func(head string) string {
					if function++; shifted(function) {
						return head + " { volatile int added = 0; added++; }"
					}
					return head
				})), 0o600); err != nil {
					t.Fatal(err)
				}
				return irtest.Files(t, []string{path}, "-I", filepath.Dir(files[0]))
			}
			first := scan(t, compile(func(int) bool { return false }), Options{Suspects: true, Archives: [][]byte{}})
			rescan(t, compile(func(function int) bool { return function%2 == 1 }), Options{Suspects: true}, first.Archive)
		})
	}
}

func TestArchiveServesOnlyItsOwnSettings(t *testing.T) {
	t.Parallel()
	program := irtest.C(t, edited)
	first, all := rescan(t, program, Options{}, nil)
	for _, options := range []Options{
		{Loops: 1}, {Search: "dfs"}, {UncheckedMalloc: true}, {Build: "another"},
		{Declared: []Declaration{{Name: "outside", NoReturn: true}}},
	} {
		if _, run := rescan(t, program, options, first.Archive); run != all {
			t.Errorf("with %+v only %d of %d functions were run", options, run, all)
		}
	}
	if _, run := rescan(t, program, Options{Suspects: true}, first.Archive); run != 0 {
		t.Errorf("listing the suspects ran %d functions again", run)
	}
	damaged := slices.Clone(first.Archive)
	damaged[len(damaged)/2]++
	if _, run := rescan(t, program, Options{}, damaged); run != all {
		t.Errorf("with a damaged archive only %d of %d functions were run", run, all)
	}
}

func TestWorkCutShortByMemoryIsNotRemembered(t *testing.T) {
	t.Parallel()
	program := irtest.C(t, edited)
	squeezed := scan(t, program, Options{MemoryLimit: 1, Archives: [][]byte{}})
	if squeezed.Squeezed != squeezed.Analysed || len(squeezed.CutShort) != squeezed.Analysed || squeezed.Archive != nil {
		t.Errorf("got %+v", squeezed)
	}
}
