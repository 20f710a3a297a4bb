package check

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/memward/memward/internal/disk"
	"github.com/memward/memward/internal/mirror"
	"github.com/memward/memward/internal/source"
)

// sources reads each of the user's files once.
type sources struct {
	past *past
	// within, if set, is the directory outside which no file is read.
	within string
	// mirrored relates the project to the copy in which it was built, if it was.
	mirrored  mirror.Paths
	files     map[string]*source.File
	realPaths map[string]string
}

func newSources(p *past) *sources {
	return &sources{past: p, files: map[string]*source.File{}, realPaths: map[string]string{}}
}

// file is empty if it cannot be read: bitcode may come without its source.
func (s *sources) file(path string) *source.File {
	if s.files[path] == nil {
		var content []byte
		if inside, err := filepath.Rel(s.within, path); s.within == "" || err == nil && filepath.IsLocal(inside) && !strings.Contains("/"+inside, "/.") {
			content, _ = disk.ReadRegular(s.past.source(path))
		}
		s.files[path] = source.Parse(content)
	}
	return s.files[path]
}

// mistakes lists a file's ignore comments that have no effect. Most files have none at all, and are not worth parsing.
func (s *sources) mistakes(path string) []source.Mistake {
	if content, _ := disk.ReadRegular(s.past.source(path)); !bytes.Contains(bytes.ToLower(content), []byte("memward")) {
		return nil
	}
	return s.file(path).Mistakes
}

// realPath gives a file one name, however it was reached.
func (s *sources) realPath(path string) string {
	if _, known := s.realPaths[path]; !known {
		resolved, err := filepath.EvalSymlinks(path)
		if err != nil {
			resolved = path
		}
		s.realPaths[path] = s.mirrored.Shown(resolved)
	}
	return s.realPaths[path]
}

func gone(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}
