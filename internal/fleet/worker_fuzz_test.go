package fleet

import (
	"fmt"
	"slices"
	"testing"
)

func TestOnlyAFirstRoundFetchesAllOfALargeCorpus(t *testing.T) {
	var keys []string
	for i := range 3 * mostArrivals {
		keys = append(keys, fmt.Sprintf("corpus/%064x", i))
	}
	if first := toFetch(slices.Clone(keys), map[string]bool{}); len(first) != len(keys) {
		t.Errorf("the first round fetched %d of %d", len(first), len(keys))
	}
	known := map[string]bool{fmt.Sprintf("%064x", 0): true}
	for _, want := range []int{mostArrivals, mostArrivals, mostArrivals - 1, 0} {
		fetched := toFetch(slices.Clone(keys), known)
		for _, key := range fetched {
			known[key[len("corpus/"):]] = true
		}
		if len(fetched) != want {
			t.Errorf("a later round fetched %d, and not %d", len(fetched), want)
		}
	}
}
