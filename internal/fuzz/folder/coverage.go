package folder

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/marked"
)

//go:embed coverage.html
var coveragePage string

// tally counts edges.
type tally struct{ Reached, All int }

func (t tally) Percent() string { return fmt.Sprintf("%.1f", percent(t.Reached, t.All)) }

func (t tally) with(reached bool) tally {
	if t.All++; reached {
		t.Reached++
	}
	return t
}

// sourceFile is a file's part of the page.
type sourceFile struct {
	Name, path string
	tally
	lines map[int]tally
}

// SaveCoverage writes coverage_report.html. places has where each edge starts, by the edge's number, as far as that is known.
func (f *Folder) SaveCoverage(s Stats, command string, places []finding.Location, seen []byte) error {
	byPath := map[string]*sourceFile{}
	for edge, place := range places {
		if place.File == "" {
			continue
		}
		if byPath[place.File] == nil {
			byPath[place.File] = &sourceFile{path: place.File, lines: map[int]tally{}}
		}
		file := byPath[place.File]
		file.tally, file.lines[place.Line] = file.with(seen[edge] != 0), file.lines[place.Line].with(seen[edge] != 0)
	}
	files := slices.SortedFunc(maps.Values(byPath), func(a, b *sourceFile) int {
		return cmp.Or(cmp.Compare(b.Reached, a.Reached), cmp.Compare(a.path, b.path))
	})
	dir, _ := os.Getwd() // without it, paths stay whole
	for _, file := range files {
		file.Name = strings.TrimPrefix(file.path, dir+string(filepath.Separator))
	}
	var page bytes.Buffer
	if err := template.Must(template.New("").Parse(coveragePage)).Execute(&page, map[string]any{"Style": marked.Style(), "Command": command, "Stats": s, "Files": files}); err != nil {
		return err
	}
	return f.write(page.Bytes(), "coverage_report.html")
}

// Source is the file's marked lines, or empty if it cannot be read.
func (s *sourceFile) Source() template.HTML {
	return marked.Source(s.path, func(line int) (int, int) { return s.lines[line].Reached, s.lines[line].All })
}
