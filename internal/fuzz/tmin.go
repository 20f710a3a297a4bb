package fuzz

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/memward/memward/internal/atomicfile"
	"github.com/memward/memward/internal/fuzz/diagnose"
	"github.com/memward/memward/internal/fuzz/execute"
	"github.com/memward/memward/internal/fuzz/shrink"
)

// Reduction is what MinimiseInput made of a file.
type Reduction struct {
	Before, After int
	// Fault is what was kept. If it is nil, the path was.
	Fault *diagnose.Fault
	// Finished is false if time ran out.
	Finished bool
}

// MinimiseInput writes the least of a file that shows the same bug or, if it shows none, takes the same path.
// When the limit, unless it is 0, or the context ends, it writes the best so far.
func MinimiseInput(ctx context.Context, t Target, path, output string, limit time.Duration) (Reduction, error) {
	s, err := t.open()
	if err != nil {
		return Reduction{}, err
	}
	defer s.close()
	for _, name := range []string{path, output} {
		if info, err := os.Stat(name); err == nil && info.IsDir() {
			return Reduction{}, fmt.Errorf("%s is a folder, and tmin reads one file and writes one\n  Name a file. For a whole corpus, use cmin", name)
		}
	}
	c, err := ReadCase(path)
	if err != nil {
		return Reduction{}, err
	}
	if c.Earlier != nil {
		return Reduction{}, fmt.Errorf("%s needs earlier inputs, and was minimised with them\n  Replay it with: memward fuzz run", path)
	}
	s.Threads = 1
	x, err := s.startAny(ctx, 0)
	if err != nil {
		return Reduction{}, err
	}
	defer x.Close()
	_, faults, err := x.Examine(c, leakCheck(x))
	if err != nil {
		return Reduction{}, err
	}
	reduction, began := Reduction{Before: len(c.Input), Finished: true}, time.Now()
	more := func() bool {
		reduction.Finished = ctx.Err() == nil && (limit == 0 || time.Since(began) < limit)
		return reduction.Finished
	}
	switch {
	case faults != nil:
		reduction.Fault = &faults[0]
		c, faults[0], err = x.Minimise(c, faults[0], more)
	case x.Seen() == nil && !s.program.IsScript():
		if x, err = s.start(ctx, 0); err != nil {
			return Reduction{}, err
		}
		defer x.Close()
		c.Input, err = shrinkOnPath(x, c.Input, more)
	case x.Seen() == nil:
		return Reduction{}, fmt.Errorf("%s does not fail on %s, and gives no coverage to keep\n  Build it with: memward cc --fuzz", t.Args[0], path)
	default:
		c.Input, err = shrinkOnPath(x, c.Input, more)
	}
	if ctx.Err() != nil {
		reduction.Finished, err = false, nil
	}
	if reduction.After = len(c.Input); err == nil {
		err = atomicfile.Write(output, c.Input)
	}
	return reduction, err
}

func shrinkOnPath(x *diagnose.Examiner, input []byte, more func() bool) ([]byte, error) {
	options := execute.Options{Timeout: x.Timeout}
	original, err := x.Alone(diagnose.Case{Input: input}, options)
	return shrink.Bytes(input, func(candidate []byte) shrink.Verdict {
		if err != nil || !more() {
			return shrink.Stop
		}
		var r execute.Result
		if r, err = x.Alone(diagnose.Case{Input: candidate}, options); err == nil && r.Outcome == original.Outcome && r.Path == original.Path {
			return shrink.Kept
		}
		return shrink.Lost
	}), err
}
