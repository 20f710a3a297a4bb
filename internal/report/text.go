package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/memward/memward/internal/finding"
)

// style is an ANSI graphic rendition.
type style string

const (
	bold   style = "1"
	faint  style = "2"
	red    style = "1;31"
	green  style = "1;32"
	yellow style = "1;33"
)

// page is text being written. Its writer keeps the first error for Flush.
type page struct {
	out             *bufio.Writer
	colour, verbose bool
}

func (p page) line(format string, args ...any) { fmt.Fprintf(p.out, format+"\n", args...) }

func (p page) paint(s style, text string) string {
	if !p.colour {
		return Printable(text)
	}
	return "\x1b[" + string(s) + "m" + Printable(text) + "\x1b[0m"
}

func writeText(w io.Writer, r finding.Report, o Options) error {
	p := page{bufio.NewWriter(w), o.Colour, o.Verbose}
	// Only the report of triage explain has a batch and nothing else.
	explains := len(r.Stats.Runs) == 1 && r.Stats.Runs[0].Triaging != nil && !scanned(r.Stats)
	for i, f := range r.Findings {
		if r.Stats.Stages != nil {
			p.heading(r.Findings, i)
		}
		if f.Explanation == nil || !explains {
			p.finding(f)
			continue
		}
		// The chain takes the place of the stacks.
		if !o.Verbose {
			f.Trace = nil
		}
		brief := f
		brief.Causes = nil
		p.finding(brief)
		p.explanation(f, o.Verbose)
	}
	if runs := r.Stats.Runs; len(runs) == 1 && runs[0].Watching != nil {
		p.growing(runs[0].Watching.Growing)
	}
	if r.Suspects != nil {
		p.suspects(r.Suspects)
	}
	for _, spec := range r.Specs {
		p.spec(spec)
	}
	if o.Verbose {
		p.gaps("Files skipped", r.Stats.SkippedFiles)
		p.gaps("Functions skipped", r.Stats.SkippedFunctions)
		p.gaps("Functions cut short", r.Stats.CutShortFunctions)
		if scanned(r.Stats) {
			p.line("%d of %s reached; %s", r.Stats.BlocksReached, Count(r.Stats.Blocks, "block"), Count(r.Stats.SolverQueries, "solver call"))
		}
	}
	p.unfinished(r.Stats.Stages)
	if !o.OmitsSummary {
		p.summary(len(r.Findings), r.Stats)
	}
	return p.out.Flush()
}

// Describe gives one finding as plain text.
func Describe(f finding.Finding, o Options) string {
	var text strings.Builder
	p := page{out: bufio.NewWriter(&text)}
	p.finding(finding.Report{Findings: []finding.Finding{f}}.WithPaths(o.Path).Findings[0])
	_ = p.out.Flush() // a Builder never fails
	return text.String()
}

func (p page) finding(f finding.Finding) {
	tone := yellow
	if f.Severity == finding.High {
		tone = red
	}
	if f.Title != "" {
		p.line("%s %s", p.paint(tone, f.Title), p.paint(faint, fmt.Sprintf("(%s, %s)", f.Severity, f.Fingerprint)))
	}
	p.line("%s %s %s %s", p.paint(bold, place(f.Location)+":"), p.paint(tone, string(f.Kind)+":"),
		p.paint(bold, f.Message), p.paint(faint, fmt.Sprintf("[CWE-%d]", f.CWE)))
	if f.SourceLine != "" {
		number := fmt.Sprintf("%5d", f.Location.Line)
		shown, indent := excerpt(f.SourceLine, f.Location.Column)
		p.line("%s %s", p.paint(faint, number+" |"), shown)
		if f.Location.Column > 0 {
			p.line("%s %s%s", p.paint(faint, strings.Repeat(" ", len(number))+" |"), strings.Repeat(" ", indent), p.paint(green, "^"))
		}
	}
	p.trace(f.Trace)
	if text := trigger(f); text != "" {
		p.line("  %s", Printable(text))
	}
	p.review("  ", f.Review)
	if p.sightings(f); f.Similar != nil {
		p.line("  %s", p.paint(bold, "like these past crashes:"))
	}
	for _, past := range f.Similar {
		p.precedent("    ", past)
	}
	p.outcome(f)
	p.line("")
}

func (p page) trace(steps []finding.Step) {
	var placeWidth, functionWidth int
	for _, step := range steps {
		placeWidth = max(placeWidth, cells(LinePlace(step.Location)))
		functionWidth = max(functionWidth, cells(step.Function))
	}
	digits := len(fmt.Sprint(len(steps)))
	for i, step := range steps {
		p.line("  %*d. %s  %s  %s", digits, i+1, padded(LinePlace(step.Location), placeWidth),
			p.paint(faint, padded(step.Function, functionWidth)), Printable(step.Message))
	}
}

// trigger words the values that lead to a finding, or is empty.
func trigger(f finding.Finding) string {
	var values []string
	for _, evidence := range f.Evidence {
		for _, value := range evidence.Witness {
			values = append(values, value.Name+" = "+value.Value)
		}
	}
	if values == nil {
		return ""
	}
	return "triggered when " + strings.Join(values, ", ")
}

// suspects expects the accesses of a function to be next to each other.
func (p page) suspects(accesses []finding.Access) {
	p.line("%s", p.paint(bold, fmt.Sprintf("Accesses not cleared: %d", len(accesses))))
	var function finding.Location
	for _, access := range accesses {
		if owner := (finding.Location{File: access.Location.File, Function: access.Location.Function}); owner != function {
			function = owner
			p.line("\n%s (%s)", p.paint(bold, owner.Function), Printable(owner.File))
		}
		p.line("  %s: %s, executed %s: %s", Printable(place(access.Location)), p.paint(yellow, string(access.Verdict)),
			Count(access.Executed, "time"), Printable(access.Instruction))
		if access.SourceLine != "" {
			shown, _ := excerpt(access.SourceLine, access.Location.Column)
			p.line("  %s %s", p.paint(faint, fmt.Sprintf("%5d |", access.Location.Line)), shown)
		}
		p.review("    ", access.Review)
		for _, stack := range access.Stacks {
			var calls []string
			for _, call := range stack {
				calls = append(calls, fmt.Sprintf("%s (%s)", call.Function, LinePlace(call)))
			}
			if calls != nil {
				p.line("    via %s", Printable(strings.Join(calls, " > ")))
			}
		}
	}
	p.line("")
}

func (p page) gaps(title string, gaps []finding.Gap) {
	if len(gaps) == 0 {
		return
	}
	p.line("%s", p.paint(bold, title+":"))
	for _, gap := range gaps {
		p.line("  %s", Printable(describeGap(gap)))
	}
	p.line("")
}

func describeGap(gap finding.Gap) string {
	reason, _, _ := strings.Cut(gap.Reason, "\n")
	if gap.Function != "" {
		reason = gap.Function + ": " + reason
	}
	return LinePlace(gap.Location) + ": " + reason
}

func (p page) summary(findings int, stats finding.Stats) {
	total := p.paint(green, "No findings")
	if findings > 0 {
		total = p.paint(red, Count(findings, "finding"))
	}
	var hidden []string
	if stats.Suppressed > 0 {
		hidden = append(hidden, fmt.Sprintf("%d suppressed", stats.Suppressed))
	}
	if stats.Baselined > 0 {
		hidden = append(hidden, fmt.Sprintf("%d baselined", stats.Baselined))
	}
	if stats.Preexisting > 0 {
		hidden = append(hidden, fmt.Sprintf("%d from before the change", stats.Preexisting))
	}
	if stats.Doubted > 0 {
		hidden = append(hidden, fmt.Sprintf("%d hidden by the review", stats.Doubted))
	}
	if hidden != nil {
		total += " (" + strings.Join(hidden, ", ") + ")"
	}
	if scanned(stats) {
		total += fmt.Sprintf("; %s analysed, %d skipped; %s analysed, %d skipped, %d cut short",
			Count(stats.Files.Analysed, "file"), stats.Files.Skipped,
			Count(stats.Functions.Analysed, "function"), stats.Functions.Skipped, stats.Functions.CutShort)
	}
	if stats.Stages != nil {
		for _, run := range stats.Runs {
			if run.Fuzzing != nil {
				total += "; " + Printable(describeFuzzing(run.Command, *run.Fuzzing))
			}
		}
	} else if len(stats.Runs) > 0 {
		total += "; " + Printable(describeRuns(stats.Runs))
	}
	p.line("%s", total)
}

// Count words a number of things whose plural ends in s.
func Count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}

func place(l finding.Location) string {
	if l.Line > 0 && l.Column > 0 {
		return fmt.Sprintf("%s:%d", LinePlace(l), l.Column)
	}
	return LinePlace(l)
}

// LinePlace names a location by its file and line, or by as much as is known.
func LinePlace(l finding.Location) string {
	switch {
	case l.File == "" && l.Module != "" && l.Offset == 0 && l.Function != "":
		return l.Module
	case l.File == "" && l.Module != "":
		return fmt.Sprintf("%s+%#x", l.Module, l.Offset)
	case l.File == "":
		return "(no source)"
	case l.Line == 0:
		return l.File
	}
	return fmt.Sprintf("%s:%d", l.File, l.Line)
}
