package settings

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Exclusions are path patterns, read much as git reads .gitignore.
type Exclusions struct {
	dir      string
	patterns []string
}

func setExclude(s *Settings, v value) error {
	s.Exclude = Exclusions{dir: v.dir}
	for _, given := range v.words {
		if !doublestar.ValidatePattern(given) {
			return fmt.Errorf("'%s' is not a valid pattern\n  Close each [ and {, or escape it with a backslash", given)
		}
		pattern := filepath.Clean(given)
		if !strings.Contains(strings.TrimSuffix(given, "/"), "/") {
			pattern = "**/" + pattern
		}
		s.Exclude.patterns = append(s.Exclude.patterns, pattern)
	}
	return nil
}

// Match reports whether a pattern matches the absolute path or a directory that holds it.
func (e Exclusions) Match(path string) bool {
	relative, err := filepath.Rel(e.dir, path)
	if err != nil {
		return false
	}
	for _, pattern := range e.patterns {
		name := relative
		if filepath.IsAbs(pattern) {
			name = path
		}
		if doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name) {
			return true
		}
	}
	return false
}
