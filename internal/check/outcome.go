package check

import (
	"context"
	"encoding/json"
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
}

// Latest is the report of the latest scan, less the findings that the baseline accepts now.
// Destination is as in a Job.
func Latest(ctx context.Context, s *settings.Settings, observer Observer, destination string) (finding.Report, error) {
	o, accepted, err := recall(ctx, s, observer)
	if err != nil {
		return finding.Report{}, err
	}
	warnOfMissingBaseline(s, observer)
	return o.without(accepted), spareInputs(destination, s, o.Files)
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
	return report
}

func (o *outcome) store(ctx context.Context, w *workspace.Workspace) error {
	data, err := json.Marshal(o)
	if err != nil {
		return err
	}
	return w.SetRecord(ctx, latestScan, data)
}

func recall(ctx context.Context, s *settings.Settings, observer Observer) (*outcome, []baseline.Entry, error) {
	var data []byte
	if workspace.Exists(s.Workspace) {
		err := withWorkspace(ctx, s, observer.Warn, func(w *workspace.Workspace) (err error) {
			data, err = w.Record(ctx, latestScan)
			return err
		})
		if err != nil {
			return nil, nil, err
		}
	}
	if data == nil {
		return nil, nil, fmt.Errorf("no scan is stored in %s\n  Run one first, such as: memward scan --build 'make'", s.Workspace)
	}
	var o outcome
	if json.Unmarshal(data, &o) != nil || o.Version != outcomeVersion {
		return nil, nil, fmt.Errorf("the scan stored in %s is from another version of memward\n  Scan again", s.Workspace)
	}
	accepted, err := baseline.Read(s.Baseline)
	return &o, accepted, err
}

func byID(entries []baseline.Entry) map[string]baseline.Entry {
	index := map[string]baseline.Entry{}
	for _, entry := range entries {
		index[entry.ID] = entry
	}
	return index
}
