package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/memward/memward/internal/finding"
)

// crash shows what triage adds to a piece of evidence.
func (p page) crash(c finding.Crash, isInput bool) {
	const mostNamed = 3
	var names []string
	for _, source := range c.Sources[:min(len(c.Sources), mostNamed)] {
		names = append(names, LinePlace(source))
	}
	if len(c.Sources) > mostNamed {
		names = append(names, fmt.Sprintf("and %d more", len(c.Sources)-mostNamed))
	}
	if !isInput || len(names) > 1 {
		p.line("  from %s", Printable(strings.Join(names, ", ")))
	}
	if c.Kernel != "" {
		p.line("  on Linux %s", Printable(c.Kernel))
	}
}

func describeTriaging(run finding.Run) string {
	text := fmt.Sprintf("%s from %s", Count(run.Reports, "report"), Count(run.Triaging.Files, "file"))
	if unread := len(run.Triaging.Unread); unread > 0 {
		text += fmt.Sprintf(", of which %d gave none", unread)
	}
	return text
}

func (p page) precedent(indent string, past finding.Precedent) {
	line := func(format string, args ...any) { p.line("%s  %s", indent, Printable(fmt.Sprintf(format, args...))) }
	var tags string
	if known := strings.Trim(past.Subsystem+", "+past.Version, ", "); known != "" {
		tags = " (" + known + ")"
	}
	p.line("%s%s %s%s", indent, p.paint(faint, past.ID), Printable(past.Title), p.paint(faint, tags))
	if fix := past.Fix; fix != nil && fix.Commit != "" {
		line("fixed on %s by \"%s\"", fix.Date, fix.Subject)
		line("in %s", strings.Join(append(fix.Files[:min(len(fix.Files), 4):min(len(fix.Files), 4)], map[bool][]string{true: {"…"}}[len(fix.Files) > 4]...), ", "))
	} else {
		line("%s: %s", past.Type, past.Source)
	}
	if past.Reasons != nil {
		line("why: %s", strings.Join(past.Reasons, "; "))
	}
}

// Match is a crash, with what is known of others like it.
type Match struct {
	Title      string              `json:"title"`
	Similar    []finding.Precedent `json:"similar"`
	Background []finding.Precedent `json:"background"`
}

// WriteMatches shows them as text or JSON. With Verbose, text has whole analyses and diffs.
func WriteMatches(w io.Writer, matches []Match, o Options) error {
	if o.Format == "json" {
		return WriteData(w, "crashes", matches)
	}
	p := page{out: bufio.NewWriter(w), colour: o.Colour}
	for _, m := range matches {
		p.line("%s\n", p.paint(bold, m.Title))
		if len(m.Similar) == 0 {
			p.line("No past crash has anything in common with it.\n")
		}
		for i, past := range append(m.Similar, m.Background...) {
			if i == len(m.Similar) {
				p.line("%s\n", p.paint(bold, "Background"))
			}
			past.Source = o.Path(past.Source)
			p.precedent("", past)
			if past.Fix != nil && past.Fix.Fixes != nil {
				p.line("  the bug came with %s", Printable(strings.Join(past.Fix.Fixes, "; ")))
			}
			if p.quote(past.Analysis, o.Verbose); o.Verbose && past.Fix != nil {
				p.quote(past.Fix.Diff, true)
			}
			p.line("")
		}
	}
	return p.out.Flush()
}

func (p page) quote(text string, isWhole bool) {
	const mostLines = 6
	count := 0
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) == "" && !isWhole {
			continue
		}
		if count++; count > mostLines && !isWhole {
			p.line("  %s …", p.paint(faint, "|"))
			return
		}
		p.line("  %s %s", p.paint(faint, "|"), Printable(strings.ReplaceAll(strings.TrimRight(line, "\n"), "\t", "    ")))
	}
}

// WriteData writes a JSON object with the schema's version and one list.
func WriteData[T any](w io.Writer, name string, list []T) error {
	return writeJSON(w, map[string]any{"schema": finding.Schema, name: append([]T{}, list...)})
}
