package dump

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"slices"
	"sort"

	"github.com/anchore/go-lzo"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"

	"github.com/memward/memward/internal/symbol"
)

// contents is what any form of dump has. Its memory is physical if there is a VMCOREINFO.
type contents struct {
	memory      space
	notes, info []byte
	isCutOff    bool
}

const largestNotes, largestBitmap = 64 << 20, 1 << 30

var errDamaged = errors.New("has a header that is damaged or cut off")

// extent is bytes that lie at an offset of a file.
type extent struct{ start, size, offset uint64 }

// extents are in the order of their starts.
type extents struct {
	file io.ReaderAt
	all  []extent
}

func (e extents) read(address uint64, into []byte) bool {
	for len(into) > 0 {
		at := sort.Search(len(e.all), func(i int) bool { return e.all[i].start > address }) - 1
		// A vmcore has the kernel's own pages twice, once inside a larger extent.
		for tries := 0; at > 0 && address-e.all[at].start >= e.all[at].size && tries < 4; tries++ {
			at--
		}
		if at < 0 || address-e.all[at].start >= e.all[at].size {
			return false
		}
		found := e.all[at]
		count := min(uint64(len(into)), found.start+found.size-address)
		if _, err := e.file.ReadAt(into[:count], int64(found.offset+address-found.start)); err != nil {
			return false
		}
		address, into = address+count, into[count:]
	}
	return true
}

// readELF reads the program headers itself, since package elf refuses a file whose section headers were cut off.
func readELF(file *io.SectionReader) (c contents, err error) {
	var header elf.Header64
	if binary.Read(io.NewSectionReader(file, 0, file.Size()), order, &header) != nil {
		return c, errDamaged
	}
	if elf.Machine(header.Machine) != elf.EM_X86_64 {
		return c, fmt.Errorf("is of a machine other than x86-64 (%v)", elf.Machine(header.Machine))
	}
	programs := make([]elf.Prog64, header.Phnum)
	if binary.Read(io.NewSectionReader(file, int64(min(header.Phoff, 1<<62)), 1<<32), order, programs) != nil {
		return c, errDamaged
	}
	for _, p := range programs {
		if c.isCutOff = c.isCutOff || p.Filesz > 0 && p.Off+p.Filesz > uint64(file.Size()); elf.ProgType(p.Type) == elf.PT_NOTE && len(c.notes) < largestNotes {
			c.notes = append(c.notes, bytesAt(file, p.Off, min(p.Filesz, largestNotes))...)
		}
	}
	if infos := symbol.ParseNotes(c.notes, "VMCOREINFO", 0); infos != nil {
		c.info = infos[0]
	}
	memory := extents{file: file}
	for _, p := range programs {
		if elf.ProgType(p.Type) == elf.PT_LOAD && p.Filesz > 0 {
			memory.all = append(memory.all, extent{map[bool]uint64{true: p.Paddr, false: p.Vaddr}[c.info != nil], p.Filesz, p.Off})
		}
	}
	slices.SortFunc(memory.all, func(a, b extent) int { return cmp.Compare(a.start, b.start) })
	c.memory = memory
	return c, nil
}

// bytesAt gives as many as there are.
func bytesAt(file *io.SectionReader, offset, size uint64) []byte {
	if offset >= uint64(file.Size()) {
		return nil
	}
	content := make([]byte, min(size, uint64(file.Size())-offset))
	count, _ := file.ReadAt(content, int64(offset))
	return content[:count]
}

// flat is a file as makedumpfile -F writes it to a pipe: pieces, each with the offset that it belongs at.
type flat struct {
	file   io.ReaderAt
	pieces []extent
	// byBlock lists the pieces that reach into each megabyte, the later ones last.
	byBlock map[uint64][]int32
}

const flatBlock = 1 << 20

func unflatten(file *io.SectionReader) *io.SectionReader {
	const headerSize, largestPiece = 4096, 1 << 32
	f, size := flat{file: file, byBlock: map[uint64][]int32{}}, uint64(0)
	for at := uint64(headerSize); ; {
		header := bytesAt(file, at, 16)
		if len(header) < 16 {
			break
		}
		p := extent{binary.BigEndian.Uint64(header), min(binary.BigEndian.Uint64(header[8:]), uint64(file.Size())-at-16), at + 16}
		if p.start >= 1<<62 || p.size > largestPiece {
			break
		}
		for block := p.start / flatBlock; block*flatBlock < p.start+p.size; block++ {
			f.byBlock[block] = append(f.byBlock[block], int32(len(f.pieces)))
		}
		f.pieces, size, at = append(f.pieces, p), max(size, p.start+p.size), p.offset+p.size
	}
	return io.NewSectionReader(f, 0, int64(size))
}

func (f flat) ReadAt(into []byte, offset int64) (int, error) {
	clear(into)
	start, end := uint64(offset), uint64(offset)+uint64(len(into))
	for block := start / flatBlock; block*flatBlock < end; block++ {
		for _, i := range f.byBlock[block] {
			p := f.pieces[i]
			if from, to := max(start, p.start, block*flatBlock), min(end, p.start+p.size, (block+1)*flatBlock); from < to {
				if _, err := f.file.ReadAt(into[from-start:to-start], int64(p.offset+from-p.start)); err != nil {
					return 0, err
				}
			}
		}
	}
	return len(into), nil
}

// compressed is makedumpfile's own format. A bitmap says which pages it has, and each of those has a descriptor.
type compressed struct {
	file        *io.SectionReader
	bitmap      []byte
	descriptors uint64
	// before counts the pages that come before each chunk of the bitmap.
	before []uint64
	pages  map[uint64][]byte
}

const bitmapChunk, descriptorSize = 512, 24

// readCompressed follows disk_dump_header and kdump_sub_header in makedumpfile's diskdump_mod.h.
func readCompressed(file *io.SectionReader) (c contents, err error) {
	const incomplete = 8
	header, sub := bytesAt(file, 0, pageSize), bytesAt(file, pageSize, pageSize)
	if len(sub) < pageSize || order.Uint32(header[428:]) != pageSize || uint64(order.Uint32(header[436:]))*pageSize > 2*largestBitmap {
		return c, errDamaged
	}
	bitmapsAt, bitmapsSize := (1+uint64(order.Uint32(header[432:])))*pageSize, uint64(order.Uint32(header[436:]))*pageSize
	m := &compressed{file: file, bitmap: bytesAt(file, bitmapsAt+bitmapsSize/2, bitmapsSize/2), descriptors: bitmapsAt + bitmapsSize, pages: map[uint64][]byte{}}
	var count uint64
	for chunk := range slices.Chunk(m.bitmap, bitmapChunk) {
		m.before, count = append(m.before, count), count+ones(chunk)
	}
	c.memory, c.info = m, bytesAt(file, order.Uint64(sub[32:]), min(order.Uint64(sub[40:]), largestNotes))
	c.notes = bytesAt(file, order.Uint64(sub[48:]), min(order.Uint64(sub[56:]), largestNotes))
	// Pages of zeros share one place, so the last descriptors may not reach the end.
	const lastFew = 4096
	last := bytesAt(file, m.descriptors+(count-min(count, lastFew))*descriptorSize, min(count, lastFew)*descriptorSize)
	c.isCutOff = order.Uint32(header[424:])&incomplete != 0 || uint64(len(last)) < min(count, lastFew)*descriptorSize
	for descriptor := range slices.Chunk(last[:len(last)/descriptorSize*descriptorSize], descriptorSize) {
		c.isCutOff = c.isCutOff || order.Uint64(descriptor) == 0 || order.Uint64(descriptor)+uint64(order.Uint32(descriptor[8:])) > uint64(file.Size())
	}
	if len(c.info) == 0 {
		return c, errNoInfo
	}
	return c, nil
}

func ones(bitmap []byte) (count uint64) {
	for _, b := range bitmap {
		count += uint64(bits.OnesCount8(b))
	}
	return count
}

func (m *compressed) read(address uint64, into []byte) bool {
	const mostKept = 4096
	for len(into) > 0 {
		page, isKept := m.pages[address/pageSize]
		if !isKept {
			if page = m.page(address / pageSize); len(m.pages) >= mostKept {
				clear(m.pages)
			}
			m.pages[address/pageSize] = page
		}
		if len(page) != pageSize {
			return false
		}
		count := copy(into, page[address%pageSize:])
		address, into = address+uint64(count), into[count:]
	}
	return true
}

// page is not of a page's size if it was left out, or cannot be unpacked.
func (m *compressed) page(frame uint64) []byte {
	const byZlib, byLZO, bySnappy, byZstd = 1, 2, 4, 0x20
	at := frame / 8
	if at >= uint64(len(m.bitmap)) || m.bitmap[at]>>(frame%8)&1 == 0 {
		return nil
	}
	index := m.before[at/bitmapChunk] + ones(m.bitmap[at/bitmapChunk*bitmapChunk:at]) + ones([]byte{m.bitmap[at] & (1<<(frame%8) - 1)})
	descriptor := bytesAt(m.file, m.descriptors+index*descriptorSize, descriptorSize)
	if len(descriptor) < descriptorSize {
		return nil
	}
	packed, page := bytesAt(m.file, order.Uint64(descriptor), uint64(min(order.Uint32(descriptor[8:]), pageSize))), make([]byte, pageSize)
	var stream io.Reader
	switch order.Uint32(descriptor[12:]) {
	case 0:
		return packed
	case byLZO:
		count, _ := lzo.Decompress(packed, page)
		return page[:count]
	case bySnappy:
		if size, _ := snappy.DecodedLen(packed); size == pageSize {
			page, _ = snappy.Decode(page, packed)
			return page
		}
	case byZlib:
		if content, err := zlib.NewReader(bytes.NewReader(packed)); err == nil {
			stream = content
		}
	case byZstd:
		content, _ := zstd.NewReader(bytes.NewReader(packed), zstd.WithDecoderConcurrency(1)) // the option is valid
		defer content.Close()
		stream = content
	}
	if stream == nil {
		return nil
	}
	count, _ := io.ReadFull(stream, page)
	return page[:count]
}
