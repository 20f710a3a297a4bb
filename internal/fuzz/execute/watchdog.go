package execute

import (
	"context"
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"
)

const (
	tick = 4 * time.Millisecond
	// reportTime is how long a process has to say where it is, before it is killed.
	reportTime = 500 * time.Millisecond
	// crashTime is how long a process that has crashed has to finish its report.
	crashTime = 5 * time.Second
)

// watchdog kills a process that stays at one input for too long, or grows too large. It looks from outside, so that a
// target can neither block it nor pay for it.
type watchdog struct {
	ctx         context.Context
	memoryLimit int64
	stop        func()

	mutex   sync.Mutex
	options Options
	cell    *cell
	// running gives the process, or 0, and a number that changes with each input. It is nil between runs.
	running func() (pid int, input uint32)
	input   uint32
	since   time.Time
	fired   Outcome
}

func newWatchdog(ctx context.Context, memoryLimit int64) *watchdog {
	done := make(chan struct{})
	w := &watchdog{ctx: ctx, memoryLimit: memoryLimit, stop: sync.OnceFunc(func() { close(done) })}
	go func() {
		ticker := time.NewTicker(tick)
		defer ticker.Stop()
		for n := 0; ; n++ {
			select {
			case <-ticker.C:
				w.look(n%8 == 0)
			case <-done:
				return
			}
		}
	}()
	return w
}

func (w *watchdog) arm(c *cell, options Options, running func() (int, uint32)) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.cell, w.options, w.running, w.input, w.since, w.fired = c, options, running, 0, time.Now(), Normal
}

// disarm says why the process was signalled, or gives Normal.
func (w *watchdog) disarm() Outcome {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.running = nil
	return w.fired
}

func (w *watchdog) look(atMemory bool) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.running == nil {
		return
	}
	pid, input := w.running()
	if input != w.input && w.fired == Normal {
		w.input, w.since = input, time.Now()
	}
	switch {
	case pid <= 0:
	case w.fired != Normal && (w.options.Want&Stack == 0 || time.Since(w.since) > reportTime):
		_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended just now
	case w.fired != Normal:
	case w.ctx.Err() != nil:
		w.options.Want = 0
		w.fire(pid, TimedOut)
	case atMemory && residentBytes(pid) > w.memoryLimit:
		w.fire(pid, OutOfMemory)
	case time.Since(w.since) > w.options.Timeout && (time.Since(w.since) > w.options.Timeout+crashTime || !w.cell.isReporting(pid, w.since)):
		w.fire(pid, TimedOut)
	}
}

func (w *watchdog) fire(pid int, why Outcome) {
	signal := syscall.SIGKILL
	if w.options.Want&Stack != 0 {
		signal = syscall.SIGABRT
	}
	w.fired, w.since = why, time.Now()
	_ = syscall.Kill(pid, signal)
}

// residentBytes leaves out files and shared memory, which are not the input's doing.
func residentBytes(pid int) int64 {
	var size, resident, shared int64
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid)) // a process that is gone holds nothing
	_, _ = fmt.Sscan(string(text), &size, &resident, &shared)
	return (resident - shared) * int64(os.Getpagesize())
}
