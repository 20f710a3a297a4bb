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
	"github.com/memward/memward/internal/scan/memo"
	"github.com/memward/memward/internal/scan/solver"
)

// task is the analysis of one function.
type task struct {
	proc  *ir.Proc
	level int32
	// result is that of analysis, which alone is sure to have the summary.
	analysis *memo.Analysis
	result   *exec.Result
	err      error
	// draft is a recursive function's analysis from the round before.
	draft *memo.Analysis
	// wanting says that it is to be revisited; fresh, that some of its work was not found in the store.
	wanting, fresh bool
	queries        int
	solverFault    error
	done           chan struct{}
}

// scanner is one scan.
type scanner struct {
	Options
	exec.Setting
	// tasks is in order of level; byProc is indexed by Proc.ID, with nil for what is not analysed.
	tasks, byProc []*task
	schedule      *schedule
	// performed counts the functions that have been analysed once.
	performed atomic.Int64
	// finished says that every function has been analysed once.
	finished bool
	// store is nil if analyses are not remembered, and memory if there is no limit.
	store  *memo.Store
	memory *gauge
}

// Run analyses a program. A function that cannot be analysed is skipped. It fails only if ctx ends, and then the result
// has nothing but the Archive.
func Run(ctx context.Context, program *ir.Program, options Options) (*Result, error) {
	s := newScanner(program, options)
	if options.MemoryLimit > 0 {
		watching, stop := context.WithCancel(ctx)
		defer stop()
		s.memory = watchMemory(watching, options.MemoryLimit)
	}
	if options.Archives != nil {
		s.openStore()
	}
	s.work(ctx, s.tasks, s.lowerCallees)
	// A call that closes a cycle had no summary to use. Now it has, and its function is looked at once more.
	s.finished = true
	s.work(ctx, slices.DeleteFunc(slices.Clone(s.tasks), func(t *task) bool { return !t.wanting }), func(*task) []*task { return nil })
	result, err := &Result{}, ctx.Err()
	if err == nil {
		result = s.gather()
	}
	if s.store != nil && (s.store.HasNews() || options.WantsArchive) {
		result.Archive = s.store.ArchiveOf(program.Procs)
	}
	return result, err
}

func (s *scanner) openStore() {
	s.store = memo.Open(&s.Setting, fmt.Sprintf("%q %+v", s.Build, s.Declared), s.Archives...)
}

// work analyses the tasks in parallel, each when those that it needs are done.
func (s *scanner) work(ctx context.Context, tasks []*task, needs func(*task) []*task) {
	s.schedule = newSchedule(tasks, needs)
	var workers sync.WaitGroup
	for range min(max(s.Jobs, 1), len(tasks)) {
		workers.Go(func() {
			z3 := solver.Z3{Path: s.Z3}
			defer z3.Close()
			for t := s.schedule.next(); t != nil; t = s.schedule.next() {
				if s.finished {
					s.revisit(ctx, t, z3.Solver(ctx))
				} else {
					s.perform(ctx, t, z3.Solver(ctx))
				}
			}
		})
	}
	workers.Wait()
}

// lowerCallees returns the tasks whose summaries a task is expected to ask for.
func (s *scanner) lowerCallees(user *task) (callees []*task) {
	for _, callee := range s.Flow.Callees[user.proc.ID] {
		if t := s.byProc[callee.ID]; t != nil && t.level < user.level {
			callees = append(callees, t)
		}
	}
	return callees
}

func newScanner(program *ir.Program, options Options) *scanner {
	s := &scanner{Options: options, byProc: make([]*task, len(program.Procs))}
	models, library := bindModels(program, options.Declared)
	s.Setting = exec.Setting{
		Program: program, Models: models, Flow: flow.AnalyseProgram(program, library, max(options.Jobs, 1)),
		Checkers: checker.All(options.UncheckedMalloc), Described: s.wantsSpec,
		UncheckedMalloc: options.UncheckedMalloc,
		Loops:           options.Loops, Search: options.Search, NoSummaries: options.NoSummaries,
	}
	s.OwnedResult = exec.FindOwnedResults(program, s.Flow)
	levels := s.Flow.Levels()
	for _, proc := range program.Procs {
		if proc.Defined() && models[proc.ID] == nil {
			s.byProc[proc.ID] = &task{proc: proc, level: levels[proc.ID], done: make(chan struct{})}
			s.tasks = append(s.tasks, s.byProc[proc.ID])
		}
	}
	slices.SortStableFunc(s.tasks, func(a, b *task) int {
		return cmp.Or(cmp.Compare(a.level, b.level), cmp.Compare(len(b.proc.Instrs), len(a.proc.Instrs)))
	})
	return s
}

// analysisOf gives a function only the summaries of lower levels, whichever others happen to be ready.
func (s *scanner) analysisOf(ctx context.Context, callee *ir.Proc, user *task, z3 solver.Solver) *memo.Analysis {
	switch t := s.byProc[callee.ID]; {
	case t == user && !s.finished:
		return t.draft
	case t == nil, t.level >= user.level && !s.finished:
		return nil
	default:
		// A callee that is run in place can call what the schedule did not foresee, and nobody may have started that.
		if !s.finished && s.schedule.claim(t) {
			s.perform(ctx, t, z3)
		}
		<-t.done
		return t.analysis
	}
}

// largestRedone is the size up to which a function on a cycle of calls is analysed a second time.
const largestRedone = 300

func (s *scanner) perform(ctx context.Context, t *task, z3 solver.Solver) {
	defer func() {
		close(t.done)
		s.schedule.finish(t)
		if s.Progress != nil {
			s.Progress(int(s.performed.Add(1)), len(s.tasks))
		}
	}()
	if t.analysis, t.err = s.analyse(ctx, t, z3); t.err != nil {
		return
	}
	t.wanting = s.wants(t)
	if len(t.proc.Instrs) <= largestRedone && slices.Contains(s.Flow.Callees[t.proc.ID], t.proc) {
		t.draft = t.analysis
		if second, err := s.analyse(ctx, t, z3); err == nil {
			t.analysis = second
			t.wanting = t.wanting || s.wants(t)
		} else {
			t.analysis.Result.CutShort = err.Error()
		}
	}
	t.result = t.analysis.Result
}

// wants reports whether a task's analysis met a call on its own cycle for which there was no summary yet.
func (s *scanner) wants(t *task) bool {
	return s.mayBeRevisited(t) && slices.ContainsFunc(t.analysis.Asked, func(callee *ir.Proc) bool {
		other := s.byProc[callee.ID]
		return other != nil && other != t && other.level >= t.level && s.Flow.Recursive[callee.ID]
	})
}

func (s *scanner) mayBeRevisited(t *task) bool {
	return len(t.proc.Instrs) <= largestRedone && s.Flow.Recursive[t.proc.ID]
}

// revisit adds what a function shows with the summaries of the rest of its cycle. Its own summary stays, as others are reading it.
func (s *scanner) revisit(ctx context.Context, t *task, z3 solver.Solver) {
	if second, err := s.analyse(ctx, t, z3); err == nil {
		t.result.Reports = append(t.result.Reports, second.Result.Reports...)
		t.result.Upheld = append(t.result.Upheld, second.Result.Upheld...)
		if second.Result.CutShort == exec.MemoryShort {
			t.result.CutShort = exec.MemoryShort
		}
	}
}
