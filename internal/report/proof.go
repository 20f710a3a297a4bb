package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/memward/memward/internal/finding"
)

// heading starts each status's part of a check's report, whose findings are in that order.
func (p page) heading(findings []finding.Finding, at int) {
	status := findings[at].Status
	if at > 0 && findings[at-1].Status == status {
		return
	}
	count := len(slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool { return f.Status != status }))
	p.line("%s\n", p.paint(bold, fmt.Sprintf("== %d %s ==", count, status)))
}

// proof shows how to see a piece of evidence again.
func (p page) proof(evidence finding.Evidence) {
	for _, field := range [][2]string{{"input", evidence.Input}, {"driver", evidence.Driver}, {"reproduce", evidence.Reproduce}} {
		if field[1] != "" {
			p.line("  %s: %s", field[0], Printable(field[1]))
		}
	}
	for line := range strings.Lines(evidence.Report) {
		if p.verbose {
			p.line("    %s", p.paint(faint, strings.TrimRight(line, "\n")))
		}
	}
}

// outcome shows what check or confirm has made of a finding.
func (p page) outcome(f finding.Finding) {
	if len(f.Causes) > 0 {
		p.line("  %s %s", p.paint(bold, "likely root cause:"), Printable(describeCause(f.Causes[0])))
		p.line("  suggested fix: %s", Printable(f.Causes[0].Fix))
	}
	if f.Pursuit != nil {
		p.line("  %s", p.paint(bold, describeProgress(*f.Pursuit)))
		if f.Pursuit.Call != "" {
			p.line("  a generated call proved nothing: %s", Printable(f.Pursuit.Call))
		}
	}
	if slices.ContainsFunc(f.Evidence, func(e finding.Evidence) bool { return e.Reproduce != "" }) {
		p.line("  after a fix: memward repro %s", Printable(f.ID))
	} else if f.Pursuit != nil {
		p.line("  id: %s", Printable(f.ID))
	}
}

func describeProgress(p finding.Pursuit) string {
	switch p.Fuzzer {
	case finding.Reached:
		return "the fuzzer reached it, and each step of its path, but no input made it fail"
	case finding.NotReached:
		return fmt.Sprintf("the fuzzer did not reach it; it got as far as %s in %s", LinePlace(p.Nearest), p.Nearest.Function)
	case finding.OutOfReach:
		return "the fuzzer did not reach it: no call leads to its path from the programs that were fuzzed"
	default:
		return "it was not fuzzed"
	}
}

func (p page) unfinished(stages []finding.Stage) {
	for _, stage := range stages {
		if stage.Fault != "" {
			p.line("%s %s", p.paint(yellow, "Not done in full: "+stage.Name+":"), Printable(stage.Fault))
		}
	}
}
