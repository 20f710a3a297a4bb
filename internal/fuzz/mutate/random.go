// Package mutate makes new inputs from old ones. It runs nothing: the fuzzer tells it what was found.
package mutate

import (
	"math/bits"
	"slices"
)

// Rand is a generator small enough to be inlined: at a million inputs a second, that shows. Any value is a seed.
type Rand uint64

// Bits gives 64 random bits.
func (r *Rand) Bits() uint64 {
	*r += 0xa0761d6478bd642f
	high, low := bits.Mul64(uint64(*r), uint64(*r)^0xe7037ed1a0b428db)
	return high ^ low
}

// Below gives a number from 0 to n-1, or 0 if n is 0.
func (r *Rand) Below(n int) int {
	high, _ := bits.Mul64(r.Bits(), uint64(n))
	return int(high)
}

// OneIn is true once in n times.
func (r *Rand) OneIn(n int) bool { return r.Below(n) == 0 }

// Fraction gives a number from 0 up to 1.
func (r *Rand) Fraction() float64 { return float64(r.Bits()>>11) / (1 << 53) }

func pick[T any](r *Rand, items []T) T { return items[r.Below(len(items))] }

// Blind sets, inserts and removes random bytes, and knows nothing of the target. It reuses data's room.
func Blind(r *Rand, data, input []byte, longest int) []byte {
	data = append(data[:0], input...)
	for range 1 + r.Below(8) {
		switch at, choice := r.Below(len(data)), r.Below(4); {
		case len(data) == 0 || choice == 0 && len(data) < longest:
			data = slices.Insert(data, r.Below(len(data)+1), byte(r.Bits()))
		case choice == 1:
			data = slices.Delete(data, at, at+1)
		default:
			data[at] = byte(r.Bits())
		}
	}
	return data
}
