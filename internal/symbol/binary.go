package symbol

import (
	"bytes"
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/ianlancetaylor/demangle"
	"golang.org/x/sys/unix"

	"github.com/memward/memward/internal/finding"
)

// Binary is a program, a library, a kernel or one of its modules, with its separate debug file if there is one.
// The sections of a module are given addresses of their own, one after the other. It is safe for concurrent use.
type Binary struct {
	Path, BuildID string
	*elf.File
	// DWARF is nil if there is none.
	DWARF func() *dwarf.Data

	files   []mapped
	symbols func() []Symbol
	byName  func() map[string]Symbol
	// lists are the sections that variables' locations are in.
	lists func() [3][]byte
	// mutex also covers reading DWARF, which fills caches of its own.
	mutex sync.Mutex
	known map[uint64][]finding.Location
}

// Symbol is a function or a variable.
type Symbol struct {
	Name          string
	Address, Size uint64
	IsFunction    bool
}

// mapped is not read until it is needed: a kernel's debug information is hundreds of megabytes.
type mapped struct {
	*elf.File
	content []byte
}

// OpenBinary looks for a debug file under a root, which may be empty.
func OpenBinary(root, path string) (*Binary, error) {
	own, err := mapFile(root + path)
	if err != nil {
		return nil, err
	}
	b := &Binary{Path: path, BuildID: fmt.Sprintf("%x", BuildID(own.File)), File: own.File, files: []mapped{own}, known: map[uint64][]finding.Location{}}
	if own.Section(".debug_info") == nil {
		if debug, err := mapFile(FindDebugFile(root, path, own.File, BuildID(own.File))); err == nil {
			b.files = append(b.files, debug)
		}
	}
	b.DWARF, b.symbols = sync.OnceValue(b.files[len(b.files)-1].readDWARF), sync.OnceValue(b.readSymbols)
	b.lists = sync.OnceValue(func() [3][]byte {
		debug := b.files[len(b.files)-1]
		return [3][]byte{debug.debugSection("loclists"), debug.debugSection("loc"), debug.debugSection("addr")}
	})
	b.byName = sync.OnceValue(func() map[string]Symbol {
		named := make(map[string]Symbol, len(b.symbols()))
		for _, s := range b.symbols() {
			named[s.Name] = s
		}
		return named
	})
	return b, nil
}

func mapFile(path string) (m mapped, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return m, err
	}
	notELF := fmt.Errorf("%s is not an ELF file", path)
	if !info.Mode().IsRegular() || info.Size() == 0 {
		return m, notELF
	}
	file, err := os.Open(path)
	if err != nil {
		return m, err
	}
	defer file.Close()
	if m.content, err = unix.Mmap(int(file.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_PRIVATE); err != nil {
		return m, fmt.Errorf("cannot read %s: %w", path, err)
	}
	if m.File, err = elf.NewFile(bytes.NewReader(m.content)); err != nil {
		return m, errors.Join(notELF, unix.Munmap(m.content))
	}
	next := uint64(1 << 20)
	for _, s := range m.Sections {
		if m.Type == elf.ET_REL && s.Flags&elf.SHF_ALLOC != 0 {
			s.Addr, next = next, (next+s.Size+64)&^63
		}
	}
	return m, nil
}

// Close makes all that was read from it invalid.
func (b *Binary) Close() {
	for _, m := range b.files {
		_ = unix.Munmap(m.content) // it is mapped
	}
}

// Code gives the bytes from an address to the end of its section, or nil.
func (b *Binary) Code(address uint64) []byte {
	for _, s := range b.Sections {
		if s.Flags&elf.SHF_EXECINSTR != 0 && address-s.Addr < uint64(len(b.files[0].bytesOf(s))) {
			return b.files[0].bytesOf(s)[address-s.Addr:]
		}
	}
	return nil
}

func (m mapped) bytesOf(s *elf.Section) []byte {
	if s == nil || s.Type == elf.SHT_NOBITS {
		return nil
	}
	if s.Flags&elf.SHF_COMPRESSED == 0 && s.Offset <= uint64(len(m.content)) && s.Size <= uint64(len(m.content))-s.Offset {
		return m.content[s.Offset:][:s.Size:s.Size]
	}
	content, _ := s.Data() // then it has none
	return content
}

// debugSection fills in a module's addresses.
func (m mapped) debugSection(name string) []byte {
	content, relocations := m.bytesOf(m.Section(".debug_"+name)), m.bytesOf(m.Section(".rela.debug_"+name))
	if m.Type != elf.ET_REL || relocations == nil {
		return content
	}
	const entrySize = 24
	content, symbols := slices.Clone(content), m.placed(m.Symbols)
	for entry := range slices.Chunk(relocations[:len(relocations)/entrySize*entrySize], entrySize) {
		at, info, value := binary.LittleEndian.Uint64(entry), binary.LittleEndian.Uint64(entry[8:]), binary.LittleEndian.Uint64(entry[16:])
		if index := elf.R_SYM64(info) - 1; int(index) < len(symbols) {
			value += symbols[index].Value
		}
		if width := map[elf.R_X86_64]uint64{elf.R_X86_64_64: 8, elf.R_X86_64_32: 4}[elf.R_X86_64(elf.R_TYPE64(info))]; at < uint64(len(content)) {
			copy(content[at:], binary.LittleEndian.AppendUint64(nil, value)[:width])
		}
	}
	return content
}

func (m mapped) placed(read func() ([]elf.Symbol, error)) []elf.Symbol {
	symbols, _ := read() // a stripped file has none
	for i, s := range symbols {
		if m.Type == elf.ET_REL && int(s.Section) < len(m.Sections) {
			symbols[i].Value += m.Sections[s.Section].Addr
		}
	}
	return symbols
}

func (m mapped) readDWARF() *dwarf.Data {
	data, err := dwarf.New(m.debugSection("abbrev"), nil, nil, m.debugSection("info"), m.debugSection("line"), nil, m.debugSection("ranges"), m.debugSection("str"))
	if err != nil {
		return nil
	}
	for _, name := range []string{"addr", "line_str", "str_offsets", "rnglists"} {
		_ = data.AddSection(".debug_"+name, m.debugSection(name)) // it only keeps them
	}
	return data
}

func (b *Binary) readSymbols() (all []Symbol) {
	for _, m := range b.files {
		for _, s := range append(m.placed(m.DynamicSymbols), m.placed(m.Symbols)...) {
			if kind := elf.ST_TYPE(s.Info); s.Section != elf.SHN_UNDEF && s.Name != "" && kind <= elf.STT_FUNC {
				all = append(all, Symbol{s.Name, s.Value, s.Size, kind == elf.STT_FUNC})
			}
		}
	}
	// Of a symbol's names, the last is the one to show.
	underscores := func(s Symbol) int { return len(s.Name) - len(strings.TrimLeft(s.Name, "_")) }
	slices.SortStableFunc(all, func(a, b Symbol) int {
		if a.Address != b.Address {
			return cmp.Compare(a.Address, b.Address)
		}
		return cmp.Or(cmp.Compare(a.Size, b.Size), underscores(b)-underscores(a))
	})
	return all
}

// Named finds a symbol by its name in the file.
func (b *Binary) Named(name string) (Symbol, bool) {
	s, exists := b.byName()[name]
	return s, exists
}

// At finds the symbol that an address is in.
func (b *Binary) At(address uint64) (Symbol, bool) {
	const mostLabels = 16
	all := b.symbols()
	end := sort.Search(len(all), func(i int) bool { return all[i].Address > address })
	for _, s := range slices.Backward(all[max(0, end-mostLabels):end]) {
		if address-s.Address < s.Size {
			return s, true
		}
	}
	return Symbol{}, false
}

// Frames gives the calls at an address: those inlined there, innermost first, then the function that holds them.
// It is nil if neither a symbol nor a line is known.
func (b *Binary) Frames(address uint64) []finding.Location {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	calls, isKnown := b.known[address]
	if isKnown {
		return calls
	}
	if data := b.DWARF(); data != nil {
		calls = slices.DeleteFunc(Calls(data, address), func(l finding.Location) bool { return l.File == "" })
	}
	if s, exists := b.At(address); exists {
		if len(calls) == 0 {
			calls = []finding.Location{{}}
		}
		name, _, _ := strings.Cut(s.Name, ".")
		calls[len(calls)-1].Function = demangle.Filter(name, demangle.NoParams, demangle.NoClones)
	}
	b.known[address] = calls
	return calls
}
