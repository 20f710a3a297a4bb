package graph

import "slices"

// None stands for no node and no loop.
const None int32 = -1

// search is the record of a depth-first search.
type search struct {
	preorder, postorder []int32
	number              []int32 // per node: its index in preorder, or None if not reached
	parent              []int32 // per node: its parent in the search tree, or None
}

// depthFirst searches from each root in turn. It takes a node's successors last
// to first, so that reverse postorder lists them first to last. If finish is not
// nil, it is called for each node once all of that node's edges are followed.
func depthFirst(successors [][]int32, roots []int32, finish func(s *search, node int32)) *search {
	count := len(successors)
	s := &search{
		preorder:  make([]int32, 0, count),
		postorder: make([]int32, 0, count),
		number:    filled(count, None),
		parent:    filled(count, None),
	}
	remaining := make([]int32, count)
	enter := func(node int32) {
		s.number[node] = int32(len(s.preorder))
		s.preorder = append(s.preorder, node)
		remaining[node] = int32(len(successors[node]))
	}
	for _, node := range roots {
		if s.number[node] != None {
			continue
		}
		enter(node)
		for node != None {
			if remaining[node] == 0 {
				s.postorder = append(s.postorder, node)
				if finish != nil {
					finish(s, node)
				}
				node = s.parent[node]
				continue
			}
			remaining[node]--
			if next := successors[node][remaining[node]]; s.number[next] == None {
				s.parent[next] = node
				enter(next)
				node = next
			}
		}
	}
	return s
}

// entry is the list of roots for a search from node 0.
func entry(successors [][]int32) []int32 {
	if len(successors) == 0 {
		return nil
	}
	return []int32{0}
}

// Postorder lists the nodes that the roots reach, each after its successors
// except where an edge closes a cycle.
func Postorder(successors [][]int32, roots []int32) []int32 {
	return depthFirst(successors, roots, nil).postorder
}

// ReversePostorder lists the nodes that the entry reaches, each before its
// successors except where an edge closes a cycle.
func ReversePostorder(successors [][]int32) []int32 {
	order := Postorder(successors, entry(successors))
	slices.Reverse(order)
	return order
}

// Reverse turns every edge round, which gives each node's predecessors in rising order.
func Reverse(successors [][]int32) [][]int32 {
	degree, edges := make([]int, len(successors)), 0
	for _, targets := range successors {
		edges += len(targets)
		for _, to := range targets {
			degree[to]++
		}
	}
	reversed, space := make([][]int32, len(successors)), make([]int32, edges)
	for node, size := range degree {
		reversed[node], space = space[:0:size], space[size:]
	}
	for from, targets := range successors {
		for _, to := range targets {
			reversed[to] = append(reversed[to], int32(from))
		}
	}
	return reversed
}

func filled(count int, value int32) []int32 {
	list := make([]int32, count)
	for i := range list {
		list[i] = value
	}
	return list
}

func identity(count int) []int32 {
	list := make([]int32, count)
	for i := range list {
		list[i] = int32(i)
	}
	return list
}
