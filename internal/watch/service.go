package watch

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/memward/memward/internal/target"
	"github.com/memward/memward/internal/watch/alarm"
	"github.com/memward/memward/internal/watch/capture"
	"github.com/memward/memward/internal/watch/event"
	"github.com/memward/memward/internal/watch/process"
	"github.com/memward/memward/internal/watch/stacks"
)

// runCommand is Run for a service that it starts. When the context ends, that is told to stop.
func runCommand(ctx context.Context, stop func(), o Options) (Outcome, error) {
	cmd := exec.Command(o.Command[0], o.Command[1:]...)
	if err := checkProgram(cmd.Path); err != nil {
		return Outcome{}, fmt.Errorf("cannot watch %s: %w", o.Command[0], err)
	}
	runtime, variables, conclude, err := o.Labels.prepare()
	if err != nil {
		return Outcome{}, err
	}
	defer conclude()
	o.Launched, o.WithoutBPF = serviceProcesses, o.WithoutBPF || o.Labels.DropOneIn > 0
	c := capture.Open(o.Options)
	defer c.Close()

	signals, release := target.Signals()
	defer release()
	requests := make(chan os.Signal, 8)
	signal.Notify(requests, syscall.SIGUSR1, syscall.SIGUSR2)
	defer signal.Stop(requests)
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // then only a daemon's end is missed
	header := event.Header{Subject: target.CommandName(o.Command), Epoch: o.Epoch, DropOneIn: uint64(o.Labels.DropOneIn)}
	header.Way, err = c.Launch(runtime, func(variable string) error {
		cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Env = os.Stdin, os.Stdout, os.Stderr, slices.Concat(os.Environ(), variables, []string{variable})
		if err := cmd.Start(); err != nil {
			return target.ExplainStart(o.Command[0], err)
		}
		return nil
	})
	if err != nil {
		c.Detach()
		return Outcome{}, err
	}
	watching, ended := context.WithCancel(context.WithoutCancel(ctx))
	var exitCode int
	go func() {
		exitCode = attend(ctx, cmd, signals, requests)
		ended()
	}()
	s := newSession(o, header)
	s.conclude = conclude
	outcome, err := s.follow(watching, c, stop)
	outcome.ExitCode = exitCode
	return outcome, err
}

// checkProgram passes over what is no ELF file, such as a script.
func checkProgram(path string) error {
	file, err := os.Open(path)
	if err != nil || !strings.Contains(path, "/") {
		return nil
	}
	program, err := stacks.NewModule(file, path)
	if err != nil {
		return nil
	}
	defer program.Close()
	return capture.WhyNotPreloaded(program)
}

// serviceProcesses lists the command, and the daemons that it has left to this process.
func serviceProcesses() []process.ID {
	return slices.DeleteFunc(process.Self().Children(), func(id process.ID) bool {
		state, err := id.State()
		return err != nil || state.HasExited || alarm.IsCommand(id)
	})
}

// attend passes signals on until the service ends. A command that exits with 0 of its own accord may have left a daemon.
func attend(ctx context.Context, cmd *exec.Cmd, signals, requests <-chan os.Signal) (exitCode int) {
	exited := make(chan int, 1)
	go func() {
		_ = cmd.Wait() // the state tells
		exited <- target.ExitCode(cmd.ProcessState)
	}()
	isRunning, isStopping, timeIsUp, zombies := true, false, ctx.Done(), []process.ID(nil)
	send := func(deliver func(*os.Process)) {
		if isRunning {
			deliver(cmd.Process)
			return
		}
		for _, id := range serviceProcesses() {
			if daemon, err := os.FindProcess(int(id)); err == nil {
				deliver(daemon)
				_ = daemon.Release() // it is only a handle
			}
		}
	}
	ticker := time.NewTicker(200 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case exitCode = <-exited:
			if timeIsUp == nil && exitCode == 128+int(syscall.SIGTERM) {
				exitCode = 0
			}
			if isRunning = false; exitCode != 0 || isStopping {
				return exitCode
			}
		case received := <-signals:
			isStopping = isStopping || received != syscall.SIGHUP
			// A daemon has left the terminal, and so has not had the key's signal.
			if isRunning {
				target.Forward(received, cmd.Process)
			} else {
				send(func(p *os.Process) { _ = p.Signal(received) })
			}
		case received := <-requests:
			send(func(p *os.Process) { _ = p.Signal(received) }) // it may have ended just now
		case <-timeIsUp:
			timeIsUp, isStopping = nil, true
			send(func(p *os.Process) { _ = p.Signal(syscall.SIGTERM) })
		case <-ticker.C:
			zombies = reap(zombies)
		}
		if !isRunning && len(serviceProcesses()) == 0 {
			return 0
		}
	}
}

// reap takes the zombies that were there the last time too. One that other code waits for never stays so long.
func reap(before []process.ID) (zombies []process.ID) {
	for _, id := range process.Self().Children() {
		if state, err := id.State(); err != nil || !state.HasExited {
			continue
		} else if slices.Contains(before, id) {
			_, _ = unix.Wait4(int(id), nil, unix.WNOHANG|unix.WALL, nil) // no one wants its status
		} else {
			zombies = append(zombies, id)
		}
	}
	return zombies
}
