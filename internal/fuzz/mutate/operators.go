package mutate

import (
	"bytes"
	"slices"
	"strconv"
)

const binaryFormat, textFormat = 0, 1

// operator is one kind of change, to data that is not empty. Its priors are its weights for each format, before any is learned.
type operator struct {
	apply  func(*Havoc)
	priors [2]float64
}

func operators() []operator {
	return []operator{
		{flipBit, [2]float64{3, 1}},
		{setByte, [2]float64{4, 1}},
		{setCharacter, [2]float64{0.5, 3}},
		{setSmall, [2]float64{3, 0.1}},
		{setLimit, [2]float64{4, 0.3}},
		{addSmall, [2]float64{4, 1}},
		{fill, [2]float64{1, 0.3}},
		{insertBytes, [2]float64{0.7, 1}},
		{insertCharacter, [2]float64{0.3, 3}},
		{remove, [2]float64{1, 2}},
		{cutEnd, [2]float64{0.2, 0.5}},
		{swapBytes, [2]float64{0.5, 0.5}},
		{copyOver, [2]float64{2, 1}},
		{copyIn, [2]float64{0.7, 2}},
		{repeat, [2]float64{0.3, 1}},
		{spliceOver, [2]float64{1, 1}},
		{spliceInPlace, [2]float64{2, 0.3}},
		{spliceIn, [2]float64{0.5, 2}},
		{spliceTail, [2]float64{0.5, 1}},
		{tokenOver, [2]float64{2, 1}},
		{tokenIn, [2]float64{0.5, 2}},
		{tokenForWord, [2]float64{0.5, 3}},
		{changeNumber, [2]float64{0.1, 1}},
		{spliceWords, [2]float64{0.1, 3}},
		{removeWords, [2]float64{0.1, 1}},
		{spliceLine, [2]float64{0.1, 1}},
	}
}

// limits are the values at which programs tend to go wrong.
var limits = [...]int64{0, 1, -1, 16, 32, 64, 100, 127, 128, 255, 256, 512, 1000, 1024, 4096, 32767, 32768, 65535, 65536, -2, -128, -129,
	-32768, -32769, 1<<31 - 1, 1 << 31, 1<<32 - 1, 1 << 32, 1<<63 - 1, -1 << 63}

func readNumber(field []byte, bigEndian bool) (n uint64) {
	for i, b := range field {
		if bigEndian {
			i = len(field) - 1 - i
		}
		n |= uint64(b) << (8 * i)
	}
	return n
}

func writeNumber(field []byte, n uint64, bigEndian bool) {
	for i := range field {
		field[i] = byte(n >> (8 * i))
	}
	if bigEndian {
		slices.Reverse(field)
	}
}

// field gives 1, 2, 4 or 8 bytes, often aligned, and their order.
func (h *Havoc) field() (field []byte, bigEndian bool) {
	at, size := h.place(), 1<<pick(h.Rand, []int{0, 0, 0, 1, 1, 2, 2, 3})
	if h.Rand.OneIn(2) {
		at &= -size
	}
	return h.data[at:min(at+size, len(h.data))], h.Rand.OneIn(3)
}

func flipBit(h *Havoc) { h.data[h.place()] ^= 1 << h.Rand.Below(8) }

func setByte(h *Havoc) { h.data[h.place()] ^= byte(1 + h.Rand.Below(255)) }

func (h *Havoc) character() byte {
	if other := h.other(); len(other) > 0 && h.Rand.OneIn(2) {
		return pick(h.Rand, other)
	}
	return byte(' ' + h.Rand.Below(95))
}

func setCharacter(h *Havoc) { h.data[h.place()] = h.character() }

func insertCharacter(h *Havoc) {
	at := h.gap()
	h.replace(at, at, []byte{h.character()})
}

// setSmall tries what might be a count, a tag, or an offset in the input.
func setSmall(h *Havoc) {
	field, order := h.field()
	writeNumber(field, uint64(h.Rand.Below(pick(h.Rand, []int{8, 32, 256, len(h.data) + 2}))), order)
}

func setLimit(h *Havoc) {
	field, order := h.field()
	writeNumber(field, uint64(pick(h.Rand, limits[:])), order)
}

func addSmall(h *Havoc) {
	field, order := h.field()
	step := 1 + h.Rand.Below(pick(h.Rand, []int{2, 8, 35}))
	writeNumber(field, readNumber(field, order)+uint64(step*(1-2*h.Rand.Below(2))), order)
}

func (h *Havoc) filler() byte {
	if len(h.data) > 0 && h.Rand.OneIn(2) {
		return h.data[h.place()]
	}
	return pick(h.Rand, []byte{0, 0xff, byte(h.Rand.Bits()), byte(h.Rand.Bits())})
}

func fill(h *Havoc) {
	at, b := h.place(), h.filler()
	for i := range h.length(len(h.data) - at) {
		h.data[at+i] = b
	}
}

func insertBytes(h *Havoc) {
	at, n, b, varies := h.gap(), h.length(max(1, h.Longest-len(h.data))), h.filler(), h.Rand.OneIn(2)
	h.data = slices.Grow(h.data, n)[:len(h.data)+n]
	copy(h.data[at+n:], h.data[at:])
	for i := range n {
		if h.data[at+i] = b; varies {
			b = byte(h.Rand.Bits())
		}
	}
}

func remove(h *Havoc) {
	at := h.place()
	h.replace(at, at+h.length(len(h.data)-at), nil)
}

func cutEnd(h *Havoc) { h.data = h.data[:h.place()] }

func swapBytes(h *Havoc) {
	a, b := h.place(), h.place()
	h.data[a], h.data[b] = h.data[b], h.data[a]
}

func copyOver(h *Havoc) { copy(h.data[h.place():], h.block(h.data)) }

func copyIn(h *Havoc) {
	at := h.gap()
	h.replace(at, at, h.block(h.data))
}

// repeat makes lists long and nesting deep.
func repeat(h *Havoc) {
	at := h.place()
	part := h.data[at : at+1+h.Rand.Below(min(8, len(h.data)-at))]
	h.replace(at, at, bytes.Repeat(part, h.length(h.Longest/len(part))))
}

func spliceOver(h *Havoc) { copy(h.data[h.place():], h.block(h.other())) }

// spliceInPlace takes a field or a record from an input of the same layout.
func spliceInPlace(h *Havoc) {
	at, other := h.place(), h.other()
	if at < len(other) {
		copy(h.data[at:], other[at:min(len(other), at+4*h.length(len(other)))])
	}
}

func spliceIn(h *Havoc) {
	at := h.gap()
	h.replace(at, at, h.block(h.other()))
}

func spliceTail(h *Havoc) {
	at, other := h.gap(), h.other()
	from := h.Rand.Below(len(other))
	if at < len(other) && h.format == binaryFormat {
		from = at
	}
	h.replace(at, len(h.data), other[from:])
}

func tokenOver(h *Havoc) { copy(h.data[h.place():], h.Dictionary.pick(h.Rand)) }

func tokenIn(h *Havoc) {
	at := h.gap()
	if h.Rand.OneIn(2) {
		at, _ = wordAt(h.data, h.place())
	}
	h.replace(at, at, h.Dictionary.pick(h.Rand))
}

func isDigit(b byte) bool { return b-'0' < 10 }

func isLetter(b byte) bool { return b|0x20-'a' < 26 || b == '_' || isDigit(b) }

// wordAt gives the bounds of the word at an index, or of the one other character there. It looks only so far.
func wordAt(data []byte, at int) (from, to int) { return runAt(data, at, isLetter) }

func runAt(data []byte, at int, belongs func(byte) bool) (from, to int) {
	const furthest = 64
	from, to = at, at+1
	for belongs(data[at]) && from > max(0, at-furthest) && belongs(data[from-1]) {
		from--
	}
	for belongs(data[at]) && to < min(len(data), at+furthest) && belongs(data[to]) {
		to++
	}
	return from, to
}

// wordsAt gives the bounds of a few words, from the one at an index on.
func (h *Havoc) wordsAt(data []byte, at int) (from, to int) {
	from, to = wordAt(data, at)
	for more := h.Rand.Below(1 << h.Rand.Below(5)); more > 0 && to < len(data); more-- {
		_, to = wordAt(data, to)
	}
	return from, to
}

// next gives the first index from a random place on whose byte passes a test, or else that place.
func (h *Havoc) next(passes func(byte) bool) int {
	at := h.place()
	return at + max(0, slices.IndexFunc(h.data[at:min(len(h.data), at+256)], passes))
}

func tokenForWord(h *Havoc) {
	from, to := wordAt(h.data, h.next(isLetter))
	h.replace(from, to, h.Dictionary.pick(h.Rand))
}

func changeNumber(h *Havoc) {
	from, to := runAt(h.data, h.next(isDigit), isDigit)
	var n int64
	for _, digit := range h.data[from:to] {
		n = n*10 + int64(digit-'0')
	}
	n = pick(h.Rand, []int64{n + 1, n - 1, n * 2, n / 2, -n, int64(h.Rand.Below(20)), int64(h.Rand.Below(1000)), pick(h.Rand, limits[:]), pick(h.Rand, limits[:])})
	var text [32]byte
	number := strconv.AppendInt(text[:0], n, 10)
	if h.Rand.OneIn(8) {
		number = append(number, pick(h.Rand, []string{".5", ".0", "e9", "e-400", "e400"})...)
	}
	h.replace(from, to, number)
}

// spliceWords prefers to take from where the same character comes before, as that is often the same place in the grammar.
func spliceWords(h *Havoc) {
	from, to := h.wordsAt(h.data, h.place())
	if h.Rand.OneIn(2) {
		to = from
	}
	other := h.other()
	at := h.Rand.Below(len(other))
	if from > 0 && !h.Rand.OneIn(4) {
		at += bytes.IndexByte(other[at:len(other)-1], h.data[from-1]) + 1
	}
	start, end := h.wordsAt(other, at)
	h.replace(from, to, other[start:end])
}

func removeWords(h *Havoc) {
	from, to := h.wordsAt(h.data, h.place())
	h.replace(from, to, nil)
}

func lineAt(data []byte, at int) (from, to int) {
	from, to = bytes.LastIndexByte(data[:at], '\n')+1, len(data)
	if end := bytes.IndexByte(data[at:], '\n'); end >= 0 {
		to = at + end + 1
	}
	return from, to
}

func spliceLine(h *Havoc) {
	from, to := lineAt(h.data, h.place())
	other := h.other()
	start, end := lineAt(other, h.Rand.Below(len(other)))
	h.replace(from, pick(h.Rand, []int{from, to}), other[start:end])
}
