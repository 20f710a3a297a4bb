package tool

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Usage is what commands cost, with the children that they waited for.
type Usage struct {
	CPU, Wall time.Duration
	// PeakMB is the resident size of the largest single process.
	PeakMB float64
}

// Add counts a command that ran after the others.
func (u *Usage) Add(next Usage) {
	*u = Usage{u.CPU + next.CPU, u.Wall + next.Wall, max(u.PeakMB, next.PeakMB)}
}

// Output is what a command left behind.
type Output struct {
	Stdout, Stderr []byte
	ExitCode       int
	Usage
}

// Failure explains an unexpected exit code with the most telling line of standard error.
func (o Output) Failure() error {
	lines := strings.Split(strings.TrimSpace(string(o.Stderr)+"\n"+string(o.Stdout)), "\n")
	telling := max(0, slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "error") }))
	return fmt.Errorf("exit code %d: %s", o.ExitCode, lines[telling])
}

// Shell is where commands run.
type Shell struct {
	Dir string
	Env []string // added to ours
}

// Execute runs a command. Any exit code is a success; a signal is not.
func (s Shell) Execute(ctx context.Context, args ...string) (Output, error) {
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Dir, command.Stdout, command.Stderr = s.Dir, &stdout, &stderr
	command.Env = slices.Concat(os.Environ(), []string{"LC_ALL=C"}, s.Env)
	// A group of its own lets a time-out end its children too.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	command.WaitDelay = time.Second
	start := time.Now()
	err := command.Run()
	state := command.ProcessState
	if state == nil {
		return Output{}, err
	}
	usage := Usage{state.UserTime() + state.SystemTime(), time.Since(start), float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024}
	switch {
	case state.Exited():
		return Output{stdout.Bytes(), stderr.Bytes(), state.ExitCode(), usage}, nil
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	}
	return Output{Usage: usage}, err
}

// Must runs a command that has to exit with 0.
func (s Shell) Must(ctx context.Context, args ...string) (Output, error) {
	out, err := s.Execute(ctx, args...)
	if err == nil && out.ExitCode != 0 {
		err = out.Failure()
	}
	if err != nil {
		return out, fmt.Errorf("in %s, %s: %w", s.Dir, strings.Join(args, " "), err)
	}
	return out, nil
}

// Script runs shell commands, which must all succeed.
func (s Shell) Script(ctx context.Context, script string) error {
	_, err := s.Must(ctx, "sh", "-ec", script)
	return err
}
