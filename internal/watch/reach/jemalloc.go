package reach

import (
	"context"
	"encoding/binary"

	"github.com/memward/memward/internal/watch/process"
)

// withoutMetadata gives a mapping's ranges but for jemalloc's own records, which point to the start of each slab and of
// each large block. They lie in aligned blocks, whose headers are base_block_s of jemalloc 5: the size, a link, and then
// flags, the address and the size of the part that is unused.
func (s *scanner) withoutMetadata(ctx context.Context, m process.Mapping) (ranges [][2]uint64) {
	const alignment, headerSize = 2 << 20, 5 * wordSize
	start := m.Start
	for at := (m.Start + alignment - 1) &^ (alignment - 1); at < m.End && m.File.Inode == 0; at += alignment {
		_ = s.visit(ctx, at, at+headerSize, 0, func(header []byte, _ uint64) bool { // the search that follows fails too
			if len(header) < headerSize || at < start {
				return false
			}
			size, unused, left := binary.LittleEndian.Uint64(header), binary.LittleEndian.Uint64(header[3*wordSize:]), binary.LittleEndian.Uint64(header[4*wordSize:])
			if size%alignment == 0 && size <= m.End-at && unused > at && left < size && unused+left == at+size {
				ranges, start = append(ranges, [2]uint64{start, at}), at+size
			}
			return false
		})
	}
	return append(ranges, [2]uint64{start, m.End})
}
