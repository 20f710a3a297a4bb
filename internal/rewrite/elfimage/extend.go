package elfimage

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"slices"
)

const (
	programHeaderSize, sectionHeaderSize = 56, 64
	// mostPadding is how many zeros the file may grow by, to keep its offsets in step with its addresses.
	mostPadding = 64 << 20
)

// Extension is a copy of a file that gains sections at its end. Those that follow with the same permissions share a segment.
type Extension struct {
	file    *File
	content []byte
	// bias is what an offset in the new part is below its address.
	bias     uint64
	added    []elf.Prog64
	others   []elf.Prog64
	sections sectionTable
}

// Extend starts a copy.
func (f *File) Extend() *Extension {
	e := &Extension{file: f, content: slices.Clone(f.Data), bias: f.loads[0].Vaddr - f.loads[0].Off, sections: readSectionTable(f)}
	for _, p := range f.Progs {
		e.others = append(e.others, elf.Prog64{Type: uint32(p.Type), Flags: uint32(p.Flags), Off: p.Off, Vaddr: p.Vaddr, Paddr: p.Paddr,
			Filesz: p.Filesz, Memsz: p.Memsz, Align: p.Align})
	}
	// Before 5.18, Linux finds a program's headers as if all segments had the bias of the first.
	size, start := Align(uint64(len(f.Data)), Page), Align(f.end(), Page)
	if start > size+e.bias && (start-size-e.bias > mostPadding || !f.IsProgram()) || e.bias%Page != 0 {
		e.bias = max(start, size) - size
	}
	e.grow(max(start, size+e.bias))
	return e
}

// Content is the copy so far, which may be changed in place.
func (e *Extension) Content() []byte { return e.content }

func (e *Extension) here() uint64 { return uint64(len(e.content)) + e.bias }

func (e *Extension) grow(to uint64) { e.content = append(e.content, make([]byte, to-e.here())...) }

func (e *Extension) continues(permissions elf.ProgFlag) bool {
	return len(e.added) > 0 && e.added[len(e.added)-1].Flags == uint32(permissions)
}

// Next is the address that a section with some permissions would get.
func (e *Extension) Next(permissions elf.ProgFlag) uint64 {
	if e.continues(permissions) {
		return e.here()
	}
	return Align(e.here(), Page)
}

// load adds content that is loaded, but is in no section.
func (e *Extension) load(permissions elf.ProgFlag, content []byte) Range {
	start := e.Next(permissions)
	if !e.continues(permissions) {
		e.added = append(e.added, elf.Prog64{Type: uint32(elf.PT_LOAD), Flags: uint32(permissions), Off: start - e.bias, Vaddr: start, Paddr: start, Align: Page})
	}
	e.grow(start)
	e.content = append(e.content, content...)
	segment := &e.added[len(e.added)-1]
	segment.Filesz, segment.Memsz = e.here()-segment.Vaddr, e.here()-segment.Vaddr
	return Range{start, e.here()}
}

// loadWords is load for read-only content that has to be aligned.
func (e *Extension) loadWords(content []byte) Range {
	e.load(elf.PF_R, make([]byte, -e.Next(elf.PF_R)%8))
	return e.load(elf.PF_R, content)
}

// AddSection adds content. It takes the place of any section of that name, whose own content stays where it is.
func (e *Extension) AddSection(name string, permissions elf.ProgFlag, content []byte) Range {
	r, flags := e.load(permissions, content), elf.SHF_ALLOC
	if permissions&elf.PF_W != 0 {
		flags |= elf.SHF_WRITE
	}
	if permissions&elf.PF_X != 0 {
		flags |= elf.SHF_EXECINSTR
	}
	if len(content) > 0 {
		e.sections.set(name, elf.Section64{Type: uint32(elf.SHT_PROGBITS), Flags: uint64(flags), Addr: r.Start, Off: r.Start - e.bias, Size: r.End - r.Start, Addralign: 4})
	}
	return r
}

// Describe makes the program header of a type, new or not, point at added content.
func (e *Extension) Describe(kind elf.ProgType, r Range) {
	header := elf.Prog64{Type: uint32(kind), Flags: uint32(elf.PF_R), Off: r.Start - e.bias, Vaddr: r.Start, Paddr: r.Start,
		Filesz: r.End - r.Start, Memsz: r.End - r.Start, Align: 4}
	if i := slices.IndexFunc(e.others, func(p elf.Prog64) bool { return p.Type == header.Type }); i >= 0 {
		e.others[i] = header
	} else {
		e.others = append(e.others, header)
	}
}

// Finish writes the headers, for which there is no room in their old places.
func (e *Extension) Finish() ([]byte, error) {
	e.loadWords(nil)
	table := e.loadWords(make([]byte, (len(e.others)+len(e.added))*programHeaderSize))
	if e.file.Segment(elf.PT_PHDR) != nil {
		e.Describe(elf.PT_PHDR, table)
	}
	if e.here() >= Reach {
		return nil, fmt.Errorf("%s would be larger than 2 GB in memory once patched, which is not supported", e.file.Path)
	}
	// Loadable segments must be in the order of their addresses.
	afterLoads := 0
	for i, p := range e.others {
		if p.Type == uint32(elf.PT_LOAD) {
			afterLoads = i + 1
		}
	}
	programs := slices.Insert(e.others, afterLoads, e.added...)
	copy(e.content[table.Start-e.bias:], encode(programs))

	var header elf.Header64
	_, _ = binary.Decode(e.content, order, &header) // it has been read before
	header.Phoff, header.Phnum, header.Phentsize = table.Start-e.bias, uint16(len(programs)), programHeaderSize
	e.content = e.sections.write(e.content, &header)
	copy(e.content, encode(header))
	return e.content, nil
}

// encode is for the structures of debug/elf, whose sizes are fixed.
func encode(value any) []byte {
	content, _ := binary.Append(nil, order, value)
	return content
}
