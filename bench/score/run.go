package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/memward/memward/bench/suite"
)

// run is what a tool made of a case. A failed run may still have warnings.
type run struct {
	warnings []warning
	cpu      time.Duration
	failure  error
}

// output is what a command left behind.
type output struct {
	stdout, stderr []byte
	exitCode       int
}

// failure explains an unexpected exit code with the most telling line of standard error.
func (o output) failure() error {
	lines := strings.Split(strings.TrimSpace(string(o.stderr)+"\n"+string(o.stdout)), "\n")
	telling := max(0, slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "error") }))
	return fmt.Errorf("exit code %d: %s", o.exitCode, lines[telling])
}

// runner runs one tool.
type runner struct {
	*options
	tool                        tool
	program, directory, scratch string
}

func newRunners(o *options, directory, scratch string) (runners []*runner, err error) {
	for _, t := range tools() {
		if !slices.Contains(o.tools, t.name) {
			continue
		}
		program, err := exec.LookPath(*o.programs[t.name])
		if err == nil {
			program, err = filepath.Abs(program)
		}
		if err != nil {
			return nil, fmt.Errorf("%w\n  Build or install it, or say where it is with --%s", err, t.name)
		}
		runners = append(runners, &runner{o, t, program, directory, scratch})
	}
	return runners, nil
}

func (r *runner) runAll(ctx context.Context, cases []suite.Case) []run {
	runs := make([]run, len(cases))
	var group errgroup.Group
	group.SetLimit(r.jobs)
	for i, c := range cases {
		group.Go(func() error {
			runs[i] = r.run(ctx, c)
			return nil
		})
	}
	_ = group.Wait() // failures are in the runs
	return runs
}

func (r *runner) run(ctx context.Context, c suite.Case) (result run) {
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	for _, args := range r.tool.commands(r, c) {
		out, cpu, err := r.execute(ctx, args)
		result.cpu += cpu
		if err == nil {
			var warnings []warning
			warnings, err = r.tool.parse(out)
			result.warnings = append(result.warnings, warnings...)
		}
		if result.failure == nil {
			result.failure = err
		}
	}
	return result
}

// execute's CPU time includes the children that the command waited for.
func (r *runner) execute(ctx context.Context, args []string) (output, time.Duration, error) {
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(ctx, r.program, args...)
	command.Dir, command.Stdout, command.Stderr = r.directory, &stdout, &stderr
	command.Env = append(os.Environ(), "LC_ALL=C")
	// A group of its own lets a time-out end its children too.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	command.WaitDelay = time.Second
	err := command.Run()
	state := command.ProcessState
	if state == nil {
		return output{}, 0, err
	}
	cpu := state.UserTime() + state.SystemTime()
	switch {
	case state.Exited():
		return output{stdout.Bytes(), stderr.Bytes(), state.ExitCode()}, cpu, nil
	case ctx.Err() != nil:
		return output{}, cpu, fmt.Errorf("timed out after %s", r.timeout)
	}
	return output{}, cpu, err
}
