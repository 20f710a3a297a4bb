package reach

import (
	"encoding/binary"
	"sort"
)

const (
	wordSize = 8
	// addressMask leaves out the bits in which programs keep tags.
	addressMask = 1<<47 - 1
	// The filter has a bit for each grain of addresses, and wraps around.
	grainBits, filterBits = 7, 1 << 22
)

// node is a block: a sample, or one that lies between samples.
type node struct{ address, size uint64 }

// pointer is a word that was seen in a node.
type pointer struct{ place, value uint64 }

// graph is the nodes that are looked for, and the pointers that were in them before the search. Such a pointer counts only
// if its node is found. Any other does at once, since nothing writes to a block that is lost.
type graph struct {
	nodes    []node
	pointers []pointer
	isFound  []bool
	// left counts the nodes that are wanted, and not yet found.
	isWanted []bool
	left     int
	// All nodes lie in span bytes from lowest.
	lowest, span uint64
	filter       *[filterBits / 64]uint64
}

// newGraph keeps the slices, which are in the order of their addresses.
func newGraph(nodes []node, pointers []pointer) *graph {
	g := &graph{nodes: nodes, pointers: pointers, isFound: make([]bool, len(nodes)), isWanted: make([]bool, len(nodes)), filter: new([filterBits / 64]uint64)}
	var overlapping []int
	for i := range nodes {
		n := &nodes[i]
		n.size = min(max(n.size, 1), addressMask)
		if i > 0 && n.address-g.lowest < g.span {
			overlapping = append(overlapping, i-1, i)
		}
		g.lowest = nodes[0].address
		g.span = max(g.span, n.address+n.size-g.lowest)
		first := n.address >> grainBits
		for grain := first; grain <= (n.address+n.size-1)>>grainBits && grain-first < filterBits; grain++ {
			g.filter[grain%filterBits/64] |= 1 << (grain % 64)
		}
	}
	// Nodes overlap only if a free was missed. Which is alive cannot be told, so neither is a leak.
	g.find(overlapping...)
	return g
}

// at gives the node that an address is in, or -1.
func (g *graph) at(address uint64) int {
	if grain := address >> grainBits; address-g.lowest >= g.span || g.filter[grain%filterBits/64]>>(grain%64)&1 == 0 {
		return -1
	}
	i := sort.Search(len(g.nodes), func(i int) bool { return g.nodes[i].address > address }) - 1
	if address-g.nodes[i].address >= g.nodes[i].size {
		return -1
	}
	return i
}

func (g *graph) pointersFrom(place uint64) []pointer {
	return g.pointers[sort.Search(len(g.pointers), func(i int) bool { return g.pointers[i].place >= place }):]
}

// appendTargets adds the other nodes that one points to, unless they have been found.
func (g *graph) appendTargets(targets []int, from int) []int {
	n := g.nodes[from]
	for _, p := range g.pointersFrom(n.address) {
		if p.place-n.address >= n.size {
			break
		}
		if to := g.at(p.value); to >= 0 && to != from && !g.isFound[to] {
			targets = append(targets, to)
		}
	}
	return targets
}

func (g *graph) want(address uint64) {
	if i := g.at(address); i >= 0 && !g.isFound[i] && !g.isWanted[i] {
		g.isWanted[i], g.left = true, g.left+1
	}
}

func (g *graph) find(waiting ...int) {
	for len(waiting) > 0 {
		i := waiting[len(waiting)-1]
		if waiting = waiting[:len(waiting)-1]; i >= 0 && !g.isFound[i] {
			if g.isFound[i] = true; g.isWanted[i] {
				g.left--
			}
			waiting = g.appendTargets(waiting, i)
		}
	}
}

// search looks at a word every so many bytes of the memory that was read at an address.
func (g *graph) search(memory []byte, address uint64, step int) {
	known := g.pointersFrom(address)
	for at := 0; at+wordSize <= len(memory); at += step {
		p := pointer{address + uint64(at), binary.LittleEndian.Uint64(memory[at:]) & addressMask}
		if p.value-g.lowest >= g.span {
			continue
		}
		for len(known) > 0 && known[0].place < p.place {
			known = known[1:]
		}
		if len(known) > 0 && known[0] == p {
			continue
		}
		if i := g.at(p.value); i >= 0 && p.place-g.nodes[i].address >= g.nodes[i].size {
			g.find(i)
		}
	}
}

func (g *graph) isLost(b Block) bool {
	i := g.at(b.Address)
	return i >= 0 && !g.isFound[i]
}
