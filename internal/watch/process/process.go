// Package process reads what /proc and the cgroup file systems tell of a running process.
package process

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/prometheus/procfs"
)

// ID is a pid in this process's namespace.
type ID int

// Path is that of one of its entries in /proc.
func (id ID) Path(entry string) string { return fmt.Sprintf("/proc/%d/%s", id, entry) }

func (id ID) open() (procfs.Proc, error) { return procfs.NewProc(int(id)) }

// Image tells a process from another with its number, and from itself before an exec.
type Image struct {
	Born uint64
	// layout is where its code and stack start.
	layout [3]string
}

// State is a process at one moment.
type State struct {
	Name string
	Image
	// HasExited is true of a zombie, unless other threads live on.
	HasExited bool
	// CPU is the seconds that it has run.
	CPU      float64
	Resident uint64
}

// State fails for a process that is gone.
func (id ID) State() (State, error) {
	content, err := os.ReadFile(id.Path("stat"))
	if err != nil {
		return State{}, err
	}
	return parseState(string(content))
}

// parseState follows proc_pid_stat(5). procfs passes over the fields of the layout.
func parseState(text string) (State, error) {
	const firstField, ticks = 3, 100
	start, end := strings.IndexByte(text, '('), strings.LastIndexByte(text, ')')
	fields := strings.Fields(text[end+1:])
	if start < 0 || end < start || len(fields) < 28 {
		return State{}, fmt.Errorf("cannot read a process's state from %.40q", text)
	}
	field := func(n int) string { return fields[n-firstField] }
	number := func(n int) uint64 {
		value, _ := strconv.ParseUint(field(n), 10, 64) // the kernel wrote it
		return value
	}
	return State{
		Name: text[start+1 : end], Image: Image{number(22), [3]string{field(26), field(27), field(28)}},
		HasExited: (field(3) == "Z" || field(3) == "X") && number(20) <= 1,
		CPU:       float64(number(14)+number(15)) / ticks, Resident: number(24) * uint64(os.Getpagesize()),
	}, nil
}

// Children lists those of all its threads.
func (id ID) Children() (children []ID) {
	lists, _ := filepath.Glob(id.Path("task/*/children")) // it is a pattern
	for _, list := range lists {
		children = append(children, readIDs(list)...)
	}
	return children
}

// readIDs gives none for a file that has gone.
func readIDs(path string) (ids []ID) {
	content, _ := os.ReadFile(path)
	for word := range strings.FieldsSeq(string(content)) {
		if n, err := strconv.Atoi(word); err == nil && n > 0 {
			ids = append(ids, ID(n))
		}
	}
	return ids
}

// status gives the last word of a line of its status.
func (id ID) status(name string, base int) uint64 {
	content, _ := os.ReadFile(id.Path("status")) // one that has gone has no lines
	for line := range strings.Lines(string(content)) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == name+":" {
			n, _ := strconv.ParseUint(words[len(words)-1], base, 64)
			return n
		}
	}
	return 0
}

// Leader is the process that a thread belongs to.
func (id ID) Leader() ID { return ID(id.status("Tgid", 10)) }

// OwnPID is the number that it knows itself by.
func (id ID) OwnPID() uint32 { return uint32(id.status("NSpid", 10)) }

// Expects reports whether it handles, ignores or blocks a signal, and so will not die of it.
func (id ID) Expects(signal syscall.Signal) bool {
	return (id.status("SigCgt", 16)|id.status("SigIgn", 16)|id.status("SigBlk", 16))>>(signal-1)&1 != 0
}

// Namespace gives the inode of one of its namespaces, or 0.
func (id ID) Namespace(kind string) uint32 {
	var status syscall.Stat_t
	_ = syscall.Stat(id.Path("ns/"+kind), &status) // which leaves it 0
	return uint32(status.Ino)
}

// Self is this process.
func Self() ID { return ID(os.Getpid()) }
