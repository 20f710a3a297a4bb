package cover

import (
	"cmp"
	"debug/elf"
	"slices"
	"sort"

	"github.com/ianlancetaylor/demangle"

	"github.com/memward/memward/internal/graph"
	"github.com/memward/memward/internal/rewrite/cfg"
	"github.com/memward/memward/internal/rewrite/probe"
	"github.com/memward/memward/internal/rewrite/x86"
	"github.com/memward/memward/internal/symbol"
)

// Map is what reports need of an analysis. Both lists are in the order of their addresses.
type Map struct {
	Functions []Function
	Blocks    []Block
}

// Function includes its cold parts.
type Function struct {
	// Symbol is empty in a stripped file.
	Symbol  string
	Address uint64
	// Blocks are indexes into the map's, the entry's part first.
	Blocks []int32
	// Problem says why it is not patched. Its blocks are then a guess.
	Problem string
}

// Block is instructions that run one after the other.
type Block struct {
	Address            uint64
	Size, Instructions uint32
	// Dominator is the nearest block that must have run before it, or graph.None.
	Dominator    int32
	FallsThrough bool
}

// Name is the function's name in the source or, with no symbol, one made from its address.
func (f *Function) Name() string {
	if f.Symbol == "" {
		return symbol.Unnamed(f.Address)
	}
	return demangle.Filter(f.Symbol)
}

func newMap(p *cfg.Program) *Map {
	m := &Map{}
	// A part's blocks follow one another, both here and in its function.
	first, count := map[*cfg.Part]int32{}, map[*cfg.Part]int32{}
	for _, part := range p.Parts {
		first[part] = int32(len(m.Blocks))
		if f := part.Function(); f.Problem != "" {
			m.Blocks = append(m.Blocks, guessBlocks(part)...)
		} else {
			for i, _ := f.BlockAt(part.Start); i < len(f.Blocks) && f.Blocks[i].Part == part; i++ {
				b := &f.Blocks[i]
				m.Blocks = append(m.Blocks, Block{b.Address(), uint32(b.Last().End() - b.Address()), uint32(len(b.Insts)), graph.None, b.FallsThrough})
			}
		}
		count[part] = int32(len(m.Blocks)) - first[part]
	}
	for _, f := range p.Functions {
		var numbers []int32
		hot, cold := len(m.Functions), []int32(nil)
		for _, part := range f.Parts {
			start := len(numbers)
			for i := range count[part] {
				numbers = append(numbers, first[part]+i)
			}
			if own := slices.Clip(numbers[start:]); part.IsCold {
				cold = append(cold, own...)
			} else {
				m.Functions = append(m.Functions, Function{part.Name, part.Start, own, f.Problem})
			}
		}
		if hot == len(m.Functions) {
			m.Functions = append(m.Functions, Function{f.Parts[0].Name, f.Parts[0].Start, nil, f.Problem})
		}
		if m.Functions[hot].Blocks = append(m.Functions[hot].Blocks, cold...); f.Problem == "" {
			m.addDominators(f, numbers)
		}
	}
	slices.SortFunc(m.Functions, func(a, b Function) int { return cmp.Compare(a.Address, b.Address) })
	return m
}

func (m *Map) addDominators(f *cfg.Function, numbers []int32) {
	g := probe.NewGraph(f.Blocks)
	for i, number := range numbers {
		if above := g.Dominator(i); above != graph.None {
			m.Blocks[number].Dominator = numbers[above]
		}
	}
}

// guessBlocks cuts a part's sweep at its jumps and their targets.
func guessBlocks(part *cfg.Part) (blocks []Block) {
	isTarget := map[uint64]bool{}
	for _, in := range part.Sweep {
		isTarget[in.Target] = true
	}
	for i, in := range part.Sweep {
		if i == 0 || isTarget[in.Address] || part.Sweep[i-1].Flow != x86.Next && part.Sweep[i-1].Flow != x86.Invalid {
			blocks = append(blocks, Block{Address: in.Address, Dominator: graph.None})
		}
		b := &blocks[len(blocks)-1]
		b.Size, b.Instructions, b.FallsThrough = b.Size+uint32(in.Length), b.Instructions+1, in.Flow.Continues()
	}
	return blocks
}

// isWhole checks the indexes of a saved map: a workspace may have come with the project.
func (m *Module) isWhole() bool {
	exists := func(block int32) bool { return block >= 0 && int(block) < len(m.Blocks) }
	for _, f := range m.Functions {
		if slices.ContainsFunc(f.Blocks, func(block int32) bool { return !exists(block) }) {
			return false
		}
	}
	return !slices.ContainsFunc(m.Blocks, func(b Block) bool {
		return b.Dominator != graph.None && !exists(b.Dominator) || int(b.Size) > len(m.File.At(b.Address))
	})
}

// blockWith gives the block that an address is in.
func (m *Map) blockWith(address uint64) (int32, bool) {
	i := sort.Search(len(m.Blocks), func(i int) bool { return m.Blocks[i].Address > address }) - 1
	return int32(i), i >= 0 && address-m.Blocks[i].Address < uint64(m.Blocks[i].Size)
}

// addDebugNames names a stripped file's functions from its separate debug file, if that is installed.
func (m *Module) addDebugNames() {
	debug, err := elf.Open(m.debugFile())
	if err != nil {
		return
	}
	defer debug.Close()
	symbols, _ := debug.Symbols() // it may have none
	names := map[uint64]string{}
	for _, s := range symbols {
		if elf.ST_TYPE(s.Info) == elf.STT_FUNC {
			names[s.Value] = s.Name
		}
	}
	for i := range m.Functions {
		m.Functions[i].Symbol = cmp.Or(m.Functions[i].Symbol, names[m.Functions[i].Address])
	}
}
