package settings

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/memward/memward/internal/spelling"
)

const fileVersion = 1

// keyError is a fault in the value of a key, named by its dotted path.
type keyError struct {
	key string
	err error
}

func (s *Settings) readFile() error {
	data, err := os.ReadFile(s.File)
	if err != nil {
		return fmt.Errorf("cannot read the settings: %w", err)
	}
	return s.parse(data)
}

func (s *Settings) parse(data []byte) error {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return fmt.Errorf("%s: %w\n  Save the file as UTF-8", s.File, err)
	}
	var document map[string]any
	if err := toml.Unmarshal(data, &document); err != nil {
		place := s.File
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			place = fmt.Sprintf("%s:%d", s.File, line)
		}
		return fmt.Errorf("%s: %s\n  The file must be TOML in UTF-8, with lines such as: fail-on = \"high\"",
			place, strings.TrimPrefix(err.Error(), "toml: "))
	}
	if fault := s.apply(document); fault != nil {
		return fmt.Errorf("%s:%d: %w", s.File, lineOf(data, fault.key), fault.err)
	}
	return nil
}

func (s *Settings) apply(document map[string]any) *keyError {
	if version, given := document["version"]; given && version != int64(fileVersion) {
		return &keyError{"version", fmt.Errorf("cannot read settings of version %#v\n  Write version = %d, or upgrade memward", version, fileVersion)}
	}
	for _, key := range slices.Sorted(maps.Keys(document)) {
		switch key {
		case "version":
		case "function":
			if fault := readTables(key, document[key], Function{}, (*Function).set, s.declare); fault != nil {
				return fault
			}
		case "target":
			if fault := readTables(key, document[key], Target{Dir: filepath.Dir(s.File)}, (*Target).set, s.addTarget); fault != nil {
				return fault
			}
		default:
			if err := s.setKey(key, document[key]); err != nil {
				return &keyError{key, err}
			}
		}
	}
	return nil
}

// readTables fills a copy of blank from each [[name]], and adds it.
func readTables[T any](name string, raw any, blank T, set func(*T, string, any) error, add func(T) error) *keyError {
	notTables := &keyError{name, fmt.Errorf("'%s' must be a list of tables\n  Start each one with [[%[1]s]], in double brackets", name)}
	entries, ok := raw.([]any)
	if !ok {
		return notTables
	}
	for i, entry := range entries {
		table, ok := entry.(map[string]any)
		if !ok {
			return notTables
		}
		path, item := fmt.Sprintf("%s.%d", name, i), blank
		for _, key := range slices.Sorted(maps.Keys(table)) {
			if err := set(&item, key, table[key]); err != nil {
				return &keyError{path + "." + key, err}
			}
		}
		if err := add(item); err != nil {
			return &keyError{path, err}
		}
	}
	return nil
}

func (s *Settings) setKey(key string, raw any) error {
	known := []string{"version", "function", "target"}
	for _, option := range Options() {
		switch {
		case option.Name == key && option.userOnly:
			return fmt.Errorf("'%s' cannot be set here, because anyone may have written this file\n  Use --%[1]s or %s", key, option.Variable())
		case option.Name == key:
			if err := s.setFromProject(option, raw); err != nil {
				return fmt.Errorf("%s: %w", key, err)
			}
			return nil
		case !option.userOnly:
			known = append(known, option.Name)
		}
	}
	if slices.Contains([]string{"build", "flags", "cflags"}, key) {
		return fmt.Errorf("'%s' cannot be set here, because anyone may have written this file\n"+
			"  Use: memward scan --build 'CMD', or memward scan FILE... -- FLAGS", key)
	}
	return unknownKey(key, known)
}

func (s *Settings) setFromProject(option Option, raw any) error {
	items, isList := raw.([]any)
	if !isList {
		items = []any{raw}
	} else if option.Form != List {
		return errors.New("cannot use a list\n  Give one value")
	}
	v := value{dir: filepath.Dir(s.File), fromProject: true}
	for _, item := range items {
		switch item.(type) {
		case map[string]any, []any:
			return fmt.Errorf("cannot use a table or a nested list\n  Write: %s = VALUE", option.Name)
		}
		if item == "" {
			return errors.New("the value is empty\n  Give a value, or leave it out")
		}
		v.words = append(v.words, fmt.Sprint(item))
	}
	return option.set(s, v)
}

func unknownKey(key string, known []string) error {
	return fmt.Errorf("unknown key '%s'\n  %s", key, spelling.Advice(key, known))
}
