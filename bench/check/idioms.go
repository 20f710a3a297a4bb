package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/memward/memward/bench/console"
	"github.com/memward/memward/bench/suite"
	"github.com/memward/memward/bench/tool"
	"github.com/memward/memward/internal/finding"
)

// idioms counts the marked files whose bug memward check confirms with no program to run.
func idioms(ctx context.Context, args []string, scratch string, out io.Writer) error {
	flags := flag.NewFlagSet("check idioms [OPTIONS]", flag.ContinueOnError)
	memward := tool.Memward()
	flags.StringVar(&memward.Program, "memward", memward.Program, "the `program` to measure")
	folder := flags.String("folder", "internal/scan/testdata/idioms", "the `folder` of marked files")
	triggers := flags.String("triggers", "", "take only the files in the first column of this `file`, such as the folder's triggers.tsv")
	if err := console.Parse(flags, args, 0); err != nil {
		return err
	}
	cases, err := markedCases(*folder, *triggers)
	if err := errors.Join(err, tool.Locate(&memward)); err != nil {
		return err
	}
	var confirmed, strays int
	var failed error
	for _, c := range cases {
		findings, err := checkAlone(ctx, memward.Program, filepath.Join(*folder, c.Name), scratch)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		verdict, unmarked := gradeIdiom(c, findings)
		if err != nil {
			verdict, failed = "failed: "+err.Error(), console.ErrFailed
		} else if verdict == string(finding.Confirmed) {
			confirmed++
		}
		fmt.Fprintf(out, "%-28s %s\n", c.Name, verdict)
		for _, f := range unmarked {
			fmt.Fprintf(out, "  confirmed with no mark: %s at line %d\n", f.Kind, f.Location.Line)
		}
		strays += len(unmarked)
	}
	fmt.Fprintf(out, "%d of %d confirmed; %d confirmed findings match no mark\n", confirmed, len(cases), strays)
	return failed
}

func markedCases(folder, triggers string) (chosen []suite.Case, err error) {
	marked, err := suite.Load(folder)
	if err != nil || triggers == "" {
		return marked.Cases, err
	}
	rows, err := os.ReadFile(triggers)
	for row := range strings.Lines(string(rows)) {
		name, _, _ := strings.Cut(strings.TrimSpace(row), "\t")
		at := slices.IndexFunc(marked.Cases, func(c suite.Case) bool { return c.Name == name })
		if at < 0 {
			return nil, fmt.Errorf("%s names %q, which is not in %s", triggers, name, folder)
		}
		chosen = append(chosen, marked.Cases[at])
	}
	return chosen, err
}

// checkAlone runs memward check on a copy of a file, in a folder and a workspace of its own.
func checkAlone(ctx context.Context, memward, path, scratch string) ([]finding.Finding, error) {
	dir, err := os.MkdirTemp(scratch, "idiom-")
	if err != nil {
		return nil, err
	}
	source, err := os.ReadFile(path)
	if err := errors.Join(err, os.WriteFile(filepath.Join(dir, filepath.Base(path)), source, 0o644)); err != nil {
		return nil, err
	}
	compiler := "c++"
	if filepath.Ext(path) == ".c" {
		compiler = "cc"
	}
	out, err := tool.Shell{Dir: dir, Env: []string{"MEMWARD_WORKSPACE=" + dir + "-workspace"}}.
		Execute(ctx, memward, "check", "--build", compiler+" -c "+filepath.Base(path), "--format", "json")
	if err != nil {
		return nil, err
	}
	var report finding.Report
	if out.ExitCode > 1 || json.Unmarshal(out.Stdout, &report) != nil {
		return nil, out.Failure()
	}
	return report.Findings, nil
}

// gradeIdiom gives the best status of a finding at a mark, and the confirmed findings that match no mark.
func gradeIdiom(c suite.Case, findings []finding.Finding) (verdict string, unmarked []finding.Finding) {
	verdict = "missed"
	for _, f := range findings {
		w := tool.Warning{Places: []finding.Location{f.Location}}
		for _, step := range f.Trace {
			w.Places = append(w.Places, step.Location)
		}
		matches := slices.ContainsFunc(c.Marks, func(m suite.Mark) bool { return m.Kind == string(f.Kind) && w.Mentions(c.Name, m.Line) })
		if matches && verdict != string(finding.Confirmed) {
			verdict = string(f.Status)
		} else if !matches && f.Status == finding.Confirmed {
			unmarked = append(unmarked, f)
		}
	}
	return verdict, unmarked
}
