package dump

import (
	"debug/elf"
	"slices"
	"strings"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/symbol"
)

// module is a loaded one, with where its tables are.
type module struct {
	name           string
	orc            orcTable
	symbols, names uint64
	symbolCount    uint64
}

func (k *kernel) readModules() {
	const most, longestName = 4096, 56
	t, tables := k.image.StructNear("load_module", "module"), k.image.StructNear("load_module", "mod_kallsyms")
	if t == nil || tables == nil {
		return
	}
	head := k.address("modules")
	linkAt, _ := member(t, "list")
	nameAt, _ := member(t, "name")
	for link := word(k, head); link != head && link != 0 && len(k.modules) < most; link = word(k, link) {
		at := link - linkAt
		symbols := k.field(t, at, "kallsyms")
		k.modules = append(k.modules, module{
			name: text(k, at+nameAt, longestName), orc: orcTable{k.field(t, at, "arch.orc_unwind_ip"), k.field(t, at, "arch.orc_unwind"), k.field(t, at, "arch.num_orcs")},
			symbols: k.field(tables, symbols, "symtab"), names: k.field(tables, symbols, "strtab"), symbolCount: k.field(tables, symbols, "num_symtab"),
		})
	}
}

// findInModules goes through the symbols that the kernel keeps of them. name reads a symbol's.
func (k *kernel) findInModules(isWanted func(s symbol.Symbol, name func() string) bool) (*module, symbol.Symbol) {
	const entrySize, mostSymbols, longestName = 24, 1 << 20, 512
	for i, m := range k.modules {
		table := make([]byte, min(m.symbolCount, mostSymbols)*entrySize)
		if !k.read(m.symbols, table) {
			continue
		}
		for entry := range slices.Chunk(table, entrySize) {
			s := symbol.Symbol{Address: order.Uint64(entry[8:]), Size: order.Uint64(entry[16:]), IsFunction: elf.ST_TYPE(entry[4]) == elf.STT_FUNC}
			if name := func() string { return text(k, m.names+uint64(order.Uint32(entry)), longestName) }; isWanted(s, name) {
				s.Name = name()
				return &k.modules[i], s
			}
		}
	}
	return nil, symbol.Symbol{}
}

// place names an address of code as the kernel's own reports do. The module is nil for one of the image's.
func (k *kernel) place(address uint64, isReturn bool) (l finding.Location, m *module, isKnown bool) {
	inside := address
	if isReturn {
		inside--
	}
	s, isKnown := k.image.At(inside - k.shift)
	if s.Address, l.Module = s.Address+k.shift, crash.KernelImage; !isKnown {
		if m, s = k.findInModules(func(s symbol.Symbol, _ func() string) bool { return s.IsFunction && inside-s.Address < s.Size }); m == nil {
			return l, nil, false
		}
		l.Module = m.name + ".ko"
	}
	if l.Function, _, _ = strings.Cut(s.Name, "."); l.Function != s.Name {
		l.Symbol = s.Name
	}
	l.FunctionOffset = address - s.Address
	return l, m, true
}
