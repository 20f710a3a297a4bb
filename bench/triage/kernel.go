package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/triage/code"
)

// kernel explains the dumps that bench/kernel/crash has left in a folder, and fails if an object is wrong.
func kernel(ctx context.Context, args []string, scratch string, out io.Writer) error {
	flags := flag.NewFlagSet("triage kernel [OPTIONS] FOLDER", flag.ContinueOnError)
	compared := flags.Int("crash", 1, "compare the stacks of so many `dumps`, and the time to get them, with the program crash")
	fromLogs := flags.Bool("logs", false, "give memward the logs, and no dumps")
	l, err := openLab(flags, args, 1, scratch)
	if err != nil {
		return err
	}
	dumps, _ := filepath.Glob(filepath.Join(l.folder, "*.vmcore")) // it is a pattern
	modules := filepath.Join(l.folder, "modules")
	var causes hits
	objects := 0
	for _, dump := range dumps {
		name := strings.TrimSuffix(filepath.Base(dump), ".vmcore")
		source, _ := os.ReadFile(filepath.Join(modules, name+".c")) // then it has no labels
		object := regexp.MustCompile(`// object: (.*)`).FindSubmatch(source)
		if object == nil {
			continue
		}
		above, _, _ := strings.Cut(string(source), "// cause")
		cause := code.Parse(source).FunctionAt(strings.Count(above, "\n") + 1).Name
		given := []string{dump, "--binary", filepath.Join(l.folder, "vmlinux"), "--binary", filepath.Join(modules, name+".ko")}
		if *fromLogs {
			given[0] = filepath.Join(l.folder, name+".log")
		}
		r, _, err := l.triage(ctx, slices.Concat([]string{"explain", "--source", modules}, given)...)
		if err != nil {
			return err
		}
		f := r.Findings[0]
		found := f.Explanation.Object.Type + " " + f.Explanation.Object.Field
		causes.add(functionsOf(f.Causes), cause)
		objects += count(found == string(object[1]))
		fmt.Fprintf(out, "%s: %s (expected %s); %s has place %d\n", name, found, object[1], cause, slices.Index(functionsOf(f.Causes), cause)+1)
		if causes.bugs <= *compared && !*fromLogs {
			if err := l.compareWithCrash(ctx, given, out); err != nil {
				return err
			}
		}
	}
	fmt.Fprintf(out, "%d bugs: object and field right in %d; the cause's function first in %d, and in the top three in %d\n", causes.bugs, objects, causes.first, causes.three)
	if objects < max(1, causes.bugs) || causes.three*5 < causes.bugs*4 {
		return fmt.Errorf("too few of the dumps in %s are explained", l.folder)
	}
	return nil
}

// compareWithCrash wants the functions of memward's stack, but for inlined ones, to be in that of crash's bt, in the same order.
func (l lab) compareWithCrash(ctx context.Context, given []string, out io.Writer) error {
	started := time.Now()
	r, _, err := l.triage(ctx, given...)
	if err != nil {
		return err
	}
	ours, script := time.Since(started), filepath.Join(l.Dir, "commands")
	if err := os.WriteFile(script, []byte("bt -l\nquit\n"), 0o666); err != nil {
		return err
	}
	started = time.Now()
	said, err := l.Execute(ctx, "crash", "-s", "-i", script, given[2], given[0])
	if err != nil {
		return err
	}
	theirs, rest := time.Since(started), string(said.Stdout)
	var stack []string
	for _, step := range slices.Backward(r.Findings[0].Trace) {
		if step.Event == finding.Allocated || step.Event == finding.Freed {
			break
		}
		if step.Symbol != "" {
			continue
		}
		// crash has no name for a module's first function, and names the entry of system calls by a label in it.
		at := regexp.MustCompile(`(?:\] |RIP: )` + regexp.QuoteMeta(step.Function) + `(?:\b|_after_)|\] _MODULE_INIT_START_`).FindStringIndex(rest)
		if at == nil {
			return fmt.Errorf("crash has no %s after %v in its stack:\n%s%s", step.Function, stack, said.Stdout, said.Stderr)
		}
		stack, rest = append(stack, step.Function), rest[at[1]:]
	}
	_, err = fmt.Fprintf(out, "  crash has the same %d frames, after %.1f s against %.2f s: %.0f times\n", len(stack), theirs.Seconds(), ours.Seconds(), theirs.Seconds()/ours.Seconds())
	return err
}
