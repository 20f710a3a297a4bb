// Package live has the views of a watch while it runs: a table for a terminal, and metrics for Prometheus.
package live

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/report"
	"github.com/memward/memward/internal/watch"
	"github.com/memward/memward/internal/watch/sites"
)

// Table gives a heading and a line for each site.
func Table(s watch.Status) []string {
	const row = "%-10s %9s %11s %5s  %s"
	verdicts := report.Count(s.Leaks, "leaking site")
	if s.Wait > 0 {
		verdicts = fmt.Sprint("verdicts in ", s.Wait.Round(time.Second))
	}
	heading := fmt.Sprintf("memward: %v, %s, %s, %d dropped, %s: %s", s.Elapsed.Round(time.Second), report.Processes(s.Watched),
		report.Count(int(s.Samples), "sample"), s.LostSamples+s.LostFrees, verdicts, s.Subject)
	lines := []string{heading, fmt.Sprintf(row, "STATE", "LIVE", "PER HOUR", "P", "SITE")}
	for _, r := range s.Rows {
		growth := "-"
		if r.BytesPerHour > 0 {
			growth = "+" + finding.Size(int64(r.BytesPerHour))
		}
		state := r.State.String()
		if s.Wait > 0 && r.State == sites.Steady {
			state = "-"
		}
		lines = append(lines, fmt.Sprintf(row, state, finding.Size(int64(r.LiveBytes)), growth, fmt.Sprintf("%.2f", r.Probability), describe(r)))
	}
	return lines
}

// describe gives the site's calls, innermost first.
func describe(r watch.Row) string {
	var names []string
	for _, call := range r.Calls.User() {
		name := crash.PlainName(call.Function)
		call.File, call.Module = call.File[strings.LastIndexByte(call.File, '/')+1:], filepath.Base(call.Module)
		if name == "" || names == nil {
			name = strings.TrimSpace(name + " " + report.LinePlace(call))
		}
		names = append(names, name)
	}
	return strings.Join(names, " < ")
}
