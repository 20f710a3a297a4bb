package job

import (
	"path/filepath"
	"testing"
)

func TestParseRefusesStrayPaths(t *testing.T) {
	for text, isSound := range map[string]bool{
		`{"version": 1, "targets": [{"dir": ".", "args": ["x"], "files": [{"path": "bin/x"}]}]}`: true,
		`{"version": 1, "targets": [{"dir": ".", "args": ["x"], "files": [{"path": "../x"}]}]}`:  false,
		`{"version": 1, "targets": [{"dir": "/", "args": ["x"]}]}`:                               false,
		`{"version": 1, "modules": ["a"], "links": [[1]]}`:                                       false,
		`{"version": 2}`: false,
	} {
		if _, err := Parse([]byte(text)); (err == nil) != isSound {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"version": 1, "targets": [{"dir": ".", "args": ["x"], "files": [{"path": "bin/x"}]}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		spec, err := Parse(data)
		for _, target := range spec.Targets {
			for _, file := range target.Files {
				if err == nil && !filepath.IsLocal(file.Path) {
					t.Errorf("%q was taken", file.Path)
				}
			}
		}
	})
}
