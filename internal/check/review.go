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
	files := newSources()
	request := r.request()
	o := &outcome{Version: outcomeVersion, Report: reportOf(units, result).WithPaths(files.realPath)}

	for _, path := range units.userFiles() {
		o.Files = append(o.Files, files.realPath(path))
	}
	slices.Sort(o.Files)
	o.Files = slices.DeleteFunc(slices.Compact(o.Files), request.Excludes)
	for _, path := range o.Files {
		for _, mistake := range files.file(path).Mistakes {
			r.Observer.WarnAt(finding.Location{File: path, Line: mistake.Line}, mistake.Message)
		}
	}

	var kept []finding.Finding
	for _, f := range distinct(o.Report.Findings) {
		switch {
		case request.Excludes(f.Location.File):
		case suppressed(f, files):
			o.Report.Stats.Suppressed++
		default:
			f.SourceLine = files.file(f.Location.File).Text(f.Location.Line)
			kept = append(kept, f)
		}
	}
	o.Report.Findings = kept

	if r.Suspects {
		included := slices.DeleteFunc(o.Report.Suspects, func(a finding.Access) bool { return request.Excludes(a.Location.File) })
		o.Report.Suspects = byFunction(included, files)
	}
	return o, r.identify(ctx, o, files)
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
			Functions: finding.FunctionStats{Analysed: result.Analysed, Skipped: len(result.Skipped), CutShort: len(result.CutShort)},
			Blocks:    result.Blocks, BlocksReached: result.Reached, SolverQueries: result.Queries,
			BlockVisits: result.Visits, Steps: result.Steps, LiveSymbols: result.Symbols,

			SkippedFiles: units.skipped, SkippedFunctions: gaps(result.Skipped), CutShortFunctions: gaps(result.CutShort),
		},
	}
}

// distinct sorts findings, and keeps one of those that copies of the same code gave:
// a header's static function, or a file that is compiled twice.
func distinct(findings []finding.Finding) []finding.Finding {
	order := func(a, b finding.Finding) int {
		return cmp.Or(a.Location.Compare(b.Location), cmp.Compare(a.Kind, b.Kind), origin(a).Compare(origin(b)))
	}
	slices.SortStableFunc(findings, order)
	return slices.CompactFunc(findings, func(a, b finding.Finding) bool { return order(a, b) == 0 })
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
