package mutate

import "slices"

// Edit replaces Length bytes at At.
type Edit struct {
	At, Length int
	With       []byte
}

// Apply appends the edited input to into.
func (e Edit) Apply(into, input []byte) []byte {
	return append(append(append(into, input[:e.At]...), e.With...), input[e.At+e.Length:]...)
}

// Deterministic lists AFL's fixed changes at one place of an input: bit flips, byte flips, small sums, limits in every width
// and order, and the user's tokens.
func Deterministic(input []byte, at int, tokens [][]byte) (edits []Edit) {
	const mostAdded = 16
	tried := map[string]bool{}
	try := func(width int, bigEndian bool, change func(uint64) uint64) {
		if at+width > len(input) {
			return
		}
		field := slices.Clone(input[at : at+width])
		writeNumber(field, change(readNumber(field, bigEndian)), bigEndian)
		// A change that spares the first byte belongs to a later place, and one that spares the last is a narrower one.
		for len(field) > 0 && field[len(field)-1] == input[at+len(field)-1] {
			field = field[:len(field)-1]
		}
		if len(field) > 0 && (field[0] != input[at] || width > 1 && !bigEndian) && !tried[string(field)] {
			tried[string(field)], edits = true, append(edits, Edit{at, len(field), field})
		}
	}
	for bit := range 8 {
		for _, run := range []uint64{1, 3, 15} {
			try(2, false, func(n uint64) uint64 { return n ^ run<<bit })
			try(1, false, func(n uint64) uint64 { return n ^ run<<bit })
		}
	}
	for _, width := range []int{1, 2, 4} {
		try(width, false, func(n uint64) uint64 { return ^n })
		for _, bigEndian := range []bool{false, true} {
			for step := uint64(1); step <= mostAdded; step++ {
				try(width, bigEndian, func(n uint64) uint64 { return n + step })
				try(width, bigEndian, func(n uint64) uint64 { return n - step })
			}
			for _, limit := range limits {
				if limit >= -1<<(8*width-1) && limit < 1<<(8*width) {
					try(width, bigEndian, func(uint64) uint64 { return uint64(limit) })
				}
			}
		}
	}
	for _, token := range tokens {
		edits = append(edits, Edit{at, min(len(token), len(input)-at), token}, Edit{at, 0, token})
	}
	return edits
}
