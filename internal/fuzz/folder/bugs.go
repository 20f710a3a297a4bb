package folder

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/memward/memward/internal/atomicfile"
	"github.com/memward/memward/internal/finding"
)

// What goes with a bug's input: its report, and a folder of the inputs that must run before it.
const (
	ReportSuffix  = ".report.txt"
	EarlierSuffix = ".earlier"
)

// NameBug gives the path for the input of a new bug.
func (f *Folder) NameBug(kind finding.Kind) string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	dir := crashDir
	if kind == finding.Hang {
		dir = hangDir
	}
	f.nextBug++
	return f.path(dir, fmt.Sprintf("id_%06d_%s", f.nextBug-1, kind))
}

// SaveBug writes a bug's input and report, or replaces them.
func (f *Folder) SaveBug(path string, input []byte, report string) error {
	if err := atomicfile.WriteDurably(path, input); err != nil {
		return f.explain(err)
	}
	return f.explain(atomicfile.Write(path+ReportSuffix, []byte(report)))
}

// SaveEarlier writes, once, the inputs that must run before a bug's own.
func (f *Folder) SaveEarlier(path string, inputs [][]byte) error {
	staged, err := os.MkdirTemp(filepath.Dir(path), temporaryPrefix)
	for i := 0; i < len(inputs) && err == nil; i++ {
		err = os.WriteFile(filepath.Join(staged, fmt.Sprintf("%06d", i)), inputs[i], 0o666)
	}
	if err == nil {
		_ = os.Chmod(staged, 0o755) // its owner can read it in any case
		err = os.Rename(staged, path+EarlierSuffix)
	}
	os.RemoveAll(staged)
	return f.explain(err)
}

// RemoveBug removes an input, with what goes with it.
func RemoveBug(path string) {
	for _, suffix := range []string{"", ReportSuffix, EarlierSuffix} {
		os.RemoveAll(path + suffix)
	}
}

// Bugs lists the inputs of the bugs that earlier runs have saved.
func (f *Folder) Bugs() (paths []string) {
	for _, dir := range []string{crashDir, hangDir} {
		for _, name := range f.names(dir) {
			if _, ok := idOf(name); ok && IsInput(name) {
				paths = append(paths, f.path(dir, name))
			}
		}
	}
	return paths
}

// IsInput is false for the name of a hidden file, and of what this package keeps beside inputs.
func IsInput(name string) bool {
	if strings.HasPrefix(name, "block_") {
		return !regexp.MustCompile(`^block_\d+\.(?:gz|meta)$`).MatchString(name)
	}
	return name[0] != '.' && !strings.HasSuffix(name, ReportSuffix) && !strings.HasSuffix(name, EarlierSuffix)
}

// IsOutput reports whether a directory is an output folder.
func IsOutput(dir string) bool {
	_, noState := os.Stat(filepath.Join(dir, stateName))
	_, noQueue := os.Stat(filepath.Join(dir, queueDir))
	return errors.Join(noState, noQueue) == nil
}

// InputDirs are those of an output folder that hold inputs.
func InputDirs() []string { return []string{queueDir, crashDir, hangDir} }
