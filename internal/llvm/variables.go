package llvm

import "github.com/memward/memward/internal/ir"

// variableNote says that a source variable is, or lives at, an LLVM value.
type variableNote struct {
	variable, value ref
	isAddress       bool
}

// noteDebugCall takes note of a call of llvm.dbg.*.
func (f *functionReader) noteDebugCall(call ref, kind intrinsic) {
	if kind == debugOther {
		return
	}
	if kind = f.meaning(kind, f.ValueAsMetadata.call(f.operand(call, 2))); kind == debugOther {
		return
	}
	var value ref
	if wrapped := f.operand(call, 0); f.GetMetadataKind.number(f.ValueAsMetadata.call(wrapped)) == metadataLocalValue {
		value = f.operand(wrapped, 0)
	}
	f.note(kind, f.ValueAsMetadata.call(f.operand(call, 1)), value)
}

// noteDebugRecords takes note of the records that come before an instruction.
func (f *functionReader) noteDebugRecords(instr ref) {
	if f.subprogram == 0 || !f.hasDebugRecords() {
		return
	}
	kinds := [...]intrinsic{recordDeclare: debugDeclare, recordValue: debugValue, recordAssign: debugAssign}
	for record := f.GetFirstDbgRecord.call(instr); record != 0; record = f.GetNextDbgRecord.call(record) {
		recordKind := f.DbgRecordGetKind.number(record)
		if recordKind == recordLabel || recordKind >= len(kinds) {
			continue
		}
		if kind := f.meaning(kinds[recordKind], f.DbgVariableRecordGetExpression.call(record)); kind != debugOther {
			f.note(kind, f.DbgVariableRecordGetVariable.call(record), f.DbgVariableRecordGetValue.call(record, 0))
		}
	}
}

// meaning takes a description's expression into account. Most expressions say
// that the value is only a piece of the variable, or a way to it.
func (f *functionReader) meaning(kind intrinsic, expression ref) intrinsic {
	switch {
	case expression == f.debug.emptyExpression:
		return kind
	case expression == f.debug.derefExpression && kind == debugValue:
		return debugDeclare
	}
	return debugOther
}

func (f *functionReader) note(kind intrinsic, variable, value ref) {
	// Optimised code has no declaration, but a first assignment right after the alloca.
	if last := len(f.sources) - 1; kind == debugAssign && last >= 0 && f.sources[last].opcode == opAlloca {
		kind, value = debugDeclare, f.sources[last].instr
	}
	f.notes = append(f.notes, variableNote{variable, value, kind == debugDeclare})
}

// nameVariables gives allocas and parameters their source names and types.
func (f *functionReader) nameVariables() {
	for _, note := range f.notes {
		switch value := f.locals[note.value]; {
		case value.Kind == ir.Result && note.isAddress:
			if alloca := &f.function.Instrs[value.Index]; alloca.Op == ir.Alloca && alloca.Variable == nil {
				alloca.Variable = f.writtenVariable(note.variable)
			}
		case value.Kind == ir.Argument && f.function.Params[value.Index].Name == "":
			if f.debug.operandNode(note.variable, variableScopeOperand) == f.subprogram {
				f.nameParam(value.Index, f.writtenVariable(note.variable))
			}
		}
	}
	// Unoptimised code describes only the alloca that it copies a parameter to.
	for _, instr := range f.function.Instrs[:f.function.Blocks[0].End] {
		if instr.Op != ir.Store || instr.Args[0].Kind != ir.Result {
			continue
		}
		value := instr.Args[1]
		if value.Kind == ir.Result { // a bool is widened, an old-style parameter narrowed
			if cast := &f.function.Instrs[value.Index]; cast.Op == ir.ZExt || cast.Op == ir.Trunc {
				value = cast.Args[0]
			}
		}
		if value.Kind == ir.Argument {
			f.nameParam(value.Index, f.function.Instrs[instr.Args[0].Index].Variable)
		}
	}
}

func (f *functionReader) nameParam(index int32, variable *ir.Variable) {
	if param := &f.function.Params[index]; variable != nil && param.Name == "" {
		param.Name, param.Type = variable.Name, variable.Type
	}
}

// writtenVariable returns nil for a variable that the compiler made up. Those have no line.
func (f *functionReader) writtenVariable(node ref) *ir.Variable {
	variable := f.debug.variable(node)
	if variable.Name == "" || variable.Pos.Line == 0 && variable.Name != "this" {
		return nil
	}
	return &variable
}
