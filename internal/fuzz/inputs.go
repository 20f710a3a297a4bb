package fuzz

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/memward/memward/internal/fuzz/diagnose"
	"github.com/memward/memward/internal/fuzz/folder"
	"github.com/memward/memward/internal/settings"
)

// file is an input on disk.
type file struct {
	path string
	size int64
}

// listInputs gives the files at or under some paths, the smallest first. Of an output folder it takes the inputs alone.
// It leaves out the folder skipped, which may be inside one of the others.
func listInputs(paths []string, skipped string) (files []file, err error) {
	var visited []fs.FileInfo
	if info, err := os.Stat(skipped); err == nil {
		visited = append(visited, info)
	}
	var add func(path string, named bool) error
	add = func(path string, named bool) error {
		info, err := os.Stat(path)
		switch {
		case err != nil && named:
			return fmt.Errorf("cannot read %s: %w\n  Name a file, or a folder of files", path, errors.Unwrap(err))
		case err != nil, info.IsDir() && slices.ContainsFunc(visited, func(dir fs.FileInfo) bool { return os.SameFile(dir, info) }):
			return nil
		case info.Mode().IsRegular():
			files = append(files, file{path, info.Size()})
			return nil
		case !info.IsDir() && named:
			return fmt.Errorf("%s is neither a file nor a folder\n  Save the input to a file", path)
		case !info.IsDir():
			return nil
		}
		visited = append(visited, info)
		entries, err := os.ReadDir(path)
		isOutput := folder.IsOutput(path)
		for _, entry := range entries {
			if name := entry.Name(); err == nil && folder.IsInput(name) && (!isOutput || slices.Contains(folder.InputDirs(), name)) {
				err = add(filepath.Join(path, name), false)
			}
		}
		return err
	}
	for _, path := range paths {
		if err := add(path, true); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(files, func(a, b file) int { return cmp.Compare(a.size, b.size) })
	return files, nil
}

// ListInputs gives the files at or under some paths, as a campaign takes its seeds.
func ListInputs(paths []string) (found []string, err error) {
	files, err := listInputs(paths, "")
	for _, f := range files {
		found = append(found, f.path)
	}
	return found, err
}

// readInput gives at most the first longest bytes.
func readInput(path string, longest int) ([]byte, error) {
	opened, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	return io.ReadAll(io.LimitReader(opened, int64(longest)))
}

// ReadCase reads an input, and those saved to run before it.
func ReadCase(path string) (c diagnose.Case, err error) {
	if c.Input, err = readInput(path, settings.LongestInput+1); len(c.Input) > settings.LongestInput {
		return c, fmt.Errorf("%s is larger than %d MB, which is the limit for an input\n  Leave it out, or run the program on it with: memward run", path, settings.LongestInput>>20)
	}
	earlier, _ := os.ReadDir(path + folder.EarlierSuffix) // most have none
	for i := 0; i < len(earlier) && err == nil; i++ {
		var input []byte
		input, err = readInput(filepath.Join(path+folder.EarlierSuffix, earlier[i].Name()), settings.LongestInput)
		c.Earlier = append(c.Earlier, input)
	}
	return c, err
}

// spread has some threads share out the numbers below n, until one of them fails.
func spread(ctx context.Context, threads, n int, work func(thread, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for thread := range min(threads, n) {
		group.Go(func() (err error) {
			for i := int(next.Add(1)) - 1; i < n && err == nil; i = int(next.Add(1)) - 1 {
				if err = ctx.Err(); err == nil {
					err = work(thread, i)
				}
			}
			return err
		})
	}
	return group.Wait()
}

// examineAll gives each file to one of the target's threads.
func (s *subject) examineAll(ctx context.Context, files []file, start func(context.Context, int) (*diagnose.Examiner, error),
	examine func(x *diagnose.Examiner, i int, c diagnose.Case) error) error {
	examiners := make([]*diagnose.Examiner, s.Threads)
	defer func() {
		for _, x := range examiners {
			if x != nil {
				x.Close()
			}
		}
	}()
	return spread(ctx, s.Threads, len(files), func(thread, i int) error {
		c, err := ReadCase(files[i].path)
		if err == nil && examiners[thread] == nil {
			examiners[thread], err = start(ctx, thread)
		}
		if err != nil {
			return err
		}
		return examine(examiners[thread], i, c)
	})
}
