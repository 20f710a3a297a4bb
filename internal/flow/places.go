package flow

import "github.com/memward/memward/internal/ir"

// place is what an address names without going through a pointer held elsewhere.
// Each part may be none.
type place struct {
	member int32 // the innermost one
	static int32
	local  int32 // an Alloca, promoted or not
	// array marks a member that may be indexed and still be named.
	array bool
	// maybeWhole marks a function pointer at the start of a global struct, whose
	// address is far more likely to mean the struct.
	maybeWhole bool
}

func nowhere() place { return place{member: none, static: none, local: none} }

// placeTable holds the place of every access, and which places have their address
// taken, that is, used for anything but an access or an index.
type placeTable struct {
	// of, by function and instruction, is the place that an access touches, or
	// that an Alloca or Offset yields.
	of          [][]place
	memberTaken map[int32]bool
	staticTaken []bool
	localTaken  []Set // by function

	members *memberTable
	inside  map[location]place // the places in globals so far, by Static.ID and offset
}

func (p *Program) findPlaces() *placeTable {
	t := &placeTable{
		of:          make([][]place, len(p.Bodies)),
		memberTaken: map[int32]bool{},
		staticTaken: make([]bool, len(p.source.Statics)),
		localTaken:  make([]Set, len(p.Bodies)),
		members:     p.members,
		inside:      map[location]place{},
	}
	p.AddressTaken = make([]bool, len(p.Bodies))
	for _, static := range p.source.Statics {
		for _, initial := range static.Addresses {
			if v := initial.Value; v.Kind == ir.GlobalAddress {
				t.take(nil, t.inStatic(static.Unit.Statics[v.Index], v.Int))
			} else if v.Kind == ir.FunctionAddress {
				p.AddressTaken[static.Unit.Procs[v.Index].ID] = true
			}
		}
	}
	for _, body := range p.Bodies {
		if body != nil {
			t.name(body)
			t.findTaken(body.proc, p.AddressTaken)
		}
	}
	return t
}

func (t *placeTable) inStatic(static *ir.Static, offset int64) place {
	key := location{index: int32(static.ID), offset: offset}
	at, ok := t.inside[key]
	if !ok {
		member, step := t.members.inStatic(static, offset)
		at = place{member: member, static: int32(static.ID), local: none, array: step.typ.get().Kind == ir.ArrayType}
		at.maybeWhole = step.offset == 0 && !at.array && step.typ.elem().get().Kind == ir.FunctionType
		t.inside[key] = at
	}
	return at
}

// at is the place that an operand points to.
func (t *placeTable) at(proc *ir.Proc, address ir.Value) place {
	switch {
	case address.Kind == ir.GlobalAddress:
		return t.inStatic(proc.Unit.Statics[address.Index], address.Int)
	case address.Kind == ir.Result && !isAccess(proc.Instrs[address.Index].Op):
		return t.of[proc.ID][address.Index]
	}
	return nowhere()
}

func (t *placeTable) name(body *Body) {
	proc := body.proc
	places := make([]place, len(proc.Instrs))
	for id := range places {
		places[id] = nowhere()
	}
	t.of[proc.ID], t.localTaken[proc.ID] = places, NewSet(len(places))
	for _, block := range body.blocks {
		for id := proc.Blocks[block].First; id < proc.Blocks[block].End; id++ {
			switch in := &proc.Instrs[id]; {
			case in.Op == ir.Alloca:
				places[id].local = id
			case in.Op == ir.Offset:
				places[id] = t.offsetPlace(proc, in)
			case isAccess(in.Op):
				places[id] = t.at(proc, in.Args[0])
			}
		}
	}
}

func (t *placeTable) offsetPlace(proc *ir.Proc, in *ir.Instr) place {
	at := t.at(proc, in.Args[0])
	if in.Member == nil && at.array {
		return at
	}
	// A constant base falls on a first member, but means the struct or table around it.
	if at.member != none && in.Args[0].Kind != ir.GlobalAddress {
		t.memberTaken[at.member] = true
	}
	at.member, at.maybeWhole = t.members.of(in.Member), false
	at.array = in.Member != nil && in.Member.Elements >= 0
	return at
}

func (t *placeTable) findTaken(proc *ir.Proc, functionTaken []bool) {
	for id := range proc.Instrs {
		in := &proc.Instrs[id]
		if in.Op == ir.Compare || isLifetimeMarker(in.Op) {
			continue
		}
		for i, arg := range in.Args {
			switch {
			case i == 0 && (isAccess(in.Op) || isCall(in.Op) || in.Op == ir.Offset):
			case arg.Kind == ir.FunctionAddress:
				functionTaken[proc.Unit.Procs[arg.Index].ID] = true
			case arg.Kind == ir.GlobalAddress || arg.Shape.Class == ir.Pointer:
				t.take(proc, t.at(proc, arg))
			}
		}
	}
}

func (t *placeTable) take(proc *ir.Proc, at place) {
	if at.member != none && !at.maybeWhole {
		t.memberTaken[at.member] = true
	}
	if at.static != none {
		t.staticTaken[at.static] = true
	}
	if at.local != none {
		t.localTaken[proc.ID].Add(at.local)
	}
}
