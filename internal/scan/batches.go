package scan

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/solver"
)

// Batch is a share of a scan's work. The batches of a program are the same on every machine.
type Batch struct {
	// After are the earlier batches whose summaries it needs, less those that these need in turn.
	After []int `json:"after,omitempty"`
	// Size is the instructions of its functions.
	Size int `json:"size"`

	tasks []*task
	// needs has a bit for each batch that comes before it, directly or not.
	needs []bool
	// revisits marks the second look at cycles of calls, which comes after all else.
	revisits bool
}

// Session analyses batches, and keeps what it has worked out or been given. What it gives is for Options.Archives: a scan
// checks each analysis against what it rests on, so a batch that is lost or late costs time, and changes no finding.
// It is for one goroutine, and is of no use after an error.
type Session struct {
	Batches []Batch
	scanner *scanner
}

// NewSession starts from the options' Archives.
func NewSession(program *ir.Program, options Options) *Session {
	s := &Session{scanner: newScanner(program, options)}
	s.scanner.openStore()
	s.scanner.schedule = newSchedule(s.scanner.tasks, s.scanner.lowerCallees)
	s.divide()
	s.order()
	return s
}

// A batch is worth its trip from a cost of about leastBatch, and mostBatches keeps the plan of a large program small.
const leastBatch, mostBatches = 5000, 400

// divide plans for more workers the larger the program is. The second look at cycles comes last.
func (s *Session) divide() {
	const leastWorkers, batchesEach = 4, 12
	tasks, total := s.scanner.tasks, 0
	for _, t := range tasks {
		total += costOf(t)
	}
	usual := max(leastBatch, total/mostBatches)
	for _, members := range rehearse(tasks, s.scanner.lowerCallees, usual, max(leastWorkers, total/usual/batchesEach)) {
		s.Batches = append(s.Batches, Batch{tasks: members})
	}
	cyclic := slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return !s.scanner.mayBeRevisited(t) })
	s.dealRevisits(cyclic, max(2, sizeOf(cyclic)/usual))
}

// dealRevisits gives each task to the smallest of some new batches.
func (s *Session) dealRevisits(tasks []*task, count int) {
	batches := make([]Batch, min(count, len(tasks)))
	for _, t := range tasks {
		least := 0
		for i := range batches {
			if batches[i].Size < batches[least].Size {
				least = i
			}
		}
		batches[least] = Batch{Size: batches[least].Size + len(t.proc.Instrs), tasks: append(batches[least].tasks, t), revisits: true}
	}
	s.Batches = append(s.Batches, batches...)
}

func sizeOf(tasks []*task) (size int) {
	for _, t := range tasks {
		size += len(t.proc.Instrs)
	}
	return size
}

func (s *Session) order() {
	batchOf := map[*task]int{}
	for i := range s.Batches {
		b, isDirect := &s.Batches[i], make([]bool, i)
		b.Size, b.needs = sizeOf(b.tasks), make([]bool, i)
		for earlier := range i {
			isDirect[earlier] = b.revisits && !s.Batches[earlier].revisits
		}
		for _, t := range b.tasks {
			if !b.revisits {
				batchOf[t] = i
			}
			for _, callee := range s.scanner.lowerCallees(t) {
				if batchOf[callee] < i {
					isDirect[batchOf[callee]] = true
				}
			}
		}
		for earlier := i - 1; earlier >= 0; earlier-- {
			if isDirect[earlier] && !b.needs[earlier] {
				b.After, b.needs[earlier] = append(b.After, earlier), true
				for further, isNeeded := range s.Batches[earlier].needs {
					b.needs[further] = b.needs[further] || isNeeded
				}
			}
		}
	}
}

// Needs reports whether a batch rests on another, directly or not.
func (s *Session) Needs(batch, other int) bool { return other < batch && s.Batches[batch].needs[other] }

// Add takes in the archive of a batch.
func (s *Session) Add(archive []byte) { s.scanner.store.Load(archive) }

// Analyse gives the archive of a batch.
func (s *Session) Analyse(ctx context.Context, batch int) ([]byte, error) {
	b, scanner := s.Batches[batch], s.scanner
	perform := func(t *task, z3 solver.Solver) {
		if scanner.schedule.claim(t) {
			scanner.perform(ctx, t, z3)
		}
	}
	if b.revisits {
		s.share(ctx, scanner.tasks, perform)
		scanner.finished = true
		s.share(ctx, b.tasks, func(t *task, z3 solver.Solver) {
			if t.wanting {
				t.wanting = false
				scanner.revisit(ctx, t, z3)
			}
		})
	} else {
		s.share(ctx, b.tasks, perform)
	}
	var procs []*ir.Proc
	for _, t := range b.tasks {
		if procs = append(procs, t.proc); t.solverFault != nil && ctx.Err() == nil {
			return nil, t.solverFault
		}
	}
	return scanner.store.ArchiveOf(procs), ctx.Err()
}

// share takes tasks in order. A task that needs another does it, or waits for it.
func (s *Session) share(ctx context.Context, tasks []*task, work func(*task, solver.Solver)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range max(s.scanner.Jobs, 1) {
		workers.Go(func() {
			z3 := solver.Z3{Path: s.scanner.Z3}
			defer z3.Close()
			for i := next.Add(1) - 1; i < int64(len(tasks)); i = next.Add(1) - 1 {
				work(tasks[i], z3.Solver(ctx))
			}
		})
	}
	workers.Wait()
}
