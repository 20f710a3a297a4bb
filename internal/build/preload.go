package build

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

//go:embed preload/announce.c
var announceSource string

// runPreloaded watches a job through a preloaded library, which needs no
// privilege but misses static programs and those started with a cleared environment.
func runPreloaded(ctx context.Context, job shellJob, clang string) (syscall.WaitStatus, error) {
	scratch, err := os.MkdirTemp("", "memward-capture-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(scratch)
	library := filepath.Join(scratch, "announce.so")
	compile := groupCommand(ctx, clang, "-shared", "-fPIC", "-o", library, "-x", "c", "-")
	compile.Stdin = strings.NewReader(announceSource)
	if out, err := compile.CombinedOutput(); err != nil {
		return 0, &Error{
			"cannot watch the build: ptrace is refused, and the library to use instead does not compile: " + firstLine(out, err),
			"Run 'memward doctor', or read a compile database with: memward scan -p " + databaseName,
		}
	}

	socket := "memward-" + rand.Text()
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: "@" + socket})
	if err != nil {
		return 0, err
	}
	served := make(chan struct{})
	go func() {
		defer close(served)
		serveAnnouncements(listener, job.onExec)
	}()
	defer func() {
		listener.Close()
		<-served
	}()

	cmd := groupCommand(ctx, shell, "-c", job.script)
	cmd.Dir, cmd.Stdout, cmd.Stderr = job.dir, job.output, job.output
	cmd.Env = append(job.environment(), "MEMWARD_CAPTURE_SOCKET="+socket)
	cmd.Env = appendToVariable(cmd.Env, "LD_PRELOAD", library)
	cmd.Env = appendToVariable(cmd.Env, "ASAN_OPTIONS", "verify_asan_link_order=0")
	err = cmd.Run()
	if _, ran := errors.AsType[*exec.ExitError](err); err != nil && !ran {
		return 0, err
	}
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // what it left running, if anything
	status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus)
	return status, nil
}

// serveAnnouncements answers the build's programs until the listener is closed.
func serveAnnouncements(listener *net.UnixListener, onExec func(pid int) bool) {
	for {
		conn, err := listener.AcceptUnix()
		if err != nil {
			listener.Close() // so that no program waits for ever
			return
		}
		if pid, ok := ownPeer(conn); ok && !onExec(pid) {
			_, _ = conn.Write([]byte{0}) // fails only if the program has died
		}
		conn.Close()
	}
}

// ownPeer gives the process at the other end, if it is this user's: anyone can
// connect to an abstract socket.
func ownPeer(conn *net.UnixConn) (pid int, ok bool) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, false
	}
	err = raw.Control(func(fd uintptr) {
		if peer, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil {
			pid, ok = int(peer.Pid), int(peer.Uid) == os.Geteuid()
		}
	})
	return pid, ok && err == nil
}
