package watch

import (
	"slices"
	"time"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/watch/event"
	"github.com/memward/memward/internal/watch/sites"
)

// TopSites is how many a Status has.
const TopSites = 20

// Status is a watch at one moment.
type Status struct {
	event.Header
	sites.Totals
	// Wait is the time until there can be a verdict.
	Elapsed, Wait time.Duration
	// Watched counts the processes that live, and Leaks the verdicts.
	Watched, Leaks int
	Rows           []Row
}

// Row is a site with the names of its calls.
type Row struct {
	sites.Row
	Calls crash.Stack
	// SecondsToLimit is nil without a verdict and a limit.
	SecondsToLimit *int64
}

func (s *session) status() Status {
	status := Status{Header: s.header, Totals: s.judge.Totals, Elapsed: s.elapsed(), Watched: s.judge.Watched(), Leaks: len(s.judge.Verdicts)}
	status.Wait = time.Duration(max(0, s.judge.EpochsNeeded()-s.judge.Epochs)) * s.header.Epoch
	for _, row := range s.judge.Top(TopSites) {
		shown := Row{Row: row}
		if at := slices.IndexFunc(s.judge.Verdicts, func(v *sites.Verdict) bool { return v.Site == row.Site }); at >= 0 {
			shown.SecondsToLimit = Leak{Verdict: *s.judge.Verdicts[at]}.Growth().SecondsToLimit
		}
		status.Rows = append(status.Rows, shown)
	}
	return status
}

func (s *session) show(statuses <-chan Status) {
	for status := range statuses {
		var all []*event.Stack
		for _, row := range status.Rows {
			all = append(all, row.Stack)
		}
		for i, calls := range s.namer.Names(all...) {
			// Lines take long to look up, and few sites grow.
			if status.Rows[i].Calls = calls; status.Rows[i].State > sites.Steady {
				status.Rows[i].Calls = s.namer.Lines(all[i])[0]
			}
		}
		s.Show(status)
	}
}
