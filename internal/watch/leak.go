package watch

import (
	"math"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/watch/sites"
)

// Leak is a verdict with its source.
type Leak struct {
	sites.Verdict
	Calls crash.Stack
	// Profile is the path of the heap profile that was taken at the verdict, or empty.
	Profile string
}

// Growth is the leak's figures.
func (l Leak) Growth() finding.Growth {
	g := finding.Growth{
		Program: l.Name, Process: int(l.Process), BytesPerHour: int64(l.BytesPerHour), Probability: math.Round(1000*l.Probability) / 1000,
		Samples: l.Samples, Unreferenced: l.Unreferenced, LimitBytes: int64(l.Limit), Profile: l.Profile,
	}
	if l.Limit > 0 {
		g.SecondsToLimit = new(int64(l.TimeLeft.Seconds()))
	}
	return g
}

// Finding has one piece of evidence. rename is applied to the paths of source files.
func (l Leak) Finding(rename func(string) string) finding.Finding {
	growth := l.Growth()
	what := "memory allocated here keeps being lost"
	if l.IsReferenced {
		what = "memory allocated here is still referenced, but keeps growing and nears the limit"
	}
	f := crash.Report{Tool: "watch", Kind: finding.Leak, What: what, Stack: l.Calls}.WithPaths(rename).Finding()
	evidence := &f.Evidence[0]
	if evidence.Count, evidence.Bytes, evidence.Growth = 0, int64(l.Bytes), &growth; l.IsConfirmed {
		evidence.Note = "LeakSanitizer has confirmed it"
	} else {
		f.Status = finding.Predicted
	}
	return f
}
