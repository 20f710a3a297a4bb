package fuzz

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/fuzz/diagnose"
	"github.com/memward/memward/internal/fuzz/folder"
)

// Replay runs each file at or under some paths in a fresh process. A bug's input is the smallest that shows it.
func Replay(ctx context.Context, t Target, paths []string, progress func(done, total int)) (Outcome, error) {
	s, err := t.open()
	if err != nil {
		return Outcome{}, err
	}
	defer s.close()
	files, err := listInputs(paths, "")
	if err != nil {
		return Outcome{}, err
	}
	// A run that found nothing leaves its crashes empty, and that is a pass.
	if len(files) == 0 && slices.ContainsFunc(paths, func(path string) bool { return !folder.IsOutput(filepath.Join(path, "..")) }) {
		return Outcome{}, fmt.Errorf("there are no inputs in %s\n  Name a file, a folder of files, or an output folder", strings.Join(paths, ", "))
	}
	faults := make([][]diagnose.Fault, len(files))
	var done atomic.Int64
	err = s.examineAll(ctx, files, s.startAny, func(x *diagnose.Examiner, i int, c diagnose.Case) (err error) {
		_, faults[i], err = x.Examine(c, leakCheck(x))
		progress(int(done.Add(1)), len(files))
		return err
	})
	var bugs ledger
	for i, own := range faults {
		for _, fault := range own {
			bugs.enter(fault, func() string { return files[i].path })
		}
	}
	return Outcome{Bugs: bugs.list(), Fuzzing: finding.Fuzzing{Executions: int64(len(files))}}, err
}
