package execute

import (
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const startTimeout = 20 * time.Second

// channel is a pair of pipes to a fork server. Reads block in the kernel: Go's poller would cost two more wake-ups each.
type channel struct{ commands, answers *os.File }

// newChannel also gives the server's ends, which are closed once it has them.
func newChannel() (ours, theirs channel, err error) {
	var down, up [2]int
	if err := errors.Join(syscall.Pipe2(down[:], syscall.O_CLOEXEC), syscall.Pipe2(up[:], syscall.O_CLOEXEC)); err != nil {
		return ours, theirs, fmt.Errorf("cannot make a pipe: %w", err)
	}
	file := func(number int) *os.File { return os.NewFile(uintptr(number), "pipe") }
	return channel{file(down[1]), file(up[0])}, channel{file(down[0]), file(up[1])}, nil
}

func (c channel) close() {
	c.commands.Close()
	c.answers.Close()
}

// server is a program that has been started to take many inputs.
type server struct {
	*cell
	channel
}

// serve starts a fork server, whose pipes have the given number and the next. greet is given until startTimeout.
func (p *Program) serve(w *watchdog, number int, describe func(*cell) (launch, error), greet func(*server) error) (*server, error) {
	ours, theirs, err := newChannel()
	if err != nil {
		return nil, err
	}
	s := &server{channel: ours}
	if s.cell, err = p.newCell(); err == nil {
		var l launch
		if l, err = describe(s.cell); err == nil {
			l.files[number], l.files[number+1] = theirs.commands, theirs.answers
			err = s.start(p, l)
		} else {
			os.RemoveAll(s.dir)
		}
	}
	if theirs.close(); err != nil {
		ours.close()
		return nil, err
	}
	w.arm(s.cell, Options{Timeout: startTimeout}, func() (int, uint32) { return s.PID, 0 })
	err = greet(s)
	if fired := w.disarm(); err != nil || fired != Normal {
		s.stop()
		if errors.Is(err, io.EOF) || errors.Is(err, syscall.EPIPE) || fired != Normal {
			err = p.explainSilence(w.ctx, fired == TimedOut)
		}
		return nil, err
	}
	s.keepFiles()
	return s, nil
}

// watched gives the watchdog the process that the server says is running. It checks its descent, since the target
// could have said any number. If there is no such process for long, the server itself is stuck.
func (s *server) watched(claimed func() (pid int, input uint32)) func() (int, uint32) {
	const patience = int(3 * time.Second / tick)
	missed := 0
	return func() (int, uint32) {
		pid, input := claimed()
		if s.started(pid) {
			missed = 0
		} else if pid, missed = 0, missed+1; missed > patience {
			pid = s.PID
		}
		return pid, input
	}
}

func (s *server) started(pid int) bool {
	session, err := unix.Getsid(pid)
	return pid > 0 && err == nil && session == s.Session
}

func (s *server) stop() {
	s.close()
	s.Close()
}
