package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/memward/memward/internal/check"
	"github.com/memward/memward/internal/fleet/job"
	"github.com/memward/memward/internal/fleet/store"
	"github.com/memward/memward/internal/fuzz"
	"github.com/memward/memward/internal/fuzz/folder"
)

// collector brings one target's finds into its local output folder.
type collector struct {
	*Submitter
	check.NamedCampaign
	// before is the folder's state as the job found it, and tally the job's latest.
	before folder.State
	tally  job.Tally
	// hasArrived marks each job's bugs that have, and paths has the files that they made.
	hasArrived map[string]bool
	paths      []string
}

// Fuzz waits for the fleet to fuzz a target. Its crashes are run here as they arrive, and only then are they findings.
func (s *Submitter) Fuzz(ctx context.Context, campaign check.NamedCampaign) (fuzz.Outcome, error) {
	select {
	case <-s.whenSubmitted():
	case <-campaign.Heading.Known:
		if s.Unfinished() == "" {
			return fuzz.Outcome{}, errors.New("no job was started, since the scan failed")
		}
	}
	c := &collector{Submitter: s, NamedCampaign: campaign, hasArrived: map[string]bool{}}
	if err := c.inFolder(func(f *folder.Folder) error { c.before = f.Before; return nil }); err != nil {
		return fuzz.Outcome{}, err
	}
	var announced sync.Map
	c.Proved = func(bug fuzz.Bug) {
		if _, isRepeat := announced.LoadOrStore(nameOf(bug.Fault), true); !isRepeat {
			campaign.Proved(bug)
		}
	}
	var outcome fuzz.Outcome
	status, err := s.follow(ctx, func(status Status) (_ bool, err error) {
		triaged := c.tally.Triaged
		if err = c.note(status); err == nil && c.tally.Triaged > triaged && status.State == Running {
			outcome, err = c.collect(ctx, false)
		}
		return false, err
	})
	if err != nil {
		return outcome, err
	}
	if outcome, err = c.collect(ctx, true); err != nil || ctx.Err() != nil {
		return outcome, err
	}
	s.collected()
	switch {
	case c.tally.Fault != "":
		err = errors.New("on a worker: " + c.tally.Fault)
	case status.State != Completed:
		err = fmt.Errorf("the job %s was %s", status.ID, status.State)
	case c.tally.Executions == 0 && c.tally.Trouble != "":
		err = errors.New("on a worker: " + c.tally.Trouble)
	case c.tally.Executions == 0:
		err = errors.New("no round on it was finished in time\n  Give more --time, or start more workers")
	}
	if c.tally.Executions == 0 {
		err = check.NothingRanError{Cause: err}
	}
	return outcome, err
}

func (c *collector) inFolder(work func(*folder.Folder) error) error {
	f, err := folder.Open(c.Output)
	if err != nil {
		return err
	}
	defer f.Close()
	return work(f)
}

// note shows the job's progress, and adds it to the folder's curves.
func (c *collector) note(status Status) error {
	at := slices.IndexFunc(status.Targets, func(t job.Tally) bool { return t.Name == c.Name })
	if at < 0 || status.Began.IsZero() {
		return nil
	}
	tally, spent := status.Targets[at], min(max(0, time.Since(status.Began)), status.Ends.Sub(status.Began))
	stats := folder.Stats{Mode: "on the fleet", Started: time.Now().Add(-spent), RunTime: c.before.RunTime + spent, AllEdges: tally.Edges, Crashes: tally.Bugs,
		Executions: c.before.Executions + tally.Executions, Rate: float64(tally.Executions) / max(spent.Seconds(), 1)}
	stats.Edges, stats.Entries = tally.EdgesReached, tally.Entries
	if c.Show(stats); tally == c.tally {
		return nil
	}
	c.tally = tally
	return c.inFolder(func(f *folder.Folder) error {
		f.Record(stats, true)
		return f.SaveStats(stats, c.Args[0], nil)
	})
}

// collect fetches what is new, and runs all that the folder has. Until the end it takes only crashes that have been triaged.
func (c *collector) collect(ctx context.Context, isLast bool) (fuzz.Outcome, error) {
	err := c.inFolder(func(f *folder.Folder) (err error) {
		for _, id := range append([]string{c.ticket.ID}, c.ticket.Earlier...) {
			err = cmp.Or(err, c.fetchCrashes(ctx, f, crashes{c.Store, job.Crashes(id, c.Name)}, isLast || id != c.ticket.ID))
		}
		if err != nil || !isLast {
			return err
		}
		state := f.Before
		state.Executions, state.RunTime = c.before.Executions+c.tally.Executions, c.before.RunTime+c.assignment.Time
		return cmp.Or(c.fetchCorpus(ctx, f), f.SaveState(state))
	})
	if err != nil {
		return fuzz.Outcome{}, err
	}
	replay := c.Campaign
	replay.OnlyResumes, replay.Threads, replay.Show = true, 1, func(folder.Stats) {}
	outcome, err := fuzz.Run(ctx, replay)
	// This workspace may have had the bug already, by another input.
	for _, bug := range outcome.Bugs {
		for _, path := range bug.Repeats {
			// One input may show several leaks.
			if bug.IsProved && slices.Contains(c.paths, path) && !slices.ContainsFunc(outcome.Bugs, func(other fuzz.Bug) bool { return other.Path == path }) {
				folder.RemoveBug(path)
			}
		}
	}
	return outcome, err
}

func hashesOf(paths []string) map[string]bool {
	hashes := map[string]bool{}
	for _, path := range paths {
		if data, err := os.ReadFile(path); err == nil {
			hashes[store.Hash(data)] = true
		}
	}
	return hashes
}

func (c *collector) fetchCrashes(ctx context.Context, f *folder.Folder, from crashes, takesAll bool) error {
	bugs, err := from.list(ctx)
	present := hashesOf(f.Bugs())
	for _, bug := range bugs {
		if c.hasArrived[from.prefix+bug.name] || err != nil || bug.triaged == "" && !takesAll {
			continue
		}
		saved, failure := from.get(ctx, bug)
		if store.IsLost(failure) {
			c.warn(failure)
		} else if c.hasArrived[from.prefix+bug.name], err = true, failure; err == nil && !present[store.Hash(saved.Input)] {
			path := f.NameBug(bug.kind())
			if c.paths, present[store.Hash(saved.Input)] = append(c.paths, path), true; saved.Earlier != nil {
				err = f.SaveEarlier(path, saved.Earlier)
			}
			err = cmp.Or(err, f.SaveBug(path, saved.Input, "A worker of the fleet found this input.\n"))
		}
	}
	return err
}

func (c *collector) fetchCorpus(ctx context.Context, f *folder.Folder) error {
	prefix, present := job.Corpus(c.Project, c.Name), hashesOf(folder.Entries(c.Output))
	keys, err := c.Store.List(ctx, prefix)
	keys = slices.DeleteFunc(keys, func(key string) bool { return present[key[len(prefix):]] })
	return cmp.Or(err, c.Store.GetAll(ctx, keys, c.warn, func(_ int, data []byte) error {
		_, name := f.NameEntry(folder.Origin{Seed: "fleet"})
		return f.SaveEntry(name, data)
	}))
}
