package shape

import (
	"flag"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// TestMain fixes the seed; flags on the command line still override it.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

const next, prev, data = 0, 8, 16

// sample is a concrete list. Registers point to its head and to the pinned nodes.
type sample struct {
	length         int
	doubly, owning bool
	pinned         []int
}

func drawSample(t *rapid.T) sample {
	length := rapid.IntRange(1, 7).Draw(t, "length")
	return sample{length, rapid.Bool().Draw(t, "doubly"), rapid.Bool().Draw(t, "owning"), rapid.SliceOfN(rapid.IntRange(0, length-1), 0, 2).Draw(t, "pinned")}
}

func nodeLayout() *Layout { return &Layout{Name: "node", Links: []int64{next}, Back: prev} }

func (l sample) state() *state {
	s := &state{vars: Var(l.length), registers: []Value{{Var: 1}}, result: unknown()}
	for i := range Var(l.length) {
		node := Chunk{At: i + 1, Layout: nodeLayout(), From: allocated}
		node.set(link(next, (i+2)%Var(l.length+1)))
		if l.doubly {
			node.set(link(prev, i))
		}
		if l.owning {
			node.set(link(data, s.fresh()))
			s.now = append(s.now, Chunk{At: s.vars, From: allocated})
		}
		s.now = append(s.now, node)
	}
	for _, i := range l.pinned {
		s.registers = append(s.registers, Value{Var: Var(i + 1)})
	}
	return s
}

// read checks that a heap without segments is a list of the sample's sort, and returns its length and pinned nodes.
func (l sample) read(t *rapid.T, s *state) (length int, pinned []int) {
	var nodes []Value
	for at, before := s.registers[0], (Value{}); !at.isNull(); {
		node := s.now.find(at.Var)
		if back, _ := node.field(prev); l.doubly && back != before {
			t.Fatalf("node %d points back to %v, not %v", len(nodes), back, before)
		}
		if payload, _ := node.field(data); l.owning && (!s.followed(payload) || s.now.references(payload.Var) != 1) {
			t.Fatalf("node %d does not own its payload", len(nodes))
		}
		nodes, before = append(nodes, at), at
		at, _ = node.field(next)
	}
	for _, pin := range s.registers[1:] {
		pinned = append(pinned, slices.Index(nodes, pin))
	}
	return len(nodes), pinned
}

// instances unfolds a state in every way that takes up to so many steps, from either end of its segments.
func instances(t *rapid.T, s *state, steps int) (all []*state) {
	at := slices.IndexFunc(s.now, func(c Chunk) bool { return c.Kind == Segment })
	if at < 0 {
		return []*state{s}
	}
	if steps == 0 {
		return nil
	}
	end := s.now[at].At
	if rapid.Bool().Draw(t, "from the back") {
		end = s.now[at].last()
	}
	for _, unfolded := range s.unfold(end) {
		all = append(all, instances(t, unfolded, steps-1)...)
	}
	return all
}

func TestFoldingForgetsOnlyLengths(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := drawSample(t)
		s := l.state()
		s.foldNow(0, false)
		s.normalise()
		nodes := slices.DeleteFunc(slices.Clone(s.now), func(c Chunk) bool { return c.Layout == nil })
		if s.Leaks || len(nodes) > 1+len(l.pinned) {
			t.Fatalf("folded to %+v, leaks: %v", s.now, s.Leaks)
		}
		found := false
		for _, instance := range instances(t, s, l.length) {
			length, pinned := l.read(t, instance)
			found = found || length == l.length && slices.Equal(pinned, l.pinned)
		}
		if !found {
			t.Fatal("the list is not among those that its abstraction stands for")
		}
	})
}

func TestAListEntailsJustTheSegmentsThatDescribeIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := drawSample(t)
		s := l.state()
		if rapid.Bool().Draw(t, "folded") {
			s.foldNow(0, false)
		}
		s.args = s.registers[:1]
		segment := Chunk{Kind: Segment, At: 1, Layout: nodeLayout(), Link: next, Fields: []Field{{Offset: next}}}
		want := true
		if rapid.Bool().Draw(t, "wants payloads") {
			segment.Payloads, want = []Payload{{Offset: data, Holds: Owned}}, l.owning
		}
		if rapid.Bool().Draw(t, "wants back links") {
			segment.set(Field{Offset: prev})
			segment.Last, want = 2, want && l.doubly && l.length > 1
		}
		if got := entails(s, &Spec{Args: []Value{{Var: 1}}, Pre: Heap{segment}, Vars: 2}, 0); got != want {
			t.Fatalf("entails = %v, want %v", got, want)
		}
	})
}
