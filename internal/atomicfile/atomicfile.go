// Package atomicfile writes files that a reader sees whole or not at all.
package atomicfile

import (
	"crypto/rand"
	"os"
	"path/filepath"
)

// Write replaces the file at path with one that holds data.
func Write(path string, data []byte) error {
	temporary := filepath.Join(filepath.Dir(path), ".memward-"+rand.Text())
	err := os.WriteFile(temporary, data, 0o666)
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary) // it may never have been made
	}
	return err
}
