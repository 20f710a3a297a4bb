package cover

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/memward/memward/internal/rewrite/probe"
)

func isDumpName(name string) bool { return strings.EqualFold(filepath.Ext(name), ".bcov") }

// dumpFile is a dump whose header has been read.
type dumpFile struct {
	path string
	id   []byte
	// isOurs says that it is of the module.
	isOurs bool
}

// moduleName is the name of the patched file that wrote the dump.
func (d dumpFile) moduleName(suffix *regexp.Regexp) string {
	return suffix.ReplaceAllString(filepath.Base(d.path), "")
}

// findDumps lists the module's dumps. A folder may also have those of other modules. stale are those that only
// have the name of one.
func (m *Module) findDumps(paths []string) (ours, stale []string, err error) {
	var all []dumpFile
	for _, path := range paths {
		found, err := m.dumpsAt(path)
		if err != nil {
			return nil, nil, err
		}
		all = append(all, found...)
	}
	suffix, names := regexp.MustCompile(`\.\d+\.[0-9a-f]{8}\.bcov$`), map[string]bool{}
	for _, d := range all {
		if d.isOurs {
			ours, names[d.moduleName(suffix)] = append(ours, d.path), true
		}
	}
	for _, d := range all {
		if !d.isOurs && names[d.moduleName(suffix)] {
			stale = append(stale, d.path)
		}
	}
	slices.Sort(ours)
	return slices.Compact(ours), stale, nil
}

func (m *Module) dumpsAt(root string) (found []dumpFile, err error) {
	info, err := os.Stat(root)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w\n  Name a dump, or the directory given to: memward cover run --dir", root, errors.Unwrap(err))
	}
	add := func(path string) error {
		d, err := m.readHeader(filepath.Clean(path))
		found = append(found, d)
		return err
	}
	if !info.IsDir() {
		err = add(root)
	} else {
		// The slash has it follow a link to the folder.
		err = filepath.WalkDir(root+"/", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || !isDumpName(path) {
				return err
			}
			return add(path)
		})
	}
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, fmt.Errorf("there is no .bcov dump in %s\n  Run the patched file first: memward cover run --dir %s -- PATCHED", root, root)
	case !slices.ContainsFunc(found, func(d dumpFile) bool { return d.isOurs }):
		return nil, fmt.Errorf("%s is from another build: its build id is %x, and that of %s is %x\n"+
			"  No dump there is of this file. Give -i the original of the patched file that wrote it", found[0].path, found[0].id, m.File.Path, m.File.ID)
	}
	return found, nil
}

func (m *Module) readHeader(path string) (dumpFile, error) {
	d := dumpFile{path: path}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return d, fmt.Errorf("%s is not a file\n  Name a dump, or a directory of them", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return d, fmt.Errorf("cannot read %s: %w", path, errors.Unwrap(err))
	}
	defer file.Close()
	header, err := io.ReadAll(io.LimitReader(file, probe.HeaderSize))
	if err == nil {
		d.id, d.isOurs, err = probe.IsFor(header, m.File.ID)
	}
	return d, explainDump(path, err)
}

func readDump(path string) (probe.Area, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return probe.Area{}, fmt.Errorf("cannot read %s: %w", path, errors.Unwrap(err))
	}
	area, err := probe.Decode(content)
	return area, explainDump(path, err)
}

func explainDump(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %w\n  Leave it out, or copy it again from where the program ran", path, err)
}
