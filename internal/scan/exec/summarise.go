package exec

import (
	"slices"

	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
	"github.com/memward/memward/internal/scan/summary"
	"github.com/memward/memward/internal/scan/trace"
)

// A function with more cases than these, or heavier ones, gets an outline.
const (
	mostCases     = 6
	heaviestCases = 500
	// mostExits is the number of exits above which merging them is not tried.
	mostExits = 48
)

// summarise turns the states in which the function ended into its summary.
func (a *analysis) summarise(top *activation, states []*state) {
	if a.unused {
		a.summary = summary.Summary{Outline: true}
		return
	}
	a.Begin(trace.Site{Proc: a.proc}, expr.Mix(top.outside.name, -3))
	a.keepBestNeeds()
	a.summary.Cases = a.cases(a.withoutSupposed(states))
	a.summary.Coarse = a.summary.Coarse || a.summary.Outline
	const fickle = 1<<expr.Input | 1<<expr.Choice | 1<<expr.External | 1<<expr.Block
	effects := a.World.Flow.Effects[a.proc.ID]
	a.summary.Pure = !a.impure && a.Pool.Origins&fickle == 0 && effects.Writes == nil && effects.WritesArg == 0 && !effects.Unknown
	a.summary.Seal()
}

func (a *analysis) cases(states []*state) []summary.Case {
	// A caller has nothing to gain from going on after an error that is reported here.
	if sound := slices.DeleteFunc(slices.Clone(states), func(s *state) bool { return s.faulted }); len(sound) > 0 && len(states) > mostCases {
		states = sound
	}
	var returns []summary.Exit
	for _, s := range states {
		if s.thrown == nil {
			returns = append(returns, s.exit())
		}
	}
	var outline []summary.Case
	if len(returns) > 0 {
		outline = []summary.Case{summary.Outline(returns, !a.lossy)}
	}
	if !a.lossy && len(states) <= mostExits {
		if cases, ok := a.exactCases(states); ok {
			return cases
		}
	}
	a.summary.Outline = true
	if len(outline) > 0 && !a.summary.Stops {
		outline[0].Guard = nil
	}
	return outline
}

func (a *analysis) exactCases(states []*state) (cases []summary.Case, ok bool) {
	states = a.merge(states, heap.Alike, 1)
	states = a.merge(states, heap.Scalars, 2)
	states = a.merge(states, heap.Pointers, mostCases)
	weight := 0
	for _, s := range states {
		cases = append(cases, s.exit().Case())
		weight += cases[len(cases)-1].Weight()
	}
	return cases, len(cases) <= mostCases && weight <= heaviestCases
}

func (s *state) exit() summary.Exit {
	return summary.Exit{State: &s.State, Result: s.result, Thrown: s.thrown, Faulted: s.faulted}
}
