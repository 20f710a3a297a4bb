package fuzz

import (
	"bytes"
	"slices"
	"time"

	"github.com/memward/memward/internal/fuzz/execute"
	"github.com/memward/memward/internal/fuzz/mutate"
)

// compare traces the visited entry's comparisons, and tries the edits that would turn them.
func (w *worker) compare() error {
	v, deadline := &w.visit, w.stageDeadline()
	traced, err := w.tryOne(v.Data, execute.Comparisons)
	if v.Compared = err == nil; err != nil || traced.Outcome.Failed() {
		return err
	}
	original := mutate.Trace{Input: v.Data, Comparisons: traced.Comparisons}
	coloured, err := w.colour(original, traced.Path, deadline)
	if err != nil {
		return err
	}
	edits, compared := w.solver.Solve(original, coloured, min(max(int(time.Until(deadline)/(v.Cost+1)), 64), 4096))
	const mostHot = 64
	for _, at := range compared {
		if len(v.Hot) < mostHot && !slices.Contains(v.Hot, at) && int(at) < len(v.Data) && w.rand.Below(len(compared)) < mostHot/2 {
			v.Hot = append(v.Hot, at)
		}
	}
	return w.tryEdits(append(edits, mutate.Combine(&w.rand, v.Data, edits)...), w.stageDeadline())
}

// colour changes as much of an input as leaves its path alone, the longest stretches first. Operands that come from the
// input then stand out from bytes that only happen to be equal to them.
func (w *worker) colour(original mutate.Trace, path uint64, deadline time.Time) (mutate.Trace, error) {
	type stretch struct{ from, to int }
	const mostTries = 48
	data, isText := slices.Clone(original.Input), mutate.IsText(original.Input)
	waiting := []stretch{{0, len(data)}}
	for tries := 0; len(waiting) > 0 && tries < mostTries && time.Now().Before(deadline); waiting = waiting[1:] {
		s := waiting[0]
		part := data[s.from:s.to]
		if mutate.Colour(&w.rand, part, isText); bytes.Equal(part, original.Input[s.from:s.to]) {
			continue
		}
		tries++
		r, err := w.tryOne(data, 0)
		if err != nil {
			return original, err
		}
		if r.Path != path || r.Outcome.Failed() {
			copy(part, original.Input[s.from:])
			if middle := (s.from + s.to) / 2; middle > s.from {
				waiting = append(waiting, stretch{s.from, middle}, stretch{middle, s.to})
			}
		}
	}
	if bytes.Equal(data, original.Input) {
		return original, nil
	}
	r, err := w.tryOne(data, execute.Comparisons)
	if err != nil || r.Outcome.Failed() {
		return original, err
	}
	return mutate.Trace{Input: data, Comparisons: r.Comparisons}, nil
}
