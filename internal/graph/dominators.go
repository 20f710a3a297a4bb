package graph

import "slices"

// DominatorTree says which nodes lie on every path from the entry to another.
type DominatorTree struct {
	// Parent is each node's immediate dominator: None for the entry and for unreachable nodes.
	Parent []int32
	// A node's subtree is numbered first[node] to first[node]+size[node]-1.
	first, size []int32
}

// Dominates reports whether b is reachable and every path to it visits a.
func (t *DominatorTree) Dominates(a, b int32) bool {
	return t.size[b] > 0 && t.first[a] <= t.first[b] && t.first[b] < t.first[a]+t.size[a]
}

// Dominators builds the dominator tree, by the method of Lengauer and Tarjan.
func Dominators(successors [][]int32) *DominatorTree {
	s := depthFirst(successors, entry(successors), nil)
	count := len(successors)
	t := &DominatorTree{
		Parent: immediateDominators(s, Reverse(successors)),
		first:  make([]int32, count),
		size:   make([]int32, count),
	}
	// A dominator precedes what it dominates in the search's preorder.
	for _, node := range slices.Backward(s.preorder) {
		t.size[node]++
		if parent := t.Parent[node]; parent != None {
			t.size[parent] += t.size[node]
		}
	}
	taken := make([]int32, count)
	for _, node := range s.preorder {
		if parent := t.Parent[node]; parent != None {
			t.first[node] = t.first[parent] + 1 + taken[parent]
			taken[parent] += t.size[node]
		}
	}
	return t
}

func immediateDominators(s *search, predecessors [][]int32) []int32 {
	count := len(predecessors)
	dominator := filled(count, None)
	forest := linkForest{ancestor: filled(count, None), best: identity(count), semi: slices.Clone(s.number)}
	// Linked lists of the nodes that have the same semidominator.
	bucket, nextInBucket := filled(count, None), make([]int32, count)
	for _, node := range slices.Backward(s.preorder) {
		parent := s.parent[node]
		if parent == None {
			break
		}
		for _, from := range predecessors[node] {
			if s.number[from] != None {
				forest.semi[node] = min(forest.semi[node], forest.semi[forest.lowest(from)])
			}
		}
		semidominator := s.preorder[forest.semi[node]]
		nextInBucket[node], bucket[semidominator] = bucket[semidominator], node
		forest.ancestor[node] = parent
		for waiting := bucket[parent]; waiting != None; waiting = nextInBucket[waiting] {
			dominator[waiting] = parent
			if lowest := forest.lowest(waiting); forest.semi[lowest] < forest.semi[waiting] {
				dominator[waiting] = lowest
			}
		}
		bucket[parent] = None
	}
	for _, node := range s.preorder {
		if d := dominator[node]; d != None && d != s.preorder[forest.semi[node]] {
			dominator[node] = dominator[d]
		}
	}
	return dominator
}

// linkForest is the part of the search tree that is processed, with its paths compressed.
type linkForest struct {
	ancestor, best []int32
	semi           []int32 // per node: the preorder number of its semidominator
	path           []int32
}

// lowest returns the node with the least semidominator on the way from node to its root.
func (f *linkForest) lowest(node int32) int32 {
	f.path = f.path[:0]
	for n := node; f.ancestor[n] != None && f.ancestor[f.ancestor[n]] != None; n = f.ancestor[n] {
		f.path = append(f.path, n)
	}
	for _, n := range slices.Backward(f.path) {
		above := f.ancestor[n]
		if f.semi[f.best[above]] < f.semi[f.best[n]] {
			f.best[n] = f.best[above]
		}
		f.ancestor[n] = f.ancestor[above]
	}
	return f.best[node]
}
