package summary

import (
	"slices"

	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
	"github.com/memward/memward/internal/scan/trace"
)

// Symbols' names and events' times depend on every instruction that came before. Numbered afresh, they
// survive an edit that does not concern the callers, whose remembered analyses then still hold.

// renaming numbers the symbols that a function made up, in the order in which they are met.
type renaming map[int64]int64

func (names renaming) of(symbol *expr.Expr) int64 {
	if symbol.From(expr.FromCaller) || sameInEveryCall(symbol) {
		return symbol.K
	}
	if _, met := names[symbol.K]; !met {
		names[symbol.K] = int64(expr.Mix(0, int64(len(names))))
	}
	return names[symbol.K]
}

// sameInEveryCall recognises the addresses of globals, and what the environment holds.
func sameInEveryCall(e *expr.Expr) bool {
	return e.Origin == expr.Static || e.Origin == expr.Code || e.Origin == expr.Input && (e.Pointer || e.K2 != 0)
}

// rankTimes replaces each time by its rank. The summary must have guards and regions of its own.
func (s *Summary) rankTimes() {
	t := timeline{copies: map[*trace.Chain]*trace.Chain{}}
	for _, c := range s.Cases {
		t.guard(c.Guard)
		t.regions(c.Regions...)
	}
	for i := range s.Needs {
		n := &s.Needs[i]
		t.guard(n.Guard)
		t.regions(n.After...)
		t.chains(&n.At)
	}
	for i := range s.Latent {
		l := &s.Latent[i]
		t.guard(l.Guard)
		t.chains(&l.Problem.At, &l.Problem.Born, &l.Problem.Died)
	}
	order := make([]int32, 1, len(t.times)+1)
	for _, time := range t.times {
		order = append(order, *time)
	}
	slices.Sort(order)
	order = slices.Compact(order)
	for _, time := range t.times {
		rank, _ := slices.BinarySearch(order, *time)
		*time = int32(rank)
	}
	s.Duration = int32(len(order))
}

// timeline collects the places where a summary keeps times.
type timeline struct {
	times  []*int32
	copies map[*trace.Chain]*trace.Chain
}

func (t *timeline) guard(g Guard) {
	for i := range g {
		t.times = append(t.times, &g[i].Time)
	}
}

func (t *timeline) regions(regions ...*heap.Region) {
	for _, r := range regions {
		t.chains(&r.Born, &r.Died)
		for _, span := range r.Spans {
			if span.From != nil {
				t.regions(span.From)
			}
		}
	}
}

// chains copies each first link, which alone is dated, because reports share them.
func (t *timeline) chains(places ...**trace.Chain) {
	for _, place := range places {
		if *place == nil {
			continue
		}
		if t.copies[*place] == nil {
			link := **place
			t.copies[*place], t.times = &link, append(t.times, &link.Time)
		}
		*place = t.copies[*place]
	}
}
