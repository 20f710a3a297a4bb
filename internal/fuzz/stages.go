package fuzz

import (
	"slices"
	"time"

	"github.com/memward/memward/internal/fuzz/execute"
	"github.com/memward/memward/internal/fuzz/mutate"
)

const (
	// batchTime is long enough for the hand-over not to count.
	batchTime = 4 * time.Millisecond
	trimShare = 0.1
	// walkedWhole is the length up to which the deterministic stage does every place, and not only the hot ones.
	walkedWhole = 256
)

// visitEntry puts the visited entry through the stages that it is due and that their budgets allow, and then mutates it.
func (w *worker) visitEntry() error {
	v, b := &w.visit, &w.budget
	if w.Blind {
		return w.during(havocStage, w.mutateBlindly)
	}
	// Entries that lead no edge get what the others leave.
	claim := 0.5
	if v.Favoured {
		claim = 1
	}
	compareShare := claim * b.earned(compareStage, 0.08, 0.2, 0.45)
	if !v.Shared && v.Compared {
		compareShare /= 4
	}
	for _, s := range []struct {
		stage
		share float64
		isDue bool
		work  func() error
	}{
		{trimStage, claim * trimShare, !v.Shared && !v.Trimmed, w.trim},
		{compareStage, compareShare, !v.Shared && w.info.Traces, w.compare},
		{walkStage, claim * b.earned(walkStage, 0.02, 0.05, 0.2), !v.Shared && v.Favoured, w.walk},
		{customStage, 0.6, w.info.HasMutator, w.mutateCustom},
		{havocStage, 1, true, w.mutateHavoc},
	} {
		if s.isDue && (s.share == 1 || b.affords(s.stage, s.share)) {
			if err := w.during(s.stage, s.work); err != nil {
				return err
			}
		}
	}
	return nil
}

// batchSize is how many of the visited entry's mutants take about batchTime.
func (w *worker) batchSize() int { return int(batchTime/(w.visit.Cost+time.Microsecond)) + 1 }

// repeat runs batches for as long as the visit's energy lasts. fill tops up w.batch, and dropped is told how many have run.
// Each batch's first mutant is the sample by which the corpus knows which edges are rare.
func (w *worker) repeat(fill func(size int) error, found func(i int), dropped func(n int)) error {
	defer func() { w.batch.Drop(w.batch.Len()) }()
	size := w.batchSize()
	for began := time.Now(); ; {
		if err := fill(size); err != nil || w.batch.Len() == 0 {
			return err
		}
		started := time.Now()
		results, err := w.try(&w.batch, execute.FirstFeatures, found)
		if err != nil {
			return err
		}
		w.corpus.Observe(results[0].Features)
		w.batch.Drop(len(results))
		dropped(len(results))
		if time.Since(began) >= w.visit.Energy {
			return nil
		}
		// Mutants are often much quicker than their parent.
		size = min(2*size, int(time.Duration(len(results))*batchTime/(time.Since(started)+1))+1)
	}
}

func (w *worker) mutateHavoc() error {
	parent := mutate.Parent{Data: w.visit.Data, Others: w.visit.Others, Hints: w.visit.Hints}
	if !w.visit.Shared {
		parent.Hot = w.visit.Hot
	}
	// Inputs stay short while short ones find something.
	const usualReach, stale = 32, 2 * time.Second
	if w.havoc.Reach = usualReach; w.tally.sinceFind() > stale && w.rand.OneIn(8) {
		w.havoc.Reach <<= w.rand.Below(9)
	}
	w.havoc.Start(parent)
	recipes := w.recipes[:0]
	defer func() { w.recipes = recipes }()
	return w.repeat(func(size int) error {
		for w.batch.Len() < size && !w.batch.Full() {
			mutant, recipe := w.havoc.Next()
			w.batch.Add(mutant)
			recipes = append(recipes, recipe)
		}
		return nil
	}, func(i int) { w.havoc.Reward(recipes[i]) }, func(n int) { recipes = slices.Delete(recipes, 0, n) })
}

func (w *worker) mutateBlindly() error {
	var mutant []byte
	return w.repeat(func(size int) error {
		for w.batch.Len() < size && !w.batch.Full() {
			mutant = mutate.Blind(&w.rand, mutant, w.visit.Data, w.MaxLen)
			w.batch.Add(mutant)
		}
		return nil
	}, nil, func(int) {})
}

// mutateCustom gives half of the target's mutants back to it, so that its changes stack.
func (w *worker) mutateCustom() error {
	var parents execute.Batch
	var latest [][]byte
	return w.repeat(func(size int) error {
		for parents.Drop(parents.Len()); w.batch.Len()+parents.Len() < size && !parents.Full(); {
			if len(latest) > 0 && w.rand.OneIn(2) {
				parents.Add(latest[w.rand.Below(len(latest))])
			} else {
				parents.Add(w.visit.Data)
			}
		}
		// A mutator may fill all the room that it is given.
		room := min(w.MaxLen, max(4096, 2*len(w.visit.Data)))
		if parents.Len() == 0 {
			return nil
		}
		err := w.examiner.Executor.(execute.CustomMutator).Mutate(&parents, &w.batch, room, uint32(w.rand.Bits()))
		latest = latest[:0]
		for i := range min(w.batch.Len(), 64) {
			latest = append(latest, slices.Clone(w.batch.At(i)))
		}
		return err
	}, nil, func(int) {})
}

// tryEdits runs the visited entry with each edit, until they are done or the deadline has passed.
func (w *worker) tryEdits(edits []mutate.Edit, deadline time.Time) error {
	defer func() { w.batch.Drop(w.batch.Len()) }()
	var mutant []byte
	for size := w.batchSize(); (len(edits) > 0 || w.batch.Len() > 0) && time.Now().Before(deadline.Add(w.excused)); {
		for ; len(edits) > 0 && w.batch.Len() < size && !w.batch.Full(); edits = edits[1:] {
			mutant = edits[0].Apply(mutant[:0], w.visit.Data)
			w.batch.Add(mutant[:min(len(mutant), w.MaxLen)])
		}
		results, err := w.try(&w.batch, 0, nil)
		if err != nil {
			return err
		}
		w.batch.Drop(len(results))
	}
	return nil
}

// stageDeadline keeps a stage from spending long on one entry.
func (w *worker) stageDeadline() time.Time {
	return time.Now().Add(min(max(30*time.Millisecond, 400*w.visit.Cost), 300*time.Millisecond+4*w.visit.Cost))
}

// walk goes on with the deterministic stage: over the hot places, and then over all of a short input.
func (w *worker) walk() error {
	v := &w.visit
	for began := time.Now(); time.Since(began) < v.Energy; v.Walked++ {
		at := v.Walked - len(v.Hot)
		if at < 0 {
			at = int(v.Hot[v.Walked])
		} else if at >= len(v.Data) || len(v.Data) > walkedWhole {
			break
		}
		const mostTokens = 200
		if at < len(v.Data) {
			if err := w.tryEdits(mutate.Deterministic(v.Data, at, w.tokens[0][:min(len(w.tokens[0]), mostTokens)]), w.stageDeadline()); err != nil {
				return err
			}
		}
	}
	return nil
}
