package proof

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/memward/memward/internal/ir"
)

// The words of ASan's description of a global, as in __asan_global.
const (
	sizeWord        = 1
	dynamicInitWord = 5
	descriptionSize = 8 * 8
)

// globalSizes reads the sizes that globals had before ASan padded them. It leaves out those that a constructor
// initialises, which ASan may poison to check the order of constructors.
func globalSizes(code *ir.Module) map[int32]int64 {
	var tables []*ir.Global
	for _, global := range code.Globals {
		if strings.HasPrefix(global.Name, "__asan_global_") {
			tables = append(tables, global)
		}
	}
	for _, function := range code.Functions {
		for _, in := range function.Instrs {
			if isDirectCall(&in) && code.Functions[in.Args[0].Index].Name == "__asan_register_globals" && in.Args[1].Kind == ir.GlobalAddress {
				tables = append(tables, code.Globals[in.Args[1].Index])
			}
		}
	}
	sizes := map[int32]int64{}
	for _, table := range tables {
		content := slices.Concat(table.Bytes, make([]byte, table.Size))
		for _, address := range table.Addresses {
			word := func(i int64) int64 { return int64(binary.LittleEndian.Uint64(content[address.Offset+8*i:])) }
			if address.Offset%descriptionSize == 0 && address.Value.Kind == ir.GlobalAddress && word(dynamicInitWord) == 0 {
				sizes[address.Value.Index] = word(sizeWord)
			}
		}
	}
	for _, alias := range code.Aliases {
		if alias.Linkage == ir.Weak && alias.Target.Kind == ir.GlobalAddress { // it may come to name a smaller one
			delete(sizes, alias.Target.Index)
		}
	}
	return sizes
}

// poisonsByHand reports whether a module may make parts of its own variables unaddressable.
func poisonsByHand(code *ir.Module) bool {
	return slices.ContainsFunc(code.Functions, func(f *ir.Function) bool {
		return hasPrefix(f.Name, "__asan_poison_memory_region", "__asan_poison_intra_object", "__sanitizer_annotate_")
	})
}
