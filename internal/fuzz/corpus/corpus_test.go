package corpus

import (
	"slices"
	"testing"
	"time"

	"github.com/memward/memward/internal/fuzz/execute"
	"github.com/memward/memward/internal/fuzz/mutate"
)

func once(edges ...int) (features []execute.Feature) {
	for _, edge := range edges {
		features = append(features, execute.Feature(edge<<8|1))
	}
	return features
}

// three has entries of 1, 3 and 2 edges, which take 20, 30 and 10 µs.
func three(order Order, energy Energy) *Corpus {
	c := New(8, order, energy)
	for id, edges := range [][]int{{0}, {1, 2, 3}, {4, 5}} {
		r := execute.Result{Features: once(edges...), Time: time.Duration([]int{20, 30, 10}[id]) * time.Microsecond}
		c.Add([]byte("input"), r, false, func(e *Entry) { e.ID = id })
	}
	return c
}

func visits(c *Corpus, n int) (all []Visit) {
	r := mutate.Rand(1)
	for range n {
		all = append(all, c.Next(&r))
		c.Done(all[len(all)-1])
	}
	return all
}

func TestOrders(t *testing.T) {
	for order, want := range map[Order][]int{FIFO: {0, 1, 2, 0}, ByCoverage: {1, 2, 0, 1}, ExecutionTime: {2, 0, 1, 2}} {
		if got := visits(three(order, Basic), 4); !slices.EqualFunc(got, want, func(v Visit, id int) bool { return v.ID == id }) {
			t.Errorf("%s: got %v, want %v", order, got, want)
		}
	}
}

func TestRareEdgesWeighMore(t *testing.T) {
	worn := func(order Order, energy Energy) *Corpus {
		c := three(order, energy)
		for range 100 {
			c.Observe(once(1, 2, 3, 4, 5))
		}
		return c
	}
	if v := visits(worn(FIFO, CoverageBased), 2); v[0].Energy < 3*v[1].Energy {
		t.Errorf("coverage-based gives %v and %v", v[0].Energy, v[1].Energy)
	}
	if v := visits(worn(FIFO, Basic), 2); v[0].Energy != v[1].Energy {
		t.Errorf("basic gives %v and %v", v[0].Energy, v[1].Energy)
	}
	var counts [3]int
	for _, v := range visits(worn(Heuristic, Basic), 300) {
		counts[v.ID]++
	}
	if counts[0] < 150 || counts[1] == 0 || counts[2] == 0 {
		t.Errorf("heuristic visits %v", counts)
	}
}

func TestOnlyNewFeaturesAreKept(t *testing.T) {
	c, unnamed := three(FIFO, Basic), func(*Entry) {}
	if c.Add(nil, execute.Result{Features: once(0, 4)}, false, unnamed) != nil {
		t.Error("known edges were kept")
	}
	if e := c.Add(nil, execute.Result{Features: []execute.Feature{4<<8 | 2}}, false, unnamed); e == nil || e.NewEdges != 0 {
		t.Errorf("a new count gave %+v", e)
	}
	seen := make([]byte, 8)
	if c.Sync(seen, 0); !slices.Equal(seen, []byte{1, 1, 1, 1, 3, 1, 0, 0}) {
		t.Errorf("synced %v", seen)
	}
}

func TestOneWorkerHasAnEntrysProgress(t *testing.T) {
	c, r := New(8, FIFO, Basic), mutate.Rand(1)
	c.Add(nil, execute.Result{}, true, func(*Entry) {})
	first, second := c.Next(&r), c.Next(&r)
	c.Done(second)
	third := c.Next(&r)
	c.Done(first)
	if fourth := c.Next(&r); first.Shared || !second.Shared || !third.Shared || fourth.Shared {
		t.Error(first.Shared, second.Shared, third.Shared, fourth.Shared)
	}
}
