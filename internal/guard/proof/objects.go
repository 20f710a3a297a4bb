package proof

import (
	"slices"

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

// pointer is an address as an offset from a base.
type pointer struct {
	base   ir.Value
	offset scalar.Sum
	// offsets is what the offset can be.
	offsets scalar.Range
}

// pointers reads an address with each term that may be its object as the base.
func (f *Function) pointers(address ir.Value, block int32) (readings []pointer) {
	sum, _ := f.Sum(address)
	for i, t := range sum.Terms {
		if t.Scale == 1 && t.Value.Shape.Bits == 64 {
			offset := scalar.Sum{Terms: slices.Delete(slices.Clone(sum.Terms), i, i+1), K: sum.K}
			readings = append(readings, pointer{t.Value, offset, f.Bound(offset.Terms, offset.K, block)})
		}
	}
	return readings
}

// object is the offsets, from first up to end, at which something lies that no call can end.
type object struct {
	first, end int64
	name       string
}

func (f *Function) objectOf(p pointer, live locals) (object, bool) {
	switch {
	case f.module.poisonsByHand:
	case p.base.Kind == ir.GlobalAddress && f.module.sizes[p.base.Index] > 0:
		return object{0, f.module.sizes[p.base.Index], "a global of this file"}, true
	case p.base.Kind == ir.Argument && f.rooms != nil && f.rooms[p.base.Index].above > 0:
		passed := f.rooms[p.base.Index]
		return object{-passed.below, passed.above, passed.object}, true
	case p.base == f.frame.base:
		return f.frame.objectAt(p.offset.K, live)
	}
	return object{}, false
}

// lastingRoom is an address's room in an object that no call can end.
func (f *Function) lastingRoom(address ir.Value, block int32, live locals) room {
	for _, p := range f.pointers(address, block) {
		if o, known := f.objectOf(p, live); known {
			return roomIn(p.offsets, o.first, o.end, o.name)
		}
	}
	return room{}
}

// roomInNewBlock is an address's room in a block that was allocated by the last call that could have freed anything.
func (f *Function) roomInNewBlock(c Check) room {
	for _, p := range f.pointers(c.Address, f.Instrs[c.ID].Block) {
		if p.base.Kind != ir.Result || p.base.Index != f.epochs[c.ID] {
			continue
		}
		call := &f.Instrs[p.base.Index]
		callee := f.Callee(call)
		if (callee != "malloc" || len(call.Args) != 2) && (callee != "calloc" || len(call.Args) != 3) || f.Module.Functions[call.Args[0].Index].Defined() {
			continue
		}
		size := int64(1)
		for _, factor := range call.Args[1:] {
			size *= min(max(f.RangeAt(factor, call.Block).Lo, 0), 1<<30)
		}
		return roomIn(p.offsets, 0, size, "the block that "+callee+" has just returned")
	}
	return room{}
}
