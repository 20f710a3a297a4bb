package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/memward/memward/internal/finding"
)

// growth shows the evidence that watch gave.
func (p page) growth(evidence finding.Evidence, f finding.Finding) {
	g := evidence.Growth
	p.line("  %s", p.paint(bold, describeSighting(evidence)))
	if tellsMore(evidence, f) {
		p.trace(evidence.Trace)
	}
	p.line("  %s", describeGrowth(*g))
	if g.Unreferenced > 0 {
		p.line("  %s so far; %d of %s had no pointer to them", finding.Size(evidence.Bytes), g.Unreferenced, Count(g.Samples, "sampled block"))
	} else {
		p.line("  %s so far; its sampled blocks are all referenced, so it may be a cache with no cap", finding.Size(evidence.Bytes))
	}
	if g.Profile != "" {
		p.line("  heap profile: %s", Printable(g.Profile))
	}
}

func (p page) growing(sites []finding.GrowingSite) {
	if len(sites) == 0 {
		return
	}
	p.line("%s", p.paint(bold, "Growing, but not shown to be lost:"))
	for _, s := range sites {
		p.line("  %s  %s  %s, and %s an hour", Printable(LinePlace(s.Location)), p.paint(faint, s.Location.Function), finding.Size(s.Bytes), finding.Size(s.BytesPerHour))
	}
	p.line("")
}

func describeGrowth(g finding.Growth) string {
	text := finding.Size(g.BytesPerHour) + " an hour"
	if g.SecondsToLimit != nil {
		text += fmt.Sprintf("; %s left until the limit of %s", timeSpan(*g.SecondsToLimit), finding.Size(g.LimitBytes))
	}
	return text
}

func timeSpan(seconds int64) string {
	for _, unit := range []struct {
		name    string
		seconds int64
	}{{"day", 24 * 3600}, {"hour", 3600}, {"minute", 60}} {
		if seconds >= 2*unit.seconds {
			return Count(int((seconds+unit.seconds/2)/unit.seconds), unit.name)
		}
	}
	return Count(int(seconds), "second")
}

// Processes words a number of them.
func Processes(n int) string { return strings.Replace(Count(n, "process"), "sss", "sses", 1) }

func describeWatching(subject string, w finding.Watching) string {
	text := fmt.Sprintf("watched '%s' for %v by %s: %s in %s, %d dropped", subject, time.Duration(w.Seconds*float64(time.Second)).Round(100*time.Millisecond),
		w.Way, Count(int(w.Samples), "sample"), Processes(w.Processes), w.DroppedSamples+w.DroppedFrees)
	if w.Overhead > 0 {
		text += fmt.Sprintf(", at a cost of %.1f%%", 100*w.Overhead)
	}
	if w.Partial != nil {
		text += "; partial: " + strings.Join(w.Partial, "; ")
	}
	return text
}
