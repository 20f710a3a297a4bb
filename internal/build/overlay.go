package build

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
)

// WriteOverlay writes a file that has clang read each path of standIns from the file that it maps to,
// and still call it by its own name.
func WriteOverlay(file string, standIns map[string]string) error {
	roots := []map[string]string{}
	for _, path := range slices.Sorted(maps.Keys(standIns)) {
		roots = append(roots, map[string]string{"type": "file", "name": path, "external-contents": standIns[path]})
	}
	text, err := json.Marshal(map[string]any{"version": 0, "use-external-names": false, "roots": roots})
	if err != nil {
		return err
	}
	return os.WriteFile(file, text, 0o600)
}
