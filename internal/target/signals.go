package target

import (
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// Signals takes over the signals that ask a process to stop, from any earlier handler:
// how long a program takes to end, and whether it does, is the program's choice.
func Signals() (received <-chan os.Signal, release func()) {
	signals := make(chan os.Signal, 8)
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGHUP} {
		// Under nohup, the program is to inherit that the signal is ignored.
		if !signal.Ignored(s) {
			signal.Reset(s)
			signal.Notify(signals, s)
		}
	}
	return signals, func() { signal.Stop(signals) }
}

// Forward passes a signal on, unless it is a key's: the terminal sends those to the program too.
func Forward(received os.Signal, process *os.Process) {
	if (received == syscall.SIGINT || received == syscall.SIGQUIT) && inForeground() {
		return
	}
	_ = process.Signal(received) // it may have ended just now
}

func inForeground() bool {
	terminal, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer func() { _ = unix.Close(terminal) }()
	group, err := unix.IoctlGetInt(terminal, unix.TIOCGPGRP)
	return err == nil && group == unix.Getpgrp()
}
