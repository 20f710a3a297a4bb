// Package code reads a program's source as text. Nothing outside one folder, and nothing but C and C++, can be read through it.
package code

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/memward/memward/internal/build"
	"github.com/memward/memward/internal/finding"
)

// Tree is the sources under a folder, less those that are hidden or behind a link. It is for one goroutine.
type Tree struct {
	Root string
	// Paths are absolute.
	Paths []string

	renamings   [][2]string
	byName      map[string][]string
	files       map[string]*File
	definitions map[[2]string][]finding.Location
}

// Open lists a folder. Each renaming is OLD=NEW, for the paths in reports that start with OLD.
func Open(root string, renamings []string) (*Tree, error) {
	resolved, err := filepath.Abs(root)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if info, _ := os.Stat(resolved); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder\n  Give --source the top of the program's source", root)
	}
	t := &Tree{Root: resolved, byName: map[string][]string{}, files: map[string]*File{}, definitions: map[[2]string][]finding.Location{}}
	for _, renaming := range renamings {
		old, now, isPair := strings.Cut(renaming, "=")
		if !isPair || old == "" {
			return nil, fmt.Errorf("cannot use --map '%s'\n  Give a folder of the build and its place in the source, such as /build/v2=src", renaming)
		}
		t.renamings = append(t.renamings, [2]string{strings.TrimSuffix(old, "/") + "/", now})
	}
	_ = filepath.WalkDir(resolved, func(path string, entry fs.DirEntry, err error) error { // what cannot be listed is left out
		switch {
		case err != nil:
		case path != resolved && entry.IsDir() && entry.Name()[0] == '.':
			return fs.SkipDir
		case entry.Type().IsRegular() && entry.Name()[0] != '.' && build.IsCode(path):
			t.Paths, t.byName[entry.Name()] = append(t.Paths, path), append(t.byName[entry.Name()], path)
		}
		return nil
	})
	if t.Paths == nil {
		return nil, fmt.Errorf("there is no C or C++ in %s\n  Give --source the top of the program's source", root)
	}
	return t, nil
}

// Has reports whether an absolute path is one of the tree's.
func (t *Tree) Has(path string) bool { return slices.Contains(t.byName[filepath.Base(path)], path) }

// Find gives the file that a path from any machine stands for: the only one that ends most like it, or "".
func (t *Tree) Find(path string) string {
	for _, renaming := range t.renamings {
		if rest, starts := strings.CutPrefix(path, renaming[0]); starts {
			path = filepath.Join(renaming[1], rest)
			break
		}
	}
	if whole := filepath.Join(t.Root, path); t.Has(whole) {
		return whole
	}
	var best string
	most, parts := 0, strings.Split(filepath.Clean(path), "/")
	for _, candidate := range t.byName[filepath.Base(path)] {
		own, shared := strings.Split(candidate, "/"), 0
		for shared < min(len(own), len(parts)) && own[len(own)-1-shared] == parts[len(parts)-1-shared] {
			shared++
		}
		if shared > most {
			best, most = candidate, shared
		} else if shared == most {
			best = ""
		}
	}
	return best
}

// Relative is a path from the root.
func (t *Tree) Relative(path string) string { return strings.TrimPrefix(path, t.Root+"/") }

// File is empty for one that is not the tree's, or is too large to be source.
func (t *Tree) File(path string) *File {
	if t.files[path] == nil {
		t.files[path] = Parse(t.read(path))
	}
	return t.files[path]
}

func (t *Tree) read(path string) (content []byte) {
	const largest = 32 << 20
	if info, err := os.Stat(path); t.Has(path) && err == nil && info.Size() <= largest {
		content, _ = os.ReadFile(path) // then it is empty
	}
	return content
}

// Nearest gives up to so many files, those that share most folders with a path first.
func (t *Tree) Nearest(path string, most int) []string {
	shared := map[string]int{}
	for _, other := range t.Paths {
		for dir := filepath.Dir(other); shared[other] == 0 && dir != "/"; dir = filepath.Dir(dir) {
			if strings.HasPrefix(path, dir+"/") {
				shared[other] = len(dir)
			}
		}
	}
	shared[path] = len(path)
	return slices.SortedStableFunc(slices.Values(t.Paths), func(a, b string) int { return cmp.Compare(shared[b], shared[a]) })[:min(most, len(t.Paths))]
}

// mostSearched keeps a search of a kernel to about a second.
const mostSearched = 5000

func (t *Tree) having(word, near string) (paths []string) {
	for _, path := range t.Nearest(near, mostSearched) {
		if bytes.Contains(t.read(path), []byte(word)) {
			paths = append(paths, path)
		}
	}
	return paths
}

// Search gives the lines of functions that have a word and match a pattern, from the files nearest to a path on.
func (t *Tree) Search(word string, pattern *regexp.Regexp, near string) (found []finding.Location) {
	const most = 200
	for _, path := range t.having(word, near) {
		file := t.File(path)
		for _, function := range file.Functions {
			for line := function.Body; line <= function.Last && len(found) < most; line++ {
				if text := file.Code(line); strings.Contains(text, word) && pattern.MatchString(text) {
					found = append(found, finding.Location{File: path, Line: line, Column: strings.Index(text, word) + 1, Function: function.Name})
				}
			}
		}
		if len(found) == most {
			break
		}
	}
	return found
}

// Definitions gives where the functions of a name start.
func (t *Tree) Definitions(name, near string) (found []finding.Location) {
	key := [2]string{name, near}
	if found, isKnown := t.definitions[key]; isKnown {
		return found
	}
	defer func() { t.definitions[key] = found }()
	for _, path := range t.having(ShortName(name), near) {
		for _, function := range t.File(path).Functions {
			if ShortName(function.Name) == ShortName(name) {
				found = append(found, finding.Location{File: path, Line: function.First, Function: function.Name})
			}
		}
	}
	return found
}

// Check says what is wrong with the claim that a variable is on a line, in a function. If nothing is, it gives the place.
func (t *Tree) Check(path string, line int, function, variable string) (finding.Location, error) {
	place := finding.Location{File: t.Find(path), Line: line}
	if place.File == "" {
		return place, fmt.Errorf("there is no file %q in the source", path)
	}
	file := t.File(place.File)
	if place.Function = file.FunctionAt(line).Name; place.Function == "" || ShortName(place.Function) != ShortName(function) {
		return place, fmt.Errorf("line %d of %s is in %s, not in %q", line, path, cmp.Or(place.Function, "no function"), function)
	}
	names, code := Identifier.FindAllString(variable, -1), file.Code(line)
	present := Identifier.FindAllString(code, -1)
	if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(present, name) }) {
		return place, fmt.Errorf("%q is not on line %d of %s, which is: %s", variable, line, path, strings.TrimSpace(file.Line(line)))
	}
	place.Column = Identifier.FindAllStringIndex(code, -1)[slices.Index(present, names[0])][0] + 1
	return place, nil
}
