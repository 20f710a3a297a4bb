package fleet

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/memward/memward/internal/check"
	"github.com/memward/memward/internal/fleet/job"
	"github.com/memward/memward/internal/fleet/store"
	"github.com/memward/memward/internal/fuzz"
	"github.com/memward/memward/internal/fuzz/folder"
	"github.com/memward/memward/internal/ir"
)

func optionsOf(subject check.Subject) job.Options {
	o := subject.Options
	return job.Options{UncheckedMalloc: o.UncheckedMalloc, Loops: o.Loops, Search: o.Search, Specs: o.Specs, Declared: o.Declared}
}

// submit starts a job, or finds the one that this workspace has started for the same work.
func (s *Submitter) submit(ctx context.Context, subject check.Subject, shared []string) (err error) {
	a := s.assignment
	spec, err := s.describe(ctx, subject)
	if err != nil {
		return err
	}
	if s.ticket, err = readTicket(s.Workspace, a.Campaigns != nil); err != nil {
		return err
	}
	described, _ := json.Marshal(spec) // it is plain data
	for _, c := range a.Campaigns {
		seeds, _ := fuzz.ListInputs(c.Seeds) // sending them tells what is wrong
		described = fmt.Append(described, slices.Sorted(maps.Keys(hashesOf(seeds))))
	}
	work, old := store.Hash(fmt.Append(described, a.Time, a.Undirected, subject.IsFresh)), s.ticket
	status, missing := Status{}, errNoJob
	if old.ID != "" {
		if status, missing = StatusOf(ctx, s.Client, old.ID); missing != nil && !errors.Is(missing, errNoJob) {
			return fmt.Errorf("cannot ask Temporal about the job %s: %w", old.ID, missing)
		}
	}
	if missing == nil && old.Work == work {
		s.Tell(fmt.Sprintf("going on with the job %s, which is %s", old.ID, status.State))
	} else {
		if status.State == Running {
			s.Tell(fmt.Sprintf("cancelling the job %s, which is for other code or settings", old.ID))
			if err := Cancel(ctx, s.Client, old.ID); err != nil {
				s.warn(err)
			}
		}
		if s.ticket.ID, s.ticket.Work = s.Project+"-"+strings.ToLower(rand.Text()[:8]), work; old.ID != "" {
			s.ticket.Earlier = append(s.ticket.Earlier, old.ID)
		}
		if err := s.start(ctx, spec, subject, shared); err != nil {
			return err
		}
	}
	s.uncollected = 1 + len(a.Campaigns)
	close(s.whenSubmitted())
	if !hasWorkers(ctx, s.Client, s.Queue) {
		s.Observer.Warn(fmt.Sprintf("no worker is on the queue %s, so the job waits\n  Start some with: memward-fleet worker", s.Queue))
	}
	return nil
}

// start writes the ticket first: a job with no ticket would be lost, and a ticket with no job is replaced.
func (s *Submitter) start(ctx context.Context, spec job.Spec, subject check.Subject, shared []string) error {
	a := s.assignment
	order := job.Order{Time: a.Time, Undirected: a.Undirected, Progress: job.Progress{Project: s.Project}}
	for _, c := range a.Campaigns {
		order.Progress.Targets, spec.Seed = append(order.Progress.Targets, job.Tally{Name: c.Name}), c.Seed
		if err := s.sendInputs(ctx, c); err != nil {
			return err
		}
	}
	if spec.Archives = shared; shared == nil && subject.Stored != nil {
		key, err := s.Store.PutOnce(ctx, job.Files, subject.Stored)
		if spec.Archives = []string{key}; err != nil {
			return err
		}
	}
	described, err := json.Marshal(spec)
	if err == nil {
		order.Spec, err = s.Store.Put(ctx, job.Files, described)
	}
	if err = errors.Join(err, s.ticket.write()); err != nil {
		return err
	}
	options := client.StartWorkflowOptions{ID: s.ticket.ID, TaskQueue: s.Queue, WorkflowTaskTimeout: 10 * time.Second, Memo: map[string]any{job.ProgressMemo: order.Progress}}
	if _, err := s.Client.ExecuteWorkflow(ctx, options, job.Workflow, order); err != nil {
		return fmt.Errorf("cannot start the job: %w\n  Check --namespace", err)
	}
	s.Tell("started the job " + s.ticket.ID)
	return nil
}

// describe stores the modules and the programs.
func (s *Submitter) describe(ctx context.Context, subject check.Subject) (job.Spec, error) {
	spec := job.Spec{Version: job.Version, Project: s.Project, Identity: subject.Options.Build, Paths: s.assignment.Paths,
		Modules: make([]string, len(subject.Modules)), Links: subject.Links, Options: optionsOf(subject)}
	err := each(ctx, len(subject.Modules), func(ctx context.Context, i int) (err error) {
		spec.Modules[i], err = s.Store.PutOnce(ctx, job.Files, ir.Encode(subject.Modules[i]))
		return err
	})
	for _, c := range s.assignment.Campaigns {
		if err == nil {
			var target job.Target
			target, err = s.pack(ctx, c)
			spec.Targets = append(spec.Targets, target)
		}
	}
	return spec, err
}

// sendInputs adds the seeds, and what this workspace has found on its own, to the project's corpus.
func (s *Submitter) sendInputs(ctx context.Context, c check.NamedCampaign) error {
	prefix := job.Corpus(s.Project, c.Name)
	seeds, err := fuzz.ListInputs(c.Seeds)
	if err != nil {
		return err
	}
	stored, err := s.Store.List(ctx, prefix)
	known := map[string]bool{}
	for _, key := range stored {
		known[strings.TrimPrefix(key, prefix)] = true
	}
	if err == nil {
		_, err = putInputs(ctx, s.Store, prefix, append(seeds, folder.Entries(c.Output)...), known)
	}
	return err
}
