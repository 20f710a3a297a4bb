package build

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const shell = "/bin/sh"

// shellJob is a shell command to run while watching the programs it starts.
type shellJob struct {
	script string
	dir    string
	// variables are added to the environment.
	variables []string
	output    *os.File
	// onExec is called for each program, which waits meanwhile. It reports
	// whether the programs that this one runs are of interest.
	onExec func(pid int) bool
}

// watchBuild runs the request's command, and gives how it ended.
func watchBuild(ctx context.Context, request Request, onExec func(pid int) bool) (syscall.WaitStatus, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		if request.Output != nil {
			_, _ = io.Copy(request.Output, reader)
		}
		_, _ = io.Copy(io.Discard, reader) // a broken Output must not stall the build
	}()

	job := shellJob{script: request.Command, dir: request.Dir, variables: request.Environment, output: writer, onExec: onExec}
	status, err := runTraced(ctx, job)
	if errors.Is(err, errTraceRefused) {
		status, err = runPreloaded(ctx, job, request.Toolchain.Clang)
	}
	writer.Close()
	_ = reader.SetReadDeadline(time.Now().Add(2 * time.Second)) // a daemon may hold the pipe open
	<-copied
	return status, err
}

// environment has each name once, as a program may take the first or the last.
func (j shellJob) environment() []string {
	return (&exec.Cmd{Env: append(os.Environ(), j.variables...)}).Environ()
}

// runningCommand reads what a process that has just started was asked to do.
func runningCommand(pid int) (c command, executable string, err error) {
	proc := fmt.Sprintf("/proc/%d/", pid)
	line, err := os.ReadFile(proc + "cmdline")
	if err != nil {
		return c, "", err
	}
	if c.dir, err = os.Readlink(proc + "cwd"); err != nil {
		return c, "", err
	}
	if executable, err = os.Readlink(proc + "exe"); err != nil {
		return c, "", err
	}
	c.args = strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00")
	// The real name tells a compiler behind an alias, and where a cross compiler is installed.
	if name := filepath.Base(executable); name == c.program() || compilerName.MatchString(name) && !c.isBuildTool() {
		c.args[0] = executable
	}
	if c.isBuildTool() {
		environment, _ := os.ReadFile(proc + "environ") // without it, only CPATH and its kin are lost
		c.env = strings.Split(string(environment), "\x00")
	}
	return c, executable, nil
}

// appendToVariable adds an item to an environment variable that is a list with colons.
func appendToVariable(env []string, name, item string) []string {
	i := slices.IndexFunc(env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
	if i < 0 {
		return append(env, name+"="+item)
	}
	env[i] += ":" + item
	return env
}
