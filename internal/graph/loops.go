package graph

import "slices"

// Forest is a graph's loops and a weak topological order of it (Bourdoncle):
// each loop's nodes are contiguous with the header first, and the only edges
// that do not go forward lead from inside a loop to its header.
type Forest struct {
	Order    []int32 // the reachable nodes
	Position []int32 // per node: its index in Order, or None if unreachable
	LoopOf   []int32 // per node: its innermost loop, or None
	Loops    []Loop  // by the position of their headers, so outer loops come first
}

// Loop is a strongly connected set of nodes. Without its header, the cycles that
// remain are its inner loops. In an irreducible graph a loop can also be entered
// at other nodes than its header.
type Loop struct {
	Header int32
	Parent int32   // the enclosing loop, or None
	Depth  int     // 1 for an outermost loop
	Nodes  []int32 // a part of Forest.Order, inner loops included
}

// Contains reports whether node is in the loop with the given index, at any depth.
func (f *Forest) Contains(loop, node int32) bool {
	l := &f.Loops[loop]
	start := f.Position[l.Header]
	return start <= f.Position[node] && f.Position[node] < start+int32(len(l.Nodes))
}

// Loops finds the loops that the entry reaches.
func Loops(successors [][]int32) *Forest {
	count := len(successors)
	s, enclosing, isHeader := nest(successors)
	size := filled(count, 1)
	for _, node := range s.postorder {
		if header := enclosing[node]; header != None {
			size[header] += size[node]
		}
	}

	// Reverse postorder sorts the members of one loop, an inner loop counting as its header.
	f := &Forest{Order: make([]int32, len(s.postorder)), Position: filled(count, None), LoopOf: filled(count, None)}
	nextIn, nextOutside := make([]int32, count), int32(0)
	for _, node := range slices.Backward(s.postorder) {
		next := &nextOutside
		if header := enclosing[node]; header != None {
			next = &nextIn[header]
		}
		f.Order[*next], f.Position[node], nextIn[node] = node, *next, *next+1
		*next += size[node]
	}

	for position, node := range f.Order {
		depth := 0
		if header := enclosing[node]; header != None {
			f.LoopOf[node] = f.LoopOf[header]
			depth = f.Loops[f.LoopOf[node]].Depth
		}
		if isHeader[node] {
			nodes := slices.Clip(f.Order[position : position+int(size[node])])
			f.Loops = append(f.Loops, Loop{Header: node, Parent: f.LoopOf[node], Depth: depth + 1, Nodes: nodes})
			f.LoopOf[node] = int32(len(f.Loops) - 1)
		}
	}
	return f
}

// nest gives each node the header of the innermost loop around it, other than
// its own. It collapses loops from the inside out (Havlak). An edge is hidden
// until the common ancestor of its ends is reached, so that one which enters
// many irreducible loops is still looked at only once (Ramalingam).
func nest(successors [][]int32) (s *search, enclosing []int32, isHeader []bool) {
	type edge struct{ from, to int32 }
	count := len(successors)
	latches, hidden := make([][]int32, count), make([][]edge, count)
	finished, openAncestor := make([]bool, count), partition(identity(count))
	s = depthFirst(successors, entry(successors), func(s *search, node int32) {
		for _, to := range successors[node] {
			if finished[to] {
				ancestor := openAncestor.find(to)
				hidden[ancestor] = append(hidden[ancestor], edge{node, to})
			} else {
				latches[to] = append(latches[to], node)
			}
		}
		finished[node] = true
		if parent := s.parent[node]; parent != None {
			openAncestor[node] = parent
		}
	})

	enclosing, isHeader = filled(count, None), make([]bool, count)
	collapsed, predecessors := partition(identity(count)), make([][]int32, count)
	for _, header := range slices.Backward(s.preorder) {
		for _, e := range hidden[header] {
			to := collapsed.find(e.to)
			predecessors[to] = append(predecessors[to], e.from)
		}
		isHeader[header] = len(latches[header]) > 0
		for work := latches[header]; len(work) > 0; {
			node := collapsed.find(work[len(work)-1])
			work = work[:len(work)-1]
			if node != header {
				enclosing[node], collapsed[node] = header, header
				work = append(work, predecessors[node]...)
			}
		}
	}
	return s, enclosing, isHeader
}

// partition is a union-find forest. A set's representative links to itself.
type partition []int32

func (p partition) find(node int32) int32 {
	for p[node] != node {
		p[node] = p[p[node]]
		node = p[node]
	}
	return node
}
