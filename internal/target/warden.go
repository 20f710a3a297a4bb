package target

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/memward/memward/internal/disk"
)

const (
	wardenName = "memward-warden"
	// largestFile keeps a program from filling the disk with one file.
	largestFile = 1 << 30
)

// ServeIfWarden never returns if this process was started by [Confined.Start].
func ServeIfWarden() {
	if os.Args[0] != wardenName {
		return
	}
	// Its work is to outlive memward, which a signal sent to both must not cut short.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	var o orders
	if json.NewDecoder(os.Stdin).Decode(&o) == nil {
		syscall.CloseOnExec(3)
		o.guard(json.NewEncoder(os.NewFile(3, "news")))
		_ = disk.RemoveAll(o.Scratch) // nobody is left to tell
	}
	os.Exit(0)
}

// guard returns once memward has closed standard input, as the kernel does for it if it is killed.
func (o orders) guard(tell *json.Encoder) {
	started, ended := make(chan *os.Process), make(chan struct{})
	go func() {
		// Confinement is the thread's, and the thread must last: its end kills the program.
		runtime.LockOSThread()
		program, first := o.start()
		_ = tell.Encode(first) // nobody may be listening
		started <- program
		select {}
	}()
	program := <-started
	go func() {
		defer close(ended)
		if program != nil {
			status := reapUntil(program.Pid)
			endDescendants()
			_ = tell.Encode(news{Status: status})
		}
	}()
	if program == nil {
		_ = tell.Encode(news{})
	}
	_, _ = io.Copy(io.Discard, os.Stdin)
	if program != nil {
		_ = program.Kill() // it may have ended
	}
	<-ended
}

func (o orders) start() (*os.Process, news) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	files := []*os.File{null, null, null}
	for i, number := range o.Numbers {
		syscall.CloseOnExec(4 + i)
		files = append(files, make([]*os.File, max(0, number+1-len(files)))...)
		files[number] = os.NewFile(uintptr(4+i), "inherited")
		defer files[number].Close()
	}
	if o.CPU >= 0 {
		PinThread(o.CPU)
	}
	// A limit of 1 also keeps the kernel from piping the core to a collector. Hard limits that are lower serve as well.
	_ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{Cur: 1, Max: 1})
	_ = unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: largestFile, Max: largestFile})
	if err = errors.Join(err, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), o.Confinement.enter(append(o.Writable, o.Scratch))); err != nil {
		return nil, news{Fault: err.Error()}
	}
	program, err := os.StartProcess(o.Path, o.Args, &os.ProcAttr{Dir: o.Scratch, Env: o.Env, Files: files,
		Sys: &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}})
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return nil, news{Errno: errno}
	} else if err != nil {
		return nil, news{Fault: err.Error()}
	}
	return program, news{PID: program.Pid}
}

// reapUntil also buries the orphans that come to the warden.
func reapUntil(pid int) (status syscall.WaitStatus) {
	for {
		if ended, err := syscall.Wait4(-1, &status, 0, nil); ended == pid || errors.Is(err, syscall.ECHILD) {
			return status
		}
	}
}

// endDescendants goes a generation at a time: the children of those it kills become its own.
func endDescendants() {
	self := []byte(strconv.Itoa(os.Getpid()))
	for {
		if ended, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); errors.Is(err, syscall.ECHILD) {
			return
		} else if ended != 0 {
			continue
		}
		paths, _ := filepath.Glob("/proc/[0-9]*/stat") // the pattern is valid
		for _, path := range paths {
			stat, _ := os.ReadFile(path) // the process may be gone
			if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 && slices.Equal(fields[1], self) {
				pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
		_, _ = syscall.Wait4(-1, nil, 0, nil)
	}
}
