package scan

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/ir/irtest"
)

// TestCases scans each source file and each folder of testdata/cases as one program, and compares
// the findings with these comments:
//
//	// want: KIND ["REGEXP"]   a finding has this line as its location or in its trace, and such a message
//	// miss: KIND              there is an error here that is known to be missed
//	// alarm: KIND             a known false alarm has this line
//	// options: NAME...        on the first line; the only name is unchecked-malloc
//
// Each comment stands for one finding, and any other finding fails the test.
func TestCases(t *testing.T) { runCases(t, "testdata/cases") }

// TestIdioms scans idioms that analysers often get wrong. In each, bad has one error and good has none.
func TestIdioms(t *testing.T) { runCases(t, "testdata/idioms") }

func runCases(t *testing.T, directory string) {
	t.Parallel()
	for _, files := range programsIn(t, directory) {
		name, _, _ := strings.Cut(strings.TrimPrefix(files[0], absolute(t, directory)+"/"), "/")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			marks, options := readMarks(t, files)
			result := scan(t, irtest.Files(t, files), options)
			for _, skipped := range result.Skipped {
				t.Errorf("%s was skipped: %s", skipped.Location.Function, skipped.Reason)
			}
			for _, complaint := range compare(marks, result.Findings) {
				t.Error(complaint)
			}
		})
	}
}

func scan(t *testing.T, program *ir.Program, options Options) *Result {
	t.Helper()
	options.Z3 = cmp.Or(options.Z3, "z3")
	result, err := Run(t.Context(), program, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func absolute(t *testing.T, path string) string {
	t.Helper()
	path, err := filepath.Abs(path)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// programsIn returns the source files of each program in a directory.
func programsIn(t *testing.T, directory string) (programs [][]string) {
	t.Helper()
	entries, err := os.ReadDir(directory)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		path := absolute(t, filepath.Join(directory, entry.Name()))
		if entry.IsDir() {
			programs = append(programs, slices.Concat(programsIn(t, path)...))
		} else if extension := filepath.Ext(path); extension == ".c" || extension == ".cpp" {
			programs = append(programs, []string{path})
		}
	}
	if len(programs) == 0 {
		t.Fatalf("%s holds no source file", directory)
	}
	return programs
}

// mark is one want, miss or alarm comment.
type mark struct {
	verb    string
	kind    finding.Kind
	message *regexp.Regexp
	file    string
	line    int
}

func readMarks(t *testing.T, files []string) (marks []mark, options Options) {
	t.Helper()
	pattern := regexp.MustCompile(`// (want|miss|alarm): (\S*)(?: "([^"]*)")?`)
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		lines := strings.Split(string(text), "\n")
		if names, found := strings.CutPrefix(lines[0], "// options: "); found {
			if options.UncheckedMalloc = names == "unchecked-malloc"; !options.UncheckedMalloc {
				t.Fatalf("%s: unknown options %q", file, names)
			}
		}
		for i, line := range lines {
			for _, match := range pattern.FindAllStringSubmatch(line, -1) {
				kind := finding.Kind(match[2])
				if !slices.Contains(finding.Kinds(), kind) {
					t.Fatalf("%s:%d: unknown kind %q", file, i+1, kind)
				}
				marks = append(marks, mark{match[1], kind, regexp.MustCompile(match[3]), file, i + 1})
			}
		}
	}
	return marks, options
}

func (m mark) at(l finding.Location) bool { return l.File == m.file && l.Line == m.line }

func (m mark) locates(f finding.Finding) bool { return f.Kind == m.kind && m.at(f.Location) }

func (m mark) inTrace(f finding.Finding) bool {
	return f.Kind == m.kind && slices.ContainsFunc(f.Trace, func(s finding.Step) bool { return m.at(s.Location) })
}

// compare pairs marks with findings, by location first because traces overlap, and describes what is wrong.
func compare(marks []mark, findings []finding.Finding) (complaints []string) {
	marks, findings = slices.Clone(marks), slices.Clone(findings)
	complain := func(m mark, format string, args ...any) {
		complaints = append(complaints, fmt.Sprintf("%s:%d: ", filepath.Base(m.file), m.line)+fmt.Sprintf(format, args...))
	}
	for _, fits := range []func(mark, finding.Finding) bool{mark.locates, mark.inTrace} {
		marks = slices.DeleteFunc(marks, func(m mark) bool {
			at := slices.IndexFunc(findings, func(f finding.Finding) bool { return fits(m, f) })
			switch {
			case at < 0:
				return false
			case m.verb == "miss":
				complain(m, "the %s is now found: change miss to want", m.kind)
			case !m.message.MatchString(findings[at].Message):
				complain(m, "the message %q does not match %q", findings[at].Message, m.message)
			}
			findings = slices.Delete(findings, at, at+1)
			return true
		})
	}
	for _, m := range marks {
		switch m.verb {
		case "want":
			complain(m, "no %s was found", m.kind)
		case "alarm":
			complain(m, "the false %s is gone: remove the comment", m.kind)
		}
	}
	for _, f := range findings {
		complaints = append(complaints, describe(f))
	}
	return complaints
}

func describe(f finding.Finding) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s:%d: unexpected %s: %s", filepath.Base(f.Location.File), f.Location.Line, f.Kind, f.Message)
	for _, step := range f.Trace {
		fmt.Fprintf(&text, "\n  %s:%d %s: %s", filepath.Base(step.File), step.Line, step.Function, step.Message)
	}
	return text.String()
}
