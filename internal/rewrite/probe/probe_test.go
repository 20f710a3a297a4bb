package probe

import (
	"flag"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/memward/memward/internal/graph"
	"github.com/memward/memward/internal/rewrite/cfg"
)

func TestMain(m *testing.M) {
	_, _, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "5000"), flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// anyFunction has every block reachable from a root.
func anyFunction(t *rapid.T) []cfg.Block {
	blocks := make([]cfg.Block, rapid.IntRange(1, 10).Draw(t, "blocks"))
	for i := range blocks {
		b := &blocks[i]
		if b.IsRoot = i == 0 || rapid.IntRange(0, 9).Draw(t, "root") == 9; !b.IsRoot {
			from := &blocks[rapid.IntRange(0, i-1).Draw(t, "from")]
			from.Successors = append(from.Successors, int32(i))
		}
		b.Successors = rapid.SliceOfN(rapid.Int32Range(0, int32(len(blocks)-1)), 0, 1).Draw(t, "more")
	}
	for i := range blocks {
		b := &blocks[i]
		slices.Sort(b.Successors)
		b.Successors = slices.Compact(b.Successors)
		b.Leaves = len(b.Successors) == 0 || rapid.IntRange(0, 4).Draw(t, "leaves") == 4
	}
	return blocks
}

// run walks from a root, and tells whether it left the function or was killed.
func run(t *rapid.T, g *Graph, blocks []cfg.Block, probed, ran, inferred []bool) (left bool) {
	fire := func(block int32) {
		for ; block != graph.None; block = g.Dominator(int(block)) {
			inferred[block] = true
		}
	}
	at := rapid.SampledFrom(g.Forward[0]).Draw(t, "root") - 1
	for range rapid.IntRange(1, 30).Draw(t, "steps") {
		escape, isOnEdge := g.OnlyEscape(int(at))
		if ran[at] = true; probed[at] && !isOnEdge {
			fire(at)
		}
		b := blocks[at]
		if b.Leaves && (len(b.Successors) == 0 || rapid.Bool().Draw(t, "leave")) {
			return true
		}
		next := rapid.SampledFrom(b.Successors).Draw(t, "next")
		if probed[at] && isOnEdge && next == escape {
			fire(at)
		}
		at = next
	}
	return false
}

func TestInference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		blocks, policy := anyFunction(t), rapid.SampledFrom([]Policy{Any, All}).Draw(t, "policy")
		g := NewGraph(blocks)
		probed, ran, inferred, allLeft := g.Choose(policy), make([]bool, len(blocks)), make([]bool, len(blocks)), true
		for range rapid.IntRange(1, 6).Draw(t, "runs") {
			allLeft = run(t, g, blocks, probed, ran, inferred) && allLeft
		}
		for i := range blocks {
			if inferred[i] && !ran[i] {
				t.Fatalf("block %d is falsely covered", i)
			}
		}
		if (policy == Any && allLeft || !slices.Contains(ran, false) && allLeft) && !slices.Equal(ran, inferred) {
			t.Fatalf("ran %v, inferred %v", ran, inferred)
		}
	})
}

func TestPruning(t *testing.T) {
	// 0 enters the loop of 1 and 2, which leaves only by 2. 3 is a call, and 4 returns.
	g := NewGraph([]cfg.Block{{IsRoot: true, Successors: []int32{1}}, {Successors: []int32{2}}, {Successors: []int32{1, 3}},
		{Successors: []int32{4}, Leaves: true}, {Leaves: true}})
	for policy, want := range map[Policy][]bool{Any: {false, false, false, true, true}, All: {false, false, false, false, true}} {
		if got := g.Choose(policy); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", policy, got, want)
		}
	}
}

func sample() Area {
	return Area{ID: []byte("build"), Policy: All, Addresses: []uint64{0x1040, 0x1041, 0x900000}, Counters: []byte{Idle, Idle, Idle}}
}

// A dump of format 1, spelled out, must stay readable.
func TestFormat1(t *testing.T) {
	dump := make([]byte, 8192)
	copy(dump, "MEMWBCOV\x01\x00\x00\x00\x07\x20\x00\x00\x03\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x05\x00\x00\x00build")
	copy(dump[4096:], "\xff\xff\xff")
	dump = slices.Concat(dump, []byte("\xc0\x20\x01\xbf\xdf\xbf\x04"))
	if got, err := Decode(dump); err != nil || !reflect.DeepEqual(got, sample()) {
		t.Errorf("got %v, %v", got, err)
	}
	if !slices.Equal(sample().Encode(), dump) {
		t.Error("the format has changed, and needs a new version")
	}
	dump[8] = 2
	if _, err := Decode(dump); err == nil || !strings.Contains(err.Error(), "a later memward") {
		t.Errorf("got %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(sample().Encode())
	f.Add([]byte("MEMW"))
	f.Fuzz(func(t *testing.T, content []byte) {
		if a, err := Decode(content); err == nil && (len(a.Counters) != len(a.Addresses) || !slices.IsSorted(a.Addresses)) {
			t.Errorf("got %d counters for %x", len(a.Counters), a.Addresses)
		}
	})
}
