package corpus

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/memward/memward/internal/fuzz/mutate"
)

// Order is how the next entry is chosen.
type Order string

// The orders. All but Heuristic go through the corpus in cycles.
const (
	FIFO          Order = "fifo"
	ByCoverage    Order = "coverage"
	ExecutionTime Order = "execution-time"
	// Heuristic draws at random, and favours entries that are rare and quick.
	Heuristic Order = "heuristic"
)

// Energy is how long an entry is mutated at a visit.
type Energy string

// The energies.
const (
	Basic Energy = "basic"
	// CoverageBased gives an entry more time the rarer its edges are.
	CoverageBased Energy = "coverage-based"
)

// visitTime is the basic energy.
const visitTime = 12 * time.Millisecond

// schedule is what choosing needs. The weights are worked out anew in a review, which may take a small share of the time.
type schedule struct {
	// waiting is the rest of this cycle, and known counts the entries that it was made from.
	waiting                []*Entry
	known, cycles, current int
	visitsInCycle          int

	nextReview time.Time
	// sums are the running totals of the entries' weights.
	sums        []float64
	usualRarity float64
}

// Visit is a worker's turn with an entry.
type Visit struct {
	*Entry
	Data []byte
	// Cost is how long the input runs, and Energy how long to mutate it.
	Cost, Energy time.Duration
	Favoured     bool
	// Shared says that another worker has the entry, so its Progress must be left alone.
	Shared bool
	Others [][]byte
	// Hints is set if a lure has chosen it.
	Hints *mutate.Hints
	began time.Time
}

// Next starts a visit, which Done ends. The corpus must not be empty.
func (c *Corpus) Next(r *mutate.Rand) Visit {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if now := time.Now(); c.sums == nil || now.After(c.nextReview) {
		c.review()
		c.nextReview = now.Add(100 * time.Since(now))
	}
	e, hints := c.lured(r)
	switch {
	case e != nil:
	case c.order == Heuristic:
		e = c.draw(r)
	default:
		e = c.nextInCycle()
	}
	v := Visit{Entry: e, Data: e.data, Cost: e.time, Energy: visitTime, Favoured: e.led > 0, Shared: e.taken, Hints: hints, began: time.Now()}
	if hints != nil {
		v.Energy = visitTime * 3 / 2
	} else if c.energy == CoverageBased {
		v.Energy = time.Duration(float64(visitTime) * min(max(math.Pow(e.rarity/c.usualRarity, 0.25), 0.4), 3))
	}
	for range 16 {
		other := c.entries[r.Below(len(c.entries))]
		if len(c.reached) > 0 && r.OneIn(2) {
			other = c.draw(r)
		}
		v.Others = append(v.Others, other.data)
	}
	e.taken, c.current = true, e.ID
	e.visits++
	if c.visitsInCycle++; c.order == Heuristic && c.visitsInCycle >= len(c.entries) {
		c.cycles, c.visitsInCycle = c.cycles+1, 0
	}
	return v
}

// Done ends a visit.
func (c *Corpus) Done(v Visit) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.charge(v); !v.Shared {
		v.taken = false
	}
}

// review weighs the entries. Mutating one hits its edges, which makes it less rare, so time spreads over the frontier.
func (c *Corpus) review() {
	var allTime time.Duration
	for _, e := range c.entries {
		e.rarity, allTime = 0, allTime+e.time
	}
	for _, edge := range c.reached {
		hits := float64(c.hits[edge]) + 2
		c.champions[edge].rarity += 1 / (hits * hits)
	}
	usualTime, allWeight, logs, champions := float64(allTime+1)/float64(len(c.entries)), 0.0, 0.0, 0.0
	for _, e := range c.entries {
		// Some edges are hit by hardly any mutant of their champion, which must not have all the time.
		e.weight = e.rarity * min(max(math.Sqrt(usualTime/float64(e.time+1)), 0.1), 1.5) / math.Sqrt(float64(1+e.visits))
		// A visit lasts at least one execution.
		e.weight *= min(1, float64(visitTime)/float64(4*e.time+1))
		if allWeight += e.weight; e.rarity > 0 {
			logs, champions = logs+math.Log(e.rarity), champions+1
		}
	}
	c.usualRarity = math.Exp(logs / max(champions, 1))
	// Entries with nothing but new counts share a little, the unvisited first.
	const othersShare = 0.15
	var others float64
	for _, e := range c.entries {
		others += 1 / float64(1+e.visits)
	}
	sum := 0.0
	c.sums = c.sums[:0]
	for _, e := range c.entries {
		sum += e.weight + max(allWeight, math.SmallestNonzeroFloat32)*othersShare/others/float64(1+e.visits)
		c.sums = append(c.sums, sum)
	}
}

func (c *Corpus) draw(r *mutate.Rand) *Entry {
	return c.entries[min(sort.SearchFloat64s(c.sums, r.Fraction()*c.sums[len(c.sums)-1]), len(c.sums)-1)]
}

// nextInCycle lets new entries join the cycle that is under way.
func (c *Corpus) nextInCycle() *Entry {
	if len(c.waiting) == 0 && c.known == len(c.entries) {
		c.known, c.cycles = 0, c.cycles+1
	}
	if c.known < len(c.entries) {
		c.waiting, c.known = append(c.waiting, c.entries[c.known:]...), len(c.entries)
		switch c.order {
		case ByCoverage:
			slices.SortStableFunc(c.waiting, func(a, b *Entry) int { return cmp.Compare(b.edges, a.edges) })
		case ExecutionTime:
			slices.SortStableFunc(c.waiting, func(a, b *Entry) int { return cmp.Compare(a.time, b.time) })
		}
	}
	e := c.waiting[0]
	c.waiting = c.waiting[1:]
	return e
}
