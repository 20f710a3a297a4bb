package elfimage

import (
	"cmp"
	"debug/elf"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Symbol names a function.
type Symbol struct {
	Name          string
	Address, Size uint64
	// Exported says that other files may call it.
	Exported bool
}

// Functions lists the symbols for functions, by address. Of several at one address, the best name is first.
func (f *File) Functions() (functions []Symbol) {
	exported := f.exported()
	all, _ := f.Symbols() // a stripped file has none
	for i, s := range slices.Concat(exported, all) {
		kind := elf.ST_TYPE(s.Info)
		if _, isCode := f.CodeAt(s.Value); isCode && s.Section != elf.SHN_UNDEF && (kind == elf.STT_FUNC || kind == elf.STT_GNU_IFUNC) {
			name, _, _ := strings.Cut(s.Name, "@")
			functions = append(functions, Symbol{name, s.Value, s.Size, i < len(exported)})
		}
	}
	underscores := func(s Symbol) int { return len(s.Name) - len(strings.TrimLeft(s.Name, "_")) }
	slices.SortStableFunc(functions, func(a, b Symbol) int {
		return cmp.Or(cmp.Compare(a.Address, b.Address), cmp.Compare(underscores(a), underscores(b)))
	})
	return functions
}

// exported goes by the loader's hash tables, since sections are optional.
func (f *File) exported() (symbols []elf.Symbol) {
	_, _, count := readHashTable(f.table(elf.DT_GNU_HASH))
	if old := f.table(elf.DT_HASH); len(old) >= 8 {
		count = uint64(order.Uint32(old[4:]))
	}
	for i := range count {
		s, exists := f.dynamicSymbol(i)
		if !exists {
			break
		}
		symbols = append(symbols, s)
	}
	return symbols
}

func (f *File) dynamicSymbol(number uint64) (elf.Symbol, bool) {
	table, names := f.table(elf.DT_SYMTAB), f.sizedTable(elf.DT_STRTAB, elf.DT_STRSZ)
	if (number+1)*elf.Sym64Size > uint64(len(table)) {
		return elf.Symbol{}, false
	}
	s := decodeSymbol(table[number*elf.Sym64Size:])
	name := unix.ByteSliceToString(names[min(int(s.Name), len(names)):])
	return elf.Symbol{Name: name, Info: s.Info, Section: elf.SectionIndex(s.Shndx), Value: s.Value, Size: s.Size}, true
}

func decodeSymbol(b []byte) elf.Sym64 {
	return elf.Sym64{Name: order.Uint32(b), Info: b[4], Other: b[5], Shndx: order.Uint16(b[6:]), Value: order.Uint64(b[8:]), Size: order.Uint64(b[16:])}
}
