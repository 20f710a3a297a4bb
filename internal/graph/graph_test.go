package graph

import (
	"flag"
	"math/bits"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// TestMain fixes the seed; flags on the command line still override it.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "2000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func anyGraph(t *rapid.T) [][]int32 {
	count := rapid.Int32Range(1, 14).Draw(t, "nodes")
	edges := rapid.SliceOfN(rapid.Int32Range(0, count-1), 0, 3)
	g := rapid.SliceOfN(edges, int(count), int(count)).Draw(t, "edges")
	if rapid.Bool().Draw(t, "connected") {
		for node := range count - 1 {
			from := rapid.Int32Range(0, node).Draw(t, "from")
			g[from] = append(g[from], node+1)
		}
	}
	return g
}

// reach returns the nodes that start reaches through allowed nodes, itself included if allowed.
func reach(g [][]int32, start int32, allowed func(int32) bool) []bool {
	seen := make([]bool, len(g))
	var visit func(int32)
	visit = func(node int32) {
		if !seen[node] && allowed(node) {
			seen[node] = true
			for _, next := range g[node] {
				visit(next)
			}
		}
	}
	visit(start)
	return seen
}

func everywhere(int32) bool { return true }

func TestReversePostorderOnlyGoesBackOnCycles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := anyGraph(t)
		order := ReversePostorder(g)
		for node, reachable := range reach(g, 0, everywhere) {
			position := slices.Index(order, int32(node))
			if (position >= 0) != reachable {
				t.Fatalf("node %d in %v", node, order)
			}
			for _, next := range g[node] {
				if reachable && slices.Index(order, next) <= position && !reach(g, next, everywhere)[node] {
					t.Fatalf("edge %d→%d goes back in %v", node, next, order)
				}
			}
		}
	})
}

func TestDominatorsCutTheGraph(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := anyGraph(t)
		tree, reachable := Dominators(g), reach(g, 0, everywhere)
		for a := range int32(len(g)) {
			without := reach(g, 0, func(node int32) bool { return node != a })
			for b := range int32(len(g)) {
				want := reachable[b] && !without[b]
				if tree.Dominates(a, b) != want {
					t.Fatalf("Dominates(%d, %d) is not %v", a, b, want)
				}
				if want && a != b && !tree.Dominates(a, tree.Parent[b]) {
					t.Fatalf("%d is nearer to %d than its parent is", a, b)
				}
			}
		}
	})
}

func TestComponentsAreCyclesWithCalleesFirst(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := anyGraph(t)
		components, of := Components(g)
		if nodes := slices.Concat(components...); len(nodes) != len(g) {
			t.Fatalf("components %v", components)
		}
		for a := range int32(len(g)) {
			for b, forward := range reach(g, a, everywhere) {
				together := forward && reach(g, int32(b), everywhere)[a]
				if slices.Contains(components[of[a]], int32(b)) != together || (forward && of[b] > of[a]) {
					t.Fatalf("nodes %d and %d in %v", a, b, components)
				}
			}
		}
	})
}

func TestLoopsFollowBourdonclesDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := anyGraph(t)
		f := Loops(g)
		for node, reachable := range reach(g, 0, everywhere) {
			checkPosition(t, g, f, int32(node), reachable)
		}
		for index := range f.Loops {
			checkLoop(t, g, f, int32(index))
		}
	})
}

func checkPosition(t *rapid.T, g [][]int32, f *Forest, node int32, reachable bool) {
	if int(f.Position[node]) != slices.Index(f.Order, node) || (f.Position[node] != None) != reachable {
		t.Fatalf("node %d in %+v", node, f)
	}
	innermost := None
	for index := range int32(len(f.Loops)) {
		if f.Contains(index, node) {
			innermost = index
		}
	}
	if f.LoopOf[node] != innermost {
		t.Fatalf("loop of %d in %+v", node, f)
	}
	for _, next := range g[node] {
		loop := f.LoopOf[next]
		closes := loop != None && f.Loops[loop].Header == next && f.Contains(loop, node)
		if reachable && f.Position[next] <= f.Position[node] && !closes {
			t.Fatalf("edge %d→%d goes back in %+v", node, next, f)
		}
	}
}

// checkLoop checks that a loop is a whole component of its parent without that one's header.
func checkLoop(t *rapid.T, g [][]int32, f *Forest, index int32) {
	loop, depth := f.Loops[index], 1
	allowed := func(node int32) bool { return f.Position[node] != None }
	if loop.Parent != None {
		depth += f.Loops[loop.Parent].Depth
		allowed = func(node int32) bool { return f.Contains(loop.Parent, node) && node != f.Loops[loop.Parent].Header }
	}
	for node, forward := range reach(g, loop.Header, allowed) {
		if want := forward && reach(g, int32(node), allowed)[loop.Header]; slices.Contains(loop.Nodes, int32(node)) != want {
			t.Fatalf("node %d and loop %d in %+v", node, index, f)
		}
	}
	cyclic := len(loop.Nodes) > 1 || slices.Contains(g[loop.Header], loop.Header)
	if loop.Nodes[0] != loop.Header || loop.Depth != depth || !cyclic {
		t.Fatalf("loop %d in %+v", index, f)
	}
}

// By Dilworth's theorem, the fewest paths equal the most needed nodes of which none reaches another.
func TestPathCoverIsMinimal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := anyGraph(t)
		for node := range g {
			g[node] = slices.DeleteFunc(g[node], func(next int32) bool { return int(next) <= node })
		}
		needed := rapid.SliceOfN(rapid.Bool(), len(g), len(g)).Draw(t, "needed")
		if rapid.Bool().Draw(t, "all") {
			needed = slices.Repeat([]bool{true}, len(g))
		}
		paths := PathCover(g, needed)
		var wanted uint
		for node, reachable := range reach(g, 0, everywhere) {
			if reachable && needed[node] {
				wanted |= 1 << node
			}
		}
		if missed := wanted &^ visitedBy(t, g, paths); missed != 0 {
			t.Fatalf("%v misses %b", paths, missed)
		}
		if want := largestAntichain(g, wanted); len(paths) != want {
			t.Fatalf("%v is not %d paths", paths, want)
		}
	})
}

func visitedBy(t *rapid.T, g, paths [][]int32) (visited uint) {
	for _, path := range paths {
		if path[0] != 0 || len(g[path[len(path)-1]]) > 0 {
			t.Fatalf("%v is not from the entry to a sink", path)
		}
		for i, node := range path {
			visited |= 1 << node
			if i > 0 && !slices.Contains(g[path[i-1]], node) {
				t.Fatalf("%v is not a path", path)
			}
		}
	}
	return visited
}

func largestAntichain(g [][]int32, among uint) int {
	if among == 0 {
		return 0
	}
	// Edges rise, so nothing that is left reaches the lowest node.
	lowest := bits.TrailingZeros(among)
	unrelated := among
	for node, reached := range reach(g, int32(lowest), everywhere) {
		if reached {
			unrelated &^= 1 << node
		}
	}
	return max(largestAntichain(g, among&^(1<<lowest)), 1+largestAntichain(g, unrelated))
}

func TestPathCoverLeavesOutCycles(t *testing.T) {
	paths := PathCover([][]int32{{1}, {2, 3}, {1}, {3}}, []bool{true, true, true, true})
	if want := [][]int32{{0, 1, 2}, {0, 1, 3}}; !slices.EqualFunc(paths, want, slices.Equal) {
		t.Errorf("got %v, want %v", paths, want)
	}
}

func TestPathCoverOfWideSwitchesInARow(t *testing.T) {
	const switches, cases = 20, 300
	g := make([][]int32, switches*(cases+1)+1)
	for head := int32(0); head < switches*(cases+1); head += cases + 1 {
		for arm := head + 1; arm <= head+cases; arm++ {
			g[head], g[arm] = append(g[head], arm), []int32{head + cases + 1}
		}
	}
	if paths := PathCover(g, slices.Repeat([]bool{true}, len(g))); len(paths) != cases {
		t.Errorf("got %d paths, want %d", len(paths), cases)
	}
}

// Each node starts a loop and can also be entered from outside: the worst case for the usual algorithms.
func TestDeepIrreducibleNest(t *testing.T) {
	const count = 100_000
	g := make([][]int32, count)
	for node := int32(count - 1); node > 0; node-- {
		g[0] = append(g[0], node)
		g[count-1] = append(g[count-1], node)
		if node < count-1 {
			g[node] = []int32{node + 1}
		}
	}
	if loops := Loops(g).Loops; len(loops) != count-1 || loops[count-2].Depth != count-1 {
		t.Errorf("got %d loops", len(loops))
	}
	if parent := Dominators(g).Parent[count-1]; parent != 0 {
		t.Errorf("the last node's dominator is %d", parent)
	}
	if components, _ := Components(g); len(components) != 2 {
		t.Errorf("got %d components", len(components))
	}
}

func TestEmptyGraph(t *testing.T) {
	components, _ := Components(nil)
	if len(components)+len(ReversePostorder(nil))+len(Loops(nil).Order)+len(Dominators(nil).Parent)+len(PathCover(nil, nil)) != 0 {
		t.Error("an empty graph has nodes")
	}
}
