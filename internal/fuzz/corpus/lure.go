package corpus

import (
	"slices"
	"sort"
	"time"

	"github.com/memward/memward/internal/fuzz/mutate"
)

// Lure draws a share of the time to the entries that reach an edge.
type Lure struct {
	Edge  int
	Share float64
	Hints *mutate.Hints
}

// lures are those in force, with the running totals of their shares.
type lures struct {
	all  []Lure
	sums []float64
}

// Steer replaces the lures. Their edges must have been reached, and their shares add up to at most 1.
func (c *Corpus) Steer(all []Lure) {
	next, sum := lures{all: all}, 0.0
	for _, lure := range all {
		sum += lure.Share
		next.sums = append(next.sums, sum)
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.lures = next
}

// Trodden gives copies of the edges that have been reached, and of each edge's sampled executions.
func (c *Corpus) Trodden() (reached []int32, hits []uint32) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Clone(c.reached), slices.Clone(c.hits)
}

// lured gives nil if the visit is left to the usual order. Besides an edge's champion, it takes the entries that ran
// the edge a new number of times, the latest most: they are on the way to an overflow.
func (c *Corpus) lured(r *mutate.Rand) (*Entry, *mutate.Hints) {
	at := sort.SearchFloat64s(c.lures.sums, r.Fraction())
	if at == len(c.lures.all) || c.luredTime > c.lures.sums[len(c.lures.sums)-1]*c.allTime {
		return nil, nil
	}
	lure := c.lures.all[at]
	champion, pioneers := c.champions[lure.Edge], c.pioneers[lure.Edge]
	// Those that run an edge often are slow, and are taken that much less.
	if e := pioneers[len(pioneers)-1-r.Below(1+r.Below(len(pioneers)))]; 2*r.Fraction()*float64(e.time) < float64(min(champion.time, e.time)) {
		return e, lure.Hints
	}
	return champion, lure.Hints
}

// charge keeps lures to their share of the time: a visit to a slow entry outlasts its energy. The past fades.
func (c *Corpus) charge(v Visit) {
	const memory = 10 // seconds
	spent := time.Since(v.began).Seconds()
	if c.allTime += spent; v.Hints != nil {
		c.luredTime += spent
	}
	if c.allTime > memory {
		c.allTime, c.luredTime = c.allTime/2, c.luredTime/2
	}
}
