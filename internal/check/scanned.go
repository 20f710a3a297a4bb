package check

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/memward/memward/internal/build"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan"
	"github.com/memward/memward/internal/scan/driver"
	"github.com/memward/memward/internal/workspace"
)

// scanned is a scan, with what later stages need of it.
type scanned struct {
	*outcome
	program *ir.Program
	result  *scan.Result
	// units say how each of the program's is compiled from the user's own tree.
	units     []build.Unit
	libraries []string
	// origin is the build that has made what the units take from a copy, if they do.
	origin rerun
}

func (s *scanned) unitOf(unit *ir.Unit) build.Unit {
	return s.units[slices.Index(s.program.Units, unit)]
}

// callFor is nil if the scan has no finding with that id.
func (s *scanned) callFor(wanted finding.Finding) *driver.Call {
	at := slices.IndexFunc(s.Report.Findings, func(f finding.Finding) bool { return f.ID == wanted.ID })
	if at < 0 {
		return nil
	}
	own := s.Report.Findings[at]
	if at = slices.IndexFunc(s.result.Findings, func(f finding.Finding) bool {
		return f.Kind == own.Kind && f.Location == own.Location && slices.Equal(f.Trace, own.Trace)
	}); at < 0 {
		return nil
	}
	return s.result.Calls[at]
}

const (
	subjectVersion = 1
	subjectRecord  = "latest subject"
)

// subject is what the latest scan has analysed, and how. With it, confirm gets the same findings without the build.
type subject struct {
	Version         int          `json:"version"`
	Units           []build.Unit `json:"units"`
	Targets         [][]int      `json:"targets"`
	Libraries       []string     `json:"libraries"`
	UncheckedMalloc bool         `json:"unchecked_malloc"`
	Loops           int          `json:"loops"`
	Search          string       `json:"search"`
	// Archive is the key of its analyses.
	Archive []byte `json:"archive"`
	Origin  rerun  `json:"origin"`
}

func (r *run) storeSubject(ctx context.Context, s *scanned, targets [][]int) error {
	key := r.archiveKey(r.options(), workTree)
	data, err := json.Marshal(subject{subjectVersion, s.units, targets, s.libraries, r.Settings.UncheckedMalloc, r.Settings.Loops, r.Settings.Search, key[:], s.origin})
	if err != nil {
		return err
	}
	return r.workspace.SetRecord(ctx, subjectRecord, data)
}

// scanAgain analyses the latest scan's subject as it is now, and stores nothing but ids.
func (r *run) scanAgain(ctx context.Context) (*scanned, error) {
	data, err := r.workspace.Record(ctx, subjectRecord)
	if err != nil {
		return nil, err
	}
	var old subject
	isStray := func(target []int) bool {
		return slices.ContainsFunc(target, func(i int) bool { return i < 0 || i >= len(old.Units) })
	}
	if json.Unmarshal(data, &old) != nil || old.Version != subjectVersion || len(old.Archive) != len(workspace.Key{}) || slices.ContainsFunc(old.Targets, isStray) {
		return nil, fmt.Errorf("the scan stored in %s does not say how its files were compiled\n  Scan again", r.Settings.Workspace)
	}
	for i, unit := range old.Units {
		old.Units[i].Name = pathFrom(r.Dir, unit.Source)
	}
	chosen := *r.Settings
	chosen.UncheckedMalloc, chosen.Loops, chosen.Search = old.UncheckedMalloc, old.Loops, old.Search
	r.Settings, r.isRepeat, r.origin = &chosen, true, old.Origin
	r.archive, _ = r.workspace.Get(ctx, workspace.Key(old.Archive))
	return r.scanPlan(ctx, &build.Plan{Units: old.Units, Targets: old.Targets, Libraries: old.Libraries})
}
