package fleet

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/memward/memward/internal/fleet/job"
	"github.com/memward/memward/internal/fleet/store"
	"github.com/memward/memward/internal/fuzz"
	"github.com/memward/memward/internal/fuzz/folder"
)

// fuzz is one round: it takes in what others have found, fuzzes, and stores its own finds. A crash is stored at once.
func (w *Worker) fuzz(ctx context.Context, t task) (round job.Tally, err error) {
	// Only the server's clock is compared with the server's.
	ends := time.Now().Add(t.Ends.Sub(activity.GetInfo(ctx).StartedTime))
	if err := w.Client.SignalWorkflow(ctx, t.id, "", job.StartedSignal, t.Number); err != nil {
		return round, err
	}
	s, err := w.siteOf(ctx, t)
	if err != nil {
		return round, err
	}
	prefix, keeping := job.Corpus(t.spec.Project, s.Name), context.WithoutCancel(ctx)
	c, arrivals, err := w.campaignFor(ctx, t, s, prefix)
	if c.Time = min(t.Length, time.Until(ends)); err != nil || c.Time <= 0 {
		return round, err
	}
	bugs := crashes{w.Store, job.Crashes(t.id, s.Name)}
	send := func(bug fuzz.Bug) error {
		if s.sent[bugs.prefixOf(bug)] {
			return nil
		}
		isNew, err := bugs.putNew(keeping, bug)
		if s.sent[bugs.prefixOf(bug)] = err == nil; isNew && err == nil {
			_ = w.Client.SignalWorkflow(ctx, t.id, "", job.FoundSignal, t.Target) // or triage finds it at the end
		}
		return err
	}
	before := folder.Executions(c.Output)
	c.Show = func(stats folder.Stats) {
		round = job.Tally{Name: s.Name, Executions: stats.Executions - before, Edges: stats.AllEdges, EdgesReached: stats.Edges, Entries: stats.Entries, Bugs: stats.Crashes}
		t.progress.Store(new(round))
	}
	c.Found = func(bug fuzz.Bug, _ fuzz.Outcome) bool {
		_ = send(bug) // it is tried again below, with those that a stop has kept from coming here
		return false
	}
	outcome, failure := fuzz.Run(ctx, c)
	for _, bug := range outcome.Bugs {
		err = cmp.Or(err, send(bug))
	}
	for _, hash := range arrivals {
		s.known[hash] = outcome.Sown
	}
	if outcome.Sown && round.Entries == 0 {
		round.Fault = "the target fails on every input, so there is nothing to go on from\n  Fix what is reported, or give it a seed that works"
	}
	// A round that was stopped counts for what it has done.
	if err = cmp.Or(err, w.sendFinds(keeping, s, c.Output, prefix)); ctx.Err() == nil {
		err = cmp.Or(hopeless(failure), err)
	}
	return round, err
}

// campaignFor fetches the inputs that are new to this worker, and gives their hashes.
func (w *Worker) campaignFor(ctx context.Context, t task, s *site, prefix string) (c fuzz.Campaign, arrivals []string, err error) {
	inbox, known := filepath.Join(s.dir, "inbox"), make(chan struct{})
	close(known)
	c = fuzz.Campaign{Target: s.program(w.Jobs, w.Log), Output: filepath.Join(s.dir, "out"), Order: s.Order, Energy: s.Energy, Reuse: s.Reuse,
		Seed: t.spec.Seed + uint64(t.Number)<<16, Proved: func(fuzz.Bug) {}, LeavesRough: true}
	for _, path := range s.Dictionaries {
		c.Dictionaries = append(c.Dictionaries, s.inTree(path))
	}
	if t.Heading != "" && s.heading == nil {
		err = w.fetch(ctx, []string{t.Heading}, func(_ int, data []byte) error {
			return hopeless(gob.NewDecoder(bytes.NewReader(data)).Decode(&s.heading))
		})
	}
	c.Heading = &fuzz.Heading{Known: known, Map: s.heading}
	all, failure := w.Store.List(ctx, prefix)
	if err = cmp.Or(err, failure, os.RemoveAll(inbox), os.Mkdir(inbox, 0o777)); err != nil {
		return c, nil, err
	}
	keys := toFetch(all, s.known)
	for _, key := range keys {
		_, hash := store.Split(key)
		arrivals, c.Seeds = append(arrivals, hash), []string{inbox}
	}
	return c, arrivals, w.Store.GetAll(ctx, keys, w.warn, func(i int, data []byte) error { return os.WriteFile(filepath.Join(inbox, arrivals[i]), data, 0o666) })
}

// mostArrivals bounds what a round reads. On a new corpus all workers find much the same, and each would read all of it.
const mostArrivals = 2000

// toFetch gives a worker's first round the whole corpus, and a later one a sample of what is new.
func toFetch(keys []string, known map[string]bool) []string {
	keys = slices.DeleteFunc(keys, func(key string) bool {
		_, hash := store.Split(key)
		return known[hash]
	})
	if len(known) == 0 || len(keys) <= mostArrivals {
		return keys
	}
	rand.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	return keys[:mostArrivals]
}

// sendFinds stores what this worker's own mutations have found. The rest of its queue came from the bucket, and would
// come back trimmed in another way by every worker.
func (w *Worker) sendFinds(ctx context.Context, s *site, output, prefix string) error {
	var paths []string
	for _, path := range folder.Entries(output) {
		if !s.sent[path] && !strings.Contains(filepath.Base(path), ",orig:") {
			paths = append(paths, path)
		}
	}
	hashes, err := putInputs(ctx, w.Store, prefix, paths, s.known)
	if err != nil {
		return err
	}
	for i, path := range paths {
		s.sent[path], s.known[hashes[i]] = true, true
	}
	return nil
}

// triage runs each of a target's new crashes again and minimises it, and counts the bugs.
func (w *Worker) triage(ctx context.Context, t task) (int, error) {
	bugs := crashes{w.Store, job.Crashes(t.id, t.spec.Targets[min(t.Target, len(t.spec.Targets)-1)].Name)}
	all, err := bugs.list(ctx)
	for _, bug := range all {
		if err != nil || bug.triaged != "" || !bug.isProved {
			continue
		}
		var s *site
		if s, err = w.siteOf(ctx, t); err == nil {
			err = w.minimise(ctx, s, bugs, bug)
		}
	}
	return len(all), err
}

func (w *Worker) minimise(ctx context.Context, s *site, bugs crashes, bug storedBug) error {
	const minimiseTime = 3 * time.Second
	input, err := w.Store.Get(ctx, bug.found)
	if store.IsLost(err) {
		w.warn(err)
		return nil
	}
	whole, least := filepath.Join(s.dir, "whole"), filepath.Join(s.dir, "least")
	if err = cmp.Or(err, os.WriteFile(whole, input, 0o666)); err != nil {
		return err
	}
	// One that needs earlier inputs was minimised with them. One that turns into another bug, or none, stays whole.
	if bug.earlier == "" {
		reduction, failure := fuzz.MinimiseInput(ctx, s.program(1, w.Log), whole, least, minimiseTime)
		if failure == nil && reduction.Fault != nil && nameOf(*reduction.Fault) == bug.name {
			input, err = os.ReadFile(least)
		}
	}
	if err = errors.Join(err, ctx.Err()); err == nil {
		_, err = w.Store.Put(ctx, bugs.stage(job.Triaged, bug.name), input)
	}
	return err
}
