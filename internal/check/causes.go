package check

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/triage/code"
	"github.com/memward/memward/internal/triage/taint"
)

// causes traces what runs have shown back to its root, as triage explain does with no model.
type causes struct {
	// index gives nil if there is no source.
	index func() *taint.Index
	began time.Time
}

// newCauses searches the source as text if the scan is nil.
func newCauses(root string, s *scanned) causes {
	return causes{began: time.Now(), index: sync.OnceValue(func() *taint.Index {
		var program *ir.Program
		if s != nil {
			program = s.program
		}
		if tree, err := code.Open(root, nil); err == nil {
			return taint.NewIndex(tree, program)
		}
		return nil
	})}
}

// addTo explains a run's sightings. After an interruption it does only what is quick, so that the report still comes.
func (c causes) addTo(ctx context.Context, v *verdict) {
	const mostTraced, whenInterrupted = 200, time.Second
	for i := range v.latest.Sightings[:min(len(v.latest.Sightings), mostTraced)] {
		if ctx.Err() != nil && time.Since(c.began) > whenInterrupted {
			return
		}
		f := &v.latest.Sightings[i].Finding
		reports, _ := crash.Read(strings.NewReader(f.Evidence[0].Report)) // a string is always readable
		for j := range reports {
			reports[j] = withoutFramesIn(reports[j].WithPaths(v.sourcePath), f.Evidence[0].Driver)
		}
		at := slices.IndexFunc(reports, func(r crash.Report) bool { return crash.SameBug(r.Finding(), *f) })
		if at < 0 || c.index() == nil {
			continue
		}
		if traced := c.index().Trace(taint.Crash{Report: reports[at]}); traced.Causes != nil {
			f.Causes, f.Explanation = traced.Causes, &finding.Explanation{
				Start: finding.Start{Summary: reports[at].Title(), Hypotheses: traced.Hypotheses}, Object: traced.Object, Taint: traced.Steps, RootCause: &traced.Causes[0],
			}
		}
	}
}
