package scan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/checker"
	"github.com/memward/memward/internal/scan/exec"
	"github.com/memward/memward/internal/scan/solver"
	"github.com/memward/memward/internal/scan/summary"
)

// task is the analysis of one function.
type task struct {
	proc   *ir.Proc
	level  int32
	result *exec.Result
	err    error
	// draft is a recursive function's summary from the round before.
	draft *summary.Summary
	// wanting says that it met a call on its own cycle for which there was no summary yet.
	wanting bool
	done    chan struct{}
}

// scanner is one scan.
type scanner struct {
	Options
	exec.Setting
	// tasks is in the order of work; byProc is indexed by Proc.ID, with nil for what is not analysed.
	tasks, byProc []*task
	// finished says that every function has been analysed once.
	finished bool
}

// Run analyses a program. It fails only if ctx ends; a function that cannot be analysed is skipped.
func Run(ctx context.Context, program *ir.Program, options Options) (*Result, error) {
	s := newScanner(program, options)
	queries := s.work(ctx, s.tasks, s.perform)
	// A call that closes a cycle had no summary to use. Now it has, and its function is looked at once more.
	s.finished = true
	queries += s.work(ctx, slices.DeleteFunc(slices.Clone(s.tasks), func(t *task) bool { return !t.wanting }), s.revisit)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	result := s.gather()
	result.Queries = queries
	return result, nil
}

// work does a job for each task, in order and in parallel, and returns how often Z3 was asked.
func (s *scanner) work(ctx context.Context, tasks []*task, job func(context.Context, *task, solver.Solver)) int {
	var next, finished, queries atomic.Int64
	var workers sync.WaitGroup
	for range min(max(s.Jobs, 1), len(tasks)) {
		workers.Go(func() {
			z3 := solver.Z3{Path: s.Z3}
			defer z3.Close()
			for i := next.Add(1) - 1; i < int64(len(tasks)); i = next.Add(1) - 1 {
				job(ctx, tasks[i], z3.Solver(ctx))
				if s.Progress != nil && !s.finished {
					s.Progress(int(finished.Add(1)), len(tasks))
				}
			}
			queries.Add(int64(z3.Queries))
		})
	}
	workers.Wait()
	return int(queries.Load())
}

func newScanner(program *ir.Program, options Options) *scanner {
	s := &scanner{Options: options, byProc: make([]*task, len(program.Procs))}
	models, library := bindModels(program, options.Declared)
	s.Setting = exec.Setting{
		Program: program, Models: models, Flow: flow.AnalyseProgram(program, library, max(options.Jobs, 1)),
		Checkers: checker.All(options.UncheckedMalloc), Summary: s.summaryOf, Described: s.wantsSpec,
		UncheckedMalloc: options.UncheckedMalloc, Verdicts: options.Suspects,
		Loops: options.Loops, Search: options.Search, NoSummaries: options.NoSummaries,
	}
	levels := s.Flow.Levels()
	for _, proc := range program.Procs {
		if proc.Defined() && models[proc.ID] == nil {
			s.byProc[proc.ID] = &task{proc: proc, level: levels[proc.ID], done: make(chan struct{})}
			s.tasks = append(s.tasks, s.byProc[proc.ID])
		}
	}
	// Large functions go first, so that no thread is left alone with one at the end of a level.
	slices.SortStableFunc(s.tasks, func(a, b *task) int {
		return cmp.Or(cmp.Compare(a.level, b.level), cmp.Compare(len(b.proc.Instrs), len(a.proc.Instrs)))
	})
	return s
}

// summaryOf gives a function only the summaries of lower levels, whichever others happen to be ready.
func (s *scanner) summaryOf(callee, user *ir.Proc) *summary.Summary {
	t := s.byProc[callee.ID]
	if t == nil {
		return nil
	}
	if callee == user && !s.finished {
		return t.draft
	}
	if !s.finished && t.level >= s.byProc[user.ID].level {
		if len(user.Instrs) <= largestRedone && s.Flow.Recursive[user.ID] && s.Flow.Recursive[callee.ID] {
			s.byProc[user.ID].wanting = true
		}
		return nil
	}
	if <-t.done; t.result == nil {
		return nil
	}
	return t.result.Summary
}

// largestRedone is the size up to which a function on a cycle of calls is analysed a second time.
const largestRedone = 300

func (s *scanner) perform(ctx context.Context, t *task, z3 solver.Solver) {
	defer close(t.done)
	t.result, t.err = s.analyse(ctx, t.proc, z3)
	if t.err == nil && len(t.proc.Instrs) <= largestRedone && slices.Contains(s.Flow.Callees[t.proc.ID], t.proc) {
		t.draft = t.result.Summary
		if second, err := s.analyse(ctx, t.proc, z3); err == nil {
			t.result = second
		} else {
			t.result.CutShort = err.Error()
		}
	}
}

// revisit adds what a function shows with the summaries of the rest of its cycle. Its own summary stays, as others are reading it.
func (s *scanner) revisit(ctx context.Context, t *task, z3 solver.Solver) {
	if second, err := s.analyse(ctx, t.proc, z3); err == nil && t.result != nil {
		t.result.Reports = append(t.result.Reports, second.Reports...)
		t.result.Upheld = append(t.result.Upheld, second.Upheld...)
	}
}

func (s *scanner) analyse(ctx context.Context, proc *ir.Proc, z3 solver.Solver) (result *exec.Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			result, err = nil, fmt.Errorf("internal fault: %v", cause)
		}
	}()
	return exec.Analyse(ctx, &s.Setting, proc, z3)
}
