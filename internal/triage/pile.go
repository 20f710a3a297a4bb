package triage

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/finding"
)

const (
	// MostTraces bounds a pile's memory.
	MostTraces  = 15000
	mostSources = 1000
	keptCalls   = 32
)

// Sighting is one report, from the file Source. That is an input if Runs is not 0, and then gave it so many Times.
type Sighting struct {
	crash.Report
	Source      string
	Runs, Times int
	// Order is the file's place in its batch.
	Order int
}

func (s Sighting) compare(other Sighting) int {
	return cmp.Or(cmp.Compare(s.Order, other.Order), cmp.Compare(s.Line, other.Line))
}

// trace is the reports that are the same in all that grouping looks at.
type trace struct {
	Sighting
	signature
	count, bytes int64
	// sources has the line of each file's first.
	sources map[string]int
	// isSteady says that a file gave it every time.
	isSteady bool
}

// Pile collects reports, in any order. It is safe for concurrent use.
type Pile struct {
	mutex  sync.Mutex
	traces map[string]*trace
	// Reports counts all, and Dropped those of traces past MostTraces.
	Reports, Dropped int
}

// Add keeps the earliest report of each trace.
func (p *Pile) Add(s Sighting) {
	sign := signatureOf(s.Report, s.Runs > 0)
	key := fmt.Sprint(s.Kind, s.Indirect, sign)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	t := p.traces[key]
	if p.Reports++; t == nil && len(p.traces) >= MostTraces {
		p.Dropped++
		return
	}
	if t == nil {
		if t = (&trace{Sighting: trimmed(s), signature: sign, sources: map[string]int{}}); p.traces == nil {
			p.traces = map[string]*trace{}
		}
		p.traces[key] = t
	} else if s.compare(t.Sighting) < 0 {
		t.Sighting = trimmed(s)
	}
	t.count, t.bytes, t.isSteady = t.count+max(s.Blocks, 1), t.bytes+s.Bytes, t.isSteady || s.Times == s.Runs
	if line, isKnown := t.sources[s.Source]; isKnown && s.Line < line || !isKnown && len(t.sources) < mostSources {
		t.sources[s.Source] = s.Line
	}
}

func trimmed(s Sighting) Sighting {
	for _, stack := range []*crash.Stack{&s.Stack, &s.Allocated, &s.Freed} {
		if len(*stack) > keptCalls && s.Kind != finding.StackExhaustion {
			*stack = slices.Clone((*stack)[:keptCalls])
		}
	}
	s.Others = slices.Clone(s.Others[:min(len(s.Others), 1)])
	return s
}

// Bug is the reports of one.
type Bug struct {
	// Sighting is the fullest of the gravest.
	Sighting
	traces []*trace
}

// Bugs groups the reports, and gives the worst first.
func (p *Pile) Bugs() []Bug {
	var traces []*trace
	leaksDirectly := map[[2]string]bool{}
	for _, t := range p.traces {
		for source := range t.sources {
			leaksDirectly[[2]string{source, t.Tool}] = leaksDirectly[[2]string{source, t.Tool}] || t.Kind == finding.Leak && !t.Indirect
		}
		traces = append(traces, t)
	}
	// What a leaked block points to is lost by the same bug.
	traces = slices.DeleteFunc(traces, func(t *trace) bool { return t.Indirect && leaksDirectly[[2]string{t.Source, t.Tool}] })
	slices.SortFunc(traces, func(a, b *trace) int { return cmp.Or(b.fullness()-a.fullness(), a.compare(b.Sighting)) })
	var bugs []Bug
	for _, members := range group(traces) {
		gravest := slices.MaxFunc(members, func(a, b *trace) int {
			return cmp.Or(a.fullness()-b.fullness(), a.gravity-b.gravity, b.compare(a.Sighting))
		})
		bugs = append(bugs, Bug{gravest.Sighting, append([]*trace{gravest}, slices.DeleteFunc(members, func(t *trace) bool { return t == gravest })...)})
	}
	slices.SortStableFunc(bugs, func(a, b Bug) int {
		return cmp.Or(b.traces[0].gravity-a.traces[0].gravity, cmp.Compare(b.count(), a.count()), a.compare(b.Sighting))
	})
	return bugs
}

func (b Bug) count() (total int64) {
	for _, t := range b.traces {
		total += t.count
	}
	return total
}

// Finding has one piece of evidence. rename is applied to the paths of source files, and locate to those of the reports.
func (b Bug) Finding(rename, locate func(string) string) finding.Finding {
	f := b.WithPaths(rename).Finding()
	f.Severity, _ = b.Gravity()
	f.Title, f.Fingerprint = b.Title(), b.traces[0].fingerprint
	details := &finding.Crash{Access: b.Access, Registers: b.Registers, Kernel: b.Kernel, Modules: b.Modules, IsFlaky: true}
	evidence := &f.Evidence[0]
	evidence.Count, evidence.Bytes, evidence.Crash, evidence.Note = b.count(), 0, details, b.Note
	for _, t := range b.traces {
		evidence.Bytes, details.IsFlaky = evidence.Bytes+t.bytes, details.IsFlaky && !t.isSteady
		for source, line := range t.sources {
			details.Sources = append(details.Sources, finding.Location{File: locate(source), Line: line})
		}
	}
	slices.SortFunc(details.Sources, finding.Location.Compare)
	details.Sources = slices.CompactFunc(details.Sources, func(a, b finding.Location) bool { return a.File == b.File })
	if details.Sources = details.Sources[:min(len(details.Sources), mostSources)]; b.Address != nil {
		details.Address = fmt.Sprintf("%#x", *b.Address)
	}
	if b.Runs > 0 {
		evidence.Input = locate(b.Source)
	}
	if details.IsFlaky {
		evidence.Note = fmt.Sprintf("flaky: the input gave this in %d of %d runs", b.Times, b.Runs)
	}
	return f
}
