package scan

import (
	"cmp"
	"slices"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/driver"
	"github.com/memward/memward/internal/scan/exec"
	"github.com/memward/memward/internal/scan/narrate"
	"github.com/memward/memward/internal/scan/summary"
)

// gather puts the functions' results together.
func (s *scanner) gather() *Result {
	result := &Result{}
	if s.Calls {
		result.Flow = s.Flow
	}
	for _, told := range s.findings() {
		if result.Findings = append(result.Findings, told.Finding); s.Calls {
			result.Calls = append(result.Calls, driver.For(s.Program, told.report))
		}
	}
	for _, t := range s.tasks {
		result.count(t)
	}
	var analysed []*exec.Result
	for _, t := range s.byProc {
		if t == nil || narrate.InSystemHeader(t.proc) {
			continue
		}
		result.Blocks += len(t.proc.Blocks)
		if t.err != nil {
			result.Skipped = append(result.Skipped, Incomplete{narrate.LocateProc(t.proc), t.err.Error()})
			continue
		}
		result.Analysed++
		analysed = append(analysed, t.result)
		if s.wantsSpec(t.proc) {
			result.Specs = append(result.Specs, narrate.Spec(s.Program, t.proc, t.analysis.Summary()))
		}
		result.Reached += t.result.Reached
		if t.result.CutShort != "" {
			if t.result.CutShort == exec.MemoryShort {
				result.Squeezed++
			}
			result.CutShort = append(result.CutShort, Incomplete{narrate.LocateProc(t.proc), t.result.CutShort})
		}
	}
	result.Curve = curveOf(analysed)
	result.Verdicts, result.Suspects = s.judgeAccesses(result.Findings)
	return result
}

// count adds a task's work to the totals.
func (r *Result) count(t *task) {
	r.Queries += t.queries
	r.SolverFault = cmp.Or(r.SolverFault, t.solverFault)
	if t.fresh {
		r.Fresh++
	} else {
		r.Reused++
	}
	if t.result != nil {
		r.Visits += t.result.Visits
		r.CoveringVisits += t.result.CoveringVisits
		r.Steps += t.result.Steps
		r.Symbols = max(r.Symbols, t.result.Symbols)
	}
}

// standing returns one report for each bug. A provisional report falls if callers ruled it out and none bore it out.
func (s *scanner) standing() []*exec.Report {
	upheld, refuted := map[summary.Cause]bool{}, map[summary.Cause]bool{}
	var reports []*exec.Report
	for _, t := range s.tasks {
		if t.result == nil {
			continue
		}
		for _, cause := range t.result.Upheld {
			upheld[cause] = true
		}
		for _, cause := range t.result.Refuted {
			refuted[cause] = true
		}
		for i := range t.result.Reports {
			reports = append(reports, &t.result.Reports[i])
		}
	}
	rank := func(r *exec.Report) int {
		switch {
		case r.Problem.Fallback:
			return 2
		case r.Provisional:
			return 1
		}
		return 0
	}
	slices.SortStableFunc(reports, func(a, b *exec.Report) int { return cmp.Compare(rank(a), rank(b)) })
	told := map[summary.Cause]bool{}
	var standing []*exec.Report
	for _, r := range reports {
		falls := told[r.Cause] || r.Provisional && refuted[r.Cause] && !upheld[r.Cause] || slices.ContainsFunc(standing, r.GivesWayTo)
		if !falls {
			told[r.Cause], standing = true, append(standing, r)
		}
	}
	return standing
}

// telling is a finding with the report that it tells.
type telling struct {
	finding.Finding
	report *exec.Report
}

func (s *scanner) findings() []telling {
	// The same source can be in the program several times: a header's function, or a file built twice.
	type sameBug struct {
		kind      finding.Kind
		at, cause finding.Location
	}
	told := map[sameBug]bool{}
	var findings []telling
	for _, report := range s.standing() {
		f, inUserCode := narrate.Finding(&s.Setting, report)
		key := sameBug{kind: f.Kind, at: f.Location}
		if report.Cause.Origin.Proc != nil && report.Problem.At.Inner != nil {
			key.cause = narrate.Locate(report.Cause.Origin)
		}
		if inUserCode && !told[key] {
			told[key] = true
			findings = append(findings, telling{f, report})
		}
	}
	slices.SortStableFunc(findings, func(a, b telling) int {
		return cmp.Or(a.Location.Compare(b.Location), cmp.Compare(a.Kind, b.Kind))
	})
	return findings
}

func (s *scanner) wantsSpec(proc *ir.Proc) bool {
	return slices.Contains(s.Specs, proc.SourceName)
}
