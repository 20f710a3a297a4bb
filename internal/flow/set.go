package flow

import (
	"iter"
	"math/bits"
	"slices"
)

// Set is a set of small non-negative integers. The zero value is empty.
type Set []uint64

// NewSet returns an empty set with room for the integers below limit.
func NewSet(limit int) Set { return make(Set, wordsFor(limit)) }

func wordsFor(limit int) int { return (limit + 63) / 64 }

// Has reports whether i is in the set. Any i may be asked for.
func (s Set) Has(i int32) bool {
	word := uint32(i) / 64
	return int(word) < len(s) && s[word]&(1<<(uint32(i)%64)) != 0
}

// Add inserts i, for which the set must have room.
func (s Set) Add(i int32) { s[i/64] |= 1 << (i % 64) }

// Remove takes out i, for which the set must have room.
func (s Set) Remove(i int32) { s[i/64] &^= 1 << (i % 64) }

// Len is the number of elements.
func (s Set) Len() int {
	count := 0
	for _, word := range s {
		count += bits.OnesCount64(word)
	}
	return count
}

// All yields the elements in rising order.
func (s Set) All() iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(int32(i*64 + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// Covers reports whether every element of other is in s.
func (s Set) Covers(other Set) bool {
	for i, word := range other {
		if word != 0 && (i >= len(s) || word&^s[i] != 0) {
			return false
		}
	}
	return true
}

// addAll inserts the elements of other, for which s must have room.
func (s Set) addAll(other Set) {
	for i, word := range other {
		s[i] |= word
	}
}

// union joins two sets without changing either. It returns one of them if it can.
func union(a, b Set) Set {
	switch {
	case a.Covers(b):
		return a
	case b.Covers(a):
		return b
	case len(a) < len(b):
		a, b = b, a
	}
	both := slices.Clone(a)
	both.addAll(b)
	return both
}
