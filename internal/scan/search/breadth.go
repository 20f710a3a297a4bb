package search

import (
	"container/heap"
	"slices"
)

// Breadth runs a point only when all paths to it have arrived, so that they can be merged.
type Breadth[S any] struct{ queue queue[S] }

// Add implements Searcher.
func (b *Breadth[S]) Add(at *Point[S], state S) {
	at.Waiting = append(at.Waiting, state)
	if !at.queued {
		at.queued = true
		heap.Push(&b.queue, at)
	}
}

// Next implements Searcher.
func (b *Breadth[S]) Next() (*Point[S], []S) {
	for len(b.queue) > 0 {
		at := b.queue[0]
		heap.Pop(&b.queue)
		states := at.Waiting
		at.Waiting, at.queued = nil, false
		if len(states) > 0 {
			return at, states
		}
	}
	return nil, nil
}

type queue[S any] []*Point[S]

func (q *queue[S]) Len() int           { return len(*q) }
func (q *queue[S]) Less(i, j int) bool { return slices.Compare((*q)[i].Rank, (*q)[j].Rank) < 0 }
func (q *queue[S]) Swap(i, j int)      { (*q)[i], (*q)[j] = (*q)[j], (*q)[i] }

func (q *queue[S]) Push(x any) {
	if at, ok := x.(*Point[S]); ok {
		*q = append(*q, at)
	}
}

func (q *queue[S]) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
