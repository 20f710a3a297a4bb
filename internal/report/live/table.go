// Package live has the views of a watch while it runs: a table for a terminal, and metrics for Prometheus.
package live

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/report"
	"github.com/memward/memward/internal/watch"
)

// Table gives a heading and a line for each site.
func Table(s watch.Status) []string {
	const row = "%-10s %9s %11s %5s  %s"
	heading := fmt.Sprintf("memward: %v, %s, %s, %d dropped, %s: %s", s.Elapsed.Round(time.Second), report.Processes(s.Watched),
		report.Count(int(s.Samples), "sample"), s.LostSamples+s.LostFrees, report.Count(s.Leaks, "leak"), s.Subject)
	lines := []string{heading, fmt.Sprintf(row, "STATE", "LIVE", "PER HOUR", "P", "SITE")}
	for _, r := range s.Rows {
		growth := "-"
		if r.BytesPerHour > 0 {
			growth = "+" + finding.Size(int64(r.BytesPerHour))
		}
		lines = append(lines, fmt.Sprintf(row, r.State, finding.Size(int64(r.LiveBytes)), growth, fmt.Sprintf("%.2f", r.Probability), describe(r)))
	}
	return lines
}

// describe gives the site's calls, innermost first.
func describe(r watch.Row) string {
	var names []string
	for _, call := range r.Calls {
		if names = append(names, call.Function); call.Function == "" {
			names[len(names)-1] = fmt.Sprintf("%s+%#x", filepath.Base(call.Module), call.Offset)
		}
	}
	return strings.Join(names, " < ")
}
