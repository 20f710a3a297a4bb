package flow

import (
	"strings"

	"github.com/memward/memward/internal/ir"
)

// Bound is the array member that an address must stay inside: it begins Before
// bytes before the value Start, and has Size bytes.
type Bound struct {
	Start  ir.Value
	Before int64
	Size   int64
}

// Bound returns the member that an operand of the function was derived from, if
// that is an array of more than one element and not the last in its struct.
// Start can be read from the frame at every instruction that has the operand.
func (b *Body) Bound(address ir.Value) (Bound, bool) {
	m, ok := b.bounds[locationOf(address)]
	if !ok || m.doubtful {
		return Bound{}, false
	}
	return m.Bound, true
}

// location identifies a value.
type location struct {
	kind   ir.ValueKind
	index  int32
	offset int64
}

func locationOf(v ir.Value) location { return location{v.Kind, v.Index, v.Int} }

type memberBound struct {
	Bound
	at    int64  // the constant part of the address's distance from the member's start
	owner string // the struct, if known
	// doubtful marks an address that is also used for the members after this one.
	// What is derived from it is still bound.
	doubtful bool
}

func (a *bodyAnalysis) findBounds() {
	a.bounds = map[location]memberBound{}
	onlyStores := map[int32]int32{}
	for _, index := range a.blocks {
		block := a.proc.Blocks[index]
		for id := block.First; id < block.End; id++ {
			in := &a.instrs[id]
			a.boundGlobalOperands(in)
			var m memberBound
			var ok bool
			switch {
			case in.Op == ir.Offset:
				m, ok = a.offsetBound(id)
			case isPointerCast(in.Op):
				m, ok = a.bounds[locationOf(in.Args[0])]
			case in.Op == ir.Load && in.Shape.Class == ir.Pointer && a.isPromoted(in.Args[0]):
				m, ok = a.variableBound(id, onlyStores)
			}
			if ok {
				a.bounds[location{kind: ir.Result, index: id}] = m
			}
		}
	}
}

// variableBound carries a bound through a variable with one store. As the store
// precedes the load, Start cannot be computed anew between the two.
func (a *bodyAnalysis) variableBound(load int32, onlyStores map[int32]int32) (memberBound, bool) {
	if len(a.bounds) == 0 {
		return memberBound{}, false
	}
	variable := a.instrs[load].Args[0].Index
	store, known := onlyStores[variable]
	if !known {
		store = a.onlyStore(variable)
		onlyStores[variable] = store
	}
	if store < 0 {
		return memberBound{}, false
	}
	m, ok := a.bounds[locationOf(a.instrs[store].Args[1])]
	return m, ok && a.precedes(store, load)
}

func (a *bodyAnalysis) offsetBound(id int32) (memberBound, bool) {
	in := &a.instrs[id]
	base := in.Args[0]
	constant, scales := displacement(in)
	if member := in.Member; member != nil && member.Elements > 1 && !member.Last && isNamedStruct(member) {
		m := memberBound{Bound: Bound{Size: member.Size}, at: member.Inside, owner: member.Struct}
		switch {
		case len(scales) == 0:
			m.Start, m.Before = ir.Value{Kind: ir.Result, Shape: in.Shape, Index: id}, member.Inside
			m.doubtful = member.Inside == 0 && a.startsBlockOperation(id)
			return m, m.at >= 0
		case len(scales) == 1 && scales[0] == member.Size/member.Elements:
			m.Start, m.Before = base, member.Inside-constant
			return m, m.at >= 0
		}
	}
	m, ok := a.bounds[locationOf(base)]
	if base.Kind == ir.GlobalAddress && len(scales) > 0 && in.Member == nil {
		m, ok = a.globalBound(base, scales[0])
	}
	m.at, m.doubtful = m.at+constant, false
	// Going back out of the member, or treating it as its own struct, is container_of.
	castBack := in.Member != nil && m.owner != "" && in.Member.Struct == m.owner
	return m, ok && m.at >= 0 && !castBack
}

func isNamedStruct(m *ir.Member) bool {
	return m.Struct != "" && !strings.HasPrefix(m.Struct, "union.")
}

// startsBlockOperation reports whether &s->member itself, rather than a pointer to
// its first element, goes to memcpy or memset. That is how people clear a run of
// members, and how clang copies one.
func (a *bodyAnalysis) startsBlockOperation(id int32) bool {
	for _, u := range a.uses.of(id) {
		if callee := directCallee(a.proc, &a.instrs[u.instr]); callee != nil && strings.HasPrefix(callee.Name, "llvm.mem") {
			return true
		}
	}
	return false
}

func (a *bodyAnalysis) boundGlobalOperands(in *ir.Instr) {
	for i, arg := range in.Args {
		if arg.Kind != ir.GlobalAddress {
			continue
		}
		m, ok := a.bounds[locationOf(arg)]
		if !ok {
			if m, ok = a.globalBound(arg, 0); !ok {
				continue
			}
		}
		// A struct passed in registers is read in pieces that span its members.
		m.doubtful = m.doubtful || (i == 0 && isAccess(in.Op) && m.at+accessShape(in).Size() > m.Size)
		a.bounds[locationOf(arg)] = m
	}
}

// globalBound finds the member from the global's source type, since constant
// addresses do not say which they mean. The start of a first member may mean the
// whole struct, so it counts only when it is indexed with the element's scale.
func (a *bodyAnalysis) globalBound(address ir.Value, scale int64) (m memberBound, ok bool) {
	t := typeOfStatic(a.proc.Unit.Statics[address.Index])
	if address.Int >= t.get().Size {
		return m, false
	}
	for _, step := range t.fieldsAt(address.Int) {
		array, element := step.typ.get(), step.typ.elem().get().Size
		if array.Kind != ir.ArrayType || step.last || element == 0 || array.Size <= element {
			continue
		}
		ambiguous := step.offset == 0 && step.inside == 0 && scale != element
		if !ambiguous && scale <= element {
			m, ok = memberBound{Bound: Bound{Start: address, Before: step.inside, Size: array.Size}, at: step.inside}, true
		}
	}
	return m, ok
}
