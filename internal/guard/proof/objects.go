package proof

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/memward/memward/internal/flow/scalar"
	"github.com/memward/memward/internal/ir"
)

// room is the bytes of an object that lie below an address, and from it upwards. The zero value proves nothing.
type room struct {
	below, above int64
	object       string
}

func (r room) shared(other room) room {
	return room{min(r.below, other.below), min(r.above, other.above), "the object that each caller passes"}
}

// roomIn is what all of some offsets have in an object that spans from first up to end.
func roomIn(offsets scalar.Range, first, end int64, object string) room {
	if !offsets.Within(first, end) {
		return room{}
	}
	return room{offsets.Lo - first, end - offsets.Hi, object}
}

func (p *prover) proveInBounds() {
	index := map[int32]int{}
	for i, c := range p.checks {
		index[c.ID] = i
	}
	p.withLiveLocals(func(id int32, live locals) {
		i, isCheck := index[id]
		if !isCheck {
			return
		}
		for _, space := range [...]room{p.lastingRoom(p.checks[i].Address, p.Instrs[id].Block, live), p.roomInNewBlock(p.checks[i])} {
			if space.above >= p.checks[i].Size {
				p.Outcomes[i] = Outcome{InBounds, "the access is always inside " + space.object, -1}
			}
		}
	})
}

// bases yields each term that may be an address's object, with the offsets that the rest add to it.
func (f *Function) bases(address ir.Value, block int32) func(func(ir.Value, scalar.Range) bool) {
	return func(yield func(ir.Value, scalar.Range) bool) {
		sum, _ := f.Sum(address)
		for i, t := range sum.Terms {
			if t.Scale == 1 && t.Value.Shape.Bits == 64 && !yield(t.Value, f.Bound(slices.Delete(slices.Clone(sum.Terms), i, i+1), sum.K, block)) {
				return
			}
		}
	}
}

// lastingRoom is an address's room in an object that no call can end.
func (f *Function) lastingRoom(address ir.Value, block int32, live locals) room {
	if f.module.poisonsByHand {
		return room{}
	}
	for base, offsets := range f.bases(address, block) {
		switch {
		case base.Kind == ir.GlobalAddress:
			return roomIn(offsets, 0, f.module.sizes[base.Index], "a global of this file")
		case base.Kind == ir.Argument && f.rooms != nil && f.rooms[base.Index].above > 0:
			passed := f.rooms[base.Index]
			return roomIn(offsets, -passed.below, passed.above, passed.object)
		case base == f.frame.base:
			return f.frame.room(offsets, live)
		}
	}
	return room{}
}

// roomInNewBlock is an address's room in a block that was allocated by the last call that could have freed anything.
func (f *Function) roomInNewBlock(c Check) room {
	for base, offsets := range f.bases(c.Address, f.Instrs[c.ID].Block) {
		if base.Kind != ir.Result || base.Index != f.epochs[c.ID] {
			continue
		}
		call := &f.Instrs[base.Index]
		callee := f.Callee(call)
		if (callee != "malloc" || len(call.Args) != 2) && (callee != "calloc" || len(call.Args) != 3) || f.Module.Functions[call.Args[0].Index].Defined() {
			continue
		}
		size := int64(1)
		for _, factor := range call.Args[1:] {
			size *= min(max(f.RangeAt(factor, call.Block).Lo, 0), 1<<30)
		}
		return roomIn(offsets, 0, size, "the block that "+callee+" has just returned")
	}
	return room{}
}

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
	return sizes
}

// poisonsByHand reports whether a module may make parts of its own variables unaddressable.
func poisonsByHand(code *ir.Module) bool {
	return slices.ContainsFunc(code.Functions, func(f *ir.Function) bool {
		return hasPrefix(f.Name, "__asan_poison_memory_region", "__asan_poison_intra_object", "__sanitizer_annotate_")
	})
}
