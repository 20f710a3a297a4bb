// Package reach looks through a running process's memory for pointers to some of its blocks.
//
// It only reads, and never stops the process. It errs towards finding a pointer: any word with a value inside a block
// counts, whatever its top bits, and wherever it is but in the block itself.
package reach

import (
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

type scanner struct {
	id           process.ID
	memory, maps *os.File
	// rate is in bytes a second, and read counts those since began.
	rate, read uint64
	began      time.Time
	buffer     []byte
}

// Unreferenced gives the addresses of the blocks to which no pointer is found. rate is the most bytes to read in a second.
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
	// A pointer may move behind the first pass as it runs. The second also looks between words, for packed structures.
	for _, step := range []int{wordSize, 1} {
		if len(blocks) > 0 {
			if blocks, err = s.pass(ctx, blocks, step); err != nil {
				return nil, err
			}
		}
	}
	var addresses []uint64
	for _, b := range blocks {
		addresses = append(addresses, b.Address)
	}
	return addresses, nil
}

// pass gives the blocks that are still mapped, and for which it finds no pointer.
func (s *scanner) pass(ctx context.Context, blocks []Block, step int) ([]Block, error) {
	mappings, err := s.id.UsedMappings()
	if err != nil {
		return nil, err
	}
	wanted := newTargets(slices.DeleteFunc(slices.Clone(blocks), func(b Block) bool { return !isMapped(mappings, b.Address) }))
	s.searchKernel(wanted)
	for _, m := range mappings {
		for at := m.Start; at < m.End && mayHavePointers(m) && wanted.left > 0; at += stretchSize {
			if err := s.search(ctx, wanted, at, min(at+stretchSize, m.End), step); err != nil {
				return nil, err
			}
		}
	}
	// What was missed by a process's end or exec must not look unreferenced.
	if _, err := s.maps.ReadAt(make([]byte, wordSize), 0); err != nil {
		return nil, fmt.Errorf("the process has ended: %w", os.ErrNotExist)
	}
	return wanted.rest(), nil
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

// search reads only the pages that exist, since reading another would create it.
func (s *scanner) search(ctx context.Context, wanted *targets, start, end uint64, step int) error {
	const presentOrSwapped = 3 << 62
	var entries [stretchSize / pageSize * wordSize]byte
	pages := (end - start) / pageSize
	if _, err := s.maps.ReadAt(entries[:pages*wordSize], int64(start/pageSize*wordSize)); err != nil {
		return errors.Join(os.ErrNotExist, err)
	}
	for first, page := uint64(0), uint64(0); page <= pages; page++ {
		if page < pages && binary.LittleEndian.Uint64(entries[page*wordSize:])&presentOrSwapped != 0 {
			continue
		}
		if from, size := start+first*pageSize, (page-first)*pageSize; size > 0 {
			if step == 1 && page == pages {
				size += wordSize - 1
			}
			n, _ := s.memory.ReadAt(s.buffer[:size], int64(from)) // the rest has been unmapped meanwhile
			wanted.search(s.buffer[:n], from, step)
			s.read += uint64(n)
		}
		first = page + 1
	}
	if ahead := time.Duration(float64(s.read)/float64(s.rate)*float64(time.Second)) - time.Since(s.began); ahead > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(ahead):
		}
	}
	return ctx.Err()
}

// searchKernel finds the pointers that epoll keeps. A server may have no other to an idle connection.
func (s *scanner) searchKernel(wanted *targets) {
	data := regexp.MustCompile(`(?m)^tfd:.* data: *([0-9a-f]+)`)
	files, _ := os.ReadDir(s.id.Path("fd")) // it may have gone
	for _, file := range files {
		if kind, _ := os.Readlink(filepath.Join(s.id.Path("fd"), file.Name())); kind != "anon_inode:[eventpoll]" {
			continue
		}
		info, _ := os.ReadFile(filepath.Join(s.id.Path("fdinfo"), file.Name())) // it may have been closed
		for _, match := range data.FindAllSubmatch(info, -1) {
			value, _ := strconv.ParseUint(string(match[1]), 16, 64) // they are digits
			wanted.search(binary.LittleEndian.AppendUint64(nil, value), 0, wordSize)
		}
	}
}
