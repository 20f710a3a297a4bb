// Package tool runs memward and its peers, reads their warnings and measures their cost.
package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/shlex"

	"github.com/memward/memward/internal/finding"
)

// Compiler is the clang that analyses, and that builds with ASan.
const Compiler = "clang-19"

// Tool is an analyser: how to run it, and how to read what it says.
type Tool struct {
	Name, Program string
	options       []string
	commands      func(options []string, in Input) [][]string
	parse         func(Output) Result
}

// Input is the code to analyse.
type Input struct {
	Dir          string
	Files, Flags []string
	Support      []string // given only to tools that look across files
	Workspace    string   // memward's
}

// Result is what a tool made of an input. A failed run may still have warnings.
type Result struct {
	Warnings []Warning
	Stats    finding.Stats // memward's
	Report   []byte        // memward's, as it was printed
	Failure  error
	Usage
}

// Memward is memward scan.
func Memward() Tool { return Tool{"memward", "bin/memward", nil, memwardCommands, parseMemward} }

// DefaultClang is clang's analyser as it comes. Times are compared with this, the cheaper form.
func DefaultClang() Tool {
	return Tool{"clang", Compiler, []string{"--analyze", "--analyzer-output", "text", "-fno-caret-diagnostics"}, eachFile, diagnostics(clangRules)}
}

// Clang also checks bounds. Findings are compared with this, the stronger form.
func Clang() Tool {
	return DefaultClang().With("-Xclang", "-analyzer-config", "-Xclang", "unroll-loops=true",
		"-Xclang", "-analyzer-checker=alpha.security.ArrayBoundV2,alpha.unix.cstring.OutOfBounds,alpha.security.taint.GenericTaint")
}

// Cppcheck is cppcheck with its warnings on.
func Cppcheck() Tool {
	return Tool{"cppcheck", "cppcheck", []string{
		"--quiet", "--enable=warning",
		"--template={file}:{line}:{column}: warning: {message} [{id}]",
		"--template-location={file}:{line}:{column}: note: {info}",
	}, cppcheckCommands, diagnostics(cppcheckRules)}
}

// GCC is gcc's analyser.
func GCC() Tool {
	return Tool{"gcc", "gcc", []string{"-fanalyzer", "-fdiagnostics-plain-output", "-S", "-o", os.DevNull}, eachFile, diagnostics(gccRules)}
}

// All gives every tool in the form whose findings are compared.
func All() []Tool { return []Tool{Memward(), Clang(), Cppcheck(), GCC()} }

// With gives the tool with more options.
func (t Tool) With(options ...string) Tool {
	t.options = slices.Concat(t.options, options)
	return t
}

// AddFlags defines --NAME and --NAME-flags, which set the tool's program and add to its options.
func (t *Tool) AddFlags(flags *flag.FlagSet) {
	flags.StringVar(&t.Program, t.Name, t.Program, "the `program` to run as "+t.Name)
	flags.Func(t.Name+"-flags", "more `flags` for "+t.Name, func(text string) error {
		options, err := shlex.Split(text)
		*t = t.With(options...)
		return err
	})
}

// Locate makes the tools' programs independent of the directory that they run in.
func Locate(tools ...*Tool) (err error) {
	for _, t := range tools {
		if t.Program, err = exec.LookPath(t.Program); err == nil {
			t.Program, err = filepath.Abs(t.Program)
		}
		if err != nil {
			return fmt.Errorf("%w\n  Build or install it, or say where it is with --%s", err, t.Name)
		}
	}
	return nil
}

// Run analyses the inputs, one after another.
func (t Tool) Run(ctx context.Context, inputs ...Input) (total Result) {
	for _, in := range inputs {
		for _, args := range t.commands(t.options, in) {
			out, err := Shell{Dir: in.Dir}.Execute(ctx, append([]string{t.Program}, args...)...)
			result := Result{Failure: err}
			if err == nil {
				result = t.parse(out)
			}
			total.Add(out.Usage)
			total.Warnings = append(total.Warnings, result.Warnings...)
			total.Stats, total.Report, total.Failure = result.Stats, result.Report, cmp.Or(total.Failure, result.Failure)
		}
	}
	return total
}

func memwardCommands(options []string, in Input) [][]string {
	scan := []string{"scan", "--format", "json", "--workspace", in.Workspace}
	return [][]string{slices.Concat(scan, options, in.Files, in.Support, []string{"--"}, in.Flags)}
}

func eachFile(options []string, in Input) (commands [][]string) {
	for _, file := range in.Files {
		commands = append(commands, slices.Concat(options, in.Flags, []string{file}))
	}
	return commands
}

func cppcheckCommands(options []string, in Input) [][]string {
	args := slices.Clone(options)
	// Of a compiler's flags, it knows only these.
	known := []string{"-D", "-U", "-I"}
	for i, flag := range in.Flags {
		if slices.Contains(known, flag[:min(2, len(flag))]) || i > 0 && slices.Contains(known, in.Flags[i-1]) {
			args = append(args, flag)
		}
	}
	return [][]string{slices.Concat(args, in.Files, in.Support)}
}

func parseMemward(out Output) Result {
	if out.ExitCode > 1 {
		return Result{Failure: out.Failure()}
	}
	var report struct {
		Schema   int               `json:"schema"`
		Findings []finding.Finding `json:"findings"`
		Stats    finding.Stats     `json:"stats"`
	}
	if err := json.Unmarshal(out.Stdout, &report); err != nil || report.Schema != 1 {
		return Result{Failure: fmt.Errorf("no report of schema 1: %w", out.Failure())}
	}
	result := Result{Stats: report.Stats, Report: out.Stdout}
	for _, f := range report.Findings {
		w := Warning{Kind: f.Kind, Message: f.Message, Places: []finding.Location{f.Location}}
		for _, step := range f.Trace {
			w.Places = append(w.Places, step.Location)
		}
		for _, evidence := range f.Evidence {
			w.Witness = append(w.Witness, evidence.Witness...)
		}
		result.Warnings = append(result.Warnings, w)
	}
	if stats := report.Stats; stats.Files.Skipped+stats.Functions.Skipped > 0 {
		gaps := fmt.Sprint(slices.Concat(stats.SkippedFiles, stats.SkippedFunctions))
		first, _, _ := strings.Cut(gaps, "\n")
		result.Failure = fmt.Errorf("skipped %d files and %d functions: %s", stats.Files.Skipped, stats.Functions.Skipped, first)
	}
	return result
}
