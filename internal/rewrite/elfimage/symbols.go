package elfimage

import (
	"cmp"
	"debug/elf"
	"slices"
	"strings"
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
	exported, _ := f.DynamicSymbols() // either table may be missing
	all, _ := f.Symbols()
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
