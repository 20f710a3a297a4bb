package graph

import (
	"math"
	"slices"
)

// PathCover returns the fewest paths from the entry to a node without successors
// that together visit every needed node that is reachable. Paths may share nodes.
// The graph should be acyclic: an edge that closes a cycle is left out.
//
// It finds a minimum flow with a lower bound of one on each needed node, which
// solves the usual bipartite matching without building the transitive closure.
func PathCover(successors [][]int32, needed []bool) [][]int32 {
	order := ReversePostorder(successors)
	if len(order) == 0 {
		return nil
	}
	n := newNetwork(successors, order, needed)
	for _, node := range order {
		if needed[node] && n.arcs[n.through[node]].flow == 0 {
			n.addPathThrough(node)
		}
	}
	for n.reduce() {
		continue
	}
	var paths [][]int32
	for n.arcs[n.through[0]].flow > 0 {
		paths = append(paths, n.takePath())
	}
	return paths
}

// network splits each node into the vertices 2×node and 2×node+1, so that the
// arc between them can carry the node's lower bound. Vertex 0 is the source.
type network struct {
	arcs     []arc
	out, in  [][]int32 // per vertex: its arcs
	through  []int32   // per node: the arc between its vertices
	sink     int32
	cameBy   []int32 // per vertex: the arc by which reduce reached it
	frontier []int32
}

type arc struct {
	from, to    int32
	flow, lower int32
}

func newNetwork(successors [][]int32, order []int32, needed []bool) *network {
	count := len(successors)
	n := &network{
		out:     make([][]int32, 2*count+1),
		in:      make([][]int32, 2*count+1),
		cameBy:  make([]int32, 2*count+1),
		through: filled(count, None),
		sink:    int32(2 * count),
	}
	for _, node := range order {
		n.through[node] = n.connect(2*node, 2*node+1)
		if needed[node] {
			n.arcs[n.through[node]].lower = 1
		}
		for _, next := range successors[node] {
			if n.through[next] == None {
				n.connect(2*node+1, 2*next)
			}
		}
		if len(n.out[2*node+1]) == 0 {
			n.connect(2*node+1, n.sink)
		}
	}
	return n
}

func (n *network) connect(from, to int32) int32 {
	index := int32(len(n.arcs))
	n.arcs = append(n.arcs, arc{from: from, to: to})
	n.out[from] = append(n.out[from], index)
	n.in[to] = append(n.in[to], index)
	return index
}

// addPathThrough sends one more unit through node. Onwards it takes the least
// used arcs, which tends to cover other nodes and leaves reduce less to do.
func (n *network) addPathThrough(node int32) {
	for vertex := 2 * node; vertex != 0; {
		a := &n.arcs[n.in[vertex][0]]
		a.flow++
		vertex = a.from
	}
	for vertex := 2 * node; vertex != n.sink; {
		a := &n.arcs[slices.MinFunc(n.out[vertex], func(x, y int32) int {
			return int(n.arcs[x].flow - n.arcs[y].flow)
		})]
		a.flow++
		vertex = a.to
	}
}

// reduce pushes flow back from the sink to the source, and reports whether it
// could. Going against an arc spends its surplus; going along one is always allowed.
func (n *network) reduce() bool {
	for vertex := range n.cameBy {
		n.cameBy[vertex] = None
	}
	n.frontier = append(n.frontier[:0], n.sink)
	visit := func(vertex, by int32) {
		if vertex != n.sink && n.cameBy[vertex] == None {
			n.cameBy[vertex] = by
			n.frontier = append(n.frontier, vertex)
		}
	}
	for i := 0; i < len(n.frontier) && n.cameBy[0] == None; i++ {
		for _, index := range n.in[n.frontier[i]] {
			if a := n.arcs[index]; a.flow > a.lower {
				visit(a.from, index)
			}
		}
		for _, index := range n.out[n.frontier[i]] {
			visit(n.arcs[index].to, index)
		}
	}
	if n.cameBy[0] == None {
		return false
	}
	amount := int32(math.MaxInt32)
	n.retrace(func(a *arc, against bool) {
		if against {
			amount = min(amount, a.flow-a.lower)
		}
	})
	n.retrace(func(a *arc, against bool) {
		if against {
			a.flow -= amount
		} else {
			a.flow += amount
		}
	})
	return true
}

// retrace visits the arcs of the route that reduce found.
func (n *network) retrace(visit func(a *arc, against bool)) {
	for vertex := int32(0); vertex != n.sink; {
		a := &n.arcs[n.cameBy[vertex]]
		visit(a, a.from == vertex)
		vertex = a.from + a.to - vertex
	}
}

// takePath removes one unit of flow and returns the nodes that it passed.
func (n *network) takePath() []int32 {
	var path []int32
	for vertex := int32(0); vertex != n.sink; {
		if vertex%2 == 0 {
			path = append(path, vertex/2)
		}
		for n.arcs[n.out[vertex][0]].flow == 0 {
			n.out[vertex] = n.out[vertex][1:]
		}
		a := &n.arcs[n.out[vertex][0]]
		a.flow--
		vertex = a.to
	}
	return path
}
