package fuzz

import (
	"sync/atomic"

	"github.com/memward/memward/internal/fuzz/diagnose"
	"github.com/memward/memward/internal/fuzz/execute"
)

// trust is what is known of running a program's main many times in one process. It is safe for concurrent use.
type trust struct {
	isGiven atomic.Bool
	// phantoms counts the crashes that a fresh process did not have.
	phantoms atomic.Int64
	// audits counts the inputs that were run both ways, and misfits those that ran other code.
	audits, misfits atomic.Int64
}

// reuse is what to ask of an executor for an ordinary run.
func (c *campaign) reuse() execute.Want {
	if c.trust.isGiven.Load() {
		return execute.Reuse
	}
	return 0
}

func (c *campaign) distrust(why string) {
	if c.trust.isGiven.CompareAndSwap(true, false) {
		c.folder.Log("each input gets a process of its own from here on: " + why)
	}
}

// bearOut runs an input that has crashed a reused process again in a fresh one, whose result alone counts.
func (w *worker) bearOut(input []byte) (execute.Result, error) {
	r, err := w.examiner.Alone(diagnose.Case{Input: input}, execute.Options{Timeout: w.Timeout})
	const few, runsForEach = 8, 2000
	if err == nil && r.Outcome != execute.Crashed && w.trust.phantoms.Add(1) > few+w.executed.Load()/runsForEach {
		w.distrust("it crashes when main is run again")
	}
	return r, err
}

// audit compares the visited entry's edges in the two kinds of process: at first always, and later now and then.
// State that is not restored can make a program give up early, which nothing else would show.
func (w *worker) audit() error {
	const atFirst, later = 8, 32
	if w.reuse() == 0 || w.trust.audits.Load() >= atFirst && !w.rand.OneIn(later) {
		return nil
	}
	options, edges := execute.Options{Want: execute.AllFeatures, Timeout: w.Timeout}, map[int]int{}
	// The second reused run is the first that can differ.
	for _, want := range []execute.Want{0, execute.Reuse, execute.Reuse} {
		options.Want = execute.AllFeatures | want
		r, err := w.examiner.Alone(diagnose.Case{Input: w.visit.Data}, options)
		if err != nil || r.Outcome.Failed() && want == 0 {
			return err
		}
		for _, f := range r.Features {
			edges[f.Edge()]++
		}
	}
	common := 0
	for _, runs := range edges {
		common += runs / 3
	}
	if audits := w.trust.audits.Add(1); 10*common < 9*len(edges) && w.trust.misfits.Add(1) > 1+audits/4 {
		w.distrust("it takes other paths when main is run again")
	}
	return nil
}
