package fuzz

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/memward/memward/internal/fuzz/diagnose"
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
	if len(files) == 0 {
		t.Warn(fmt.Sprintf("there are no inputs in %s", strings.Join(paths, ", ")))
	}
	faults := make([][]diagnose.Fault, len(files))
	var done atomic.Int64
	err = s.examineAll(ctx, files, s.startAny, func(x *diagnose.Examiner, i int, c diagnose.Case) (err error) {
		_, faults[i], err = x.Examine(c, leakCheck(x))
		progress(int(done.Add(1)), len(files))
		return err
	})
	var o Outcome
	o.Executions = int64(len(files))
	for i, own := range faults {
		for _, fault := range own {
			if at := slices.IndexFunc(o.Bugs, func(b Bug) bool { return b.Is(fault) }); at >= 0 {
				o.Bugs[at].Count++
			} else {
				o.Bugs = append(o.Bugs, Bug{Fault: fault, Path: files[i].path, Count: 1})
			}
		}
	}
	return o, err
}
