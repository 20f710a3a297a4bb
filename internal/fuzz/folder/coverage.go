package folder

import (
	"bufio"
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"html"
	"html/template"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/memward/memward/internal/finding"
)

// largestSource is the largest file whose text is shown.
const largestSource = 16 << 20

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
	if err := template.Must(template.New("").Parse(coveragePage)).Execute(&page, map[string]any{"Command": command, "Stats": s, "Files": files}); err != nil {
		return err
	}
	return f.write(page.Bytes(), "coverage_report.html")
}

// Source is the file's marked lines, or empty if it cannot be read. A template's loop would take seconds on a large program.
func (s *sourceFile) Source() template.HTML {
	if info, err := os.Stat(s.path); err != nil || !info.Mode().IsRegular() || info.Size() > largestSource {
		return ""
	}
	text, _ := os.ReadFile(s.path) // what cannot be read has no lines
	var out strings.Builder
	lines := bufio.NewScanner(bytes.NewReader(text))
	lines.Buffer(nil, largestSource+1)
	for number := 1; lines.Scan(); number++ {
		code := html.EscapeString(strings.ToValidUTF8(lines.Text(), "\uFFFD"))
		t, class := s.lines[number], "some"
		switch t.Reached {
		case 0:
			class = "none"
		case t.All:
			class = "all"
		}
		if t.All == 0 {
			fmt.Fprintf(&out, "%6d %7s  %s\n", number, "", code)
		} else {
			fmt.Fprintf(&out, "<span class=%s>%6d %7s  %s</span>\n", class, number, fmt.Sprintf("%d/%d", t.Reached, t.All), code)
		}
	}
	return template.HTML(out.String())
}
