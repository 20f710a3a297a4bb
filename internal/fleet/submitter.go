package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/memward/memward/internal/check"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/fleet/job"
	"github.com/memward/memward/internal/fleet/store"
	"github.com/memward/memward/internal/scan"
)

// Submitter is a check.Remote, for one job. With no Client it only shares summaries through the bucket.
type Submitter struct {
	Client   client.Client
	Store    *store.Store
	ReadOnly bool
	Queue    string
	// Project names the corpus and the summaries that jobs share.
	Project, Workspace string
	Observer           check.Observer
	Tell               func(message string)

	assignment check.Assignment
	ticket     ticket
	// submitted is closed once the ticket has the job's id.
	submitted chan struct{}
	once      sync.Once
	// uncollected counts the targets whose finds have not all arrived, and the scan.
	mutex       sync.Mutex
	uncollected int
}

func (s *Submitter) whenSubmitted() chan struct{} {
	s.once.Do(func() { s.submitted = make(chan struct{}) })
	return s.submitted
}

// Assign takes the fuzzing that is to follow the scan.
func (s *Submitter) Assign(a check.Assignment) { s.assignment = a }

func (s *Submitter) warn(err error) { s.Observer.Warn(err.Error()) }

func (s *Submitter) cacheName(subject check.Subject) string {
	return job.Cache(s.Project, finding.Digest(subject.Options.Build, fmt.Sprintf("%+v", optionsOf(subject))))
}

// Archives submits the job, and waits for its scan.
func (s *Submitter) Archives(ctx context.Context, subject check.Subject) (archives [][]byte, err error) {
	var shared []string
	if key, err := s.Store.Follow(ctx, s.cacheName(subject)); err == nil && !subject.IsFresh {
		shared, archives = []string{key}, make([][]byte, 1)
	}
	if err := s.Store.GetAll(ctx, shared, s.warn, into(archives)); err != nil {
		s.Observer.Warn(fmt.Sprint("the shared summaries are not used: ", err))
	}
	if s.Client == nil || subject.IsPast {
		return archives, ctx.Err()
	}
	if err := s.submit(ctx, subject, shared); err != nil {
		return nil, err
	}
	began := time.Now()
	status, err := s.follow(ctx, func(status Status) (isDone bool, err error) {
		s.Observer.Progress("analysing on the fleet", status.Analysed, status.Batches)
		return status.IsScanned, nil
	})
	switch {
	case err != nil:
		return nil, err
	case status.State != Running && status.State != Completed && (!status.IsScanned || status.ScanFault != ""):
		s.collected()
		return nil, fmt.Errorf("the job %s was %s", s.ticket.ID, status.State)
	case status.ScanFault != "":
		s.Observer.Warn("this machine does the rest of the scan: " + status.ScanFault)
	default:
		s.Tell(fmt.Sprintf("the fleet has analysed it in %v (batches: %d)", time.Since(began).Round(100*time.Millisecond), status.Batches))
	}
	more, err := summariesOf(ctx, s.Store, s.ticket.ID, s.warn)
	if err == nil {
		s.collected()
	}
	return slices.Concat(archives, more), err
}

// Share leaves a scan's whole archive for later ones.
func (s *Submitter) Share(ctx context.Context, subject check.Subject, result *scan.Result) {
	if subject.IsPast {
		return
	}
	s.Tell(fmt.Sprintf("%d functions were analysed on this machine, and the summaries of %d were taken", result.Fresh, result.Reused))
	if s.ReadOnly {
		return
	}
	key, err := s.Store.PutOnce(ctx, job.Files, result.Archive)
	if err == nil {
		err = s.Store.Point(ctx, s.cacheName(subject), key)
	}
	if err != nil {
		s.Observer.Warn(fmt.Sprintf("the summaries are not shared: %v\n  With keys that may only read, give --read-only", err))
	}
}

// follow tells of the job's status until it has ended, or that is enough. It outlasts a server that is away.
func (s *Submitter) follow(ctx context.Context, tell func(Status) (isDone bool, err error)) (Status, error) {
	const soonest, latest = 100 * time.Millisecond, time.Second
	isAway := false
	for began := time.Now(); ; {
		status, err := StatusOf(ctx, s.Client, s.ticket.ID)
		switch {
		case ctx.Err() != nil:
			return status, ctx.Err()
		case errors.Is(err, errNoJob):
			return status, fmt.Errorf("the server has lost the job %s\n  Run the same command again: what the job has stored is kept", s.ticket.ID)
		case err != nil && !isAway:
			s.Observer.Warn(fmt.Sprint("waiting for Temporal: ", err))
		case err == nil:
			if isDone, err := tell(status); isDone || status.State != Running || err != nil {
				return status, err
			}
		}
		isAway = err != nil
		select {
		case <-ctx.Done():
		case <-time.After(min(max(time.Since(began)/50, soonest), latest)):
		}
	}
}

// collected takes note that a part of the job has arrived. After the last, the same command starts a new job.
func (s *Submitter) collected() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.uncollected--; s.uncollected == 0 {
		if err := s.ticket.remove(); err != nil {
			s.warn(err)
		}
	}
}

// Unfinished gives the id of a job that has not all arrived, or "".
func (s *Submitter) Unfinished() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.uncollected <= 0 {
		return ""
	}
	return s.ticket.ID
}
