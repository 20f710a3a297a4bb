package check

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/memward/memward/internal/baseline"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/settings"
	"github.com/memward/memward/internal/workspace"
)

const (
	outcomeVersion = 1
	latestScan     = "latest scan"
)

// outcome is a scan as the workspace keeps it: before the baseline hides anything.
type outcome struct {
	Version int            `json:"version"`
	Report  finding.Report `json:"report"`
	// Entries would accept each of Report.Findings.
	Entries []baseline.Entry `json:"entries"`
	// Files are the user's sources and headers that were analysed, in sorted order.
	Files []string `json:"files"`
	// Preexisting are the ids of the findings that the merge base has too.
	Preexisting []string `json:"preexisting,omitempty"`

	// cleared holds the fingerprints of the findings that runs once showed, and no longer do.
	cleared []string
}

// Latest is the report of the latest scan and runs, less the findings that the baseline accepts now.
// Destination is as in a Job.
func Latest(ctx context.Context, s *settings.Settings, observer Observer, destination string) (finding.Report, error) {
	o, accepted, err := recall(ctx, s, observer)
	if err != nil {
		return finding.Report{}, err
	}
	warnOfMissingBaseline(s, observer)
	return withWorkingCommands(o.without(accepted)), spareInputs(destination, s, o.Files)
}

func (o *outcome) without(accepted []baseline.Entry) finding.Report {
	hidden := byID(accepted)
	report := o.Report
	report.Findings = slices.DeleteFunc(slices.Clone(report.Findings), func(f finding.Finding) bool {
		_, isHidden := hidden[f.ID]
		return isHidden
	})
	report.Stats.Baselined = len(o.Report.Findings) - len(report.Findings)
	unaccepted := len(report.Findings)
	report.Findings = slices.DeleteFunc(report.Findings, func(f finding.Finding) bool { return slices.Contains(o.Preexisting, f.ID) })
	report.Stats.Preexisting = unaccepted - len(report.Findings)
	// The findings of runs come after the scan's until here.
	if len(report.Stats.Runs) > 0 {
		slices.SortStableFunc(report.Findings, func(a, b finding.Finding) int { return a.Location.Compare(b.Location) })
	}
	if report.Stats.Stages != nil {
		return provenFirst(report)
	}
	return report
}

func (o *outcome) store(ctx context.Context, w *workspace.Workspace) error {
	data, err := json.Marshal(o)
	if err != nil {
		return err
	}
	return w.SetRecord(ctx, latestScan, data)
}

// updateScan changes the stored scan, if there is one.
func updateScan(ctx context.Context, w *workspace.Workspace, change func(*outcome)) error {
	return w.UpdateRecord(ctx, latestScan, func(data []byte) ([]byte, error) {
		var o outcome
		if json.Unmarshal(data, &o) != nil || o.Version != outcomeVersion {
			return data, nil
		}
		change(&o)
		return json.Marshal(o)
	})
}

func (o *outcome) notePursuits(of func(finding.Finding) (pursuit finding.Pursuit, isKnown bool)) {
	for i, f := range o.Report.Findings {
		if pursuit, isKnown := of(f); isKnown {
			o.Report.Findings[i].Pursuit = &pursuit
		}
	}
}

var errNothingStored = errors.New("no scan is stored")

// recall gives the latest scan, with what runs have added to it, and the baseline.
func recall(ctx context.Context, s *settings.Settings, observer Observer) (o *outcome, accepted []baseline.Entry, err error) {
	nothing := fmt.Errorf("%w in %s\n  Run one first, such as: memward scan --build 'make'", errNothingStored, s.Workspace)
	if !workspace.Exists(s.Workspace) {
		return nil, nil, nothing
	}
	err = withWorkspace(ctx, s, observer.Warn, func(w *workspace.Workspace) error {
		if o, err = storedScan(ctx, w, s); err != nil {
			return err
		}
		history, err := storedRuns(ctx, w, observer)
		if err != nil {
			return err
		}
		if o == nil && len(history.Commands) == 0 {
			return nothing
		}
		if accepted, err = baseline.Read(s.Baseline); err != nil {
			return err
		}
		o = cmp.Or(o, emptyOutcome())
		o.confirm(history, s, newSources(nil))
		return o.assignIDs(ctx, w, s.Root, accepted)
	})
	return o, accepted, err
}

// storedScan is nil if there is none.
func storedScan(ctx context.Context, w *workspace.Workspace, s *settings.Settings) (*outcome, error) {
	data, err := w.Record(ctx, latestScan)
	if data == nil || err != nil {
		return nil, err
	}
	var o outcome
	if json.Unmarshal(data, &o) != nil || o.Version != outcomeVersion || len(o.Entries) != len(o.Report.Findings) {
		return nil, fmt.Errorf("the scan stored in %s is from another version of memward\n  Scan again", s.Workspace)
	}
	return &o, nil
}

func emptyOutcome() *outcome {
	return &outcome{Version: outcomeVersion, Report: finding.Report{Schema: finding.Schema}}
}

func byID(entries []baseline.Entry) map[string]baseline.Entry {
	index := map[string]baseline.Entry{}
	for _, entry := range entries {
		index[entry.ID] = entry
	}
	return index
}
