package settings

import (
	"cmp"
	"os"
	"path/filepath"
)

const (
	fileName      = "memward.toml"
	workspaceName = ".memward"
	baselineName  = "memward-baseline.json"
)

// locate finds the project that dir belongs to, and its usual files.
func (s *Settings) locate(dir string) {
	home := cmp.Or(nearest(dir, workspaceName, fileName), dir)
	s.Workspace = filepath.Join(home, workspaceName)

	configured := nearest(dir, fileName)
	if configured != "" {
		s.File = filepath.Join(configured, fileName)
	}
	s.Root = cmp.Or(nearest(dir, baselineName, fileName), home)
	s.Baseline = filepath.Join(s.Root, baselineName)
}

// Repository is the top of the git checkout that holds the project, or else the project's root.
func (s *Settings) Repository() string {
	return cmp.Or(nearest(s.Root, ".git"), s.Root)
}

// nearest returns the first directory from dir upwards that holds one of the names, or "".
func nearest(dir string, names ...string) string {
	for {
		for _, name := range names {
			if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
				return dir
			}
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
}
