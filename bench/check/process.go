package main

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

// runPinned runs a contestant on one CPU, with its output in files of the folder.
// When the context ends it is interrupted, and killed if it does not leave.
func runPinned(ctx context.Context, c contestant, cpu, folder string) error {
	stdout, err := os.Create(filepath.Join(folder, "stdout"))
	if err != nil {
		return err
	}
	defer stdout.Close()
	stderr, err := os.Create(filepath.Join(folder, "stderr"))
	if err != nil {
		return err
	}
	defer stderr.Close()
	dir, args := c.command()
	command := exec.CommandContext(ctx, "taskset", slices.Concat([]string{"-c", cpu}, args)...)
	command.Dir, command.Stdout, command.Stderr = dir, stdout, io.MultiWriter(&lineWriter{hear: c.hear}, stderr)
	command.Env = append(os.Environ(), "LC_ALL=C")
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	command.WaitDelay = 20 * time.Second
	if err := command.Start(); err != nil {
		return err
	}
	err = command.Wait()
	_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) // no child may take time from the next trial
	// memward exits with 1 when it has findings, but AFL++ never ends by itself.
	_, endless := c.(aflRun)
	if code := command.ProcessState.ExitCode(); ctx.Err() != nil || !endless && !c.began().IsZero() && (code == 0 || code == 1) {
		return nil
	}
	return errors.Join(fmt.Errorf("it ended too soon; see %s", folder), err)
}

// lineWriter passes on each whole line.
type lineWriter struct {
	hear func(string)
	rest string
}

func (w *lineWriter) Write(text []byte) (int, error) {
	lines := strings.Split(w.rest+string(text), "\n")
	for _, line := range lines[:len(lines)-1] {
		w.hear(line)
	}
	w.rest = lines[len(lines)-1]
	return len(text), nil
}
