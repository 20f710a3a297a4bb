// Package search decides the order in which the paths of a function are followed.
package search

// Point is a basic block in one iteration of each loop around it. Execution only moves on to points of higher rank.
type Point[S any] struct {
	// Rank is compared element by element.
	Rank  []int32
	Block int32
	// Waiting are the states that have arrived and not yet been run.
	Waiting []S
	// Admitted counts those that have been.
	Admitted int

	queued bool
}

// Searcher hands out the states that wait to be run.
type Searcher[S any] interface {
	// Add says that a state has arrived at a point.
	Add(at *Point[S], state S)
	// Next returns states that wait at one point, or a nil point when there are none.
	Next() (*Point[S], []S)
}
