package preload

import (
	"context"
	"errors"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// The states and the kinds of a request.
const (
	idle, asked, taken, answered = 0, 1, 2, 3
	armSignal, checkLeaks        = 1, 2
)

// ErrCannot means that a process has heard a request, but cannot do it.
var ErrCannot = errors.New("the process cannot do that")

// ArmSignal has a process save its stack to a file when a signal next comes. The signal must be queued.
func (s *Segment) ArmSignal(ctx context.Context, process Identity, signal syscall.Signal, path string) error {
	copy(s.shared.text[:textBytes-1], path+"\x00")
	return s.ask(ctx, process, armSignal, uint64(signal))
}

// CheckLeaks gives LeakSanitizer's report on a process.
func (s *Segment) CheckLeaks(ctx context.Context, process Identity) (string, error) {
	if err := s.ask(ctx, process, checkLeaks, 0); err != nil {
		return "", err
	}
	return unix.ByteSliceToString(s.shared.text[:]), nil
}

// ask waits for an answer, which comes only when the process next allocates. It is for one goroutine.
func (s *Segment) ask(ctx context.Context, process Identity, kind uint32, argument uint64) error {
	shared := s.shared
	shared.requestKind, shared.asked, shared.argument = kind, process, argument
	shared.requestState.Store(asked)
	defer shared.requestState.Store(idle)
	for shared.requestState.Load() != answered {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(10 * time.Millisecond):
		}
	}
	if shared.argument == 0 {
		return ErrCannot
	}
	return nil
}
