package shrink

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func verdict(kept bool) Verdict {
	if kept {
		return Kept
	}
	return Lost
}

func TestItemsLeavesExactlyWhatIsNeeded(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		items := r.Perm(r.IntN(200))
		needed := slices.DeleteFunc(slices.Clone(items), func(int) bool { return r.IntN(20) > 0 })
		got, _ := Items(items, func(candidate []int) Verdict {
			return verdict(!slices.ContainsFunc(needed, func(n int) bool { return !slices.Contains(candidate, n) }))
		})
		if !slices.Equal(got, needed) {
			t.Fatalf("got %v, want %v", got, needed)
		}
	}
}

func TestBytesBlanksWhatOnlyTakesUpRoom(t *testing.T) {
	tests := 0
	got := Bytes(append([]byte("abcKEY"), make([]byte, 1<<20)...), func(candidate []byte) Verdict {
		tests++
		return verdict(bytes.Index(candidate, []byte("KEY")) == 3)
	})
	if string(got) != "000KEY" || tests > 100 {
		t.Errorf("got %q after %d tests", got, tests)
	}
}

func TestStopKeepsTheBestSoFar(t *testing.T) {
	answers := []Verdict{Kept, Stop}
	got := Bytes([]byte("abcd"), func([]byte) (v Verdict) {
		v, answers = answers[0], answers[1:]
		return v
	})
	if string(got) != "ab" {
		t.Errorf("got %q", got)
	}
}
