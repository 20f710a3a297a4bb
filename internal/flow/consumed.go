package flow

import "github.com/memward/memward/internal/ir"

// findConsumed tells the loads whose value matters from those that only move
// bytes. It works back from the uses that need a defined value.
func (a *bodyAnalysis) findConsumed() {
	// For a promoted variable, needed means that what is stored in it is.
	needed := make([]bool, len(a.instrs))
	var work []int32
	need := func(v ir.Value) {
		if v.Kind == ir.Result && !needed[v.Index] {
			needed[v.Index] = true
			work = append(work, v.Index)
		}
	}
	for id := range a.instrs {
		for operand, arg := range a.instrs[id].Args {
			if arg.Kind == ir.Result && !a.Promoted[arg.Index] && a.consumes(int32(id), operand) {
				need(arg)
			}
		}
	}
	for len(work) > 0 {
		id := work[len(work)-1]
		work = work[:len(work)-1]
		switch in := &a.instrs[id]; {
		case isCast(in.Op) || in.Op == ir.Phi || in.Op == ir.Select:
			for _, arg := range in.Args {
				need(arg)
			}
		case in.Op == ir.Load && a.isPromoted(in.Args[0]) && !a.isNamed(in.Args[0]):
			need(in.Args[0])
		case a.Promoted[id]:
			for _, u := range a.uses.of(id) {
				if store := &a.instrs[u.instr]; store.Op == ir.Store && !a.isSelfAssignment(store) {
					need(store.Args[1])
				}
			}
		}
	}

	a.Consumed = make([]bool, len(a.instrs))
	for id := range a.instrs {
		if in := &a.instrs[id]; in.Op == ir.Load && isScalar(in.Shape) {
			a.Consumed[id] = a.loadConsumed(int32(id), needed[id])
		}
	}
}

func (a *bodyAnalysis) loadConsumed(id int32, needed bool) bool {
	address := a.instrs[id].Args[0]
	switch {
	case !a.isPromoted(address):
		return needed
	case a.isNamed(address):
		for _, u := range a.uses.of(id) {
			if !a.isSelfAssignment(&a.instrs[u.instr]) {
				return true
			}
		}
		return false
	}
	// Without debug information, only lifetime markers tell a variable from a slot of the compiler's.
	uses := a.uses.of(address.Index)
	return needed && a.proc.Pos == ir.Pos{} && a.instrs[uses[0].instr].Op == ir.LifetimeStart
}

// consumes reports whether an instruction needs an operand to be defined,
// whatever becomes of its own result.
func (a *bodyAnalysis) consumes(id int32, operand int) bool {
	in := &a.instrs[id]
	switch in.Op {
	case ir.Add, ir.Sub, ir.Mul, ir.SDiv, ir.UDiv, ir.SRem, ir.URem, ir.Shl, ir.LShr, ir.AShr, ir.Or, ir.Xor,
		ir.Compare, ir.Offset, ir.Alloca, ir.Load, ir.Branch, ir.Switch, ir.IndirectJump:
		return true
	case ir.And:
		return !a.updatesBitField(id)
	case ir.Compute:
		return isScalar(in.Shape)
	case ir.Select, ir.Exchange, ir.CompareSwap:
		return operand == 0
	case ir.Store:
		return operand == 0 || (a.isPromoted(in.Args[0]) && a.isNamed(in.Args[0]) && !a.isSelfAssignment(in))
	case ir.Call, ir.Invoke:
		return operand == 0 || in.DefinedArgs&(1<<(operand-1)) != 0
	case ir.Return:
		return !a.loadsWholeStruct(in.Args[0])
	default:
		return false
	}
}

func (a *bodyAnalysis) isNamed(alloca ir.Value) bool {
	variable := a.instrs[alloca.Index].Variable
	return variable != nil && variable.Name != ""
}

// isSelfAssignment matches int x = x, which people write to quiet a compiler.
func (a *bodyAnalysis) isSelfAssignment(in *ir.Instr) bool {
	if in.Op != ir.Store {
		return false
	}
	load := a.definedBy(in.Args[1], ir.Load)
	return load != nil && load.Args[0] == in.Args[0]
}

// updatesBitField matches the And in *p = *p & mask | bits.
func (a *bodyAnalysis) updatesBitField(id int32) bool {
	and := &a.instrs[id]
	load := a.definedBy(and.Args[0], ir.Load)
	if load == nil || and.Args[1].Kind == ir.Result || len(a.uses.of(id)) != 1 {
		return false
	}
	or := a.uses.of(id)[0].instr
	if a.instrs[or].Op != ir.Or || len(a.uses.of(or)) != 1 {
		return false
	}
	store := &a.instrs[a.uses.of(or)[0].instr]
	return store.Op == ir.Store && store.Args[0] == load.Args[0]
}

// loadsWholeStruct matches a small struct that is read as one scalar in order to return it.
func (a *bodyAnalysis) loadsWholeStruct(v ir.Value) bool {
	load := a.definedBy(v, ir.Load)
	if load == nil {
		return false
	}
	id, ok := a.localAt(load.Args[0])
	if !ok {
		return false
	}
	alloca := &a.instrs[id]
	if count := alloca.Args[0]; count.Kind != ir.Constant || load.Shape.Size() < alloca.Size*count.Int {
		return false
	}
	if alloca.Variable == nil {
		return true
	}
	kind := sourceType{a.proc.Unit.Module, alloca.Variable.Type}.get().Kind
	return kind == ir.StructType || kind == ir.UnionType
}
