package cli

import (
	"fmt"
	"slices"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/report"
	"github.com/memward/memward/internal/report/live"
	"github.com/memward/memward/internal/watch"
)

// watchDisplay shows a watch as it runs.
type watchDisplay struct {
	console *console
	view    report.Options
	footer  *footer
	metrics *live.Metrics
	// told has the status with which each finding was announced.
	told map[string]finding.Status
	// isBrief says that the report follows at once.
	isBrief bool
}

func newWatchDisplay(console *console, address string, view report.Options) (d *watchDisplay, err error) {
	d = &watchDisplay{console: console, view: view, told: map[string]finding.Status{}}
	if address != "" {
		if d.metrics, err = live.Serve(address); err != nil {
			return nil, err
		}
		console.print("memward: the metrics are at " + d.metrics.URL)
	}
	if console.terminal {
		d.footer = &footer{out: console.out}
	}
	return d, nil
}

// viewer is nil if no one would look, which saves naming the sites.
func (d *watchDisplay) viewer() func(watch.Status) {
	if d.footer == nil && d.metrics == nil {
		return nil
	}
	return func(s watch.Status) {
		if d.footer != nil {
			d.footer.draw(live.Table(s))
		}
		if d.metrics != nil {
			d.metrics.Show(s)
		}
	}
}

// announce gives a leak in full, since a watch may never end.
func (d *watchDisplay) announce(f finding.Finding) {
	before, isTold := d.told[f.ID]
	what := "a leak"
	if !slices.ContainsFunc(f.Evidence, func(e finding.Evidence) bool { return e.Growth == nil || e.Growth.Unreferenced > 0 }) {
		what = "growth towards the limit"
	}
	switch d.told[f.ID] = f.Status; {
	case !isTold && d.isBrief:
		f.Location.File = d.view.Path(f.Location.File)
		d.console.print("memward: found " + what + " at " + report.LinePlace(f.Location))
	case !isTold:
		d.console.print("memward: found " + what + ":\n" + report.Describe(f, d.view))
	case before != f.Status && slices.ContainsFunc(f.Evidence, func(e finding.Evidence) bool { return e.Growth != nil }):
		f.Location.File = d.view.Path(f.Location.File)
		d.console.print(fmt.Sprintf("memward: LeakSanitizer confirms the leak at %s", report.LinePlace(f.Location)))
	}
}

func (d *watchDisplay) close() {
	if d.footer != nil {
		d.footer.remove()
	}
	if d.metrics != nil {
		d.metrics.Close()
	}
	if len(d.told) > 0 && !d.isBrief {
		d.console.print("memward: the watch has ended, with these figures:")
	}
}
