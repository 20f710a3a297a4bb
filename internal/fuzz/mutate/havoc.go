package mutate

import (
	"math/bits"
	"slices"
)

// Parent is an input to mutate, with what is known of it.
type Parent struct {
	Data []byte
	// Hot are places that matter more than others: where it differs from its own parent, and what it was seen to compare.
	Hot []int32
	// Others are inputs to splice with.
	Others [][]byte
	// Hints is nil unless it was chosen for being near a suspect.
	Hints *Hints
}

// Recipe tells how a mutant was made.
type Recipe struct {
	operators uint32
	depth     uint8
}

// Havoc stacks random changes, and learns which kinds, and how many at a time, pay on this target. It is for one goroutine.
type Havoc struct {
	Rand       *Rand
	Dictionary *Dictionary
	// Longest bounds a mutant. Reach bounds what one change usually adds, and grows while nothing is found.
	Longest, Reach int

	operators []operator
	// Text and binary inputs are learned apart.
	kinds, depths [2]*bandit
	format        int
	made          int

	parent Parent
	data   []byte
	spare  []byte
}

// NewHavoc makes a mutator.
func NewHavoc(r *Rand, dictionary *Dictionary, longest int) *Havoc {
	h := &Havoc{Rand: r, Dictionary: dictionary, Longest: longest, Reach: 32, operators: operators()}
	for format := range h.kinds {
		var priors []float64
		for _, o := range h.operators {
			priors = append(priors, o.priors[format])
		}
		h.kinds[format], h.depths[format] = newBandit(priors), newBandit([]float64{4, 4, 3, 2, 1, 0.5})
	}
	return h
}

// Start chooses the parent of the next mutants.
func (h *Havoc) Start(parent Parent) {
	h.parent, h.format = parent, binaryFormat
	if IsText(parent.Data) {
		h.format = textFormat
	}
	if h.made > 500 {
		h.made = 0
		h.kinds[h.format].update()
		h.depths[h.format].update()
	}
}

// Next gives a mutant, which lasts until the next call.
func (h *Havoc) Next() ([]byte, Recipe) {
	kinds, depths := h.kinds[h.format], h.depths[h.format]
	recipe := Recipe{depth: uint8(depths.choose(h.Rand))}
	h.data = append(h.data[:0], h.parent.Data...)
	// More changes than a short input has bytes leave nothing of it.
	changes := min(1<<recipe.depth, 2+len(h.data)/2)
	if h.parent.Hints != nil && len(h.data) > 0 && h.Rand.OneIn(3) {
		h.followHint()
		changes = h.Rand.Below(2)
	}
	for range changes {
		choice := kinds.choose(h.Rand)
		if len(h.data) == 0 {
			insertBytes(h)
		}
		h.operators[choice].apply(h)
		recipe.operators |= 1 << choice
	}
	h.made++
	h.account(recipe, kinds.uses, depths.uses)
	return h.data[:min(len(h.data), h.Longest)], recipe
}

// Reward credits the recipe of one of the present parent's mutants with a find.
func (h *Havoc) Reward(recipe Recipe) {
	h.account(recipe, h.kinds[h.format].finds, h.depths[h.format].finds)
}

func (h *Havoc) account(recipe Recipe, kinds, depths []float64) {
	depths[recipe.depth]++
	share := 1 / float64(bits.OnesCount32(recipe.operators))
	for rest := recipe.operators; rest != 0; rest &= rest - 1 {
		kinds[bits.TrailingZeros32(rest)] += share
	}
}

// IsText reports whether an input starts with little but printable characters.
func IsText(data []byte) bool {
	start, odd := data[:min(len(data), 256)], 0
	for _, b := range start {
		if b > '~' || b < ' ' && b != '\n' && b != '\t' && b != '\r' {
			odd++
		}
	}
	return odd*6 <= len(start)
}

// place gives an index of the data, which is not empty.
func (h *Havoc) place() int {
	if len(h.parent.Hot) > 0 && h.Rand.OneIn(2) {
		if at := int(pick(h.Rand, h.parent.Hot)); at < len(h.data) {
			if h.Rand.OneIn(2) {
				return at
			}
			return min(max(at+h.Rand.Below(17)-6, 0), len(h.data)-1)
		}
	}
	return h.Rand.Below(len(h.data))
}

// gap gives a place to insert at.
func (h *Havoc) gap() int {
	if len(h.data) == 0 {
		return 0
	}
	return h.place() + h.Rand.Below(2)
}

// length gives a block's length from 1 to most, and usually a short one.
func (h *Havoc) length(most int) int {
	switch h.Rand.Below(16) {
	case 0:
		most = min(most, h.Reach<<h.Rand.Below(5))
	case 1, 2, 3, 4:
		most = min(most, h.Reach)
	default:
		most = min(most, 8)
	}
	return 1 + h.Rand.Below(most)
}

// replace puts bytes, which may be part of the data, in the place of data[from:to].
func (h *Havoc) replace(from, to int, with []byte) {
	if len(h.data)-(to-from)+len(with) <= h.Longest {
		h.spare = append(h.spare[:0], with...)
		h.data = slices.Replace(h.data, from, to, h.spare...)
	}
}

// other gives another input, or the parent if there is none.
func (h *Havoc) other() []byte {
	if len(h.parent.Others) > 0 {
		if other := pick(h.Rand, h.parent.Others); len(other) > 0 {
			return other
		}
	}
	return h.data
}

// block gives a part of some bytes, which are not empty.
func (h *Havoc) block(of []byte) []byte {
	from := h.Rand.Below(len(of))
	return of[from : from+h.length(len(of)-from)]
}
