package report

import (
	"fmt"
	"slices"

	"github.com/memward/memward/internal/finding"
)

// sightings shows the evidence that runs gave.
func (p page) sightings(f finding.Finding) {
	for _, evidence := range f.Evidence {
		switch {
		case evidence.Growth != nil:
			p.growth(evidence, f)
		case tellsMore(evidence, f):
			p.line("  %s: %s", p.paint(bold, describeSighting(evidence)), Printable(evidence.Message))
			p.trace(evidence.Trace)
		case evidence.Count > 0:
			p.line("  %s", p.paint(bold, describeSighting(evidence)))
		}
		p.proof(evidence)
		if evidence.Crash != nil {
			p.crash(*evidence.Crash, evidence.Input != "")
		}
		if evidence.Note != "" {
			p.line("  %s", Printable(evidence.Note))
		}
	}
}

// tellsMore reports whether evidence has a trace other than the finding's own.
func tellsMore(evidence finding.Evidence, f finding.Finding) bool {
	return len(evidence.Trace) > 0 && !slices.Equal(evidence.Trace, f.Trace)
}

func describeSighting(evidence finding.Evidence) string {
	if g := evidence.Growth; g != nil {
		return fmt.Sprintf("predicted by watch in %s (process %d), with probability %.2f", Printable(g.Program), g.Process, g.Probability)
	}
	amount := Count(int(evidence.Count), "time")
	if evidence.Bytes > 0 {
		amount = Count(int(evidence.Bytes), "byte") + " in " + Count(int(evidence.Count), "block")
	}
	switch {
	case evidence.Driver != "":
		return "confirmed by a generated call"
	case evidence.Flaky:
		return fmt.Sprintf("seen by %s in '%s' (%s), but not proven", evidence.Tool, evidence.Command, amount)
	case evidence.Crash != nil && evidence.Input == "":
		return fmt.Sprintf("confirmed by %s (%s)", evidence.Tool, amount)
	}
	return fmt.Sprintf("confirmed by %s in '%s' (%s)", evidence.Tool, evidence.Command, amount)
}

func timesSeen(f finding.Finding) (total int64) {
	for _, evidence := range f.Evidence {
		total += evidence.Count
	}
	return total
}

// scanned is false for a report that comes from runs alone.
func scanned(stats finding.Stats) bool {
	return len(stats.Runs) == 0 || stats.Files != finding.FileStats{}
}

func describeRuns(runs []finding.Run) string {
	if len(runs) == 1 && runs[0].Fuzzing != nil {
		return describeFuzzing(runs[0].Command, *runs[0].Fuzzing)
	}
	if len(runs) == 1 && runs[0].Watching != nil {
		return describeWatching(runs[0].Command, *runs[0].Watching)
	}
	if len(runs) == 1 && runs[0].Triaging != nil {
		return describeTriaging(runs[0])
	}
	reports := 0
	for _, run := range runs {
		reports += run.Reports
	}
	origin := Count(len(runs), "command")
	if len(runs) == 1 {
		origin = fmt.Sprintf("'%s', which exited with %d", runs[0].Command, runs[0].ExitCode)
	}
	if slices.ContainsFunc(runs, func(r finding.Run) bool { return r.Watching != nil || r.Triaging != nil }) {
		return Count(reports, "report") + " from " + origin
	}
	return Count(reports, "sanitizer report") + " from " + origin
}

func describeFuzzing(command string, f finding.Fuzzing) string {
	text := fmt.Sprintf("'%s' ran %s", command, Count(int(f.Executions), "input"))
	if f.Edges > 0 {
		text += fmt.Sprintf(", which reached %d of %s", f.EdgesReached, Count(f.Edges, "edge"))
	}
	return text
}
