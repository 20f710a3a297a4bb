package elfimage

import (
	"debug/elf"
	"math/bits"
)

const (
	dynamicSize, relocationSize = 16, 24
	// The packed form of relative relocations, which debug/elf does not name.
	tagRelrSize, tagRelr elf.DynTag = 35, 36
)

type dynamicEntry struct {
	tag elf.DynTag
	// offset is where the value is in the file.
	value, offset uint64
}

// readDynamic goes by segments, as the loader does: sections are optional.
func (f *File) readDynamic() {
	p := f.Segment(elf.PT_DYNAMIC)
	for at := uint64(0); p != nil && at+dynamicSize <= p.Filesz; at += dynamicSize {
		entry := f.Data[p.Off+at:]
		tag := elf.DynTag(order.Uint64(entry))
		if tag == elf.DT_NULL {
			break
		}
		f.dynamic = append(f.dynamic, dynamicEntry{tag, order.Uint64(entry[8:]), p.Off + at + 8})
	}
}

func (f *File) entry(tag elf.DynTag) dynamicEntry {
	for _, entry := range f.dynamic {
		if entry.tag == tag {
			return entry
		}
	}
	return dynamicEntry{}
}

// table is the content from where a tag points, or nil.
func (f *File) table(address elf.DynTag) []byte {
	if at := f.entry(address).value; at != 0 {
		return f.At(at)
	}
	return nil
}

func (f *File) sizedTable(address, size elf.DynTag) []byte {
	content := f.table(address)
	return content[:min(f.entry(size).value, uint64(len(content)))]
}

// IsProgram reports whether it names a dynamic loader, which a library does not.
func (f *File) IsProgram() bool { return f.Segment(elf.PT_INTERP) != nil }

// IsStatic reports whether it is a program that the dynamic loader takes no part in.
func (f *File) IsStatic() bool {
	return !f.IsProgram() && (f.IsFixed() || elf.DynFlag1(f.entry(elf.DT_FLAGS_1).value)&elf.DF_1_PIE != 0)
}

// Pointer is a word that holds an address in the file.
type Pointer struct {
	Value uint64
	// Offset is where the file keeps Value: in the word itself, or in its relocation.
	Offset uint64
}

// Import is a symbol whose address the loader puts in a slot.
type Import struct {
	Name string
	Slot uint64
	// Own is the file's own definition, or 0.
	Own uint64
}

// Links is what the loader fills in.
type Links struct {
	file *File
	// Pointers and Imports go by the address of the word. In a fixed program, any word of data that looks like a pointer counts.
	Pointers map[uint64]Pointer
	Imports  map[uint64]Import
	// Starts are functions that the loader calls.
	Starts []uint64
	// InCode are the addresses in code that it writes to.
	InCode []uint64
}

// Links reads the relocations.
func (f *File) Links() *Links {
	l := &Links{file: f, Pointers: map[uint64]Pointer{}, Imports: map[uint64]Import{},
		Starts: []uint64{f.Entry, f.entry(elf.DT_INIT).value, f.entry(elf.DT_FINI).value}}
	if f.IsFixed() {
		l.scanData()
	}
	l.readRelocations(elf.DT_RELA, elf.DT_RELASZ)
	l.readRelocations(elf.DT_JMPREL, elf.DT_PLTRELSZ)
	l.readPacked()
	for _, tags := range [][2]elf.DynTag{{elf.DT_PREINIT_ARRAY, elf.DT_PREINIT_ARRAYSZ}, {elf.DT_INIT_ARRAY, elf.DT_INIT_ARRAYSZ}, {elf.DT_FINI_ARRAY, elf.DT_FINI_ARRAYSZ}} {
		for i := range uint64(len(f.sizedTable(tags[0], tags[1])) / 8) {
			l.Starts = append(l.Starts, l.Pointers[f.entry(tags[0]).value+8*i].Value)
		}
	}
	return l
}

// PointerAt gives the pointer at an address, even if that is among the code.
func (l *Links) PointerAt(address uint64) (Pointer, bool) {
	if l.file.IsFixed() {
		return l.word(address)
	}
	pointer, is := l.Pointers[address]
	return pointer, is
}

func (l *Links) word(address uint64) (Pointer, bool) {
	if content := l.file.At(address); len(content) >= 8 {
		offset, _ := l.file.Offset(address)
		return Pointer{order.Uint64(content), offset}, true
	}
	return Pointer{}, false
}

func (l *Links) scanData() {
	f := l.file
	scan := func(start, size uint64) {
		for at := Align(start, 8); at+8 <= start+min(size, uint64(len(f.At(start)))); at += 8 {
			if word, _ := l.word(at); word.Value >= f.loads[0].Vaddr && word.Value < f.end() {
				l.Pointers[at] = word
			}
		}
	}
	for _, s := range f.Sections {
		if s.Flags&(elf.SHF_ALLOC|elf.SHF_EXECINSTR) == elf.SHF_ALLOC && (s.Type == elf.SHT_PROGBITS || s.Type >= elf.SHT_INIT_ARRAY && s.Type <= elf.SHT_PREINIT_ARRAY) {
			scan(s.Addr, s.Size)
		}
	}
	for _, p := range f.loads {
		if len(f.Sections) == 0 {
			scan(p.Vaddr, p.Filesz)
		}
	}
}

func (l *Links) readRelocations(address, size elf.DynTag) {
	f := l.file
	offset, _ := f.Offset(f.entry(address).value)
	for table := f.sizedTable(address, size); len(table) >= relocationSize; table, offset = table[relocationSize:], offset+relocationSize {
		slot, info, addend := order.Uint64(table), order.Uint64(table[8:]), order.Uint64(table[16:])
		l.noteWrite(slot)
		switch elf.R_X86_64(elf.R_TYPE64(info)) {
		case elf.R_X86_64_RELATIVE:
			l.Pointers[slot] = Pointer{addend, offset + 16}
		case elf.R_X86_64_IRELATIVE:
			l.Starts = append(l.Starts, addend)
		case elf.R_X86_64_GLOB_DAT, elf.R_X86_64_JMP_SLOT:
			symbol, _ := f.dynamicSymbol(uint64(elf.R_SYM64(info)))
			if symbol.Section == elf.SHN_UNDEF || elf.ST_TYPE(symbol.Info) != elf.STT_FUNC {
				symbol.Value = 0
			}
			l.Imports[slot] = Import{symbol.Name, slot, symbol.Value}
		}
	}
}

func (l *Links) readPacked() {
	add := func(slot uint64) {
		if word, exists := l.word(slot); exists {
			l.Pointers[slot] = word
			l.noteWrite(slot)
		}
	}
	next := uint64(0)
	for table := l.file.sizedTable(tagRelr, tagRelrSize); len(table) >= 8; table = table[8:] {
		entry := order.Uint64(table)
		if entry&1 == 0 {
			add(entry)
			next = entry + 8
			continue
		}
		for entry >>= 1; entry != 0; entry &= entry - 1 {
			add(next + 8*uint64(bits.TrailingZeros64(entry)))
		}
		next += 63 * 8
	}
}

func (l *Links) noteWrite(slot uint64) {
	if _, isCode := l.file.CodeAt(slot); isCode {
		l.InCode = append(l.InCode, slot)
	}
}
