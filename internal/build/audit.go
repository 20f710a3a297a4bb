package build

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const buildAfresh = "Build from scratch once, for example: memward scan --build 'make clean && make'. Later scans remember the result."

var compiledFile = newLazyRegexp(`\.(?:l?o|a|so[.\d]*)$`)

// audit keeps an incremental build from passing for a whole one.
type audit struct {
	request   Request
	fresh     *Record // what the build did this time
	buildDirs []string
}

// check gives the record, completed from a compile database if need be. It
// fails if the build linked code that the record lacks. Other sources that were
// compiled unseen may belong to another target, and go to the plan as skipped.
func (a audit) check(record *Record, plan *Plan) (*Record, error) {
	tree := surveyTree(a.searchRoots(record), a.buildDirs)
	unseen := a.unseenSources(tree, record)
	if len(unseen) > 0 || len(record.Units) == 0 {
		record = a.withDatabase(record, plan)
		unseen = a.unseenSources(tree, record)
	}
	if len(record.Units) == 0 {
		return nil, &Error{fmt.Sprintf("the build '%s' compiled nothing: it is up to date, or its output says why", a.request.Command), buildAfresh}
	}
	names := make([]string, 0, len(unseen))
	for _, source := range slices.Sorted(maps.Keys(unseen)) {
		names = append(names, displayName(a.request.Dir, source))
	}
	prebuilt := a.prebuiltInputs(record)
	if linksAny(prebuilt, unseen) {
		return nil, &Error{
			fmt.Sprintf("the build '%s' was partly up to date, and did not compile %s", a.request.Command, abridge(names)),
			buildAfresh + "\n  To go without these files, name them with --exclude.",
		}
	}
	for _, name := range names {
		plan.Skipped = append(plan.Skipped, Skip{name, "it was compiled before this build, with unknown flags"})
	}
	if len(names) > 0 {
		plan.Notes = append(plan.Notes, withHint("not analysed, because compiled before this build: "+abridge(names), buildAfresh))
	}
	a.noteUnknownCode(record, prebuilt, plan)
	if tree.truncated {
		plan.Notes = append(plan.Notes, withHint("the tree is too large to check that the build compiled everything", buildAfresh))
	}
	return record, nil
}

// searchRoots gives the directories that may hold the project's sources and objects.
func (a audit) searchRoots(record *Record) []string {
	dir := realPath(a.request.Dir)
	roots := append([]string{dir}, a.buildDirs...)
	for _, unit := range record.Units {
		roots = append(roots, realPath(filepath.Dir(unit.Source)))
	}
	for _, buildDir := range a.buildDirs {
		for _, line := range fileLines(filepath.Join(buildDir, "Makefile")) {
			if sources, ok := strings.CutPrefix(line, "top_srcdir = "); ok { // autotools, built out of tree
				roots = append(roots, realPath(absolute(buildDir, sources)))
			}
		}
	}
	return outermost(slices.DeleteFunc(roots, func(root string) bool { return root == os.TempDir() && root != dir }))
}

// unseenSources maps each source that the record lacks, though it has been
// compiled, to the binaries that show this.
func (a audit) unseenSources(tree *survey, record *Record) map[string][]string {
	known := map[string]bool{}
	for _, unit := range record.Units {
		known[realPath(unit.Source)] = true
	}
	isKnown := func(source string) bool { return known[source] }
	made, justMade := record.products(), a.fresh.products()
	unseen := map[string][]string{}
	for _, binary := range tree.binaries {
		isObject := filepath.Ext(binary) == ".o"
		if justMade[binary] || isObject && made[binary] {
			continue
		}
		for _, name := range sourceNames(binary) {
			candidates := tree.sources[name]
			if len(candidates) == 0 || !isObject && slices.ContainsFunc(candidates, isKnown) {
				continue
			}
			if source := nearest(binary, candidates); !known[source] && !a.request.Excludes(source) {
				unseen[source] = append(unseen[source], binary)
			}
		}
	}
	return unseen
}

// withDatabase completes the record from a compile database that lies where the build ran.
func (a audit) withDatabase(record *Record, plan *Plan) *Record {
	for _, dir := range append([]string{a.request.Dir}, a.buildDirs...) {
		path := filepath.Join(dir, databaseName)
		listed, err := readDatabase(path)
		if err != nil {
			continue
		}
		completed := &Record{}
		completed.complete(record)
		completed.complete(listed.stillBuilt())
		if added := len(completed.Units) - len(record.Units); added > 0 {
			plan.Notes = append(plan.Notes, fmt.Sprintf("took %s that the build did not compile again from %s",
				countOf(added, "file"), displayName(a.request.Dir, path)))
			record = completed
		}
	}
	return record
}

// prebuiltInputs gives the project's objects and libraries that this build linked and no known command makes.
func (a audit) prebuiltInputs(record *Record) []string {
	made := record.products()
	roots := append([]string{realPath(a.request.Dir)}, a.buildDirs...)
	var prebuilt []string
	for _, link := range a.fresh.Links {
		for _, path := range link.Inputs {
			inProject := slices.ContainsFunc(roots, func(root string) bool { return within(root, path) })
			if compiledFile.MatchString(path) && inProject && !made[path] && isFile(path) && !a.request.Excludes(path) {
				prebuilt = append(prebuilt, path)
			}
		}
	}
	slices.Sort(prebuilt)
	return slices.Compact(prebuilt)
}

// linksAny reports whether the prebuilt inputs hold one of the unseen sources.
func linksAny(prebuilt []string, unseen map[string][]string) bool {
	for _, binaries := range unseen {
		for _, input := range prebuilt {
			archiveDir := strings.TrimSuffix(filepath.Dir(input), "/.libs")
			mayHold := func(binary string) bool {
				return binary == input || filepath.Ext(input) == ".a" && filepath.Ext(binary) == ".o" && within(archiveDir, binary)
			}
			if slices.ContainsFunc(binaries, mayHold) {
				return true
			}
		}
	}
	return false
}

func (a audit) noteUnknownCode(record *Record, prebuilt []string, plan *Plan) {
	var names, outdated []string
	for _, path := range prebuilt {
		names = append(names, displayName(a.request.Dir, path))
	}
	if len(names) > 0 {
		plan.Notes = append(plan.Notes, "linked but not compiled from C or C++ by this build, so unknown code: "+abridge(names))
	}
	for _, unit := range record.Units {
		if info, err := os.Stat(unit.product()); unit.Text != nil && err == nil && info.ModTime().After(unit.Saved) {
			outdated = append(outdated, displayName(a.request.Dir, unit.Source))
		}
	}
	if len(outdated) > 0 {
		problem := "analysed as first generated, though generated again and deleted since: " + abridge(outdated)
		plan.Notes = append(plan.Notes, withHint(problem, buildAfresh))
	}
}

func abridge(names []string) string {
	const shown = 5
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
