package check

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/memward/memward/internal/baseline"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/settings"
)

// Change says how the baseline was updated.
type Change struct{ Total, Added, Pruned int }

// Accept brings the baseline up to date with the latest scan and runs. With pruneOnly, it adds nothing.
func Accept(ctx context.Context, s *settings.Settings, observer Observer, pruneOnly bool) (Change, error) {
	defer lockBaseline(s)()
	o, accepted, err := recall(ctx, s, observer)
	if err != nil {
		return Change{}, err
	}
	entries, change := o.update(accepted, pruneOnly)
	return change, baseline.Write(s.Baseline, entries)
}

// lockBaseline keeps other commands from changing the baseline. It locks the directory, since a write replaces the file.
func lockBaseline(s *settings.Settings) (unlock func()) {
	dir, err := os.Open(filepath.Dir(s.Baseline))
	if err != nil {
		return func() {} // the write will say why
	}
	_ = syscall.Flock(int(dir.Fd()), syscall.LOCK_EX) // some network file systems have no such lock
	return func() { dir.Close() }
}

func (o *outcome) update(accepted []baseline.Entry, pruneOnly bool) (entries []baseline.Entry, change Change) {
	unseen := byID(accepted)
	for _, entry := range o.Entries {
		old, wasAccepted := unseen[entry.ID]
		delete(unseen, entry.ID)
		if !wasAccepted {
			if pruneOnly {
				continue
			}
			change.Added++
		}
		entry.Reason = old.Reason
		entries = append(entries, entry)
	}
	for _, old := range unseen {
		if gone(old.File) || o.disproves(old) {
			change.Pruned++
		} else {
			entries = append(entries, old)
		}
	}
	change.Total = len(entries)
	return entries, change
}

// disproves reports whether an entry that was not found is known to be gone. What only a run saw, only a run can clear.
func (o *outcome) disproves(entry baseline.Entry) bool {
	if strings.HasPrefix(entry.Context, seenAtRunTime) {
		return slices.Contains(o.cleared, entry.Identity().Fingerprint)
	}
	return o.wouldHaveFound(entry)
}

// wouldHaveFound reports whether the scan covered all the code that an entry's finding needs.
func (o *outcome) wouldHaveFound(entry baseline.Entry) bool {
	missed := func(path string) bool {
		_, analysed := slices.BinarySearch(o.Files, path)
		return !analysed && !gone(path)
	}
	onTrace := func(gap finding.Gap) bool {
		return gap.File == entry.File && gap.Function == entry.Function ||
			slices.Contains(entry.Through, gap.Function) && (gap.File == entry.File || slices.Contains(entry.Via, gap.File))
	}
	stats := &o.Report.Stats
	return !missed(entry.File) && !slices.ContainsFunc(entry.Via, missed) &&
		!slices.ContainsFunc(stats.SkippedFunctions, onTrace) && !slices.ContainsFunc(stats.CutShortFunctions, onTrace)
}
