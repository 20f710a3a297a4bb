package reach

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
)

// These bound the memory and the time. What does not fit counts as referenced.
const (
	mostChunks, mostPointers = 1 << 19, 1 << 20
	widestGap, mostWalked    = 16 << 20, 48 << 20
)

// glibc's malloc puts a word before each block, with the distance to the next and three flags.
const chunkFlags, isMmapped, chunkAlignment, smallestChunk = 7, 2, 16, 32

// walk finds the blocks between samples, and their pointers. Without them a lost tree would hide behind its parent links.
type walk struct {
	nodes    []node
	pointers []pointer
	// Only values from lowest to highest can matter.
	lowest, highest uint64
}

// mapHeap follows the sizes of glibc's chunks from each sample, and believes them only if they lead exactly to the next.
// So it needs to know nothing of arenas, and finds nothing under another allocator. Blocks are in the order of their addresses.
func (s *scanner) mapHeap(ctx context.Context, blocks []Block, step int) (*graph, error) {
	var gaps []int
	width := func(i int) uint64 { return blocks[i+1].Address - blocks[i].Address }
	for i := range len(blocks) - 1 {
		if width(i) <= widestGap {
			gaps = append(gaps, i)
		}
	}
	urgency := func(i int) int { return max(blocks[i].urgency(), blocks[i+1].urgency()) }
	slices.SortStableFunc(gaps, func(a, b int) int { return cmp.Compare(urgency(b), urgency(a)) })
	isChosen, walked := make([]bool, len(blocks)), uint64(0)
	for _, i := range gaps {
		isChosen[i], walked = walked < mostWalked, walked+width(i)
	}
	w := walk{nodes: s.nodes[:0], pointers: s.pointers[:0]}
	for i, b := range blocks {
		last := blocks[len(blocks)-1]
		w.nodes, w.lowest, w.highest = append(w.nodes, node{b.Address, b.Size}), blocks[0].Address, last.Address+last.Size
		if isChosen[i] && len(w.nodes) < i+mostChunks {
			if err := s.walkGap(ctx, &w, b, blocks[i+1], step); err != nil {
				return nil, err
			}
		}
	}
	s.nodes, s.pointers = w.nodes, w.pointers
	return newGraph(w.nodes, w.pointers), nil
}

func chunkSize(memory []byte) (size uint64, isValid bool) {
	word := binary.LittleEndian.Uint64(memory)
	size = word &^ chunkFlags
	return size, word&isMmapped == 0 && size%chunkAlignment == 0 && size >= smallestChunk && size <= widestGap
}

func (s *scanner) walkGap(ctx context.Context, w *walk, from, to Block, step int) error {
	next, end, header := from.Address-wordSize, to.Address-wordSize, make([]byte, wordSize)
	_, _ = s.memory.ReadAt(header, int64(next)) // then it is no size
	if size, isValid := chunkSize(header); !isValid || size-wordSize-from.Size >= 2*smallestChunk {
		return nil
	}
	// The first chunk is the sample's own.
	sample := w.nodes[len(w.nodes)-1]
	nodes, pointers := w.nodes[:len(w.nodes)-1], w.pointers
	err := s.visit(ctx, next, end, 0, func(memory []byte, address uint64) bool {
		for next-address < uint64(len(memory)) {
			size, isValid := chunkSize(memory[next-address:])
			if !isValid {
				return false
			}
			nodes, next = append(nodes, node{next + wordSize, size - wordSize}), next+size
		}
		for at := 0; at+wordSize <= len(memory) && len(pointers) < mostPointers; at += step {
			if value := binary.LittleEndian.Uint64(memory[at:]) & addressMask; value-w.lowest < w.highest-w.lowest {
				pointers = append(pointers, pointer{address + uint64(at), value})
			}
		}
		return next > address
	})
	if next == end {
		w.nodes, w.pointers = nodes, pointers
	} else {
		w.nodes[len(w.nodes)-1] = sample
	}
	return err
}
