package fuzz

import (
	"sync/atomic"
	"time"

	"github.com/memward/memward/internal/fuzz/corpus"
	"github.com/memward/memward/internal/fuzz/diagnose"
	"github.com/memward/memward/internal/fuzz/execute"
	"github.com/memward/memward/internal/fuzz/folder"
	"github.com/memward/memward/internal/fuzz/mutate"
)

const (
	// A mutant that takes so many times as long as its parent is set aside, and given the whole time limit later.
	patience      = 8
	leastPatience = 12 * time.Millisecond
)

// worker fuzzes with one executor.
type worker struct {
	*campaign
	examiner *diagnose.Examiner
	rand     mutate.Rand
	havoc    *mutate.Havoc
	solver   mutate.Solver
	budget   budget
	// polishing is the time that it has spent minimising what was postponed.
	polishing time.Duration
	// wasReused says that the latest batch ran in a reused process.
	wasReused bool
	// knowsHints says that the dictionary has the heading's constants.
	knowsHints bool
	// synced is how much of the corpus's coverage the executor knows.
	synced int
	batch  execute.Batch
	// recipes has one for each of havoc's mutants in the batch.
	recipes []mutate.Recipe
	// The entry being visited, and the work that is being done on it.
	visit corpus.Visit
	stage stage
	// excused is how much of that work's time has gone to new bugs.
	excused time.Duration

	// slow waits to be confirmed as hangs, and leaky to be checked for leaks. Those that are unlike any before go first:
	// by their edges, and by the number of blocks that they left.
	slow, leaky backlog
	slowEdges   []bool
	liveCounts  map[int32]bool

	executed atomic.Int64
}

func (w *worker) equip() {
	dictionary := mutate.NewDictionary(w.tokens...)
	w.havoc, w.solver = mutate.NewHavoc(&w.rand, dictionary, w.MaxLen), mutate.Solver{Rand: &w.rand, Dictionary: dictionary}
	w.slowEdges, w.liveCounts = make([]bool, len(w.examiner.Seen())), map[int32]bool{}
	w.tally.tokens = dictionary.Len()
}

// fuzz ends with an error: the context's, if nothing else.
func (w *worker) fuzz() error {
	for {
		if err := w.secondLooks(); err != nil {
			return err
		}
		w.warnOfLateLibrary()
		w.learnHints()
		w.visit = w.corpus.Next(&w.rand)
		err := w.audit()
		if err == nil {
			err = w.visitEntry()
		}
		if w.corpus.Done(w.visit); err != nil {
			return err
		}
	}
}

// during charges some work to a stage, unless it finds a new bug.
func (w *worker) during(s stage, work func() error) error {
	began := time.Now()
	w.stage, w.excused = s, 0
	err := work()
	spent := time.Since(began)
	if w.excused == 0 {
		w.budget.charge(s, spent)
	}
	w.tally.spent[s].Add(int64(spent))
	return err
}

// execute runs some of a batch, and leaves the results to the caller.
func (w *worker) execute(batch *execute.Batch, options execute.Options) ([]execute.Result, error) {
	if err := w.running.Err(); err != nil {
		return nil, err
	}
	w.synced = w.corpus.Sync(w.examiner.Seen(), w.synced)
	w.wasReused = w.reuse() != 0
	options.Want |= w.reuse()
	results, err := w.examiner.Run(batch, options)
	w.executed.Add(int64(len(results)))
	return results, err
}

// try runs some of a batch of the visited entry's mutants, and deals with what they show. found hears of those that were kept.
func (w *worker) try(batch *execute.Batch, want execute.Want, found func(i int)) ([]execute.Result, error) {
	timeout := max(leastPatience, patience*w.visit.Cost)
	if want&execute.Comparisons != 0 {
		timeout *= patience
	}
	results, err := w.execute(batch, execute.Options{Want: want, Timeout: min(w.Timeout, timeout)})
	if err != nil {
		return nil, err
	}
	w.tally.noteVariety(results)
	for i := range results {
		switch r := &results[i]; {
		case r.Outcome == execute.Crashed:
			// Looking into it runs the executor, which reuses the results.
			results = append([]execute.Result(nil), results...)
			err = w.crashed(batch.At(i), *r)
		case r.Outcome.Failed():
			w.setAside(batch.At(i), *r)
		case r.Outcome == execute.Normal && r.Features != nil:
			var kept bool
			if kept, err = w.keepMutant(batch.At(i), *r); kept && found != nil {
				found(i)
			}
		case r.Live > 0:
			w.suspectLeak(batch.At(i), *r, false)
		}
		if err != nil {
			return nil, err
		}
	}
	return results, nil
}

// tryOne runs one mutant.
func (w *worker) tryOne(input []byte, want execute.Want) (execute.Result, error) {
	results, err := w.try(execute.BatchOf(input), want, nil)
	if err != nil {
		return execute.Result{}, err
	}
	return results[0], nil
}

func (w *worker) keepMutant(input []byte, r execute.Result) (kept bool, err error) {
	e, err := w.admit(input, r, false, func(e *corpus.Entry) {
		e.Depth, e.Hot = w.visit.Depth+1, changedPlaces(w.visit.Data, input)
		w.name(e, r, folder.Origin{Parent: w.visit.ID, Stage: w.stage.String()})
	})
	if e == nil {
		return false, err
	}
	// A new count is worth less than a new edge.
	w.budget.accounts[w.stage].finds += min(1, 0.2+float64(e.NewEdges))
	w.tally.noteFind()
	return true, err
}

// admit adds an input to the corpus and the queue, if it is new or is to be kept in any case.
func (w *worker) admit(input []byte, r execute.Result, keep bool, name func(*corpus.Entry)) (*corpus.Entry, error) {
	e := w.corpus.Add(input, r, keep, name)
	w.suspectLeak(input, r, e != nil && e.NewEdges > 0)
	if e == nil {
		return nil, nil
	}
	w.tally.noteTime(r.Time)
	if e.Stored {
		return e, nil
	}
	return e, w.folder.SaveEntry(e.Name, input)
}

func (c *campaign) name(e *corpus.Entry, r execute.Result, origin folder.Origin) {
	origin.ExitCode, origin.NewEdges = r.ExitCode(), e.NewEdges > 0
	e.ID, e.Name = c.folder.NameEntry(origin)
}

// changedPlaces gives the first and last few places at which a mutant differs from its parent.
func changedPlaces(parent, mutant []byte) (places []int32) {
	const most = 16
	from, to := 0, len(mutant)
	for from < min(len(parent), to) && parent[from] == mutant[from] {
		from++
	}
	for end := len(parent); to > from && end > from && parent[end-1] == mutant[to-1]; end-- {
		to--
	}
	for at := from; at < to && len(places) < most; at++ {
		if len(parent) != len(mutant) && (at < from+most/2 || at >= to-most/2) || len(parent) == len(mutant) && parent[at] != mutant[at] {
			places = append(places, int32(at))
		}
	}
	if places == nil && from < len(mutant) {
		places = []int32{int32(from)}
	}
	return places
}
