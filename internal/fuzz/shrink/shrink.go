// Package shrink makes an input smaller and plainer for as long as it keeps some property.
package shrink

import (
	"bytes"
	"slices"
)

// Verdict is what a test says of a candidate.
type Verdict int

// The verdicts. After Stop, the best so far is the result.
const (
	Lost Verdict = iota
	Kept
	Stop
)

// Pass removes blocks of halving size, down to smallest. The test is also told which items the candidate lacks.
func Pass[T any](items []T, smallest int, test func(candidate []T, from, to int) Verdict) (result []T, stopped bool) {
	for size := (len(items) + 1) / 2; len(items) > 0; size = (size + 1) / 2 {
		// From the end, since what follows the last item that matters is the likeliest to go.
		for to := len(items); to > 0; to -= size {
			from := max(0, to-size)
			candidate := slices.Concat(items[:from], items[to:])
			switch test(candidate, from, to) {
			case Kept:
				items = candidate
			case Stop:
				return items, true
			}
		}
		if size <= max(1, smallest) {
			break
		}
	}
	return items, false
}

// Items removes items until no single one can go.
func Items[T any](items []T, test func(candidate []T) Verdict) (result []T, stopped bool) {
	for before := -1; before != len(items) && !stopped; {
		before = len(items)
		items, stopped = Pass(items, 1, func(candidate []T, _, _ int) Verdict { return test(candidate) })
	}
	return items, stopped
}

// Bytes removes what it can, and then turns the bytes whose value does not matter into '0'.
func Bytes(input []byte, test func(candidate []byte) Verdict) []byte {
	input, stopped := Items(input, test)
	for size := len(input); size > 0 && !stopped; size /= 2 {
		for from := 0; from < len(input) && !stopped; from += size {
			candidate := slices.Clone(input)
			if copy(candidate[from:], bytes.Repeat([]byte("0"), size)); bytes.Equal(candidate, input) {
				continue
			}
			verdict := test(candidate)
			if stopped = verdict == Stop; verdict == Kept {
				input = candidate
			}
		}
	}
	return input
}
