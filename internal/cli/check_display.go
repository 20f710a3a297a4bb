package cli

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/fuzz/folder"
	"github.com/memward/memward/internal/report"
)

// checkDisplay shows a check: on a terminal with a row for each target, and elsewhere with a line now and then.
type checkDisplay struct {
	console *console

	mutex sync.Mutex
	rows  map[string]string
	// nextLine is, for each target, how far into its run the next line is due.
	nextLine map[string]time.Duration
}

func newCheckDisplay(console *console) *checkDisplay {
	return &checkDisplay{console: console, rows: map[string]string{}, nextLine: map[string]time.Duration{}}
}

func (d *checkDisplay) Began(what string) { d.console.print("memward: " + what) }

func (d *checkDisplay) Ended(what string) { d.console.print("memward: " + what) }

func (d *checkDisplay) Fuzzing(target string, s folder.Stats) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.rows[target] = fmt.Sprintf("%s: %s: %s executions (%s/s), %d of %d edges, %s", target, span(time.Since(s.Started)),
		abbreviate(float64(s.Executions)), abbreviate(s.Rate), s.Edges, s.AllEdges, report.Count(s.Crashes, "bug"))
	switch due := d.nextLine[target]; {
	case due == 0:
		if s.Threads > 0 {
			s.Mode += ", " + report.Count(s.Threads, "thread")
		}
		d.console.print(fmt.Sprintf("memward: fuzzing %s (%s)", target, s.Mode))
		d.nextLine[target] = 10 * time.Second
	case d.console.terminal:
		var rows []string
		for _, name := range slices.Sorted(maps.Keys(d.rows)) {
			rows = append(rows, d.rows[name])
		}
		d.console.panel(rows)
	case time.Since(s.Started) >= due:
		d.console.print("memward: " + d.rows[target])
		d.nextLine[target] = time.Since(s.Started).Truncate(time.Second) + min(due, time.Minute)
	}
}

func (d *checkDisplay) Confirmed(f finding.Finding, by string) {
	if f.Location.File != "" {
		f.Location.File = d.console.path(f.Location.File)
	}
	if filepath.IsAbs(by) {
		by = d.console.path(by)
	}
	d.console.print(fmt.Sprintf("memward: confirmed %s at %s: %s", f.Kind, report.LinePlace(f.Location), by))
}
