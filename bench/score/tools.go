package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/memward/memward/bench/suite"
	"github.com/memward/memward/internal/finding"
)

// tool is an analyser: how to run it on a case, and how to read what it says.
type tool struct {
	name, program string
	commands      func(*runner, suite.Case) [][]string
	parse         func(output) ([]warning, error)
}

// warning is a tool's report of a memory error.
type warning struct {
	kind    finding.Kind
	message string
	// places has the location, then the trace.
	places []finding.Location
}

func tools() []tool {
	return []tool{
		{"memward", "bin/memward", memwardCommands, parseMemward},
		{"clang", "clang-19", eachFile("--analyze", "--analyzer-output", "text", "-fno-caret-diagnostics",
			"-Xclang", "-analyzer-config", "-Xclang", "unroll-loops=true",
			"-Xclang", "-analyzer-checker=alpha.security.ArrayBoundV2,alpha.unix.cstring.OutOfBounds,alpha.security.taint.GenericTaint"), diagnostics(clangRules)},
		{"cppcheck", "cppcheck", cppcheckCommands, diagnostics(cppcheckRules)},
		{"gcc", "gcc", eachFile("-fanalyzer", "-fdiagnostics-plain-output", "-S", "-o", os.DevNull), diagnostics(gccRules)},
	}
}

// memwardCommands shares one workspace, so that support files are compiled once.
func memwardCommands(r *runner, c suite.Case) [][]string {
	scan := []string{"scan", "--format", "json", "--workspace", filepath.Join(r.scratch, "workspace")}
	return [][]string{slices.Concat(scan, r.memwardFlags, c.Files, c.Support, []string{"--"}, c.Flags)}
}

func eachFile(args ...string) func(*runner, suite.Case) [][]string {
	return func(_ *runner, c suite.Case) (commands [][]string) {
		for _, file := range c.Files {
			commands = append(commands, slices.Concat(args, c.Flags, []string{file}))
		}
		return commands
	}
}

func cppcheckCommands(_ *runner, c suite.Case) [][]string {
	args := []string{
		"--quiet", "--enable=warning",
		"--template={file}:{line}:{column}: warning: {message} [{id}]",
		"--template-location={file}:{line}:{column}: note: {info}",
	}
	// Of a compiler's flags, it knows only these.
	known := []string{"-D", "-U", "-I"}
	for i, flag := range c.Flags {
		if slices.Contains(known, flag[:min(2, len(flag))]) || i > 0 && slices.Contains(known, c.Flags[i-1]) {
			args = append(args, flag)
		}
	}
	return [][]string{slices.Concat(args, c.Files, c.Support)}
}

func parseMemward(out output) (warnings []warning, err error) {
	if out.exitCode > 1 {
		return nil, out.failure()
	}
	var report struct {
		Schema   int               `json:"schema"`
		Findings []finding.Finding `json:"findings"`
		Stats    finding.Stats     `json:"stats"`
	}
	if err := json.Unmarshal(out.stdout, &report); err != nil || report.Schema != 1 {
		return nil, fmt.Errorf("no report of schema 1: %w", out.failure())
	}
	for _, f := range report.Findings {
		w := warning{f.Kind, f.Message, []finding.Location{f.Location}}
		for _, step := range f.Trace {
			w.places = append(w.places, step.Location)
		}
		warnings = append(warnings, w)
	}
	if stats := report.Stats; stats.Files.Skipped+stats.Functions.Skipped > 0 {
		gaps := fmt.Sprint(slices.Concat(stats.SkippedFiles, stats.SkippedFunctions))
		first, _, _ := strings.Cut(gaps, "\n")
		err = fmt.Errorf("skipped %d files and %d functions: %s", stats.Files.Skipped, stats.Functions.Skipped, first)
	}
	return warnings, err
}
