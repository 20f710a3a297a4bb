package check

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/workspace"
)

// Confirm tries a generated call on each of the stored findings that some names choose, or with none on all that are
// suspected. The report has those findings as they then stand.
func Confirm(ctx context.Context, e Execution, names []string, announce func(f finding.Finding, by string)) (report finding.Report, err error) {
	e.Settings = warnedOfBaseline(e.Settings, e.Observer)
	if report, err = Latest(ctx, e.Settings, e.Observer, e.Destination); err != nil {
		return report, err
	}
	chosen := slices.DeleteFunc(slices.Clone(report.Findings), func(f finding.Finding) bool { return f.Status != finding.Suspected || !isScanned(f) })
	if len(names) > 0 {
		if chosen, err = choose(report.Findings, names, e.Dir); err != nil {
			return finding.Report{}, err
		}
	}
	if at := slices.IndexFunc(chosen, func(f finding.Finding) bool { return !isScanned(f) }); at >= 0 {
		return finding.Report{}, fmt.Errorf("%s is not a finding of the scan, so there is no witness to make a call from\n  Run it again with: memward repro %[1]s", chosen[at].ID)
	}
	if len(chosen) > 0 {
		err = callChosen(ctx, e, chosen, announce)
	}
	if err == nil {
		report, err = Latest(ctx, e.Settings, e.Observer, "")
	}
	report.Findings = slices.DeleteFunc(report.Findings, func(f finding.Finding) bool {
		return !slices.ContainsFunc(chosen, func(other finding.Finding) bool { return other.ID == f.ID })
	})
	report.Stats.Stages, report.Stats.Runs = nil, nil
	return provenFirst(report), err
}

func isScanned(f finding.Finding) bool {
	return slices.ContainsFunc(f.Evidence, func(e finding.Evidence) bool { return e.Tool == "scan" })
}

func callChosen(ctx context.Context, e Execution, chosen []finding.Finding, announce func(finding.Finding, string)) error {
	r := &run{Job: Job{Settings: e.Settings, Dir: e.Dir, Observer: e.Observer}, sources: newSources(nil), wantsCalls: true}
	if err := r.prepare(ctx); err != nil {
		return err
	}
	return withWorkspace(ctx, e.Settings, e.Observer.Warn, func(w *workspace.Workspace) error {
		r.workspace = w
		s, err := r.scanAgain(ctx)
		if err != nil {
			return err
		}
		// The code may have moved since it was scanned.
		for i, old := range chosen {
			if at := slices.IndexFunc(s.Report.Findings, func(f finding.Finding) bool { return f.ID == old.ID }); at >= 0 {
				chosen[i].Location, chosen[i].Trace = s.Report.Findings[at].Location, s.Report.Findings[at].Trace
			}
		}
		obstacles, err := s.callAll(ctx, e, chosen, announce)
		return errors.Join(err, updateScan(context.WithoutCancel(ctx), w, func(o *outcome) {
			o.notePursuits(func(f finding.Finding) (finding.Pursuit, bool) {
				pursuit := finding.Pursuit{Fuzzer: finding.NotFuzzed}
				if f.Pursuit != nil {
					pursuit = *f.Pursuit
				}
				pursuit.Call = obstacles[f.ID]
				return pursuit, pursuit.Call != ""
			})
		}))
	})
}

// choose finds the findings that are named by the start of an id, or by FILE:LINE.
func choose(findings []finding.Finding, names []string, dir string) (chosen []finding.Finding, err error) {
	for _, name := range names {
		name = strings.TrimSpace(name)
		file, rest, isPlace := strings.Cut(name, ":")
		rest, _, _ = strings.Cut(rest, ":")
		line, _ := strconv.Atoi(rest) // no finding is on line 0
		if !filepath.IsAbs(file) {
			file = filepath.Join(dir, file)
		}
		matches := slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool {
			if isPlace {
				return f.Location.File != realPathOf(file) || f.Location.Line != line
			}
			return name == "" || !strings.HasPrefix(f.ID, strings.ToLower(name))
		})
		switch {
		case len(matches) == 0:
			return nil, fmt.Errorf("'%s' %w\n  Give an id, or its start, or FILE:LINE. To list them, run: memward report", name, errNoSuchFinding)
		case len(matches) > 1 && !isPlace:
			return nil, fmt.Errorf("'%s' is the start of %d ids, such as %s and %s\n  Give more of it", name, len(matches), matches[0].ID, matches[1].ID)
		}
		for _, f := range matches {
			if !slices.ContainsFunc(chosen, func(other finding.Finding) bool { return other.ID == f.ID }) {
				chosen = append(chosen, f)
			}
		}
	}
	return chosen, nil
}

var errNoSuchFinding = errors.New("names no finding")
