package build

import (
	"debug/elf"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
)

const maxSurveyedFiles = 1_000_000

// survey is what lies in a project's tree.
type survey struct {
	sources   map[string][]string // C and C++ files by base name
	binaries  []string            // what may be objects, programs and shared libraries
	truncated bool
}

// surveyTree lists the sources under roots, and the binaries under buildDirs or, with none, under roots.
func surveyTree(roots, buildDirs []string) *survey {
	s := &survey{sources: map[string][]string{}}
	inBuild := func(path string) bool {
		return len(buildDirs) == 0 || slices.ContainsFunc(buildDirs, func(dir string) bool { return within(dir, path) })
	}
	visited := 0
	for _, root := range roots {
		// The callback gives no error: what cannot be read was not built from either.
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
			if visited++; entry == nil || visited > maxSurveyedFiles {
				s.truncated = visited > maxSurveyedFiles
				return filepath.SkipAll
			}
			switch name, language := entry.Name(), languageOf(path); {
			case entry.IsDir():
				hidden := name[0] == '.' && name != ".libs"
				if path != root && (hidden || isConfiguredTree(path) && !slices.Contains(buildDirs, path)) {
					return filepath.SkipDir
				}
			case !entry.Type().IsRegular():
			case language == C || language == CXX:
				if !probePath.MatchString(path) {
					s.sources[name] = append(s.sources[name], path)
				}
			case mayBeBinary(entry) && inBuild(path) && !probePath.MatchString(path):
				s.binaries = append(s.binaries, path)
			}
			return nil
		})
	}
	return s
}

// isConfiguredTree reports whether dir is the top of a CMake or Ninja build.
func isConfiguredTree(dir string) bool {
	return firstFile(dir+"/CMakeCache.txt", dir+"/build.ninja") != ""
}

func mayBeBinary(entry fs.DirEntry) bool {
	if filepath.Ext(entry.Name()) == ".o" {
		return true
	}
	info, err := entry.Info()
	return err == nil && info.Mode()&0o111 != 0
}

// sourceNames gives the base names of the files that a binary was compiled
// from: by its symbol table, or for an object without one by its own name.
func sourceNames(binary string) []string {
	var names []string
	if file, err := elf.Open(binary); err == nil {
		symbols, _ := file.Symbols() // a stripped file has none
		file.Close()
		for _, symbol := range symbols {
			if elf.ST_TYPE(symbol.Info) == elf.STT_FILE && filepath.Ext(symbol.Name) != "" {
				names = append(names, filepath.Base(symbol.Name))
			}
		}
	}
	if len(names) == 0 && filepath.Ext(binary) == ".o" {
		name := stem(binary)
		return []string{name, name + ".c", name + ".cc", name + ".cpp", name + ".cxx"}
	}
	return names
}

// nearest gives the candidate that shares the most directory names with path.
func nearest(path string, candidates []string) string {
	own := strings.Split(filepath.Dir(path), "/")
	closeness := func(candidate string) (score int) {
		for dir := range strings.SplitSeq(filepath.Dir(candidate), "/") {
			if slices.Contains(own, dir) {
				score++
			} else {
				score--
			}
		}
		return score
	}
	return slices.MaxFunc(candidates, func(a, b string) int { return closeness(a) - closeness(b) })
}

// outermost removes the directories that lie within others.
func outermost(dirs []string) []string {
	slices.Sort(dirs)
	var kept []string
	for _, dir := range dirs {
		if !slices.ContainsFunc(kept, func(outer string) bool { return within(outer, dir) }) {
			kept = append(kept, dir)
		}
	}
	return kept
}
