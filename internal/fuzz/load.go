package fuzz

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/memward/memward/internal/fuzz/corpus"
	"github.com/memward/memward/internal/fuzz/diagnose"
	"github.com/memward/memward/internal/fuzz/execute"
	"github.com/memward/memward/internal/fuzz/folder"
)

// resume runs the bugs and the queue that earlier runs saved.
func (c *campaign) resume() error {
	saved, queue, finished := c.folder.Bugs(), c.folder.Queue(), map[int]bool{}
	for _, id := range c.folder.Before.Finished {
		finished[id] = true
	}
	if len(queue) > 0 {
		c.folder.Log(fmt.Sprintf("resuming: inputs %d, bugs %d", len(queue), len(saved)))
	}
	if err := spread(c.targets, c.Threads, len(saved), func(thread, i int) error { return c.workers[thread].recall(saved[i]) }); err != nil {
		return err
	}
	return spread(c.running, c.Threads, len(queue), func(thread, i int) error { return c.workers[thread].requeue(queue[i], finished[queue[i].ID]) })
}

// load runs the seeds, or some of its own if that leaves the corpus empty.
func (c *campaign) load(seeds []file) error {
	isFirst := c.corpus.Census().Entries == 0
	if isFirst && len(seeds) == 0 && len(c.Seeds) > 0 {
		c.warn(fmt.Sprintf("there are no seeds in %s, so fuzzing starts from nothing\n  A few small, valid inputs would get it much further", strings.Join(c.Seeds, ", ")))
	}
	// A seed that brings nothing new is kept only the first time.
	err := spread(c.running, c.Threads, len(seeds), func(thread, i int) error { return c.workers[thread].sow(seeds[i], isFirst) })
	for _, input := range [][]byte{[]byte("0\n"), {}, {0}, bytes.Repeat([]byte{0}, 64), bytes.Repeat([]byte("a"), 256)} {
		if err == nil && c.corpus.Census().Entries == 0 {
			_, err = c.workers[0].plant(input[:min(len(input), c.MaxLen)], true, func(e *corpus.Entry, r execute.Result) { c.name(e, r, folder.Origin{Seed: "default"}) })
		}
	}
	if err == nil && c.corpus.Census().Entries == 0 {
		c.warn("the target fails on every input, so there is nothing to go on from\n  Fix what is reported, or give it a seed that works\n  " + confinementAdvice)
	}
	return err
}

func (w *worker) requeue(q folder.Queued, finished bool) error {
	if q.ID < 0 {
		return w.sow(file{path: q.Path}, false)
	}
	input, err := readInput(q.Path, w.MaxLen+1)
	if err != nil {
		return w.skip(q.Path, fmt.Sprint("an entry of the queue is left out: ", err))
	}
	// What this run's --max-len cuts short must not replace the file.
	finished, input = finished || len(input) > w.MaxLen, input[:min(len(input), w.MaxLen)]
	_, err = w.plant(input, false, func(e *corpus.Entry, _ execute.Result) {
		e.ID, e.Depth, e.Name, e.Trimmed, e.Compared = q.ID, q.Depth, filepath.Base(q.Path), finished, finished
		e.Stored = true
	})
	return err
}

func (w *worker) sow(seed file, keep bool) error {
	input, err := readInput(seed.path, w.MaxLen)
	if err != nil {
		return w.skip(seed.path, fmt.Sprint("a seed is left out: ", err))
	}
	if seed.size > int64(w.MaxLen) {
		if err := w.skip("long seed", fmt.Sprintf("%s, and any other seed as long, is cut to %d bytes\n  Raise --max-len, or use smaller seeds", seed.path, w.MaxLen)); err != nil {
			return err
		}
	}
	outcome, err := w.plant(input, keep, func(e *corpus.Entry, r execute.Result) { w.name(e, r, folder.Origin{Seed: filepath.Base(seed.path)}) })
	if outcome.Failed() && err == nil {
		w.warnOnce(describeOutcome(outcome), fmt.Sprintf("the seed %s %s. Any that does is reported, and not mutated", seed.path, describeOutcome(outcome)))
	}
	return err
}

// skip tells of work that is left undone.
func (c *campaign) skip(topic, message string) error {
	if c.Strict {
		return errors.New("strict: " + message)
	}
	c.warnOnce(topic, message)
	return nil
}

// plant runs an input that was not made by mutation, under the whole time limit.
func (w *worker) plant(input []byte, keep bool, name func(*corpus.Entry, execute.Result)) (execute.Outcome, error) {
	results, err := w.execute(execute.BatchOf(input), execute.Options{Want: execute.AllFeatures, Timeout: w.Timeout})
	if err != nil {
		return 0, err
	}
	r := results[0]
	switch r.Outcome {
	case execute.Crashed:
		return r.Outcome, w.crashed(input, r)
	case execute.TimedOut, execute.OutOfMemory:
		if r, err = w.examine(diagnose.Case{Input: input}, execute.AllFeatures); err != nil || r.Outcome.Failed() {
			return r.Outcome, err
		}
	case execute.Rejected:
		// A harness that turns down all its seeds still needs something to mutate.
		keep, r.Features = w.corpus.Census().Entries == 0, nil
	}
	_, err = w.admit(input, r, keep, func(e *corpus.Entry) { name(e, r) })
	return execute.Normal, err
}
