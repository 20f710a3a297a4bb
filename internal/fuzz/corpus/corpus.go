// Package corpus holds the inputs that reached something new, and chooses which to mutate next and for how long.
//
// Each edge has a champion: the cheapest entry that reaches it. The champions together reach every edge, and an entry
// is as rare as the edges that it is champion of.
package corpus

import (
	"math/bits"
	"slices"
	"sync"
	"time"

	"github.com/memward/memward/internal/fuzz/execute"
)

// Entry is an input of the corpus. While a worker has it from [Corpus.Next], the Progress is that worker's alone.
type Entry struct {
	ID, Depth int
	// Name is its file's, which is Stored if an earlier run wrote it.
	Name   string
	Stored bool
	// Novel are the features that no earlier entry had, and NewEdges counts those of them whose edge was new.
	Novel    []execute.Feature
	NewEdges int
	Progress

	data   []byte
	time   time.Duration
	edges  int
	visits int
	// led counts the edges that it is champion of.
	led   int
	taken bool
	// rarity and weight are as of the latest review.
	rarity, weight float64
}

// Progress is how far the stages that run once have come with an entry.
type Progress struct {
	Trimmed, Compared bool
	// Walked counts the places at which the deterministic stage is done.
	Walked int
	// Hot are the places that matter most.
	Hot []int32
}

// cost favours entries that are quick to run, and short enough for a mutation to hit what matters.
func (e *Entry) cost() float64 { return float64(e.time+time.Microsecond) * float64(len(e.data)+16) }

// Corpus is safe for concurrent use.
type Corpus struct {
	order  Order
	energy Energy

	mutex   sync.Mutex
	entries []*Entry
	// seen has the classes of count that each edge has had. log lists the same as features, in the order they came.
	seen []byte
	log  []execute.Feature
	// reached lists the edges. hits counts, for each, the sampled executions that reached it.
	reached   []int32
	hits      []uint32
	champions []*Entry
	// pioneers has, for each edge, the entries that first ran it so many times.
	pioneers map[int][]*Entry
	lures    lures
	// luredTime is how many of allTime's seconds have gone to lures.
	luredTime, allTime float64
	schedule
}

// New makes a corpus for edges with numbers below mapSize.
func New(mapSize int, order Order, energy Energy) *Corpus {
	return &Corpus{order: order, energy: energy, seen: make([]byte, mapSize), hits: make([]uint32, mapSize), champions: make([]*Entry, mapSize),
		pioneers: map[int][]*Entry{}}
}

// Add gives an input's entry, or nil if it has no new feature and need not be kept. name is called before others see the entry.
func (c *Corpus) Add(input []byte, r execute.Result, keep bool, name func(*Entry)) *Entry {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	var novel []execute.Feature
	for _, f := range r.Features {
		if f.Class()&^c.seen[f.Edge()] != 0 && bits.OnesCount8(f.Class()) == 1 {
			novel = append(novel, f)
		}
	}
	if novel == nil && !keep {
		return nil
	}
	e := &Entry{Novel: novel, data: slices.Clone(input), time: r.Time, edges: len(r.Features)}
	for _, f := range novel {
		if c.seen[f.Edge()] == 0 {
			e.NewEdges++
			c.reached = append(c.reached, int32(f.Edge()))
		}
		c.seen[f.Edge()] |= f.Class()
		c.pioneers[f.Edge()] = append(c.pioneers[f.Edge()], e)
	}
	c.log, c.entries = append(c.log, novel...), append(c.entries, e)
	c.challenge(e, r.Features)
	name(e)
	return e
}

// challenge asks for a clear gain, since times are noisy and a new champion has its stages to go through.
func (c *Corpus) challenge(e *Entry, features []execute.Feature) {
	for _, f := range features {
		if old := c.champions[f.Edge()]; old == nil || e.cost() < 0.7*old.cost() {
			if old != nil {
				old.led--
			}
			c.champions[f.Edge()] = e
			e.led++
		}
	}
}

// Duties gives, of an entry's features, those that a shorter input must have to take its place.
// One with a class of 0 stands for its edge at any count.
func (c *Corpus) Duties(e *Entry, features []execute.Feature) (duties []execute.Feature) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, f := range features {
		if slices.Contains(e.Novel, f) {
			duties = append(duties, f)
		} else if c.champions[f.Edge()] == e {
			duties = append(duties, f&^0xff)
		}
	}
	return duties
}

// Shorten gives an entry an input that meets its Duties.
func (c *Corpus) Shorten(e *Entry, input []byte, r execute.Result) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	e.data, e.time, e.edges = input, min(e.time, r.Time), len(r.Features)
	c.challenge(e, r.Features)
}

// Observe counts a sampled execution's edges.
func (c *Corpus) Observe(features []execute.Feature) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, f := range features {
		c.hits[f.Edge()]++
	}
}

// Sync adds to an executor's map the features from a position of the log on, and gives the position to go on from.
func (c *Corpus) Sync(seen []byte, position int) int {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, f := range c.log[position:] {
		seen[f.Edge()] |= f.Class()
	}
	return len(c.log)
}

// Census describes the corpus at a moment.
type Census struct {
	Entries, Favoured, Pending, PendingFavoured int
	Edges, Depth, Cycles, Current               int
}

// Census counts. An entry is favoured if it is a champion, and pending until it has been mutated.
func (c *Corpus) Census() Census {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	census := Census{Entries: len(c.entries), Edges: len(c.reached), Cycles: c.cycles, Current: c.current}
	for _, e := range c.entries {
		census.Depth = max(census.Depth, e.Depth)
		if e.led > 0 {
			census.Favoured++
		}
		if e.visits == 0 {
			census.Pending++
			census.PendingFavoured += min(e.led, 1)
		}
	}
	return census
}

// Seen gives a copy of each edge's classes of count.
func (c *Corpus) Seen() []byte {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Clone(c.seen)
}

// Finished lists the ids of the entries that have been trimmed and compared.
func (c *Corpus) Finished() (ids []int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, e := range c.entries {
		if !e.taken && e.Trimmed && e.Compared {
			ids = append(ids, e.ID)
		}
	}
	return ids
}
