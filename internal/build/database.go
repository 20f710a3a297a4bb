package build

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

const (
	databaseName    = "compile_commands.json"
	maxDatabaseSize = 512 << 20
	makeDatabase    = "Make one with 'cmake -DCMAKE_EXPORT_COMPILE_COMMANDS=ON', or run: memward scan --build 'make'"
)

type databaseEntry struct {
	Directory string   `json:"directory"`
	File      string   `json:"file"`
	Command   string   `json:"command"`
	Arguments []string `json:"arguments"`
}

// readDatabase reads a compile database, or the one in a directory or its build/.
func readDatabase(path string) (*Record, error) {
	if isDir(path) {
		found := firstFile(filepath.Join(path, databaseName), filepath.Join(path, "build", databaseName))
		if found == "" {
			return nil, &Error{"there is no " + databaseName + " in " + path, makeDatabase}
		}
		path = found
	}
	text, err := readText(path, maxDatabaseSize)
	if err != nil {
		return nil, &Error{"cannot read the compile database: " + err.Error(), makeDatabase}
	}
	record, err := parseDatabase(filepath.Dir(path), text)
	if err != nil {
		return nil, &Error{fmt.Sprintf("cannot read %s: %v", path, err), makeDatabase}
	}
	return record, nil
}

// parseDatabase reads a compile database whose relative directories start from base.
func parseDatabase(base string, text []byte) (*Record, error) {
	var entries []databaseEntry
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, errors.New("it is empty")
	}
	if err := json.Unmarshal(text, &entries); err != nil {
		return nil, describeJSONError(text, err)
	}
	if len(entries) == 0 {
		return nil, errors.New("it lists no commands")
	}
	record := &Record{}
	for i, entry := range entries {
		if err := entry.addTo(record, base); err != nil {
			return nil, fmt.Errorf("entry %d (%s): %w", i+1, entry.File, err)
		}
	}
	record.dropProbes()
	return record, nil
}

func describeJSONError(text []byte, err error) error {
	line := func(offset int64) int { return 1 + bytes.Count(text[:min(int(offset), len(text))], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d is not valid JSON: %w", line(syntax.Offset), err)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mismatch.Field == "" {
			return fmt.Errorf("line %d: found a JSON %s, but a database is an array of objects", line(mismatch.Offset), mismatch.Value)
		}
		return fmt.Errorf("line %d: %q cannot be a JSON %s", line(mismatch.Offset), mismatch.Field, mismatch.Value)
	}
	return err
}

func (e databaseEntry) addTo(record *Record, base string) error {
	dir := absolute(base, e.Directory)
	commands := []command{{dir: dir, args: e.Arguments}}
	if len(e.Arguments) == 0 {
		var err error
		if commands, err = splitShell(dir, e.Command); err != nil {
			return fmt.Errorf(`"command" is badly quoted: %w`, err)
		}
	}
	source := absolute(dir, e.File)
	language := languageOf(source)
	switch {
	case e.File == "" && len(commands) == 0:
		return errors.New(`it has no "file", "command" or "arguments"`)
	case language != "" && len(commands) == 0:
		return errors.New(`it has neither "command" nor "arguments"`)
	}
	var made Record
	for _, c := range commands {
		// Whatever handles the entry's own file is its compiler, under any name.
		if c.isBuildTool() || language != "" && len(commands) == 1 {
			if err := made.add(c); err != nil {
				return err
			}
		}
		if missing := missingResponseFile(c); missing != "" && (language == C || language == CXX) {
			return fmt.Errorf("the response file %s does not exist; build the project once", missing)
		}
	}
	// One command for several files is repeated in an entry for each.
	isOwn := func(u Unit) bool { return realPath(u.Source) == realPath(source) }
	if i := slices.IndexFunc(made.Units, isOwn); i >= 0 {
		made.Units = made.Units[i : i+1]
	}
	record.Units = append(record.Units, made.Units...)
	for _, link := range made.Links {
		record.addLink(link)
	}
	return nil
}

// missingResponseFile gives the first @FILE that is neither a response file nor a path.
// CMake's module maps, which are written during the build, do not count.
func missingResponseFile(c command) string {
	for i, arg := range c.args[1:] {
		name, marked := strings.CutPrefix(arg, "@")
		if marked && !takesValue.MatchString(c.args[i]) && languageOf(name) == "" && filepath.Ext(name) != ".modmap" &&
			!exists(absolute(c.dir, name)) && !exists(absolute(c.dir, arg)) {
			return name
		}
	}
	return ""
}
