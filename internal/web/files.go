package web

import (
	"bytes"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/memward/memward/internal/finding"
)

const (
	largestSource = 16 << 20
	// inputShown is how much of an input is dumped.
	inputShown = 1 << 10
)

// errNotShown is the same whatever the cause, so that it tells nothing of what exists.
var errNotShown = errors.New("the file is missing, hidden, outside the project, or not one that findings or coverage name")

// named has the paths of the files that findings name, by the names under which they are shown.
type named struct {
	sources, drivers, inputs map[string]string
	// inOrder has the sources and drivers, those of the first finding first.
	inOrder []string
}

func namedBy(findings []finding.Finding, name func(string) string) named {
	n := named{sources: map[string]string{}, drivers: map[string]string{}, inputs: map[string]string{}}
	// A relative path is from some library's build, and not from the root.
	add := func(set map[string]string, path string) (isNew bool) {
		if isNew = filepath.IsAbs(path) && set[name(path)] == ""; isNew {
			set[name(path)] = path
		}
		return isNew
	}
	for _, f := range findings {
		for _, path := range sourcesOf(f) {
			if add(n.sources, path) {
				n.inOrder = append(n.inOrder, name(path))
			}
		}
		for _, evidence := range f.Evidence {
			add(n.inputs, evidence.Input)
			if add(n.drivers, evidence.Driver) {
				n.inOrder = append(n.inOrder, name(evidence.Driver))
			}
		}
	}
	return n
}

func sourcesOf(f finding.Finding) []string {
	paths, steps := []string{f.Location.File}, slices.Clone(f.Trace)
	for _, evidence := range f.Evidence {
		steps = append(steps, evidence.Trace...)
	}
	for _, step := range steps {
		paths = append(paths, step.File)
	}
	for _, cause := range f.Causes {
		paths = append(paths, cause.File)
	}
	if f.Explanation != nil {
		paths = append(paths, f.Explanation.Object.File)
		for _, step := range f.Explanation.Taint {
			paths = append(paths, step.FileName)
		}
	}
	if f.Pursuit != nil {
		paths = append(paths, f.Pursuit.Nearest.File)
	}
	if f.Review != nil {
		paths = append(paths, f.Review.Location.File)
	}
	return slices.Compact(paths)
}

type sourceText struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

type inputDump struct {
	Path string `json:"path"`
	Size int64  `json:"size"`
	Dump string `json:"dump"`
}

// source reads a file that findings name, or else one that coverage does.
func (s *snapshot) source(name string) (sourceText, error) {
	if path := s.files.drivers[name]; path != "" {
		return readSource(name, path, s.Workspace, s.Root)
	}
	path := s.files.sources[name]
	if path == "" {
		_, covered := s.fuzzing()
		path = covered[name]
	}
	return readSource(name, path, s.Root)
}

func readSource(name, path string, dirs ...string) (sourceText, error) {
	text, size, err := readWithin(dirs, path, largestSource)
	if err == nil && (size > largestSource || bytes.IndexByte(text, 0) >= 0) {
		return sourceText{}, errors.New("the file is not text, or is larger than 16 MiB")
	}
	return sourceText{name, string(text)}, err
}

func (s *snapshot) input(name string) (inputDump, error) {
	start, size, err := readWithin([]string{s.Workspace, s.Root}, s.files.inputs[name], inputShown)
	return inputDump{name, size, hex.Dump(start)}, err
}

// readWithin reads the start of a regular file that, once links are followed, is under one of dirs and not hidden there.
func readWithin(dirs []string, path string, most int64) (start []byte, size int64, err error) {
	for _, dir := range dirs {
		if file := openWithin(dir, path); file != nil {
			defer file.Close()
			if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
				start, err = io.ReadAll(io.LimitReader(file, most))
				return start, info.Size(), err
			}
		}
	}
	return nil, 0, errNotShown
}

func openWithin(dir, path string) *os.File {
	if !filepath.IsAbs(dir) || !filepath.IsAbs(path) {
		return nil
	}
	dir, _ = filepath.EvalSymlinks(dir) // if either is missing, there is no relative path
	path, _ = filepath.EvalSymlinks(path)
	inside, err := filepath.Rel(dir, path)
	if err != nil || strings.Contains("/"+inside, "/.") {
		return nil
	}
	// A Root holds even if a link is made after the test.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil
	}
	defer root.Close()
	file, _ := root.OpenFile(inside, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0) // nil says it
	return file
}
