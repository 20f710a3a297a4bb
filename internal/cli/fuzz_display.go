package cli

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/fuzz"
	"github.com/memward/memward/internal/fuzz/folder"
	"github.com/memward/memward/internal/report"
)

// fuzzDisplay shows a campaign: as a panel on a terminal, and elsewhere as a line now and then.
type fuzzDisplay struct {
	console  *console
	campaign *fuzz.Campaign
	latest   folder.Stats
	// nextLine is how far into the run the next line is due.
	nextLine time.Duration
}

func (d *fuzzDisplay) show(s folder.Stats) {
	d.latest = s
	switch elapsed := time.Since(s.Started); {
	case d.console.terminal:
		d.console.panel(d.rows(s))
	case d.nextLine == 0:
		d.console.print("memward: " + d.heading(s))
		d.nextLine = 5 * time.Second
	case elapsed >= d.nextLine:
		d.console.print("memward: " + fuzzLine(s))
		d.nextLine += min(d.nextLine, time.Minute)
	}
}

func (d *fuzzDisplay) heading(s folder.Stats) string {
	text := fmt.Sprintf("fuzzing %s (%s, %s, seed %d)", strings.Join(d.campaign.Args, " "), s.Mode, report.Count(s.Threads, "thread"), d.campaign.Seed)
	if before := s.RunTime - time.Since(s.Started); before > time.Second/2 {
		text += ", counting on from " + span(before)
	}
	return text
}

func (d *fuzzDisplay) rows(s folder.Stats) []string {
	limit := "until Ctrl-C"
	if d.campaign.Time > 0 {
		limit = "of " + d.campaign.Time.String()
	}
	pair := func(name, value, otherName, other string) string {
		return fmt.Sprintf("  %-11s %-27s %-11s %s", name, value, otherName, other)
	}
	return []string{
		d.heading(s),
		pair("time", fmt.Sprint(span(time.Since(s.Started)), " ", limit), "last find", ago(s.LastFind)),
		pair("executions", abbreviate(float64(s.Executions)), "speed", abbreviate(s.Rate)+"/s"),
		pair("edges", fmt.Sprintf("%d of %d (%.1f%%)", s.Edges, s.AllEdges, s.Coverage()), "stability", fmt.Sprintf("%.1f%%", s.Stability())),
		pair("corpus", fmt.Sprintf("%d (%d favoured)", s.Entries, s.Favoured), "not tried", fmt.Sprint(s.Pending)),
		pair("crashes", fmt.Sprint(s.Crashes, " distinct"), "last crash", ago(s.LastCrash)),
		pair("hangs", fmt.Sprint(s.Hangs, " distinct"), "last hang", ago(s.LastHang)),
	}
}

func fuzzLine(s folder.Stats) string {
	return fmt.Sprintf("%s: %s executions (%s/s), %d of %d edges, corpus %d, crashes %d, hangs %d",
		span(s.RunTime), abbreviate(float64(s.Executions)), abbreviate(s.Rate), s.Edges, s.AllEdges, s.Entries, s.Crashes, s.Hangs)
}

func (d *fuzzDisplay) announce(f finding.Finding, input string) {
	place := ""
	if f.Location.File != "" {
		f.Location.File = d.console.path(f.Location.File)
		place = " at " + report.LinePlace(f.Location)
	}
	d.console.print(fmt.Sprintf("memward: %s%s: %s", f.Kind, place, input))
}

// finish leaves one line in place of the panel, with the speed of the whole run.
func (d *fuzzDisplay) finish() {
	s := d.latest
	s.Rate = float64(s.Executions) / max(s.RunTime.Seconds(), 1e-3)
	d.console.print("memward: " + fuzzLine(s) + "\nmemward: the coverage is in " + filepath.Join(d.campaign.Output, "coverage_report.html"))
}

func span(d time.Duration) string { return d.Round(time.Second).String() }

func ago(t time.Time) string {
	if t.IsZero() {
		return "none yet"
	}
	return span(time.Since(t)) + " ago"
}

func abbreviate(n float64) string {
	for _, unit := range []struct {
		size   float64
		letter string
	}{{1e9, "G"}, {1e6, "M"}, {1e3, "k"}} {
		if n >= 10*unit.size || n >= unit.size && unit.size > 1e3 {
			return fmt.Sprintf("%.1f%s", n/unit.size, unit.letter)
		}
	}
	return fmt.Sprintf("%.0f", n)
}
