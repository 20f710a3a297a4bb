package build

import (
	"path/filepath"
	"slices"
	"strings"
)

// Inputs are the files that decide what a unit compiles to. Paths are absolute.
type Inputs struct {
	Read []string
	// Rivals are the places where a new header, or directory of them, might be found before one that was read.
	Rivals []string
}

// searchPath is where clang looks for headers.
type searchPath struct {
	// dirs is in the order of search; missing are those that were named but do not exist.
	dirs, missing []string
}

// cutSearchPath splits what clang prints under "-Xclang -v" into its search path and its diagnostics.
func cutSearchPath(output string) (path searchPath, diagnostics string) {
	before, rest, _ := strings.Cut(output, "clang -cc1 version")
	list, after, found := strings.Cut(rest, "End of search list.\n")
	if !found {
		return path, output
	}
	ignored, searched, _ := strings.Cut(list, "search starts here:\n")
	for line := range strings.Lines(ignored) {
		if dir, ok := strings.CutPrefix(line, `ignoring nonexistent directory "`); ok {
			path.missing = append(path.missing, strings.TrimSuffix(dir, "\"\n"))
		}
	}
	for line := range strings.Lines(searched) {
		if dir, ok := strings.CutPrefix(line, " "); ok {
			path.dirs = append(path.dirs, strings.TrimSuffix(dir, "\n"))
		}
	}
	return path, before + after
}

// rivals lists where clang, working in dir, may have looked before it found each file that it read.
func (p searchPath) rivals(dir string, read []string) (rivals []string) {
	for _, missing := range p.missing {
		rivals = append(rivals, absolute(dir, missing))
	}
	// An include in quotes looks first beside the file that holds it.
	var earlier []string
	for _, path := range read {
		if !within("/usr/include", path) && !within("/usr/lib", path) {
			earlier = append(earlier, filepath.Dir(path))
		}
	}
	earlier = withoutRepeats(earlier)
	for _, searched := range p.dirs {
		searched = absolute(dir, searched)
		for _, path := range read {
			if name, found := strings.CutPrefix(path, searched+"/"); found {
				for _, other := range earlier {
					rivals = append(rivals, filepath.Join(other, name))
				}
			}
		}
		if !slices.Contains(earlier, searched) {
			earlier = append(earlier, searched)
		}
	}
	return rivals
}

// parseDependencies gives the prerequisites of the make rule that clang -MD writes.
func parseDependencies(rule string) []string {
	_, list, _ := strings.Cut(rule, ":")
	// No path holds a NUL, so it can stand in for an escaped space.
	list = strings.NewReplacer("\\\n", " ", `\ `, "\x00", `\#`, "#", "$$", "$").Replace(list)
	paths := strings.FieldsFunc(list, func(r rune) bool { return r == ' ' || r == '\n' })
	for i, path := range paths {
		paths[i] = strings.ReplaceAll(path, "\x00", " ")
	}
	return paths
}
