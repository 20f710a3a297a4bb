// Package elfimage reads an x86-64 program or shared library as the loader sees it, and adds segments to a copy.
package elfimage

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

const (
	// Page is the unit of mapping.
	Page = 4096
	// Reach bounds addresses, since code refers to data by 32-bit distances.
	Reach = 1 << 31
	// largest is the limit on a file's size.
	largest = 4 << 30
)

var order = binary.LittleEndian

// Range is the addresses from Start up to End.
type Range struct{ Start, End uint64 }

// Has reports whether an address is in the range.
func (r Range) Has(address uint64) bool { return r.Start <= address && address < r.End }

// File is a program or a shared library.
type File struct {
	*elf.File
	Path string
	Data []byte
	// Code is where functions may be, in order: what is executable, less the stubs that the linker puts together.
	Code []Range
	// ID is the build id or, if the linker gave none, a hash of the code.
	ID      []byte
	loads   []*elf.Prog
	dynamic []dynamicEntry
}

// Open reads a file. Its errors are for users.
func Open(path string) (*File, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot read %s: %w", path, errors.Unwrap(err))
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file\n  Name a program or a shared library", path)
	case info.Size() > largest:
		return nil, fmt.Errorf("%s is larger than 4 GB\n  Use a copy without debug information: strip -g -o COPY %s", path, path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, errors.Unwrap(err))
	}
	return Parse(path, data)
}

// Parse is Open for a file that has been read.
func Parse(path string, data []byte) (*File, error) {
	f := &File{Path: path, Data: data}
	if err := f.parse(); err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return f, nil
}

func (f *File) parse() (err error) {
	const (
		copyAgain = "\n  Copy it again from where it was built"
		nameELF   = "\n  Name a program or a shared library"
	)
	switch {
	case bytes.HasPrefix(f.Data, []byte("#!")):
		return errors.New("is a script, not an ELF file\n  Name the program that it starts")
	case !bytes.HasPrefix(f.Data, []byte(elf.ELFMAG)):
		return errors.New("is not an ELF file" + nameELF)
	}
	if machine, other := otherMachine(f.Data); other {
		return fmt.Errorf("is for another architecture (%s)\n  Only x86-64 is supported", machine)
	}
	f.File, err = elf.NewFile(bytes.NewReader(f.Data))
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || err == nil && f.isCutOff():
		return fmt.Errorf("is cut off: it ends after %d bytes"+copyAgain, len(f.Data))
	case err != nil:
		return fmt.Errorf("is damaged: %w"+copyAgain, err)
	case f.Type != elf.ET_EXEC && f.Type != elf.ET_DYN:
		return fmt.Errorf("is not a linked program, but of type %v"+nameELF, f.Type)
	}
	for _, p := range f.Progs {
		if p.Type != elf.PT_LOAD {
			continue
		}
		if p.Vaddr >= Reach || p.Memsz >= Reach-p.Vaddr {
			return errors.New("has code or data above 2 GB, which is not supported")
		}
		if p.Filesz > p.Memsz || p.Vaddr < f.end() {
			return errors.New("is damaged: its segments overlap" + copyAgain)
		}
		f.loads = append(f.loads, p)
	}
	if f.findCode(); len(f.Code) == 0 {
		return errors.New("has no code\n  If it holds only debug information, name the program that it belongs to")
	}
	f.readDynamic()
	f.identify()
	return nil
}

func otherMachine(data []byte) (name string, other bool) {
	const machineAt = 18
	if len(data) < machineAt+2 {
		return "", false
	}
	machine := elf.Machine(order.Uint16(data[machineAt:]))
	if elf.Data(data[elf.EI_DATA]) == elf.ELFDATA2MSB {
		return elf.Machine(binary.BigEndian.Uint16(data[machineAt:])).String() + ", big-endian", true
	}
	if name = strings.TrimPrefix(machine.String(), "EM_"); elf.Class(data[elf.EI_CLASS]) != elf.ELFCLASS64 {
		return name + ", 32-bit", true
	}
	return name, machine != elf.EM_X86_64
}

func (f *File) isCutOff() bool {
	size := uint64(len(f.Data))
	beyond := func(offset, length uint64) bool { return length > 0 && (offset > size || length > size-offset) }
	return slices.ContainsFunc(f.Progs, func(p *elf.Prog) bool { return beyond(p.Off, p.Filesz) }) ||
		slices.ContainsFunc(f.Sections, func(s *elf.Section) bool { return s.Type != elf.SHT_NOBITS && beyond(s.Offset, s.FileSize) })
}

// end is above all that is loaded.
func (f *File) end() uint64 {
	if len(f.loads) == 0 {
		return 0
	}
	last := f.loads[len(f.loads)-1]
	return last.Vaddr + last.Memsz
}

func (f *File) findCode() {
	var found []Range
	for _, s := range f.Sections {
		if s.Type == elf.SHT_PROGBITS && s.Flags&elf.SHF_EXECINSTR != 0 && !isStubs(s.Name) {
			found = append(found, Range{s.Addr, s.Addr + min(s.Size, uint64(len(f.At(s.Addr))))})
		}
	}
	for _, p := range f.loads {
		if len(f.Sections) == 0 && p.Flags&elf.PF_X != 0 {
			found = append(found, Range{p.Vaddr, p.Vaddr + p.Filesz})
		}
	}
	slices.SortFunc(found, func(a, b Range) int { return cmp.Compare(a.Start, b.Start) })
	for _, r := range found {
		if r.End > r.Start && (len(f.Code) == 0 || f.Code[len(f.Code)-1].End <= r.Start) {
			f.Code = append(f.Code, r)
		}
	}
}

func isStubs(section string) bool {
	return strings.HasPrefix(section, ".plt") || slices.Contains([]string{".iplt", ".init", ".fini"}, section)
}

// CodeAt gives the range of Code that has an address.
func (f *File) CodeAt(address uint64) (Range, bool) {
	i, _ := slices.BinarySearchFunc(f.Code, address+1, func(r Range, address uint64) int { return cmp.Compare(r.End, address) })
	if i < len(f.Code) && f.Code[i].Has(address) {
		return f.Code[i], true
	}
	return Range{}, false
}

func (f *File) load(address uint64) *elf.Prog {
	for _, p := range f.loads {
		if address-p.Vaddr < p.Filesz {
			return p
		}
	}
	return nil
}

// At is the content from an address to its segment's end, or nil if the file has none there.
func (f *File) At(address uint64) []byte {
	if p := f.load(address); p != nil {
		return f.Data[p.Off+address-p.Vaddr : p.Off+p.Filesz]
	}
	return nil
}

// Offset is where the content of an address is in Data.
func (f *File) Offset(address uint64) (offset uint64, exists bool) {
	if p := f.load(address); p != nil {
		return p.Off + address - p.Vaddr, true
	}
	return 0, false
}

// Segment is the first of a type, or nil.
func (f *File) Segment(kind elf.ProgType) *elf.Prog {
	if i := slices.IndexFunc(f.Progs, func(p *elf.Prog) bool { return p.Type == kind }); i >= 0 {
		return f.Progs[i]
	}
	return nil
}

// IsFixed reports whether it is always loaded at the same address, so that code and data hold plain addresses.
func (f *File) IsFixed() bool { return f.Type == elf.ET_EXEC }

func (f *File) identify() {
	const header, buildID = 12, 3
	for _, p := range f.Progs {
		if p.Type != elf.PT_NOTE {
			continue
		}
		align := min(max(p.Align, 4), 8)
		for notes := f.At(p.Vaddr)[:min(p.Filesz, uint64(len(f.At(p.Vaddr))))]; len(notes) > header; {
			start := Align(header+uint64(order.Uint32(notes)), align)
			end := start + uint64(order.Uint32(notes[4:]))
			if end > uint64(len(notes)) {
				break
			}
			if order.Uint32(notes[8:]) == buildID && bytes.HasPrefix(notes[header:], []byte("GNU\x00")) && end > start {
				f.ID = notes[start:end]
				return
			}
			notes = notes[min(Align(end, align), uint64(len(notes))):]
		}
	}
	hash := sha256.New()
	for _, r := range f.Code {
		hash.Write(f.At(r.Start)[:r.End-r.Start])
	}
	f.ID = hash.Sum(nil)[:20]
}

// Align rounds up to a power of two.
func Align(n, to uint64) uint64 { return (n + to - 1) &^ (to - 1) }
