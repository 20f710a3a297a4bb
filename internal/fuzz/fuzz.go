// Package fuzz finds a program's bugs by giving it inputs, and keeping those that reach new code.
//
// [Run] starts a worker for each thread. Each has its own executor (execute) and mutators (mutate), and all share one
// corpus, one list of bugs and one output folder. A worker takes an entry, puts it through the stages that it is due,
// and mutates it for as long as the corpus allows. What is costly (trimming, tracing, confirming a hang, looking for
// leaks) has a budget: a share of the worker's time. An input that fails goes to diagnose.
//
// [Replay], [MinimiseCorpus] and [MinimiseInput] run files that exist already.
package fuzz

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/fuzz/diagnose"
	"github.com/memward/memward/internal/fuzz/execute"
	"github.com/memward/memward/internal/symbol"
	"github.com/memward/memward/internal/target"
)

// Target is a program, and the limits that its inputs are held to.
type Target struct {
	Args []string
	// Dir is what relative paths start from.
	Dir string
	// Writable are the directories in which it may write, besides its own.
	Writable []string
	// Libraries are those to patch along with a plain binary.
	Libraries []string
	Timeout   time.Duration
	// MemoryLimit is resident bytes, for each thread.
	MemoryLimit int64
	MaxLen      int
	Threads     int
	// Warn may be called from any goroutine.
	Warn func(message string)
}

// Bug is a fault with the input that shows it.
type Bug struct {
	diagnose.Fault
	// Path is the input's, and Note says what else it takes to see the fault again.
	Path, Note string
	// Count is how many inputs showed it.
	Count int64
	// Repeats are other saved inputs that show it.
	Repeats []string
	// IsProved is set only in a search for proofs.
	IsProved bool
}

// Outcome is what a job has shown.
type Outcome struct {
	Bugs []Bug
	finding.Fuzzing
	// Resumed says that all that earlier runs saved was run again, so a bug that is not here is gone.
	Resumed bool
	// Sown says that every seed was run.
	Sown bool
	// Reached has, after a search for proofs, the places of the edges that ran.
	Reached []finding.Location
}

// subject is a target that has been found.
type subject struct {
	Target
	program    *execute.Program
	symbolizer *symbol.Symbolizer
	unnamed    *diagnose.Unnamed
	cpus       cpus
}

func (t Target) open() (*subject, error) {
	program, err := execute.Inspect(t.Args, t.Dir, t.MemoryLimit)
	if err != nil {
		return nil, err
	}
	program.Libraries = t.Libraries
	for _, dir := range t.Writable {
		path, _ := filepath.Abs(dir) // the current directory is known
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			program.Close()
			return nil, fmt.Errorf("--writable names %s, which is not a directory\n  Make it first", dir)
		}
		program.Writable = append(program.Writable, path)
	}
	if program.Confinement == target.Unconfined {
		t.Warn("this kernel allows neither Landlock nor user namespaces, so the target may write anywhere that you may\n" +
			"  Fuzz it in a container or a virtual machine")
	}
	s := &subject{Target: t, program: program, symbolizer: &symbol.Symbolizer{Program: program.Symbolizer}, cpus: cpusFor(t.Threads)}
	// With a sanitizer, a frame that has no name may be the sanitizer's own.
	if !program.Instrumented() && !program.IsSanitized() {
		s.unnamed = &diagnose.Unnamed{}
	}
	return s, nil
}

func (s *subject) close() {
	s.symbolizer.Close()
	s.program.Close()
}

func (s *subject) examiner(executor execute.Executor) *diagnose.Examiner {
	return &diagnose.Examiner{Executor: executor, Symbolizer: s.symbolizer, Unnamed: s.unnamed, Timeout: s.Timeout, MemoryLimit: s.MemoryLimit}
}

// start gives one of the threads its executor.
func (s *subject) start(ctx context.Context, thread int) (*diagnose.Examiner, error) {
	executor, err := s.program.Start(ctx, s.cpus.of(thread))
	if err != nil {
		return nil, err
	}
	return s.examiner(executor), nil
}

// startAny also takes a program that gives no coverage.
func (s *subject) startAny(ctx context.Context, thread int) (*diagnose.Examiner, error) {
	if !s.program.Instrumented() {
		return s.examiner(s.program.Plain(ctx)), nil
	}
	x, err := s.start(ctx, thread)
	if errors.Is(err, execute.ErrNoAnswer) && s.program.IsScript() {
		return s.examiner(s.program.Plain(ctx)), nil
	}
	return x, err
}

// leakCheck is what to ask of an executor for it to look for leaks, if it can.
func leakCheck(x execute.Executor) execute.Want {
	if x.Info().FindsLeaks {
		return execute.Leaks
	}
	return 0
}
