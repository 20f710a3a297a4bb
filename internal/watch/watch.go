// Package watch finds leaks in running services.
//
//	preload, probes ─ capture ─ events ─ sites ─ verdicts ─ profile, alarm
//	                               └─ reach ─┘
//
// Each stage has its own goroutine, and what lies between two is bounded: when the judge falls behind, samples are
// dropped at their source and counted, and the service never waits. [Replay] gives a saved stream to the same judge.
package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/watch/capture"
	"github.com/memward/memward/internal/watch/event"
	"github.com/memward/memward/internal/watch/process"
	"github.com/memward/memward/internal/watch/sites"
)

// Options says what to watch, and what to do about a leak.
type Options struct {
	capture.Options
	// Command is started, if there are no PIDs and no Cgroup.
	Command []string
	Model   sites.Model
	// Time is 0 for no limit. When it is up, or with StopOnLeak at the first that counts, Command is sent SIGTERM.
	Time       time.Duration
	StopOnLeak bool
	// ScanRate is the most bytes of a process's memory to read in a second.
	ScanRate uint64

	// Trace, if set, gets the events.
	Trace  io.Writer
	Labels Labels

	// Dir gets profiles and snapshots.
	Dir     string
	Signal  syscall.Signal
	OnLeak  string
	Webhook string
	// Found stores a new leak, with all so far. It gives its finding, unless that is accepted or suppressed.
	Found func(Leak, Outcome) (f finding.Finding, counts bool)
	// Show, if set, is called after each epoch, or less often if it is slow.
	Show func(Status)
	// KeepsSeries, if set, says whether the top sites' history may be written under Dir by now.
	KeepsSeries func() bool
}

// Outcome is what a watch has shown.
type Outcome struct {
	Subject string
	Leaks   []Leak
	finding.Watching
	// ExitCode is the command's, or 0 if it was told to stop.
	ExitCode int
}

// Run watches until the processes end, or the time or the context does. With an error, the outcome may still have leaks.
func Run(ctx context.Context, o Options) (Outcome, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if o.Command != nil {
		return runCommand(ctx, stop, o)
	}
	header := event.Header{Subject: o.Cgroup, Epoch: o.Epoch}
	var names []string
	for i, id := range o.PIDs {
		o.PIDs[i] = cmp.Or(id.Leader(), id)
		if state, err := o.PIDs[i].State(); err == nil && !slices.Contains(names, state.Name) {
			names = append(names, state.Name)
		}
	}
	var err error
	if header.Subject = cmp.Or(strings.Join(names, ", "), o.Cgroup); o.Cgroup != "" {
		if o.Cgroup, err = process.MountedCgroups().Find(o.Cgroup); err != nil {
			return Outcome{}, err
		}
	}
	c := capture.Open(o.Options)
	defer c.Close()
	if header.Way, err = c.Attach(); err != nil {
		c.Detach()
		return Outcome{}, err
	}
	return newSession(o, header).follow(ctx, c, stop)
}

// Replay judges a trace again. Its errors follow the trace's name.
func Replay(ctx context.Context, trace io.Reader, o Options) (Outcome, error) {
	reader, err := event.NewReader(trace)
	if err != nil {
		return Outcome{}, err
	}
	s := newSession(o, reader.Header)
	for err == nil && ctx.Err() == nil {
		var e event.Event
		if e, err = reader.Next(); err == nil {
			s.apply(e)
		}
	}
	switch {
	case errors.Is(err, io.EOF):
	case s.judge.Samples == 0 || ctx.Err() != nil:
		return Outcome{}, cmp.Or(ctx.Err(), err)
	default:
		s.curtailed = append(s.curtailed, fmt.Sprintf("the trace %v after %v", err, s.elapsed()))
	}
	if s.judge.Samples == 0 {
		return Outcome{}, errors.New("has no allocations, and so says nothing of leaks")
	}
	return s.final(), nil
}
