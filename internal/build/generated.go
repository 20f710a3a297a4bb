package build

import (
	"context"
	"encoding/json"
	"path/filepath"
	"strings"
)

// readGeneratedBuild gives the commands of a Ninja or CMake tree, whether or not
// they have just run. It changes nothing in the tree. What it cannot read it
// leaves out, for the audit to find.
func readGeneratedBuild(ctx context.Context, dir, ninja string) *Record {
	record := &Record{}
	if ninja != "" {
		record.addNinjaCommands(ctx, dir, ninja)
	} else {
		for _, target := range fileLines(filepath.Join(dir, "CMakeFiles", "TargetDirectories.txt")) {
			record.addCMakeTarget(dir, target)
		}
	}
	record.dropProbes()
	return record
}

func (r *Record) addNinjaCommands(ctx context.Context, dir, ninja string) {
	out, err := groupCommand(ctx, ninja, "-C", dir, "-t", "compdb", "-x").Output()
	var entries []databaseEntry
	if err != nil || json.Unmarshal(out, &entries) != nil {
		return
	}
	previous := ""
	for _, entry := range entries {
		if entry.Command != previous {
			r.addShellLine(dir, entry.Command)
		}
		previous = entry.Command
	}
}

// addCMakeTarget reads a directory CMakeFiles/NAME.dir of the Makefile generator.
func (r *Record) addCMakeTarget(tree, target string) {
	replacements := []string{"$$", "$"}
	for _, line := range fileLines(filepath.Join(target, "flags.make")) {
		if name, value, ok := strings.Cut(line, " ="); ok && !strings.HasPrefix(name, "#") {
			replacements = append(replacements, "$("+name+")", strings.ReplaceAll(value, "$$", "$"))
		}
	}
	variables := strings.NewReplacer(replacements...)
	for _, line := range fileLines(filepath.Join(target, "build.make")) {
		if strings.HasPrefix(line, "\t") && strings.Contains(line, "_FLAGS) ") && strings.Contains(line, " -c ") {
			r.addShellLine(tree, variables.Replace(line))
		}
	}
	for _, line := range fileLines(filepath.Join(target, "link.txt")) {
		r.addShellLine(filepath.Dir(filepath.Dir(target)), line)
	}
}

func (r *Record) addShellLine(dir, line string) {
	commands, _ := splitShell(dir, line) // custom commands need not be readable
	for _, c := range commands {
		if c.isBuildTool() {
			_ = r.add(c)
		}
	}
}

// fileLines gives the lines of a file that are not empty, or none if it cannot be read.
func fileLines(path string) []string {
	text, _ := readText(path, maxDatabaseSize)
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
}
