package suite

import (
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/memward/memward/internal/finding"
)

// julietKinds gives the kinds of finding that count for each CWE.
func julietKinds() map[int][]string {
	// Juliet files some stack overflows under heap and the other way round.
	overflows := []string{string(finding.StackOverflow), string(finding.HeapOverflow), string(finding.GlobalOverflow)}
	only := func(kind finding.Kind) []string { return []string{string(kind)} }
	return map[int][]string{
		121: overflows, 122: overflows, 124: overflows, 126: overflows, 127: overflows,
		401: only(finding.Leak),
		415: only(finding.DoubleFree),
		416: only(finding.UseAfterFree),
		457: only(finding.UninitializedRead),
		476: only(finding.NullDeref),
		562: only(finding.UseAfterReturn),
		590: only(finding.InvalidFree),
		761: only(finding.InvalidFree),
		762: only(finding.MismatchedFree),
	}
}

// JulietCWEs lists the CWEs that Juliet can be read for.
func JulietCWEs() []int { return slices.Sorted(maps.Keys(julietKinds())) }

// julietFile splits a file name into the test's name, its CWE, the part's role and the language.
var julietFile = regexp.MustCompile(`^(CWE(\d+)_\w+_\d\d)(?:[a-z]|_(bad|good)\w*)?\.(c|cpp)$`)

// Juliet returns a bad and a good case for each test of the given CWEs in a
// checkout of Juliet 1.3, leaving out those for Windows. Paths are absolute.
func Juliet(root string, cwes []int, withCXX bool) ([]Case, error) {
	kinds := julietKinds()
	for _, cwe := range cwes {
		if kinds[cwe] == nil {
			return nil, fmt.Errorf("CWE %d is not one of %v", cwe, JulietCWEs())
		}
	}
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	support := filepath.Join(root, "testcasesupport")
	var cases []Case
	indexes := map[[2]string]int{}
	err = filepath.WalkDir(filepath.Join(root, "testcases"), func(path string, _ fs.DirEntry, err error) error {
		match := julietFile.FindStringSubmatch(filepath.Base(path))
		if err != nil || match == nil {
			return err
		}
		name, role, language := match[1], Label(match[3]), match[4]
		cwe, _ := strconv.Atoi(match[2]) // one too large matches none
		if !slices.Contains(cwes, cwe) || strings.Contains(name, "w32") || language == "cpp" && !withCXX {
			return nil
		}
		for _, build := range []struct {
			label Label
			flag  string
		}{{Bad, "-DOMITGOOD"}, {Good, "-DOMITBAD"}} {
			if role != "" && role != build.label {
				continue
			}
			key := [2]string{name + "." + language, string(build.label)}
			if _, seen := indexes[key]; !seen {
				indexes[key] = len(cases)
				cases = append(cases, Case{
					Name: key[0], Group: "CWE" + match[2], Expect: build.label, Kinds: kinds[cwe],
					Support: []string{filepath.Join(support, "io.c")}, Flags: []string{"-I" + support, build.flag},
				})
			}
			c := &cases[indexes[key]]
			c.Files = append(c.Files, path)
		}
		return nil
	})
	return cases, err
}
