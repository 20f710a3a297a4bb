package build

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// linkTargets gives the units of each program and library. A library that the
// build made counts as part of what links it, so that calls into it are followed.
func linkTargets(links []Link, unitsOf map[string][]int) [][]int {
	inputsOf := map[string][]string{}
	isInput := map[string]bool{}
	for _, link := range links {
		inputsOf[link.Output] = link.Inputs
		for _, path := range link.Inputs {
			isInput[path] = true
		}
	}
	var targets [][]int
	for _, link := range links {
		if link.Archive && isInput[link.Output] {
			continue
		}
		var units []int
		walkInputs(inputsOf, link.Output, map[string]bool{}, func(path string) {
			units = append(units, unitsOf[originalObject(path, inputsOf)]...)
		})
		if len(units) > 0 {
			targets = append(targets, withoutRepeats(units))
		}
	}
	slices.SortFunc(targets, slices.Compare)
	return slices.CompactFunc(targets, slices.Equal)
}

// walkInputs visits path and all that is linked into it, once each.
func walkInputs(inputsOf map[string][]string, path string, seen map[string]bool, visit func(string)) {
	if seen[path] {
		return
	}
	seen[path] = true
	visit(path)
	for _, next := range inputsOf[path] {
		walkInputs(inputsOf, next, seen, visit)
	}
}

// originalObject undoes libtool's unpacking of libx.a into NAME.lax/libx.a/.
func originalObject(path string, inputsOf map[string][]string) string {
	if !strings.Contains(path, ".lax/") {
		return path
	}
	for _, archive := range slices.Sorted(maps.Keys(inputsOf)) {
		if filepath.Base(archive) != filepath.Base(filepath.Dir(path)) {
			continue
		}
		for _, member := range inputsOf[archive] {
			if filepath.Base(member) == filepath.Base(path) {
				return member
			}
		}
	}
	return path
}
