package check

import (
	"cmp"
	"context"
	"slices"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/scan"
)

// review turns the analyser's result into what the user sees and the workspace keeps.
func (r *run) review(ctx context.Context, units *units, result *scan.Result) (*outcome, error) {
	files := r.sources
	request := r.request()
	o := &outcome{Version: outcomeVersion, Report: reportOf(units, result).WithPaths(files.realPath)}
	if r.CoverageCurve {
		o.Report.Stats.CoverageCurve = result.Curve
	}

	for _, path := range units.userFiles() {
		o.Files = append(o.Files, files.realPath(path))
	}
	slices.Sort(o.Files)
	o.Files = slices.DeleteFunc(slices.Compact(o.Files), request.Excludes)
	for _, path := range o.Files {
		for _, mistake := range files.mistakes(path) {
			r.Observer.WarnAt(finding.Location{File: path, Line: mistake.Line}, mistake.Message)
		}
	}

	o.Report.Findings, o.Report.Stats.Suppressed = r.visible(o.Report.Findings)

	if r.Suspects {
		included := slices.DeleteFunc(o.Report.Suspects, func(a finding.Access) bool { return request.Excludes(a.Location.File) })
		o.Report.Suspects = byFunction(included, files)
	}
	return o, r.identify(ctx, o, files)
}

// visible drops the findings that are excluded or suppressed, counts the latter, and gives the rest their source lines.
func (r *run) visible(findings []finding.Finding) (kept []finding.Finding, ignored int) {
	request := r.request()
	for _, f := range findings {
		switch {
		case request.Excludes(f.Location.File):
		case suppressed(f, r.sources):
			ignored++
		default:
			f.SourceLine = r.sources.file(f.Location.File).Text(f.Location.Line)
			kept = append(kept, f)
		}
	}
	return kept, ignored
}

func reportOf(units *units, result *scan.Result) finding.Report {
	gaps := func(functions []scan.Incomplete) (gaps []finding.Gap) {
		for _, f := range functions {
			gaps = append(gaps, finding.Gap{Location: f.Location, Reason: f.Reason})
		}
		slices.SortStableFunc(gaps, func(a, b finding.Gap) int { return a.Compare(b.Location) })
		return gaps
	}
	return finding.Report{
		Schema: finding.Schema, Findings: result.Findings, Suspects: result.Suspects, Specs: result.Specs,
		Stats: finding.Stats{
			Files:     finding.FileStats{Analysed: len(units.modules), Skipped: len(units.skipped)},
			Functions: finding.FunctionStats{Analysed: result.Analysed, Skipped: len(result.Skipped), CutShort: len(result.CutShort), OutOfMemory: result.Squeezed},
			Blocks:    result.Blocks, BlocksReached: result.Reached, SolverQueries: result.Queries,
			BlockVisits: result.Visits, CoveringVisits: result.CoveringVisits, Steps: result.Steps, LiveSymbols: result.Symbols,

			SkippedFiles: units.skipped, SkippedFunctions: gaps(result.Skipped), CutShortFunctions: gaps(result.CutShort),
		},
	}
}

// origin tells apart the bugs of different callers that surface at one place.
func origin(f finding.Finding) finding.Location {
	if len(f.Trace) == 0 {
		return finding.Location{}
	}
	return f.Trace[0].Location
}

func suppressed(f finding.Finding, files *sources) bool {
	ignoredAt := func(l finding.Location) bool { return files.file(l.File).Ignores(l.Line, f.Kind) }
	if f.Kind == finding.Leak && len(f.Trace) > 0 && ignoredAt(f.Trace[len(f.Trace)-1].Location) {
		return true
	}
	return ignoredAt(f.Location)
}

// byFunction orders accesses and adds their source lines. The list is never nil.
func byFunction(accesses []finding.Access, files *sources) []finding.Access {
	sorted := []finding.Access{}
	for _, a := range accesses {
		a.SourceLine = files.file(a.Location.File).Text(a.Location.Line)
		sorted = append(sorted, a)
	}
	slices.SortStableFunc(sorted, func(a, b finding.Access) int {
		return cmp.Or(cmp.Compare(a.Location.File, b.Location.File), cmp.Compare(a.Location.Function, b.Location.Function),
			a.Location.Compare(b.Location))
	})
	return sorted
}
