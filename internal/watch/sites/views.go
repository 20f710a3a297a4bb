package sites

import (
	"cmp"
	"slices"

	"github.com/memward/memward/internal/watch/event"
)

// State is a word for what is known of a site. A later one is worse.
type State uint8

// The states.
const (
	Steady State = iota
	// Growing is referenced, and Suspected has not been scanned yet.
	Growing
	Suspected
	NearLimit
	Leaking
)

func (s State) String() string {
	return [...]string{"steady", "growth", "suspect", "near limit", "leak"}[s]
}

// Row is a site at one moment, with all its processes added up.
type Row struct {
	Site                      uint64
	Stack                     *event.Stack
	Name                      string
	State                     State
	LiveBytes                 uint64
	BytesPerHour, Probability float64
}

// Top gives the sites that are worst, and of those the largest.
func (j *Judge) Top(count int) (rows []Row) {
	index := map[uint64]int{}
	for _, p := range j.processes {
		for _, s := range p.sites {
			if _, isKnown := index[s.Key]; s.Samples == 0 {
				continue
			} else if !isKnown {
				index[s.Key], rows = len(rows), append(rows, Row{Site: s.Key, Stack: s.Stack(), Name: p.Name})
			}
			row := &rows[index[s.Key]]
			row.State, row.Probability = max(row.State, j.stateOf(s)), max(row.Probability, s.Probability())
			row.LiveBytes, row.BytesPerHour = row.LiveBytes+s.LiveBytes, row.BytesPerHour+j.perHour(s.growth())
		}
	}
	slices.SortStableFunc(rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(b.State, a.State), cmp.Compare(b.LiveBytes, a.LiveBytes))
	})
	return rows[:min(len(rows), count)]
}

func (j *Judge) stateOf(s *Site) State {
	switch v := j.verdictOn(s.Key); {
	case v != nil && v.IsReferenced:
		return NearLimit
	case v != nil:
		return Leaking
	case s.Probability() >= Threshold && s.scannedBefore == 0:
		return Suspected
	case s.growth() > 0:
		return Growing
	}
	return Steady
}

// Watched counts the processes that live.
func (j *Judge) Watched() int { return len(j.processes) }

// Holding is an estimate of what one stack has alive.
type Holding struct {
	Stack         *event.Stack
	Bytes, Blocks float64
}

// Heap gives all that a process has alive.
func (j *Judge) Heap(id uint64) (heap []Holding) {
	p, index := j.process(id), map[*event.Stack]int{}
	if p == nil {
		return nil
	}
	for _, b := range p.blocks {
		stack := b.site.stacks[b.stack]
		if _, isKnown := index[stack]; !isKnown {
			index[stack], heap = len(heap), append(heap, Holding{Stack: stack})
		}
		h := &heap[index[stack]]
		h.Bytes, h.Blocks = h.Bytes+float64(b.weight), h.Blocks+float64(b.weight)/float64(max(b.size, 1))
	}
	slices.SortFunc(heap, func(a, b Holding) int { return cmp.Compare(a.Stack.Key, b.Stack.Key) })
	return heap
}

// EpochsNeeded is how soon there can be a verdict.
func (j *Judge) EpochsNeeded() int { return j.window + len(view{}.recent) }

// AtLimit gives the name of a process that was about to reach its memory limit, or "".
func (j *Judge) AtLimit(id uint64) string {
	if p := j.process(id); p != nil && p.rise > 0 && p.Used+2*p.rise >= p.Limit && p.Limit > 0 {
		return p.Name
	}
	return ""
}
