// Package train makes the model that judges sites, from labelled traces, and measures it on programs that it has not seen.
package train

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/memward/memward/internal/watch/model"
	"github.com/memward/memward/internal/watch/sites"
)

// Options says what to train on.
type Options struct {
	// Paths are traces, or directories of them. A trace's program is the name of the directory that it is in.
	Paths []string
	// HeldOut are programs that neither training nor the search sees.
	HeldOut  []string
	Searches bool
	LightGBM *LightGBM
	Progress func(stage string, done, total int)
}

// Choice is what the search varies.
type Choice struct {
	Window int
	// Drops bounds the N of the traces whose frees were dropped. Those that dropped all or none are always used.
	Drops [2]uint64
	Mix   Mix
}

// Mix says how much each program counts.
type Mix string

// The mixes.
const (
	Pooled   Mix = "pooled"
	Balanced Mix = "balanced"
	// Halved has every other program, which shows what more programs are worth.
	Halved Mix = "halved"
)

// Trial is a choice, scored with each program left out in turn.
type Trial struct {
	Choice
	Score
}

// Comparison is a model beside the plain slope rule.
type Comparison struct {
	Name         string
	Model, Slope Score
}

// Result is a model, and what is known of it.
type Result struct {
	// Model is the content of its file.
	Model    string
	Choice   Choice
	Programs []string
	Events   int
	Examples int
	// Importance is each feature's share of the gain.
	Importance sites.Features

	Trials []Trial
	// LeftOut has each program of the search, and HeldOut each of the others. The last of either is the total.
	LeftOut, HeldOut []Comparison
	// unseen are sites as a model that had not seen their program judged them.
	unseen []*judged
}

type trainer struct {
	Options
	ctx    context.Context
	traces []*trace
}

// Run trains a model on all but the held-out programs.
func Run(ctx context.Context, o Options) (*Result, error) {
	all, err := readTraces(ctx, o.Paths)
	if err != nil {
		return nil, err
	}
	for _, name := range o.HeldOut {
		if !slices.Contains(programsOf(all), name) {
			return nil, fmt.Errorf("there is no program '%s' to hold out\n  The programs are the traces' directories: %v", name, programsOf(all))
		}
	}
	t := &trainer{o, ctx, only(all, func(t *trace) bool { return !slices.Contains(o.HeldOut, t.program) })}
	r := &Result{Programs: programsOf(t.traces), Choice: Choice{18, [2]uint64{2, math.MaxUint64}, Balanced}}
	for _, trace := range t.traces {
		r.Events += len(trace.events)
	}
	if o.Searches {
		if err := t.search(r); err != nil {
			return nil, err
		}
	}
	e, err := t.examples(t.traces, r.Choice)
	if err != nil {
		return nil, err
	}
	f, m, err := t.fit(e, r.Choice.Window)
	if err != nil {
		return nil, err
	}
	r.Model, r.Examples, r.Importance = model.Format(r.Choice.Window, f.text), len(e.labels), shares(f.gain)
	if heldOut := only(all, func(t *trace) bool { return slices.Contains(o.HeldOut, t.program) }); len(heldOut) > 0 {
		if r.unseen, err = t.evaluate(heldOut, func(string) sites.Model { return m }); err == nil {
			r.HeldOut, err = t.compare(heldOut, r.unseen, m.Window)
		}
	}
	return r, err
}

func only(traces []*trace, keeps func(*trace) bool) []*trace {
	return slices.DeleteFunc(slices.Clone(traces), func(t *trace) bool { return !keeps(t) })
}

func programsOf(traces []*trace) (names []string) {
	for _, t := range traces {
		names = append(names, t.program)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func shares(gain sites.Features) sites.Features {
	var total float64
	for _, g := range gain {
		total += g
	}
	for i := range gain {
		gain[i] /= max(total, 1e-9)
	}
	return gain
}

func (t *trainer) examples(traces []*trace, c Choice) (all examples, err error) {
	programs := programsOf(traces)
	traces = only(traces, func(t *trace) bool {
		return (t.DropOneIn <= 1 || c.Drops[0] <= t.DropOneIn && t.DropOneIn <= c.Drops[1]) && (c.Mix != Halved || slices.Index(programs, t.program)%2 == 0)
	})
	if err := eachTrace(t.ctx, traces, func(_ int, t *trace) error { t.examplesFor(c.Window); return nil }); err != nil {
		return all, err
	}
	counts, total := map[string]int{}, 0
	for _, trace := range traces {
		counts[trace.program] += len(trace.examples[c.Window].labels)
		total += len(trace.examples[c.Window].labels)
	}
	for _, trace := range traces {
		own, weight := trace.examples[c.Window], 1.0
		if c.Mix != Pooled {
			weight = ratio(total, len(counts)*counts[trace.program])
		}
		all.features, all.labels = append(all.features, own.features...), append(all.labels, own.labels...)
		all.weights = append(all.weights, slices.Repeat([]float32{float32(weight)}, len(own.labels))...)
	}
	if !slices.Contains(all.labels, 0) || !slices.Contains(all.labels, 1) {
		return all, errOneSided
	}
	// Leaks count as much as the rest together, however few of the traces have them.
	var sums [2]float32
	for i, label := range all.labels {
		sums[int(label)] += all.weights[i]
	}
	for i, label := range all.labels {
		all.weights[i] *= (sums[0] + sums[1]) / 2 / sums[int(label)]
	}
	return all, nil
}

var errOneSided = errors.New("the traces need both sites that leak and sites that do not\n  Record some with --drop-frees, each for 100 epochs or more")

// fit makes sure that the model predicts in Go what it does in LightGBM.
func (t *trainer) fit(e examples, window int) (forest, sites.Model, error) {
	f, err := t.LightGBM.train(e)
	if err != nil {
		return f, sites.Model{}, err
	}
	m, err := model.Parse(model.Format(window, f.text))
	if err != nil {
		return f, m, fmt.Errorf("the model that LightGBM made %w\n  Use LightGBM 4", err)
	}
	for i, answer := range f.answers {
		if own := m.Predict(&e.features[i]); math.Abs(own-answer) > 1e-12 {
			return f, m, fmt.Errorf("the model gives %v here, and %v in LightGBM\n  Use LightGBM 4", own, answer)
		}
	}
	return f, m, nil
}

func (t *trainer) evaluate(traces []*trace, modelFor func(program string) sites.Model) ([]*judged, error) {
	results := make([][]*judged, len(traces))
	err := eachTrace(t.ctx, traces, func(i int, t *trace) error {
		results[i] = t.evaluate(modelFor(t.program))
		return nil
	})
	return slices.Concat(results...), err
}

func (t *trainer) compare(traces []*trace, byModel []*judged, window int) (rows []Comparison, err error) {
	bySlope, err := t.evaluate(traces, func(string) sites.Model { return model.Slope(window) })
	for _, name := range programsOf(traces) {
		own := func(all []*judged) Score {
			return scoreOf(slices.DeleteFunc(slices.Clone(all), func(s *judged) bool { return s.trace.program != name }))
		}
		rows = append(rows, Comparison{name, own(byModel), own(bySlope)})
	}
	return append(rows, Comparison{"all", scoreOf(byModel), scoreOf(bySlope)}), err
}
