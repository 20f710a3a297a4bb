package guard

import (
	"cmp"
	"slices"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/guard/proof"
)

// Stats counts sites, and with a profile their runs, by what became of them.
type Stats struct {
	Files int `json:"files"`
	// Profiled counts the files that the profile is of, and Unprofiled those that were built with one which was not of them.
	Profiled   int   `json:"profiled_files"`
	Unprofiled int   `json:"built_with_other_profile"`
	Rows       []Row `json:"reasons"`
	Total      Row   `json:"total"`
	// Callbacks counts the sites that are always checked, by a call.
	Callbacks int `json:"callbacks"`
	// Tests counts the runs of the tests and counters that stood in for checks.
	Tests int64 `json:"tests"`
}

// Row is the sites that have one reason.
type Row struct {
	Reason string `json:"reason,omitempty"`
	Sites  int    `json:"sites"`
	// Reached is the checks that stock ASan would have run, and Checked those that this build did.
	Reached int64 `json:"asan_checks"`
	Checked int64 `json:"checks"`
}

// The reasons that are not proofs or modes.
const (
	reasonKept    = "kept"
	reasonSuspect = "suspect"
	reasonClean   = "clean"
)

// Label is a site's reason in a word.
func (s *Site) Label() string {
	switch {
	case s.Reason != "":
		return string(s.Reason)
	case s.Mode == None:
		return reasonClean
	case s.Mode != Full:
		return string(s.Mode)
	case s.Verdict == finding.Suspect:
		return reasonSuspect
	}
	return reasonKept
}

// Summarise counts the sites of some files. The profile may be nil.
func Summarise(ledgers []*Ledger, profile *Profile) Stats {
	stats := Stats{Files: len(ledgers), Rows: []Row{}}
	for _, ledger := range ledgers {
		counts := profile.Of(ledger)
		if counts != nil {
			stats.Profiled, stats.Tests = stats.Profiled+1, stats.Tests+counts.Tests
		}
		if ledger.Unprofiled && len(ledger.Sites) > 0 {
			stats.Unprofiled++
		}
		for i, s := range ledger.Sites {
			at := slices.IndexFunc(stats.Rows, func(r Row) bool { return r.Reason == s.Label() })
			if at < 0 {
				at, stats.Rows = len(stats.Rows), append(stats.Rows, Row{Reason: s.Label()})
			}
			for _, row := range [...]*Row{&stats.Rows[at], &stats.Total} {
				if row.Sites++; counts != nil {
					row.Reached, row.Checked = row.Reached+counts.Reached[i], row.Checked+counts.Checked[i]
				}
			}
			if s.Callback {
				stats.Callbacks++
			}
		}
	}
	order := []string{reasonKept, reasonSuspect, string(Sampled), string(Limited), reasonClean,
		string(proof.InBounds), string(proof.Repeated), string(proof.Compared), string(proof.Merged), string(proof.Hoisted), string(proof.Ranged)}
	slices.SortFunc(stats.Rows, func(a, b Row) int { return cmp.Compare(slices.Index(order, a.Reason), slices.Index(order, b.Reason)) })
	return stats
}

// AlwaysChecked counts the sites whose own check runs every time.
func (s Stats) AlwaysChecked() (sites int) {
	for _, row := range s.Rows {
		if row.Reason == reasonKept || row.Reason == reasonSuspect {
			sites += row.Sites
		}
	}
	return sites
}
