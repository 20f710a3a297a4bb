package watch

import (
	"fmt"
	"math"
	"os"
	"slices"
	"time"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/watch/event"
	"github.com/memward/memward/internal/watch/sites"
)

const (
	recordEvery = 2 * time.Second
	// mostPoints bounds a site's history, and mostCalls its stack.
	mostPoints = 240
	mostCalls  = 8
)

// recorder keeps a session's Series. The judge's goroutine calls offer and close, and another one run.
type recorder struct {
	session  *session
	statuses chan Status
	// due and leaks tell when the next status is wanted.
	due   time.Duration
	leaks int

	series             Series
	rows               []Row
	points             map[uint64][][2]float64
	hasRoom, hasWarned bool
}

func newRecorder(s *session) *recorder {
	now := time.Now()
	id := fmt.Sprintf("%s-%d", now.UTC().Format("20060102T150405.000"), os.Getpid())
	return &recorder{
		session: s, statuses: make(chan Status, 1), due: s.header.Epoch,
		series: Series{Version: seriesVersion, ID: id, Subject: s.header.Subject, Started: now},
	}
}

// offer never waits. A verdict is taken at once, since the watch may stop at it.
func (r *recorder) offer() {
	s := r.session
	if s.KeepsSeries == nil || s.elapsed() < r.due && len(s.judge.Verdicts) == r.leaks {
		return
	}
	select {
	case <-r.statuses: // it is out of date
	default:
	}
	r.due, r.leaks = s.elapsed()+recordEvery, len(s.judge.Verdicts)
	r.statuses <- s.status()
}

func (r *recorder) close() { close(r.statuses) }

func (r *recorder) run() {
	for status := range r.statuses {
		r.add(status)
		r.save(time.Now().Add(5 * max(recordEvery, status.Epoch)))
	}
	r.save(time.Time{})
}

// add keeps the last figures of a service that has ended, and so has no sites.
func (r *recorder) add(status Status) {
	if len(status.Rows) == 0 {
		return
	}
	r.rows, r.series.Seconds, r.series.WaitSeconds = status.Rows, status.Elapsed.Seconds(), status.Wait.Seconds()
	points := map[uint64][][2]float64{}
	for _, row := range status.Rows {
		points[row.Site] = thinned(append(r.points[row.Site], [2]float64{r.series.Seconds, float64(row.LiveBytes)}))
	}
	r.points = points
}

// thinned drops the point whose neighbours are closest in time, so that a history of any length stays evenly spread.
func thinned(points [][2]float64) [][2]float64 {
	if len(points) <= mostPoints {
		return points
	}
	gap := func(i int) float64 { return points[i+1][0] - points[i-1][0] }
	closest := 1
	for i := 2; i < len(points)-1; i++ {
		if gap(i) < gap(closest) {
			closest = i
		}
	}
	return slices.Delete(points, closest, closest+1)
}

func (r *recorder) save(expires time.Time) {
	s := r.session
	if r.rows == nil || !s.KeepsSeries() {
		return
	}
	r.series.Expires, r.series.Sites = expires, r.sites()
	var err error
	if !r.hasRoom {
		err = makeRoomForSeries(s.Dir)
	}
	if err == nil {
		err = r.series.save(s.Dir)
	}
	if r.hasRoom = err == nil; err != nil && !r.hasWarned {
		r.hasWarned = true
		s.Warn(fmt.Sprintf("the dashboard will not have this watch's memory: %v\n  Choose a writable directory with --workspace", err))
	}
}

func (r *recorder) sites() (all []SiteSeries) {
	var stacks []*event.Stack
	for _, row := range r.rows {
		stacks = append(stacks, row.Stack)
	}
	for i, calls := range r.session.namer.Names(stacks...) {
		row := r.rows[i]
		// Lines take long to look up, but a verdict needs them anyway.
		if row.State >= sites.NearLimit {
			calls = r.session.namer.Lines(row.Stack)[0]
		}
		calls = calls.User()
		calls = slices.Clone(calls[:min(len(calls), mostCalls)])
		for at := range calls {
			calls[at].Function = crash.PlainName(calls[at].Function)
		}
		all = append(all, SiteSeries{
			ID: fmt.Sprintf("%016x", row.Site), Calls: calls, State: row.State.String(), Probability: math.Round(1000*row.Probability) / 1000,
			BytesPerHour: int64(row.BytesPerHour), SecondsToLimit: row.SecondsToLimit, Points: r.points[row.Site],
		})
	}
	return all
}
