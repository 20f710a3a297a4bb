package reach

import (
	"cmp"
	"encoding/binary"
	"slices"
	"sort"
)

// Block is memory that has been allocated.
type Block struct{ Address, Size uint64 }

const (
	wordSize = 8
	// addressMask leaves out the bits in which programs keep tags.
	addressMask = 1<<47 - 1
	// The filter has a bit for each grain of addresses, and wraps around.
	grainBits, filterBits = 7, 1 << 22
)

// targets is the blocks that are looked for.
type targets struct {
	blocks  []Block
	isFound []bool
	left    int
	// All lie in span bytes from lowest.
	lowest, span uint64
	filter       *[filterBits / 64]uint64
}

func newTargets(blocks []Block) *targets {
	slices.SortFunc(blocks, func(a, b Block) int { return cmp.Compare(a.Address, b.Address) })
	t := &targets{blocks: blocks, isFound: make([]bool, len(blocks)), left: len(blocks), filter: new([filterBits / 64]uint64)}
	for i := range blocks {
		b := &blocks[i]
		b.Size = min(max(b.Size, 1), addressMask)
		// Blocks overlap only if a free was missed. Which is alive cannot be told, so neither is a leak.
		if i > 0 && b.Address-t.lowest < t.span {
			t.find(i)
			t.find(i - 1)
		}
		t.lowest = blocks[0].Address
		t.span = max(t.span, b.Address+b.Size-t.lowest)
		first := b.Address >> grainBits
		for grain := first; grain <= (b.Address+b.Size-1)>>grainBits && grain-first < filterBits; grain++ {
			t.filter[grain%filterBits/64] |= 1 << (grain % 64)
		}
	}
	return t
}

func (t *targets) find(i int) {
	if !t.isFound[i] {
		t.isFound[i], t.left = true, t.left-1
	}
}

// search looks at a word every so many bytes of the memory that was read at an address.
func (t *targets) search(memory []byte, address uint64, step int) {
	for at := 0; at+wordSize <= len(memory); at += step {
		value := binary.LittleEndian.Uint64(memory[at:]) & addressMask
		if grain := value >> grainBits; value-t.lowest >= t.span || t.filter[grain%filterBits/64]>>(grain%64)&1 == 0 {
			continue
		}
		i := sort.Search(len(t.blocks), func(i int) bool { return t.blocks[i].Address > value }) - 1
		if b := t.blocks[i]; value-b.Address < b.Size && address+uint64(at)-b.Address >= b.Size {
			t.find(i)
		}
	}
}

func (t *targets) rest() (blocks []Block) {
	for i, b := range t.blocks {
		if !t.isFound[i] {
			blocks = append(blocks, b)
		}
	}
	return blocks
}
