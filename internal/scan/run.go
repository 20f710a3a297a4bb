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
	done  chan struct{}
}

// scanner is one scan.
type scanner struct {
	Options
	exec.Setting
	// tasks is in the order of work; byProc is indexed by Proc.ID, with nil for what is not analysed.
	tasks, byProc []*task
}

// Run analyses a program. It fails only if ctx ends; a function that cannot be analysed is skipped.
func Run(ctx context.Context, program *ir.Program, options Options) (*Result, error) {
	s := newScanner(program, options)
	var next, finished, queries atomic.Int64
	var workers sync.WaitGroup
	for range max(options.Jobs, 1) {
		workers.Go(func() {
			z3 := solver.Z3{Path: options.Z3}
			defer z3.Close()
			for i := next.Add(1) - 1; i < int64(len(s.tasks)); i = next.Add(1) - 1 {
				s.perform(ctx, s.tasks[i], z3.Solver(ctx))
				if options.Progress != nil {
					options.Progress(int(finished.Add(1)), len(s.tasks))
				}
			}
			queries.Add(int64(z3.Queries))
		})
	}
	workers.Wait()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	result := s.gather()
	result.Queries = int(queries.Load())
	return result, nil
}

func newScanner(program *ir.Program, options Options) *scanner {
	s := &scanner{Options: options, byProc: make([]*task, len(program.Procs))}
	models, library := bindModels(program, options.Declared)
	s.Setting = exec.Setting{
		Program: program, Models: models, Flow: flow.AnalyseProgram(program, library, max(options.Jobs, 1)),
		Checkers: checker.All(options.UncheckedMalloc), Summary: s.summaryOf, Described: s.wantsSpec,
		UncheckedMalloc: options.UncheckedMalloc, Verdicts: options.Suspects,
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
	if callee == user {
		return t.draft
	}
	if t == nil || t.level >= s.byProc[user.ID].level {
		return nil
	}
	if <-t.done; t.result == nil {
		return nil
	}
	return t.result.Summary
}

// largestRedone is the size up to which a function that calls itself is analysed again, with its own first summary.
const largestRedone = 300

func (s *scanner) perform(ctx context.Context, t *task, z3 solver.Solver) {
	defer close(t.done)
	defer func() {
		if cause := recover(); cause != nil {
			t.result, t.err = nil, fmt.Errorf("internal fault: %v", cause)
		}
	}()
	t.result, t.err = exec.Analyse(ctx, &s.Setting, t.proc, z3)
	if t.err == nil && len(t.proc.Instrs) <= largestRedone && slices.Contains(s.Flow.Callees[t.proc.ID], t.proc) {
		t.draft = t.result.Summary
		t.result, t.err = exec.Analyse(ctx, &s.Setting, t.proc, z3)
	}
}
