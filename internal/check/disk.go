package check

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/memward/memward/internal/mirror"
	"github.com/memward/memward/internal/settings"
	"github.com/memward/memward/internal/workspace"
)

// Use is the disk that one kind of thing takes, or took.
type Use struct {
	What  string
	Bytes int64
	// IsSpare says that it can be made again.
	IsSpare bool
}

// Collect tells what a workspace takes. Unless it is only to look, it removes what is spare.
func Collect(ctx context.Context, s *settings.Settings, onlyLook bool) (uses []Use, err error) {
	if !workspace.Exists(s.Workspace) {
		return nil, fmt.Errorf("there is no workspace in %s\n  Run this in a project that memward has worked on", s.Workspace)
	}
	home, _ := mirror.Home(s.Workspace) // with no cache directory there is no copy
	orphans := mirror.Orphans()
	database, _ := filepath.Glob(filepath.Join(s.Workspace, "memward.db*")) // it is a pattern
	uses = []Use{
		{"cache of compiled files and analyses", sizeOf(workspace.CacheFolder(s.Workspace)), true},
		{"built copy of the project", sizeOf(home), true},
		{"copies of projects that are gone", sizeOf(orphans...), true},
		{"fuzzing corpus", sizeOf(filepath.Join(s.Workspace, fuzzFolder)), false},
		{"proofs", sizeOf(filepath.Join(s.Workspace, proofFolder)), false},
		{"findings and knowledge", sizeOf(database...), false},
	}
	if onlyLook {
		return uses, nil
	}
	w, err := workspace.Open(ctx, s.Workspace, 0)
	if err != nil {
		return nil, err
	}
	for _, orphan := range orphans {
		_ = mirror.Remove(orphan) // one that is in use is no orphan
	}
	if err = w.Close(ctx); filepath.IsAbs(home) {
		err = errors.Join(err, mirror.Remove(home))
	}
	return uses, err
}

func sizeOf(paths ...string) (bytes int64) {
	for _, path := range paths {
		_ = fs.WalkDir(os.DirFS(filepath.Dir(path)), filepath.Base(path), func(_ string, entry fs.DirEntry, err error) error { // what is missing takes nothing
			if err == nil && entry.Type().IsRegular() {
				if info, err := entry.Info(); err == nil {
					bytes += info.Size()
				}
			}
			return nil
		})
	}
	return bytes
}
