package watch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/memward/memward/internal/atomicfile"
)

// mostFiles bounds the profiles and snapshots that are kept.
const mostFiles = 256

func profileName(site uint64) string { return fmt.Sprintf("heap-%016x.pb.gz", site) }

func snapshotName(site, pid uint64) string { return fmt.Sprintf("stack-%016x-%d.txt", site, pid) }

// makeRoom prepares the folder for a verdict's files, and removes the oldest. Files of other names are the user's.
func makeRoom(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	ignore := filepath.Join(dir, ".gitignore")
	if _, err := os.Lstat(ignore); errors.Is(err, fs.ErrNotExist) {
		if err := atomicfile.Write(ignore, []byte("/.gitignore\n/heap-*.pb.gz\n/stack-*.txt\n")); err != nil {
			return err
		}
	}
	var files []fs.FileInfo
	for _, pattern := range []string{"heap-????????????????.pb.gz", "stack-????????????????-*.txt"} {
		names, _ := fs.Glob(os.DirFS(dir), pattern) // it is a pattern
		for _, name := range names {
			if info, err := os.Lstat(filepath.Join(dir, name)); err == nil {
				files = append(files, info)
			}
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, old := range files[min(len(files), mostFiles-2):] {
		_ = os.Remove(filepath.Join(dir, old.Name())) // another watcher may have
	}
	return nil
}
