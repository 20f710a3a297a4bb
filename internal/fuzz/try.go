package fuzz

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/memward/memward/internal/fuzz/diagnose"
)

// Trial is what one input does.
type Trial struct {
	Path string
	// Runs has the faults of each run. It is nil if there is an Err.
	Runs [][]diagnose.Fault
	Err  error
}

// Try runs each file at or under some paths so many times, each in a fresh process, the smallest first. Of a fuzzer's
// output folder it takes only the crashes and the hangs.
func Try(ctx context.Context, t Target, paths []string, runs int, progress func(done, total int)) (trials []Trial, err error) {
	s, err := t.open()
	if err != nil {
		return nil, err
	}
	defer s.close()
	files, err := listInputs(paths, "")
	if err != nil {
		return nil, err
	}
	var refused []Trial
	files = slices.DeleteFunc(files, func(f file) bool {
		if isFuzzersOwn(f.path, paths) {
			return true
		}
		_, err := ReadCase(f.path)
		if err != nil {
			refused = append(refused, Trial{Path: f.path, Err: errors.New("cannot be run: " + strings.SplitN(err.Error(), "\n", 2)[0])})
		}
		return err != nil
	})
	trials = make([]Trial, len(files))
	var done atomic.Int64
	err = s.examineAll(ctx, files, s.startAny, func(x *diagnose.Examiner, i int, c diagnose.Case) error {
		trials[i].Path = files[i].path
		for range runs {
			_, faults, err := x.Examine(c, leakCheck(x))
			if trials[i].Runs = append(trials[i].Runs, faults); err != nil {
				return err
			}
		}
		progress(int(done.Add(1)), len(files))
		return nil
	})
	return slices.Concat(trials, refused), err
}

// isFuzzersOwn reports whether a file is in our output folder or AFL++'s, and is no crash or hang. A folder that is named is taken whole.
func isFuzzersOwn(path string, named []string) bool {
	isNamed := func(dir string) bool {
		return slices.ContainsFunc(named, func(name string) bool { return filepath.Clean(name) == dir })
	}
	isOutput := func(dir string) bool {
		_, noQueue := os.Stat(filepath.Join(dir, "queue"))
		_, noCrashes := os.Stat(filepath.Join(dir, "crashes"))
		return noQueue == nil && noCrashes == nil
	}
	dir := filepath.Dir(path)
	if name := filepath.Base(dir); strings.HasPrefix(name, "crashes") || strings.HasPrefix(name, "hangs") {
		return filepath.Base(path) == "README.txt"
	}
	return !isNamed(filepath.Clean(path)) && (isOutput(dir) || !isNamed(dir) && isOutput(filepath.Dir(dir)))
}
