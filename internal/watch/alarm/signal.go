package alarm

import (
	"errors"
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/memward/memward/internal/watch/process"
)

// Stops reports whether to choose a signal is to ask that the service be stopped.
func Stops(signal syscall.Signal) bool {
	return slices.Contains([]syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGKILL, syscall.SIGABRT, syscall.SIGSTOP}, signal)
}

// Send queues a signal, by which the runtime knows it from others. It refuses one that would end the process by accident.
func Send(id process.ID, signal syscall.Signal) error {
	if !Stops(signal) && !id.Expects(signal) {
		return errors.New("the process has no handler for it, and would die")
	}
	const queued = -1
	info := unix.Siginfo{Signo: int32(signal), Code: queued}
	if _, _, errno := unix.Syscall(unix.SYS_RT_SIGQUEUEINFO, uintptr(id), uintptr(signal), uintptr(unsafe.Pointer(&info))); errno != 0 {
		return errno
	}
	return nil
}
