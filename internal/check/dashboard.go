package check

import (
	"context"
	"fmt"
	"hash/crc64"
	"os"
	"slices"

	"github.com/memward/memward/internal/baseline"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/settings"
	"github.com/memward/memward/internal/watch"
	"github.com/memward/memward/internal/workspace"
)

// Dashboard is the workspace and the baseline, for a view that stays open while other commands change them.
type Dashboard struct {
	Settings *settings.Settings
	Observer Observer
}

// Revision changes when Findings would. It is empty while nothing is stored. It creates the workspace, so that a watch
// has somewhere to write before it has found a leak.
func (d Dashboard) Revision(ctx context.Context) (revision string, err error) {
	sum, stored := crc64.New(crc64.MakeTable(crc64.ECMA)), 0
	err = withWorkspace(ctx, d.Settings, d.Observer.Warn, func(w *workspace.Workspace) error {
		scan, err := w.Record(ctx, latestScan)
		if err != nil {
			return err
		}
		runs, err := w.Record(ctx, historyRecord)
		history, _ := parseHistory(runs) // recall warns
		stored = len(scan) + len(history.Commands)
		sum.Write(scan)
		sum.Write(runs)
		return err
	})
	if err != nil || stored == 0 {
		return "", err
	}
	accepted, _ := os.ReadFile(d.Settings.Baseline) // Findings says what is wrong with it
	sum.Write(accepted)
	return fmt.Sprintf("%016x", sum.Sum64()), nil
}

// Findings is Latest, with the findings that the baseline accepts at the end. reasons has those, by their ids.
func (d Dashboard) Findings(ctx context.Context) (r finding.Report, reasons map[string]string, err error) {
	o, accepted, err := recall(ctx, d.Settings, d.Observer)
	if err != nil {
		return r, nil, err
	}
	r, reasons = o.without(accepted), map[string]string{}
	entries := byID(accepted)
	for _, f := range o.Report.Findings {
		if entry, isAccepted := entries[f.ID]; isAccepted {
			r.Findings, reasons[f.ID] = append(r.Findings, f), entry.Reason
		}
	}
	return r, reasons, nil
}

// Accept adds a finding to the baseline, or changes its reason.
func (d Dashboard) Accept(ctx context.Context, id, reason string) error {
	defer lockBaseline(d.Settings)()
	o, accepted, err := recall(ctx, d.Settings, d.Observer)
	if err != nil {
		return err
	}
	entry, exists := byID(o.Entries)[id]
	if !exists {
		return fmt.Errorf("the finding %s is not in the latest scan and runs\n  Reload the page", id)
	}
	entry.Reason = reason
	return baseline.Write(d.Settings.Baseline, append(withoutEntry(accepted, id), entry))
}

// Reopen takes a finding out of the baseline.
func (d Dashboard) Reopen(id string) error {
	defer lockBaseline(d.Settings)()
	accepted, err := baseline.Read(d.Settings.Baseline)
	if rest := withoutEntry(accepted, id); len(rest) < len(accepted) {
		return baseline.Write(d.Settings.Baseline, rest)
	}
	return err
}

// Watches gives the memory of the latest watches.
func (d Dashboard) Watches() []watch.Series { return watch.ReadSeries(WatchDir(d.Settings)) }

func withoutEntry(entries []baseline.Entry, id string) []baseline.Entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e baseline.Entry) bool { return e.ID == id })
}
