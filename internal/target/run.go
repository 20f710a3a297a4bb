// Package target runs the user's programs, and collects what their sanitizers report.
package target

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// relayEvery is how long a report may wait before the user sees it.
const relayEvery = 100 * time.Millisecond

// Program is a command to run with this process's input, output and terminal.
type Program struct {
	Args []string
	// Dir is empty for this process's own, and Variables are added to its environment.
	Dir       string
	Variables []string
	// Output, if set, takes all that it prints, and it then has no input.
	Output *os.File
	// Options are ASan's. The user's own ASAN_OPTIONS override them.
	Options []Option
	// Signals are those that this process receives, from [Signals]. They are passed on.
	Signals <-chan os.Signal
	// Relay receives what sanitizers print, in whole lines, as the program runs.
	Relay func(text string)
	Warn  func(message string)
}

// Result is how a program ended.
type Result struct {
	// ExitCode is 128 plus the signal's number if one killed the program.
	ExitCode int
	// Completed is false if the program was killed, or asked to stop.
	Completed bool
	// Logs holds what each process's sanitizer printed.
	Logs []string
	// HasSymbolizer says that one was there to turn addresses into lines.
	HasSymbolizer bool
}

// Run waits for the program to end. It fails only if the program cannot be started.
func Run(p Program) (Result, error) {
	logs, err := newLogs(userLogPath(os.Getenv), p.Relay, p.Warn)
	if err != nil {
		return Result{}, err
	}
	defer logs.remove()

	symbolizer := FindSymbolizer(os.Getenv)
	p.Variables = slices.Concat(p.Variables, sanitizerEnvironment(os.Getenv, p.Options, logs.prefix(), symbolizer))
	result, err := attend(p, logs.poll)
	if err == nil {
		result.Logs, result.HasSymbolizer = logs.finish(), symbolizer != ""
	}
	return result, err
}

// HasInput reports whether this process's standard input is a file or a pipe that has something in it.
func HasInput() bool {
	waiting, err := unix.IoctlGetInt(0, unix.TIOCINQ)
	return err == nil && waiting > 0
}

// Pass is Run with some more variables, and no interest in sanitizers.
func Pass(args, variables []string, signals <-chan os.Signal) (exitCode int, err error) {
	result, err := attend(Program{Args: args, Variables: variables, Signals: signals}, func() {})
	return result.ExitCode, err
}

// attend runs a command, passes signals on, and calls poll now and then.
func attend(p Program, poll func()) (Result, error) {
	args := p.Args
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = p.Dir, append(os.Environ(), p.Variables...)
	if cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr; p.Output != nil {
		// A group of its own lets a signal reach what a shell has started.
		cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = nil, p.Output, p.Output, &syscall.SysProcAttr{Setpgid: true}
	}
	if err := cmd.Start(); err != nil {
		return Result{}, ExplainStart(args[0], err)
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()

	ticker := time.NewTicker(relayEvery)
	defer ticker.Stop()
	for interrupted := false; ; {
		select {
		case <-ticker.C:
			poll()
		case received := <-p.Signals:
			if interrupted = true; p.Output == nil {
				Forward(received, cmd.Process)
			} else {
				_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // it may have ended
			}
		case err := <-ended:
			if cmd.ProcessState == nil {
				return Result{}, fmt.Errorf("cannot wait for %s: %w", args[0], err)
			}
			return Result{ExitCode: ExitCode(cmd.ProcessState), Completed: !interrupted && cmd.ProcessState.Exited()}, nil
		}
	}
}

// ExitCode is 128 plus the signal's number if one killed the process.
func ExitCode(state *os.ProcessState) int {
	if state != nil && !state.Exited() {
		return 128 + int(state.Sys().(syscall.WaitStatus).Signal())
	}
	return state.ExitCode()
}

// ExplainStart says why a program could not be started, and what to do.
func ExplainStart(program string, err error) error {
	advice := "Check that it is a program for this machine, or a script that starts with #!"
	switch {
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, exec.ErrDot):
		advice = "For a program in this directory, write ./" + program
	case errors.Is(err, fs.ErrNotExist):
		advice = "Check the path, and build the program first"
	case errors.Is(err, fs.ErrPermission):
		advice = "Check that it is a file that you may execute"
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return fmt.Errorf("cannot start %s: %w\n  %s", program, err, advice)
}

// CommandName is a command line, cut to a length that reports can show.
func CommandName(args []string) string {
	const longest = 120
	name := []rune(strings.Join(args, " "))
	if len(name) > longest {
		return string(name[:longest]) + "..."
	}
	return string(name)
}
