package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/google/shlex"
	"github.com/spf13/cobra"

	"github.com/memward/memward/internal/check"
	"github.com/memward/memward/internal/fuzz"
	"github.com/memward/memward/internal/settings"
)

// usualMemoryLimit is libFuzzer's.
const usualMemoryLimit = 2 << 30

// fuzzTarget is the flags by which fuzz and its commands name a program.
type fuzzTarget struct {
	console              *console
	program, commandLine string
	writable, libraries  []string
}

// fuzzJob is a program with the settings to run it by.
type fuzzJob struct {
	check.Execution
	target fuzz.Target
}

func addFuzzTarget(cmd *cobra.Command, console *console) *fuzzTarget {
	t := &fuzzTarget{console: console}
	cmd.Flags().StringVarP(&t.program, "program", "p", "", "run `PROGRAM`, in place of naming it after --")
	cmd.Flags().StringVarP(&t.commandLine, "target-cmdline", "c", "", "give the program `ARGS`, such as '-a @@'; without -p, the first is the program")
	cmd.Flags().StringArrayVar(&t.writable, "writable", nil, "let the program also write in `DIR` (repeatable)")
	cmd.Flags().StringArrayVar(&t.libraries, "patch-library", nil, "with a plain binary, also take coverage from the shared library `FILE` (repeatable)")
	addSettings(cmd, "timeout", "memory-limit")
	cmd.Flag("memory-limit").Usage = "call an input out of memory when the program has `SIZE` resident (default 2G)"
	return t
}

// resolve parts a command's own operands from the program's command line. Without --, the first so many are its own.
func (t *fuzzTarget) resolve(cmd *cobra.Command, args []string, own int) (operands []string, job fuzzJob, err error) {
	if own = min(own, len(args)); cmd.ArgsLenAtDash() >= 0 {
		own = cmd.ArgsLenAtDash()
	}
	if job.Args, err = t.command(args[own:]); err != nil {
		return nil, job, err
	}
	if job.Settings, job.Dir, err = loadSettingsFrom(cmd, settings.WithAliases(os.Getenv)); err != nil {
		return nil, job, err
	}
	s := job.Settings
	job.Observer, t.console.path = t.console, viewOptions(s, job.Dir).Path
	job.target = fuzz.Target{Args: job.Args, Dir: job.Dir, Writable: t.writable, Libraries: t.libraries,
		Timeout: s.Fuzz.Timeout, MemoryLimit: cmp.Or(s.MemoryLimit, usualMemoryLimit),
		MaxLen: s.Fuzz.MaxLen, Threads: cmp.Or(s.Fuzz.Threads, s.Jobs), Warn: t.console.Warn}
	return args[:own:own], job, nil
}

// command joins -p, -c or PROGRAM_ARGS, and the words after --.
func (t *fuzzTarget) command(words []string) ([]string, error) {
	if t.program != "" {
		words = slices.Concat([]string{t.program}, words)
	}
	line := t.commandLine
	if len(words) > 1 && line != "" {
		return nil, errors.New("the program's arguments are given twice\n  Use either -c or the words after --")
	} else if len(words) <= 1 {
		line = cmp.Or(line, os.Getenv("PROGRAM_ARGS"))
	}
	args, err := shlex.Split(line)
	if err != nil {
		return nil, fmt.Errorf("cannot split the arguments '%s': %w\n  Close each quote", line, err)
	}
	// A whole command line is as welcome as the arguments alone.
	if len(words) > 0 && len(args) > 0 && sameFile(args[0], words[0]) {
		args = args[1:]
	}
	if words = append(words, args...); len(words) == 0 {
		return nil, errors.New("there is no program to run\n  Name it after --, as in: memward fuzz -s seeds -o out -- ./target @@")
	}
	return words, nil
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a) // what is missing is the same as nothing
	second, _ := os.Stat(b)
	return a == b || os.SameFile(first, second)
}

func megabytes(bytes int64) string { return fmt.Sprintf("%dM", bytes>>20) }
