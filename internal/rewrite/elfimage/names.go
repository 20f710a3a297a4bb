package elfimage

import (
	"debug/elf"
	"slices"
)

// Copy is the copy of the function at an address.
type Copy struct {
	Name string
	Of   uint64
	Range
}

// NameCopies adds local symbols, so that a backtrace names the copies as it did their originals.
func (e *Extension) NameCopies(copies []Copy) {
	if len(copies) == 0 {
		return
	}
	section := slices.IndexFunc(e.sections.headers, func(s elf.Section64) bool { return copies[0].Start-s.Addr < s.Size && s.Addr != 0 })
	symbolOf := func(c Copy, name uint32) elf.Sym64 {
		return elf.Sym64{Name: name, Info: elf.ST_INFO(elf.STB_LOCAL, elf.STT_FUNC), Shndx: uint16(section), Value: c.Start, Size: c.End - c.Start}
	}
	e.nameForDebuggers(copies, symbolOf)
	e.nameForDladdr(copies, symbolOf)
}

func (e *Extension) nameForDebuggers(copies []Copy, symbolOf func(Copy, uint32) elf.Sym64) {
	old, symbols := e.sections.content(e.file, ".symtab")
	_, names := e.sections.content(e.file, ".strtab")
	locals := int(old.Info) * elf.Sym64Size
	if locals == 0 || locals > len(symbols) || names == nil {
		symbols, locals, names = make([]byte, elf.Sym64Size), elf.Sym64Size, []byte{0}
	}
	var added []elf.Sym64
	for _, c := range copies {
		added, names = append(added, symbolOf(c, uint32(len(names)))), append(append(names, c.Name...), 0)
	}
	link := e.sections.setLate(".strtab", elf.Section64{Type: uint32(elf.SHT_STRTAB), Addralign: 1}, names)
	e.sections.setLate(".symtab", elf.Section64{Type: uint32(elf.SHT_SYMTAB), Link: uint32(link), Info: uint32(locals/elf.Sym64Size + len(added)),
		Addralign: 8, Entsize: elf.Sym64Size}, slices.Insert(symbols, locals, encode(added)...))
}

// nameForDladdr serves backtrace_symbols. glibc looks through the chains of the GNU hash table, so the symbols go at the
// end of the last one. Their hash is 0, and no search by name finds them.
func (e *Extension) nameForDladdr(copies []Copy, symbolOf func(Copy, uint32) elf.Sym64) {
	hash, first, count := readHashTable(e.file.table(elf.DT_GNU_HASH))
	symbols := e.file.table(elf.DT_SYMTAB)
	if count == 0 || count*elf.Sym64Size > uint64(len(symbols)) {
		return
	}
	nameAt := map[uint64]uint32{}
	for i := count; i > first; i-- {
		if s := decodeSymbol(symbols[(i-1)*elf.Sym64Size:]); s.Shndx != uint16(elf.SHN_UNDEF) && elf.ST_TYPE(s.Info) == elf.STT_FUNC {
			nameAt[s.Value] = s.Name
		}
	}
	symbols = slices.Clone(symbols[:count*elf.Sym64Size])
	const isLast = 1
	hash[len(hash)-4] &^= isLast
	for _, c := range copies {
		if name, isExported := nameAt[c.Of]; isExported {
			symbols, hash = append(symbols, encode(symbolOf(c, name))...), order.AppendUint32(hash, 0)
		}
	}
	hash[len(hash)-4] |= isLast
	hashAt, symbolsAt := e.loadWords(hash).Start, e.loadWords(symbols).Start
	order.PutUint64(e.content[e.file.entry(elf.DT_GNU_HASH).offset:], hashAt)
	order.PutUint64(e.content[e.file.entry(elf.DT_SYMTAB).offset:], symbolsAt)
}

// readHashTable gives a copy of the table, the first symbol that it has, and how many symbols there are: 0 if it has none.
func readHashTable(content []byte) (table []byte, first, count uint64) {
	const header = 16
	if len(content) < header {
		return nil, 0, 0
	}
	word := func(at uint64) uint64 { return uint64(order.Uint32(content[at:])) }
	first = word(4)
	buckets := header + 8*word(8)
	chains := buckets + 4*word(0)
	for at := buckets; at < chains && chains <= uint64(len(content)); at += 4 {
		count = max(count, word(at))
	}
	for at := chains + 4*(count-first); count != 0 && count >= first && at+4 <= uint64(len(content)); at += 4 {
		if count++; word(at)&1 != 0 {
			return slices.Clone(content[:at+4]), first, count
		}
	}
	return nil, 0, 0
}
