package mutate

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"strconv"
)

// Hints are constants that bear on one place in a program: the values that trigger its error, its buffers' sizes, and
// what it compares with. The likeliest come first.
type Hints struct {
	Numbers []int64
	Texts   []string
}

const mostHints = 48

// AddNumber leaves out repeats, and what there is no room for.
func (h *Hints) AddNumber(n int64) {
	if len(h.Numbers) < mostHints && !slices.Contains(h.Numbers, n) {
		h.Numbers = append(h.Numbers, n)
	}
}

// AddText is like AddNumber.
func (h *Hints) AddText(text string) {
	if len(h.Texts) < mostHints && text != "" && len(text) <= LongestToken && !slices.Contains(h.Texts, text) {
		h.Texts = append(h.Texts, text)
	}
}

// Learn adds the hints as tokens: each number in digits, and in bytes unless chance would find it.
func (d *Dictionary) Learn(h Hints) {
	for _, text := range h.Texts {
		d.learn([]byte(text))
	}
	for _, n := range h.Numbers {
		if d.learn(strconv.AppendInt(nil, n, 10)); n > 255 {
			d.learn(binary.LittleEndian.AppendUint64(nil, uint64(n))[:(bits.Len64(uint64(n))+7)/8])
		}
	}
}

// followHint makes one change that the parent's hints suggest.
func (h *Havoc) followHint() {
	hints := h.parent.Hints
	switch choice := h.Rand.Below(8); {
	case choice == 0 && len(hints.Texts) > 0:
		from, to := wordAt(h.data, h.place())
		h.replace(from, pick(h.Rand, []int{from, to}), []byte(pick(h.Rand, hints.Texts)))
	case choice < 5:
		h.lengthen(h.hinted())
	case h.format == textFormat:
		from, to := runAt(h.data, h.next(isDigit), isDigit)
		h.replace(from, to, strconv.AppendInt(nil, h.hinted(), 10))
	default:
		field, bigEndian := h.field()
		writeNumber(field, uint64(h.hinted()), bigEndian)
	}
}

// hinted gives a number at or just past a hint, or a power of two: a buffer's size is often no constant nearby.
func (h *Havoc) hinted() int64 {
	n := int64(1) << (2 + h.Rand.Below(11))
	if numbers := h.parent.Hints.Numbers; len(numbers) > 0 && !h.Rand.OneIn(4) {
		n = numbers[h.Rand.Below(1+h.Rand.Below(len(numbers)))]
	}
	return n + pick(h.Rand, []int64{0, 0, 0, 1, 1, -1, 2, n})
}

// lengthen makes a word so long, or repeats a short part so often.
func (h *Havoc) lengthen(n int64) {
	const longest = 1 << 14
	if n < 2 || n > longest {
		n = int64(1 + h.Rand.Below(300))
	}
	at := h.place()
	from, to := wordAt(h.data, at)
	switch h.Rand.Below(3) {
	case 0:
		h.replace(at, at, bytes.Repeat(h.data[at:at+1], max(1, int(n)-(to-from))))
	case 1:
		h.replace(at, at, bytes.Repeat([]byte{pick(h.Rand, []byte{h.data[at], 'a', '1'})}, int(n)))
	default:
		from, to = h.wordsAt(h.data, at)
		h.replace(from, from, bytes.Repeat(h.data[from:to], min(int(n), 1+longest/(to-from))))
	}
}
