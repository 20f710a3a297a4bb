// Package disk reads and removes what other programs may have left in any state.
package disk

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// ReadRegular refuses pipes and devices, on which a read may wait for ever. A #line directive can name one.
func ReadRegular(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return os.ReadFile(path)
}

// RemoveAll also takes read-only folders, such as those that make distcheck leaves.
func RemoveAll(dir string) error {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error { // os.RemoveAll tells what matters
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
