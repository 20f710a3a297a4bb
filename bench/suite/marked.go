package suite

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Mark is a line that ends in "// want: KIND".
type Mark struct {
	Kind string
	Line int
}

// IsMarked reports whether the case is a marked file, in which every finding
// that no mark expects is a false alarm.
func (c Case) IsMarked() bool { return c.Expect == "" }

func readMarkedFolder(directory string) (cases []Case, err error) {
	folder := os.DirFS(directory)
	err = fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !slices.Contains([]string{".c", ".cc", ".cpp", ".cxx"}, filepath.Ext(path)) {
			return err
		}
		source, err := fs.ReadFile(folder, path)
		cases = append(cases, Case{Name: path, Files: []string{path}, Marks: parseMarks(string(source))})
		return err
	})
	return cases, err
}

func parseMarks(source string) (marks []Mark) {
	for i, line := range strings.Split(source, "\n") {
		_, rest, _ := strings.Cut(line, "// want:")
		if words := strings.Fields(rest); len(words) > 0 {
			marks = append(marks, Mark{Kind: words[0], Line: i + 1})
		}
	}
	return marks
}
