package flow

import "github.com/memward/memward/internal/ir"

// promote finds the local variables that need no memory.
func (a *bodyAnalysis) promote() {
	a.Promoted = make([]bool, len(a.instrs))
	entry := a.proc.Blocks[0]
	for id := entry.First; id < entry.End; id++ {
		a.Promoted[id] = a.instrs[id].Op == ir.Alloca && a.canPromote(id)
	}
}

func (a *bodyAnalysis) canPromote(id int32) bool {
	alloca := &a.instrs[id]
	if count := alloca.Args[0]; count.Kind != ir.Constant || count.Int != 1 || a.holdsAggregate(alloca) {
		return false
	}
	var shape ir.Shape
	for _, u := range a.uses.of(id) {
		user := &a.instrs[u.instr]
		if isLifetimeMarker(user.Op) {
			continue
		}
		if (user.Op != ir.Load && user.Op != ir.Store) || u.operand != 0 || user.Volatile {
			return false
		}
		if shape.Class != ir.Void && shape != accessShape(user) {
			return false
		}
		shape = accessShape(user)
	}
	// A long double is stored in fewer bytes than it is given.
	const longDoubleBits = 80
	whole := shape.Size() == alloca.Size || (shape.Class == ir.Float && shape.Bits == longDoubleBits)
	return shape.Class == ir.Void || (isScalar(shape) && whole)
}

// holdsAggregate reports whether the source declares the Alloca as a struct, union
// or array. Sizes differ where it only holds the address of such a variable.
func (b *Body) holdsAggregate(alloca *ir.Instr) bool {
	if alloca.Variable == nil {
		return false
	}
	t := sourceType{b.proc.Unit.Module, alloca.Variable.Type}.get()
	return isAggregate(t) && t.Size == alloca.Size
}

// onlyStore returns the one instruction that stores to a promoted variable, or -1.
func (a *bodyAnalysis) onlyStore(variable int32) int32 {
	store := int32(-1)
	for _, u := range a.uses.of(variable) {
		if a.instrs[u.instr].Op == ir.Store {
			if store >= 0 {
				return -1
			}
			store = u.instr
		}
	}
	return store
}
