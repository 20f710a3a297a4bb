package build

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// errTraceRefused means that the job was not started, because this process may not use ptrace.
var errTraceRefused = errors.New("ptrace is refused")

const (
	traceSelf     = unix.PTRACE_O_TRACEEXEC | unix.PTRACE_O_EXITKILL
	traceChildren = traceSelf | unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK | unix.PTRACE_O_TRACECLONE
)

// runTraced watches a job with ptrace. Programs stop only when they fork, exec
// or get a signal, not at each system call. Whatever the job leaves running is ended.
func runTraced(ctx context.Context, job shellJob) (syscall.WaitStatus, error) {
	// A tracee answers only to the thread that started it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	null, err := os.Open(os.DevNull)
	if err != nil {
		return 0, err
	}
	defer null.Close()
	root, err := syscall.ForkExec(shell, []string{"sh", "-c", job.script}, &syscall.ProcAttr{
		Dir: job.dir,
		// LeakSanitizer aborts under ptrace, and some builds run what they have compiled.
		Env:   appendToVariable(job.environment(), "LSAN_OPTIONS", "detect_leaks=0"),
		Files: []uintptr{null.Fd(), job.output.Fd(), job.output.Fd()},
		Sys:   &syscall.SysProcAttr{Ptrace: true, Setpgid: true},
	})
	if errors.Is(err, syscall.EPERM) || errors.Is(err, syscall.ENOSYS) || errors.Is(err, syscall.EACCES) {
		return 0, errTraceRefused
	} else if err != nil {
		return 0, fmt.Errorf("cannot start the build in %s: %w", job.dir, err)
	}
	stop := context.AfterFunc(ctx, func() { killGroup(root) })
	defer stop()
	t := tracer{root: root, onExec: job.onExec, watched: map[int]bool{}}
	return t.run()
}

type tracer struct {
	root   int
	onExec func(pid int) bool
	// watched holds each tracee that has stopped once, and whether what it runs is still of interest.
	watched map[int]bool
}

func (t *tracer) run() (result syscall.WaitStatus, err error) {
	finished := false
	for {
		var status syscall.WaitStatus
		// With these flags the kernel reports this thread's tracees, and leaves
		// the children of other goroutines to their own waiters.
		pid, err := syscall.Wait4(-1, &status, unix.WCLONE|unix.WNOTHREAD, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil && finished:
			return result, nil
		case err != nil:
			killGroup(t.root)
			return 0, fmt.Errorf("lost track of the build: %w", err)
		case status.Stopped() && finished:
			killGroup(pid)
			_ = syscall.PtraceCont(pid, 0)
		case status.Stopped():
			// This fails only if the tracee has been killed, which the next wait reports.
			_ = syscall.PtraceCont(pid, int(t.handleStop(pid, status)))
		default:
			delete(t.watched, pid)
			if pid == t.root {
				result, finished = status, true
				_ = syscall.Kill(-pid, syscall.SIGKILL)
				for leftover := range t.watched {
					killGroup(leftover)
				}
			}
		}
	}
}

// handleStop gives the signal to resume the tracee with.
func (t *tracer) handleStop(pid int, status syscall.WaitStatus) syscall.Signal {
	watched, known := t.watched[pid]
	switch event := status.TrapCause(); {
	case !known && (pid == t.root || status.StopSignal() == syscall.SIGSTOP): // the stop on being attached
		t.watched[pid] = true
		_ = syscall.PtraceSetOptions(pid, traceChildren)
	case event == unix.PTRACE_EVENT_EXEC:
		// A thread that calls exec takes its leader's id, and its own ends unreported.
		if former, err := syscall.PtraceGetEventMsg(pid); err == nil && int(former) != pid {
			delete(t.watched, int(former))
		}
		if watched && !t.onExec(pid) {
			t.watched[pid] = false
			_ = syscall.PtraceSetOptions(pid, traceSelf)
		}
	case event <= 0:
		return status.StopSignal()
	}
	return 0
}

// killGroup ends a process, and its group if it leads one. Either may be gone already.
func killGroup(pid int) {
	_ = syscall.Kill(-pid, syscall.SIGKILL)
	_ = syscall.Kill(pid, syscall.SIGKILL)
}
