package llvm

import "debug/dwarf"

const oldestRelease = 16

// noSignedWrap reports the nsw flag of an add, sub, mul or shl.
func (l *Library) noSignedWrap(instr ref) bool {
	if l.GetNSW != 0 {
		return l.GetNSW.test(instr)
	}
	// Early releases have no accessor, but their layout is final: this is Value::SubclassOptionalData.
	return view[byte](instr, 18)[17]&(1<<2) != 0
}

// tag returns a debug node's DWARF tag.
func (l *Library) tag(node ref) dwarf.Tag {
	if l.GetDINodeTag != 0 {
		return dwarf.Tag(uint16(l.GetDINodeTag.call(node)))
	}
	// As in noSignedWrap: this is Metadata::SubclassData16.
	return dwarf.Tag(view[uint16](node, 2)[1])
}

// caseValue returns the constant that leads a switch to a successor other than the default.
func (l *Library) caseValue(instr ref, successor int) ref {
	if l.GetSwitchCaseValue != 0 {
		return l.GetSwitchCaseValue.call(instr, uintptr(successor))
	}
	return l.operand(instr, 2*successor)
}

// rawData returns the content of a constant array or vector of numbers.
func (l *Library) rawData(constant ref) []byte {
	if l.GetRawDataValues != 0 {
		return l.GetRawDataValues.bytes(constant)
	}
	return l.GetAsString.bytes(constant)
}

// baseTypeOperand is the index of a debug type's base type. Its elements come next.
func (l *Library) baseTypeOperand() int {
	if l.major >= 21 {
		return 5
	}
	return 3
}

// hasDebugRecords reports whether variables are described by records that the C API can read.
func (l *Library) hasDebugRecords() bool { return l.DbgVariableRecordGetVariable != 0 }

// exposeVariables turns debug records into calls of llvm.dbg.*, in the
// releases that have both forms and can read only the calls.
func (l *Library) exposeVariables(module ref) {
	if l.SetIsNewDbgInfoFormat != 0 && l.major <= 20 {
		l.SetIsNewDbgInfoFormat.call(module, 0)
	}
}
