package settings

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/google/shlex"
)

// Target is a [[target]] entry: a program or a harness for check to fuzz.
type Target struct {
	Name string
	// Args start from Dir. The other paths are absolute.
	Args                []string
	Dir                 string
	Seeds, Dictionaries []string
}

func (s *Settings) addTarget(t Target) error {
	switch {
	case len(t.Args) == 0:
		return errors.New("the target has no command\n  Add one, such as: command = \"./parser @@\"")
	case t.Name == "":
		t.Name = filepath.Base(t.Args[0])
	}
	// The name becomes a folder's.
	if !regexp.MustCompile(`^\w[\w.+-]{0,63}$`).MatchString(t.Name) {
		return fmt.Errorf("cannot use '%s' as a target's name\n  Give it a name of letters, digits and dashes", t.Name)
	}
	if slices.ContainsFunc(s.Targets, func(other Target) bool { return other.Name == t.Name }) {
		return fmt.Errorf("two targets are called '%s'\n  Give each a name of its own", t.Name)
	}
	s.Targets = append(s.Targets, t)
	return nil
}

func (t *Target) set(key string, raw any) (err error) {
	keys := []string{"command", "dict", "name", "seed-dir"}
	if !slices.Contains(keys, key) {
		if slices.ContainsFunc(Options(), func(o Option) bool { return o.Name == key }) {
			return fmt.Errorf("'%s' is not a key of [[target]]\n  Move it above the first [[target]]: it holds for all of them", key)
		}
		return unknownKey(key, keys)
	}
	items, isList := raw.([]any)
	if !isList {
		items = []any{raw}
	}
	var words, paths []string
	for _, item := range items {
		word, isText := item.(string)
		if !isText || isList && key == "name" {
			return fmt.Errorf("%s: cannot use '%v'\n  Give a text in quotes", key, raw)
		}
		words, paths = append(words, word), append(paths, absolute(t.Dir, word))
	}
	switch {
	case key == "seed-dir":
		t.Seeds = paths
	case key == "dict":
		t.Dictionaries = paths
	case key == "command" && isList:
		t.Args = words
	case key == "command":
		if t.Args, err = shlex.Split(words[0]); err != nil {
			return fmt.Errorf("cannot split the command: %w\n  Close each quote", err)
		}
	case len(words) > 0:
		t.Name = words[0]
	}
	return nil
}
