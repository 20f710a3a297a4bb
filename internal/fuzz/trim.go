package fuzz

import (
	"slices"
	"time"

	"github.com/memward/memward/internal/fuzz/execute"
	"github.com/memward/memward/internal/fuzz/mutate"
	"github.com/memward/memward/internal/fuzz/shrink"
)

// trim removes from the visited entry what it does not need for the features that it is kept for. It need not keep its whole
// path, which would leave most of it, but keeps most of its edges: they are what makes it a good parent.
func (w *worker) trim() error {
	v := &w.visit
	whole, err := w.tryOne(v.Data, execute.AllFeatures)
	if err == nil && whole.Outcome == execute.Normal && w.rand.OneIn(4) {
		var again execute.Result
		if again, err = w.tryOne(v.Data, execute.AllFeatures); again.Outcome == execute.Normal && again.Path != whole.Path {
			w.tally.noteVariable(whole.Features, again.Features)
		}
	}
	if v.Trimmed = err == nil; err != nil || whole.Outcome != execute.Normal {
		return err
	}
	const keptShare = 0.9
	duties, best, deadline := w.corpus.Duties(v.Entry, whole.Features), whole, w.stageDeadline()
	// Offsets in a binary format break at any cut but the last.
	failures, mostFailures, smallest := 0, 12, max(4, len(v.Data)/32)
	if mutate.IsText(v.Data) {
		mostFailures, smallest = 40, max(1, len(v.Data)/32)
	}
	hot := v.Hot
	trimmed, _ := shrink.Pass(v.Data, smallest, func(candidate []byte, from, to int) shrink.Verdict {
		var r execute.Result
		if failures++; failures > mostFailures || time.Now().After(deadline) {
			return shrink.Stop
		}
		if r, err = w.tryOne(candidate, execute.AllFeatures); err != nil {
			return shrink.Stop
		}
		if r.Outcome != execute.Normal || float64(len(r.Features)) < keptShare*float64(len(whole.Features)) || !meets(r.Features, duties) {
			return shrink.Lost
		}
		failures, best, hot = 0, r, withoutRange(hot, from, to)
		return shrink.Kept
	})
	if err != nil || len(trimmed) == len(v.Data) {
		return err
	}
	w.corpus.Shorten(v.Entry, trimmed, best)
	v.Data, v.Hot, v.Walked = trimmed, hot, 0
	return w.folder.SaveEntry(v.Name, trimmed)
}

// meets takes both lists to be in the order of their edges.
func meets(features, duties []execute.Feature) bool {
	return !slices.ContainsFunc(duties, func(duty execute.Feature) bool {
		at, found := slices.BinarySearch(features, duty)
		return !found && (duty.Class() != 0 || at == len(features) || features[at].Edge() != duty.Edge())
	})
}

// withoutRange gives places as they are after some bytes were removed.
func withoutRange(places []int32, from, to int) (moved []int32) {
	for _, at := range places {
		if int(at) < from {
			moved = append(moved, at)
		} else if int(at) >= to {
			moved = append(moved, at-int32(to-from))
		}
	}
	return moved
}
