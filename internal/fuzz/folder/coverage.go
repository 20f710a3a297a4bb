package folder

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/memward/memward/internal/disk"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/marked"
)

//go:embed coverage.html
var coveragePage string

const (
	coverageName    = "coverage.json"
	coverageVersion = 1
)

type coverageDocument struct {
	Version int           `json:"version"`
	Files   []CoveredFile `json:"files"`
}

// CoveredFile counts the edges that start in a source file.
type CoveredFile struct {
	Path    string `json:"path"`
	Reached int    `json:"reached"`
	All     int    `json:"all"`
	// Lines has a line's number, its edges that were reached, and all its edges.
	Lines [][3]int `json:"lines"`
}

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

// SaveCoverage writes coverage_report.html and coverage.json. places has where each edge starts, by the edge's number, as far as that is known.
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
	return cmp.Or(f.write(page.Bytes(), "coverage_report.html"), f.write(coverageData(files), coverageName))
}

func coverageData(files []*sourceFile) []byte {
	document := coverageDocument{Version: coverageVersion, Files: []CoveredFile{}}
	for _, file := range files {
		covered := CoveredFile{Path: file.path, Reached: file.Reached, All: file.All}
		for _, line := range slices.Sorted(maps.Keys(file.lines)) {
			covered.Lines = append(covered.Lines, [3]int{line, file.lines[line].Reached, file.lines[line].All})
		}
		document.Files = append(document.Files, covered)
	}
	data, _ := json.Marshal(document) // it holds only numbers and strings
	return append(data, '\n')
}

// ReadCoverage gives the coverage that a folder has now, the file with most reached first.
func ReadCoverage(folder string) ([]CoveredFile, error) {
	data, err := disk.ReadRegular(filepath.Join(folder, coverageName))
	if err != nil {
		return nil, err
	}
	return parseCoverage(data)
}

func parseCoverage(data []byte) ([]CoveredFile, error) {
	var document coverageDocument
	if json.Unmarshal(data, &document) != nil || document.Version != coverageVersion {
		return nil, errors.New(coverageName + " is damaged, or from another version of memward\n  Fuzz again")
	}
	return slices.DeleteFunc(document.Files, func(file CoveredFile) bool { return file.All <= 0 || file.Lines == nil }), nil
}

// Source is the file's marked lines, or empty if it cannot be read.
func (s *sourceFile) Source() template.HTML {
	return marked.Source(s.path, func(line int) (int, int) { return s.lines[line].Reached, s.lines[line].All })
}
