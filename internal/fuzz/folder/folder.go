// Package folder is the fuzzer's output folder. Every file in it is written whole or not at all.
package folder

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/memward/memward/internal/atomicfile"
)

const (
	formatVersion = 1
	stateName     = "state.json"
	// temporaryPrefix is atomicfile's.
	temporaryPrefix = ".memward-"

	queueDir, crashDir, hangDir, logDir, plotDir = "queue", "crashes", "hangs", "logs", "plots"
)

// State is what a later run goes on from, besides the inputs.
type State struct {
	Version    int           `json:"version"`
	RunTime    time.Duration `json:"run_time_ns"`
	Executions int64         `json:"executions"`
	// Finished lists the ids of the queue's entries that have been trimmed and compared.
	Finished []int `json:"finished,omitempty"`
	// Counts says how often each bug was seen, by the name of its file.
	Counts map[string]int64 `json:"counts,omitempty"`
}

// Folder is safe for concurrent use.
type Folder struct {
	Path string
	// Before is the state that the last run left.
	Before State
	lock   *os.File

	mutex              sync.Mutex
	nextEntry, nextBug int
	blocks             blocks
	history            []sample
}

// Open makes or resumes a folder, and keeps other runs out of it until Close.
func Open(path string) (f *Folder, err error) {
	f = &Folder{Path: path}
	if err = os.MkdirAll(path, 0o777); err == nil {
		f.lock, err = os.Open(path)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the output folder: %w\n  Choose another with -o", err)
	}
	if errors.Is(syscall.Flock(int(f.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		err = fmt.Errorf("another memward fuzz is using %s\n  Stop it, or choose another folder with -o. For more threads, use -j", path)
	} else {
		err = f.resume()
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *Folder) resume() error {
	data, err := os.ReadFile(f.path(stateName))
	switch {
	case errors.Is(err, fs.ErrNotExist) && slices.ContainsFunc(f.names("."), func(name string) bool { return name[0] != '.' && name != "lost+found" }):
		return fmt.Errorf("%s is not empty, and memward fuzz did not make it\n  Choose another folder with -o. To go on from its inputs, name them with -s", f.Path)
	case errors.Is(err, fs.ErrNotExist):
		err = f.SaveState(State{})
	case err == nil:
		if f.Before, err = parseState(data); err != nil {
			err = fmt.Errorf("cannot resume %s: %w\n  Choose another folder with -o, and go on from its inputs with: -s %s", f.Path, err, f.path(queueDir))
		}
	}
	for _, dir := range []string{queueDir, crashDir, hangDir, logDir, plotDir} {
		if err == nil {
			err = f.explain(os.MkdirAll(f.path(dir), 0o777))
		}
	}
	if err != nil {
		return err
	}
	for _, dir := range []string{".", queueDir, crashDir, hangDir, plotDir} {
		f.removeTemporaries(dir)
	}
	f.nextEntry, f.nextBug = nextID(f.names(queueDir)), nextID(slices.Concat(f.names(crashDir), f.names(hangDir)))
	plotData, _ := os.ReadFile(f.path(plotDataName)) // without it, the charts start here
	f.history = parsePlotData(string(plotData))
	f.resumeBlocks()
	return nil
}

func parseState(data []byte) (s State, err error) {
	if err := json.Unmarshal(data, &s); err != nil || s.Version < 1 || s.RunTime < 0 || s.Executions < 0 {
		return s, errors.New(stateName + " is damaged")
	}
	if s.Version > formatVersion {
		return s, errors.New("a newer memward wrote it")
	}
	return s, nil
}

// Executions counts those of the runs that an output folder has had.
func Executions(dir string) int64 {
	data, _ := os.ReadFile(filepath.Join(dir, stateName)) // then it has had none
	s, _ := parseState(data)
	return s.Executions
}

// SaveState stores what a later run finds in Before.
func (f *Folder) SaveState(s State) error {
	s.Version = formatVersion
	data, _ := json.Marshal(s) // it holds only numbers and strings
	return f.explain(atomicfile.WriteDurably(f.path(stateName), append(data, '\n')))
}

// Log adds a line to the folder's log. A failure to is left for the next file that matters to report.
func (f *Folder) Log(line string) {
	if file, err := os.OpenFile(f.path(logDir, "fuzz.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666); err == nil {
		fmt.Fprintln(file, time.Now().Format(time.RFC3339), line)
		file.Close()
	}
}

// Close lets other runs in.
func (f *Folder) Close() { f.lock.Close() }

func (f *Folder) path(parts ...string) string { return filepath.Join(f.Path, filepath.Join(parts...)) }

func (f *Folder) write(data []byte, parts ...string) error {
	return f.explain(atomicfile.Write(f.path(parts...), data))
}

func (f *Folder) explain(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return fmt.Errorf("the disk that holds %s is full\n  What was saved is whole. Free some space, and run the same command to go on", f.Path)
	}
	if err != nil {
		return fmt.Errorf("cannot write to the output folder: %w", err)
	}
	return nil
}

// names lists a directory in order. One that cannot be read is empty, and fails when it is written.
func (f *Folder) names(dir string) (names []string) {
	entries, _ := os.ReadDir(f.path(dir))
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// removeTemporaries clears what a killed run was writing.
func (f *Folder) removeTemporaries(dir string) {
	for _, name := range f.names(dir) {
		if strings.HasPrefix(name, temporaryPrefix) {
			os.RemoveAll(f.path(dir, name))
		}
	}
}

// idOf reads the number of id:000012,… or id_000012_….
func idOf(name string) (id int, ok bool) {
	_, err := fmt.Sscanf(strings.NewReplacer(":", " ", "_", " ").Replace(name), "id %d", &id)
	return id, err == nil && id >= 0
}

func nextID(names []string) (next int) {
	for _, name := range names {
		if id, ok := idOf(name); ok {
			next = max(next, id+1)
		}
	}
	return next
}
