package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/watch/capture"
	"github.com/memward/memward/internal/watch/event"
	"github.com/memward/memward/internal/watch/process"
	"github.com/memward/memward/internal/watch/reach"
	"github.com/memward/memward/internal/watch/sites"
	"github.com/memward/memward/internal/watch/stacks"
)

// session is one stream and its judge.
type session struct {
	Options
	header    event.Header
	judge     *sites.Judge
	namer     stacks.Namer
	curtailed []string
	// profiles has each verdict's, by its site.
	profiles map[uint64]string
	// growing is as it was in the epoch notedAt.
	growing []sites.Row
	notedAt int

	trace    *event.Writer
	traceErr error
	// conclude, if set, adds the last events to the trace.
	conclude func() []event.Event
}

func newSession(o Options, header event.Header) *session {
	s := &session{Options: o, header: header, judge: sites.NewJudge(o.Model, header.Epoch), profiles: map[uint64]string{}}
	if o.Trace != nil {
		s.trace = event.NewWriter(o.Trace, header)
	}
	return s
}

func (s *session) elapsed() time.Duration { return time.Duration(s.judge.Epochs) * s.header.Epoch }

func (s *session) apply(e event.Event) []*sites.Verdict {
	if s.trace != nil && s.traceErr == nil {
		if s.traceErr = s.trace.Write(e); s.traceErr != nil {
			s.Warn(fmt.Sprintf("cannot write the trace, but the watch goes on: %v", s.traceErr))
		}
	}
	const mostReasons = 16
	if e.Kind == event.Curtailed && len(s.curtailed) < mostReasons {
		s.curtailed = append(s.curtailed, e.Text)
	}
	if e.Kind == event.Ended {
		if name := s.judge.AtLimit(e.Process); name != "" && len(s.curtailed) < mostReasons {
			s.curtailed = append(s.curtailed, fmt.Sprintf("%s (process %d) ended as it reached its memory limit", name, e.Process))
		}
	}
	// A process has ended before the report is made.
	if e.Kind == event.Ended && s.judge.Epochs > s.notedAt {
		s.growing, s.notedAt = s.growth(), s.judge.Epochs
	}
	return s.judge.Apply(e)
}

// follow runs the stages until the context ends, and detaches. stop asks for that.
func (s *session) follow(ctx context.Context, c *capture.Capture, stop func()) (Outcome, error) {
	const waitingBatches, waitingLeaks = 64, 256
	batches, scans, statuses := make(chan []event.Event, waitingBatches), make(chan sites.Scan), make(chan Status, 1)
	r := &responder{session: s, capture: c, stop: stop, jobs: make(chan job, waitingLeaks), confirmed: make(chan event.Event, waitingLeaks)}
	if s.Time > 0 {
		defer time.AfterFunc(s.Time, stop).Stop()
	}
	asking, stopAsking := context.WithCancel(ctx)
	isIdle := make(chan bool, 1)
	var stages sync.WaitGroup
	var failure error
	stages.Go(func() { failure = c.Run(ctx, batches); close(batches) })
	stages.Go(func() { s.scan(asking, c, scans, isIdle) })
	stages.Go(func() { s.show(statuses) })
	history := newRecorder(s)
	stages.Go(history.run)
	stages.Go(func() { r.run(asking) })
	s.Say(fmt.Sprintf("watching %s, by %s", s.header.Subject, s.header.Way))

	for batch := range batches {
		for len(r.confirmed) > 0 {
			s.apply(<-r.confirmed)
		}
		epochs := s.judge.Epochs
		for _, e := range batch {
			for _, v := range s.apply(e) {
				r.take(v)
			}
		}
		if s.judge.Epochs > epochs && len(isIdle) > 0 {
			if scan, isDue := s.judge.NextScan(s.Labels.areWanted()); isDue {
				<-isIdle
				scans <- scan
			}
		}
		if s.judge.Epochs > epochs && s.Show != nil && len(statuses) == 0 {
			statuses <- s.status()
		}
		history.offer()
	}
	stopAsking()
	close(scans)
	close(statuses)
	history.close()
	close(r.jobs)
	stages.Wait()
	c.Detach()
	for len(r.confirmed) > 0 {
		s.apply(<-r.confirmed)
	}
	failure = cmp.Or(failure, s.closeTrace())
	outcome := s.final()
	if kept := s.judge.Top(1); failure == nil && kept == nil && s.judge.LostSamples >= s.judge.Samples {
		failure = errors.New("no sample had a stack, and so nothing can be said of leaks\n  The process may forbid process_vm_readv, or its first thread may have exited")
	}
	outcome.Overhead = c.Overhead()
	return outcome, failure
}

func (s *session) closeTrace() error {
	if s.conclude != nil {
		for _, e := range s.conclude() {
			s.apply(e)
		}
	}
	if s.trace != nil {
		if err := cmp.Or(s.traceErr, s.trace.Close()); err != nil {
			return fmt.Errorf("cannot write the trace: %w", err)
		}
	}
	return nil
}

// scan answers one request at a time. One that fails finds nothing, so the site can only count as growth.
func (s *session) scan(ctx context.Context, c *capture.Capture, scans <-chan sites.Scan, isIdle chan<- bool) {
	hasWarned := false
	isIdle <- true
	for scan := range scans {
		unreferenced, err := reach.Unreferenced(ctx, process.ID(scan.Process), scan.Blocks, s.ScanRate)
		if errors.Is(err, fs.ErrPermission) && !hasWarned {
			why := fmt.Sprintf("may not read the memory of process %d, and so cannot tell a leak from a cache", scan.Process)
			s.Warn(why + "\n  Run memward with CAP_SYS_PTRACE, or have it start the service")
			c.Post(event.Event{Kind: event.Curtailed, Detail: &event.Detail{Text: why}})
			hasWarned = true
		}
		c.Post(event.Event{Kind: event.Scanned, Process: scan.Process, Detail: &event.Detail{Epoch: scan.Epoch, Unreferenced: unreferenced}})
		isIdle <- true
	}
}

// account is the outcome so far, with leaks that have no calls yet.
func (s *session) account() Outcome {
	totals := s.judge.Totals
	o := Outcome{Subject: s.header.Subject, Watching: finding.Watching{
		Seconds: s.elapsed().Seconds(), Way: s.header.Way, Processes: totals.Processes, Samples: int64(totals.Samples),
		DroppedSamples: int64(totals.LostSamples), DroppedFrees: int64(totals.LostFrees), Partial: slices.Clone(s.curtailed),
	}}
	if needed := s.judge.EpochsNeeded(); totals.Epochs < needed && len(s.judge.Verdicts) == 0 {
		o.Partial = append(o.Partial, fmt.Sprintf("a verdict takes at least %v", time.Duration(needed)*s.header.Epoch))
	}
	if totals.LostSamples > totals.Samples/2 {
		o.Partial = append(o.Partial, "most samples were dropped")
	}
	if totals.LostFrees > 0 {
		o.Partial = append(o.Partial, "frees were dropped, so the count began again")
	}
	for _, v := range s.judge.Verdicts {
		o.Leaks = append(o.Leaks, Leak{Verdict: *v, Profile: s.profiles[v.Site]})
	}
	return o
}

// name looks up the leaks' lines, for which it may read much debug information.
func (s *session) name(o Outcome) Outcome {
	var all []*event.Stack
	for _, leak := range o.Leaks {
		all = append(all, leak.Stack)
	}
	for i, calls := range s.namer.Lines(all...) {
		o.Leaks[i].Calls = calls
	}
	debug.FreeOSMemory()
	return o
}

// growth gives the sites that grow fastest, and have no verdict.
func (s *session) growth() []sites.Row {
	const most = 3
	rows := slices.DeleteFunc(s.judge.Top(math.MaxInt), func(r sites.Row) bool { return r.State >= sites.NearLimit || r.BytesPerHour == 0 })
	slices.SortStableFunc(rows, func(a, b sites.Row) int { return cmp.Compare(b.BytesPerHour, a.BytesPerHour) })
	return rows[:min(len(rows), most)]
}

// final is the outcome, with what only grows.
func (s *session) final() Outcome {
	o := s.account()
	if s.judge.Watched() > 0 {
		s.growing = s.growth()
	}
	for _, row := range s.growing {
		place := crash.Report{Kind: finding.Leak, Stack: s.namer.Lines(row.Stack)[0]}.Finding().Location
		o.Growing = append(o.Growing, finding.GrowingSite{Location: place, Bytes: int64(row.LiveBytes), BytesPerHour: int64(row.BytesPerHour)})
	}
	return s.name(o)
}
