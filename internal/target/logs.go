package target

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	logName = "report"
	// mostLogBytes bounds what is kept for reading, over all processes. Everything is relayed.
	mostLogBytes = 64 << 20
	// chunkBytes is read at a time.
	chunkBytes = 1 << 20
)

// logs is a directory in which each process's sanitizer writes a file. Unlike
// standard error, it is reached whatever a process redirects, and keeps processes apart.
type logs struct {
	dir string
	// copyTo is the user's own log_path, if any.
	copyTo      string
	relay, warn func(string)

	files map[string]*log
	// total counts the bytes read.
	total int
}

type log struct {
	offset int64
	text   strings.Builder
}

func newLogs(copyTo string, relay, warn func(string)) (*logs, error) {
	dir, err := os.MkdirTemp("", "memward-run-")
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make a directory for the sanitizer's reports: %w\n  Set TMPDIR to a writable directory", err)
	}
	return &logs{dir: dir, copyTo: copyTo, relay: relay, warn: warn, files: map[string]*log{}}, nil
}

func (l *logs) prefix() string { return filepath.Join(l.dir, logName) }

func (l *logs) remove() { _ = os.RemoveAll(l.dir) } // a temporary file left behind is no failure

// poll relays the lines that are new. What it cannot read, finish reports.
func (l *logs) poll() { _ = l.read(false) }

// finish relays the rest, and returns each file's text.
func (l *logs) finish() (texts []string) {
	if err := l.read(true); err != nil {
		l.warn(fmt.Sprintf("reports may be missing: %v\n  If the program empties the temporary directory, set TMPDIR to another", err))
	}
	if l.total > mostLogBytes {
		l.warn(fmt.Sprintf("only the first %d MB of reports became findings\n  Fix those, and run again", mostLogBytes>>20))
	}
	for _, name := range slices.Sorted(maps.Keys(l.files)) {
		texts = append(texts, l.files[name].text.String())
	}
	return texts
}

func (l *logs) read(last bool) error {
	entries, err := os.ReadDir(l.dir)
	for _, entry := range entries {
		if l.files[entry.Name()] == nil {
			l.files[entry.Name()] = &log{}
		}
		if info, gone := entry.Info(); gone == nil && info.Mode().IsRegular() && info.Size() > l.files[entry.Name()].offset {
			err = errors.Join(err, l.readFile(entry.Name(), info.Size(), last))
		}
	}
	return err
}

func (l *logs) readFile(name string, size int64, last bool) error {
	file, err := os.Open(filepath.Join(l.dir, name))
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	for state := l.files[name]; state.offset < size; {
		chunk, err := io.ReadAll(io.NewSectionReader(file, state.offset, chunkBytes))
		if end := bytes.LastIndexByte(chunk, '\n') + 1; end > 0 || !last && len(chunk) < chunkBytes {
			chunk = chunk[:end]
		}
		if err != nil || len(chunk) == 0 {
			return err
		}
		state.offset += int64(len(chunk))
		if l.total += len(chunk); l.total <= mostLogBytes {
			state.text.Write(chunk)
		}
		l.relay(string(chunk))
		l.copy(strings.TrimPrefix(name, logName), chunk)
	}
	return nil
}

// copy writes the file that the user's log_path would have given.
func (l *logs) copy(suffix string, chunk []byte) {
	if l.copyTo == "" {
		return
	}
	_ = os.MkdirAll(filepath.Dir(l.copyTo), 0o777) // if it matters, opening the file fails
	file, err := os.OpenFile(l.copyTo+suffix, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o660)
	if err == nil {
		_, err = file.Write(chunk)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		l.warn(fmt.Sprintf("cannot copy a report to your log_path: %v\n  Name a writable place in ASAN_OPTIONS", err))
		l.copyTo = ""
	}
}
