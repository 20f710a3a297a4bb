package search

import (
	"slices"
	"testing"
)

// walk runs a searcher over a graph and returns the blocks in the order run. A state is the block that it came from.
func walk(s Searcher[int32], graph [][]int32, feasible func(from, at, to int32) bool) (order []int32) {
	points := make([]*Point[int32], len(graph))
	for i := range points {
		points[i] = &Point[int32]{Rank: []int32{int32(i)}, Block: int32(i)}
	}
	s.Add(points[0], -1)
	for at, states := s.Next(); at != nil; at, states = s.Next() {
		order = append(order, at.Block)
		for _, to := range graph[at.Block] {
			if feasible(states[0], at.Block, to) {
				s.Add(points[to], at.Block)
			}
		}
	}
	return order
}

func twoDiamonds() [][]int32 { return [][]int32{{1, 2}, {3}, {3}, {4, 5}, {6}, {6}, nil} }

func always(_, _, _ int32) bool { return true }

func TestBreadthRunsEachPointOnce(t *testing.T) {
	if order := walk(&Breadth[int32]{}, twoDiamonds(), always); !slices.Equal(order, []int32{0, 1, 2, 3, 4, 5, 6}) {
		t.Errorf("ran %v", order)
	}
}

func TestDepthFollowsEachPathToItsEnd(t *testing.T) {
	want := []int32{0, 2, 3, 5, 6, 4, 6, 1, 3, 5, 6, 4, 6}
	if order := walk(&Depth[int32]{}, twoDiamonds(), always); !slices.Equal(order, want) {
		t.Errorf("ran %v, want %v", order, want)
	}
}

func TestCoverRunsEachBlockOnce(t *testing.T) {
	order := walk(NewCover[int32](twoDiamonds()), twoDiamonds(), always)
	if slices.Sort(order); !slices.Equal(order, []int32{0, 1, 2, 3, 4, 5, 6}) {
		t.Errorf("ran %v", order)
	}
}

func TestCoverGoesRoundInfeasiblePaths(t *testing.T) {
	// The second branch repeats the first, one way or the other, so one of the two covers cannot be followed.
	for _, after := range [][2]int32{{4, 5}, {5, 4}} {
		correlated := func(from, at, to int32) bool { return at != 3 || to == after[from-1] }
		order := walk(NewCover[int32](twoDiamonds()), twoDiamonds(), correlated)
		if reached := slices.Compact(slices.Sorted(slices.Values(order))); len(reached) != 7 {
			t.Errorf("with %v it ran %v", after, order)
		}
	}
}

func TestCoverMergesAtMeetings(t *testing.T) {
	const merged = -2
	for _, after := range [][2]int32{{4, 5}, {5, 4}} {
		cover := NewCover[int32](twoDiamonds())
		cover.Meet([]int32{3}, func([]int32) []int32 { return []int32{merged} })
		order := walk(cover, twoDiamonds(), func(from, at, to int32) bool { return at != 3 || from == merged || to == after[from-1] })
		if slices.Sort(order); !slices.Equal(order, []int32{0, 1, 2, 3, 4, 5, 6}) {
			t.Errorf("with %v it ran %v", after, order)
		}
	}
}

func TestCoverKeepsStatesThatDoNotMerge(t *testing.T) {
	for _, after := range [][2]int32{{4, 5}, {5, 4}} {
		cover := NewCover[int32](twoDiamonds())
		cover.Meet([]int32{3}, func(states []int32) []int32 { return states })
		order := walk(cover, twoDiamonds(), func(from, at, to int32) bool { return at != 3 || to == after[from-1] })
		if reached := slices.Compact(slices.Sorted(slices.Values(order))); len(reached) != 7 {
			t.Errorf("with %v it ran %v", after, order)
		}
	}
}

func TestCoverGoesRoundALoopToLeaveIt(t *testing.T) {
	// Block 1 is the header, which lets out only what comes from the body, 3.
	cover := NewCover[int32]([][]int32{{1}, {2, 3}, nil, nil})
	cover.Loop(3, 1)
	order := walk(cover, [][]int32{{1}, {2, 3}, nil, {1}}, func(from, at, to int32) bool { return at != 1 || (from == 3) == (to == 2) })
	if !slices.Equal(order, []int32{0, 1, 3, 1, 2}) {
		t.Errorf("ran %v", order)
	}
}
