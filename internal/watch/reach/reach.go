// Package reach looks through a running process's memory for pointers to some of its blocks.
//
// It only reads, and never stops the process. It errs towards finding a pointer: any word with a value inside a block
// counts, whatever its top bits, and wherever it is but in a block that is itself known to be unreferenced.
package reach

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/memward/memward/internal/watch/preload"
	"github.com/memward/memward/internal/watch/process"
)

const (
	pageSize, stretchSize = 4096, 1 << 20
	// Only a sanitizer's shadow is so large, and that has no pointers.
	largestMapping = 1 << 40
)

// Block is a sample of a Site, from the epoch Born.
type Block struct {
	Address, Size, Site uint64
	Born                int
	IsSuspect           bool
}

// urgency is higher for the blocks that a verdict would rest on.
func (b Block) urgency() int {
	if b.IsSuspect {
		return b.Born
	}
	return -1
}

type scanner struct {
	id           process.ID
	memory, maps *os.File
	// rate is in bytes a second, and read counts those since began.
	rate, read uint64
	began      time.Time
	buffer     []byte
	// The second pass takes over the room of the first.
	nodes    []node
	pointers []pointer
}

// Unreferenced gives the addresses of the blocks that no chain of pointers is found to. rate is the most bytes to read in a second.
func Unreferenced(ctx context.Context, id process.ID, blocks []Block, rate uint64) ([]uint64, error) {
	s := &scanner{id: id, rate: rate, began: time.Now(), buffer: make([]byte, stretchSize+wordSize)}
	var err error
	if s.memory, err = os.Open(id.Path("mem")); err != nil {
		return nil, err
	}
	defer s.memory.Close()
	if s.maps, err = os.Open(id.Path("pagemap")); err != nil {
		return nil, err
	}
	defer s.maps.Close()
	blocks = slices.SortedFunc(slices.Values(blocks), func(a, b Block) int { return cmp.Compare(a.Address, b.Address) })
	// A pointer may move behind the first pass as it runs. The second also looks between words, for packed structures.
	_, lost, err := s.pass(ctx, blocks, blocks, wordSize)
	if len(lost) == 0 {
		return nil, err
	}
	g, lost, err := s.pass(ctx, blocks, lost, 1)
	if err != nil {
		return nil, err
	}
	var addresses []uint64
	for _, b := range g.withoutGrowing(lost) {
		addresses = append(addresses, b.Address)
	}
	return addresses, nil
}

// pass gives those of the wanted blocks that are still mapped, and to which it finds no way.
func (s *scanner) pass(ctx context.Context, blocks, wanted []Block, step int) (g *graph, lost []Block, err error) {
	mappings, err := s.id.UsedMappings()
	if err != nil {
		return nil, nil, err
	}
	if g, err = s.mapHeap(ctx, slices.DeleteFunc(slices.Clone(blocks), func(b Block) bool { return !isMapped(mappings, b.Address) }), step); err != nil {
		return nil, nil, err
	}
	for _, b := range wanted {
		g.want(b.Address)
	}
	// The heap may have grown, or a table moved, in the time that that took.
	if mappings, err = s.id.UsedMappings(); err != nil {
		return nil, nil, err
	}
	s.searchKernel(g)
	search := func(memory []byte, address uint64) bool {
		g.search(memory, address, step)
		return g.left > 0
	}
	for _, m := range mappings {
		if !mayHavePointers(m) || g.left == 0 {
			continue
		}
		for _, r := range s.withoutMetadata(ctx, m) {
			if err := s.visit(ctx, r[0], r[1], uint64(wordSize-step), search); err != nil {
				return nil, nil, err
			}
		}
	}
	// What was missed by a process's end or exec must not look unreferenced.
	if _, err := s.maps.ReadAt(make([]byte, wordSize), 0); err != nil {
		return nil, nil, fmt.Errorf("the process has ended: %w", os.ErrNotExist)
	}
	return g, slices.DeleteFunc(slices.Clone(wanted), func(b Block) bool { return !g.isLost(b) }), nil
}

func isMapped(mappings []process.Mapping, address uint64) bool {
	i, _ := slices.BinarySearchFunc(mappings, address, func(m process.Mapping, address uint64) int {
		if m.End <= address {
			return -1
		}
		return 1
	})
	return i < len(mappings) && mappings[i].Start <= address
}

func mayHavePointers(m process.Mapping) bool {
	isRuntimes := m.IsSegment() && m.End-m.Start-preload.SegmentSize < pageSize
	isWritten := m.Permissions[1] == 'w' || m.File.Inode == 0 && m.Path == ""
	return m.IsUsed && isWritten && !m.IsDevice && !isRuntimes && m.End-m.Start < largestMapping
}

// visit reads a range in stretches that overlap by some bytes, while use asks for more. It reads only the pages that exist,
// since reading another would create it.
func (s *scanner) visit(ctx context.Context, start, end, overlap uint64, use func(memory []byte, address uint64) bool) error {
	const presentOrSwapped = 3 << 62
	var entries [stretchSize / pageSize * wordSize]byte
	for base := start &^ (pageSize - 1); base < end; base += stretchSize {
		pages := (min(end-base, stretchSize) + pageSize - 1) / pageSize
		if _, err := s.maps.ReadAt(entries[:pages*wordSize], int64(base/pageSize*wordSize)); err != nil {
			return errors.Join(os.ErrNotExist, err)
		}
		for first, page := uint64(0), uint64(0); page <= pages; page++ {
			if page < pages && binary.LittleEndian.Uint64(entries[page*wordSize:])&presentOrSwapped != 0 {
				continue
			}
			if from, to := max(start, base+first*pageSize), min(end, base+page*pageSize); from < to {
				if page == pages {
					to += overlap
				}
				n, _ := s.memory.ReadAt(s.buffer[:to-from], int64(from)) // the rest has been unmapped meanwhile
				if s.read += uint64(n); !use(s.buffer[:n], from) {
					return s.pause(ctx)
				}
			}
			first = page + 1
		}
		if err := s.pause(ctx); err != nil {
			return err
		}
	}
	return nil
}

// pause keeps to the rate.
func (s *scanner) pause(ctx context.Context) error {
	if ahead := time.Duration(float64(s.read)/float64(s.rate)*float64(time.Second)) - time.Since(s.began); ahead > time.Millisecond {
		select {
		case <-ctx.Done():
		case <-time.After(ahead):
		}
	}
	return ctx.Err()
}

// searchKernel finds the pointers that epoll keeps. A server may have no other to an idle connection.
func (s *scanner) searchKernel(g *graph) {
	data := regexp.MustCompile(`(?m)^tfd:.* data: *([0-9a-f]+)`)
	files, _ := os.ReadDir(s.id.Path("fd")) // it may have gone
	for _, file := range files {
		if kind, _ := os.Readlink(filepath.Join(s.id.Path("fd"), file.Name())); kind != "anon_inode:[eventpoll]" {
			continue
		}
		info, _ := os.ReadFile(filepath.Join(s.id.Path("fdinfo"), file.Name())) // it may have been closed
		for _, match := range data.FindAllSubmatch(info, -1) {
			value, _ := strconv.ParseUint(string(match[1]), 16, 64) // they are digits
			g.find(g.at(value & addressMask))
		}
	}
}
