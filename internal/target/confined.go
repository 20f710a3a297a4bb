package target

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// Confined is a program that may do anything. It runs in a scratch directory, where alone it may write, and has no
// network. A warden process starts it, and when it or this process ends, ends all that it started and removes the directory.
type Confined struct {
	// Path is the file to run, if that is not the first of Args.
	Path string
	Args []string
	Env  []string
	// Scratch is the working directory, which the caller makes.
	Scratch string
	// Writable are other directories in which it may write.
	Writable []string
	// Files are inherited, by number. Any of 0 to 2 that is missing is /dev/null.
	Files map[int]*os.File
	// CPU is the one to run on, or -1.
	CPU         int
	Confinement Confinement
}

// orders is a Confined as the warden gets it. Its own files 4 and up go to the Numbers.
type orders struct {
	Args, Env, Writable []string
	Path, Scratch       string
	Numbers             []int
	CPU                 int
	Confinement         Confinement
}

// news is what the warden says: first that the program started or did not, then how it ended.
type news struct {
	PID    int
	Errno  syscall.Errno
	Fault  string
	Status syscall.WaitStatus
}

// Process is a confined program that has been started.
type Process struct {
	// Session is that of the program and its descendants.
	PID, Session int
	warden       *exec.Cmd
	lifeline     io.Closer
	ended        chan struct{}
	status       syscall.WaitStatus
}

// Start starts the program. The scratch directory lasts until Close.
func (c Confined) Start() (*Process, error) {
	o := orders{c.Args, c.Env, c.Writable, cmp.Or(c.Path, c.Args[0]), c.Scratch, slices.Sorted(maps.Keys(c.Files)), c.CPU, c.Confinement}
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	warden := &exec.Cmd{Path: "/proc/self/exe", Args: []string{wardenName}, Env: []string{"GOMAXPROCS=1"}, Stderr: os.Stderr,
		ExtraFiles: []*os.File{writer}, SysProcAttr: c.Confinement.attributes()}
	for _, number := range o.Numbers {
		warden.ExtraFiles = append(warden.ExtraFiles, c.Files[number])
	}
	lifeline, err := warden.StdinPipe()
	if err == nil {
		err = warden.Start()
	}
	writer.Close()
	if err != nil {
		reader.Close()
		os.RemoveAll(c.Scratch)
		return nil, fmt.Errorf("cannot start a process: %w", err)
	}
	p, told := &Process{Session: warden.Process.Pid, warden: warden, lifeline: lifeline, ended: make(chan struct{})}, json.NewDecoder(reader)
	var first news
	err = errors.Join(json.NewEncoder(lifeline).Encode(o), told.Decode(&first))
	go func() {
		defer close(p.ended)
		defer reader.Close()
		last := news{Status: syscall.WaitStatus(syscall.SIGKILL)} // if the warden itself is killed, so is the program
		_ = told.Decode(&last)
		p.status = last.Status
	}()
	switch p.PID = first.PID; {
	case first.Errno != 0:
		err = ExplainStart(c.Args[0], first.Errno)
	case first.Fault != "":
		err = fmt.Errorf("cannot confine %s: %s", c.Args[0], first.Fault)
	case err != nil:
		err = fmt.Errorf("the process that was to start %s has ended: %w", c.Args[0], err)
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Ended is closed once the program, and all that it started, have ended.
func (p *Process) Ended() <-chan struct{} { return p.ended }

// Wait tells how the program ended.
func (p *Process) Wait() syscall.WaitStatus {
	<-p.ended
	return p.status
}

// Close ends the program and removes its directory.
func (p *Process) Close() {
	p.lifeline.Close()
	_ = p.warden.Wait() // it has said all that it knows
}

// PinThread keeps the calling thread, and what it starts, on one CPU.
func PinThread(cpu int) {
	var only unix.CPUSet
	only.Set(cpu)
	_ = unix.SchedSetaffinity(0, &only) // it only costs speed
}
