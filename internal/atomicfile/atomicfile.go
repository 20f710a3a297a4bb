// Package atomicfile writes files that a reader sees whole or not at all.
package atomicfile

import (
	"cmp"
	"crypto/rand"
	"os"
	"path/filepath"
)

// Write replaces the file at path with one that holds data.
func Write(path string, data []byte) error { return write(path, data, 0, 0o666) }

// WriteAs is Write for a file with other permissions, such as a program.
func WriteAs(path string, data []byte, permissions os.FileMode) error {
	return write(path, data, 0, permissions)
}

// WriteDurably is a slower Write, whose file is also whole after a power cut.
func WriteDurably(path string, data []byte) error { return write(path, data, os.O_SYNC, 0o666) }

func write(path string, data []byte, flags int, permissions os.FileMode) error {
	temporary := filepath.Join(filepath.Dir(path), ".memward-"+rand.Text())
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL|flags, permissions)
	if err == nil {
		_, err = file.Write(data)
		err = cmp.Or(err, file.Close())
	}
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary) // it may never have been made
	}
	return err
}
