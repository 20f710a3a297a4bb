package llvm

import "github.com/memward/memward/internal/ir"

// functionReader translates one function's body.
type functionReader struct {
	*moduleReader
	function   *ir.Function
	subprogram ref
	// locals holds the parameters and the instructions' results.
	locals map[ref]ir.Value
	blocks map[ref]int32
	// sources is parallel to function.Instrs.
	sources []source
	notes   []variableNote
}

// source is the LLVM instruction behind one of ours.
type source struct {
	instr, callee ref
	opcode        int
	result        *layout
	block         int32
}

func (m *moduleReader) readFunction(function ref, out *ir.Function) []source {
	signature := m.GlobalGetValueType.call(function)
	out.Result = m.layout(m.GetReturnType.call(signature)).shape
	out.Variadic = m.IsFunctionVarArg.test(signature)
	out.SourceName = demangled(out.Name)
	f := &functionReader{
		moduleReader: m,
		function:     out,
		subprogram:   m.GetSubprogram.call(function),
		locals:       map[ref]ir.Value{},
		blocks:       map[ref]int32{},
	}
	if f.subprogram != 0 {
		var name string
		if name, out.Pos = m.debug.subprogram(f.subprogram); name != "" && !isMangled(out.Name) {
			out.SourceName = name
		}
	}
	f.readParams(function)
	if f.isLibraryInline(function) {
		out.Linkage = ir.Declared
	}
	if out.Linkage == ir.Declared {
		return nil
	}
	f.number(function)
	out.Instrs = make([]ir.Instr, len(f.sources))
	for id, s := range f.sources {
		instr := &out.Instrs[id]
		*instr = f.translate(s)
		instr.Shape, instr.Block = s.result.shape, s.block
		instr.Pos = m.debug.location(m.InstructionGetDebugLoc.call(s.instr))
	}
	f.connect()
	f.nameVariables()
	return f.sources
}

// isLibraryInline spots the copy of a C library function that its header offers
// for inlining. The library's model says more than that body.
func (f *functionReader) isLibraryInline(function ref) bool {
	if f.GetLinkage.number(function) != linkageAvailableExternally || isMangled(f.function.Name) {
		return false
	}
	file := f.function.Pos.File
	return file == 0 || f.out.Files[file].System
}

func (f *functionReader) readParams(function ref) {
	for p := f.GetFirstParam.call(function); p != 0; p = f.GetNextParam.call(p) {
		index := len(f.function.Params)
		param := ir.Param{Shape: f.shapeOf(p)}
		if param.Shape.Class == ir.Pointer {
			slot := uintptr(index + 1)
			if byValue := f.GetEnumAttributeAtIndex.call(function, slot, f.attribute.byValue); byValue != 0 {
				param.ByValue = f.layout(f.GetTypeAttributeValue.call(byValue)).size
			}
			param.Result = f.GetEnumAttributeAtIndex.call(function, slot, f.attribute.structReturn) != 0
		}
		f.locals[p] = ir.Value{Kind: ir.Argument, Shape: param.Shape, Index: int32(index)}
		f.function.Params = append(f.function.Params, param)
	}
}

// number gives blocks and instructions their ids, since a use may come before its definition.
func (f *functionReader) number(function ref) {
	for b := f.GetFirstBasicBlock.call(function); b != 0; b = f.GetNextBasicBlock.call(b) {
		block, first := int32(len(f.function.Blocks)), int32(len(f.sources))
		f.blocks[b] = block
		for instr := f.GetFirstInstruction.call(b); instr != 0; instr = f.GetNextInstruction.call(instr) {
			f.noteDebugRecords(instr)
			s := source{instr: instr, opcode: f.GetInstructionOpcode.number(instr), block: block}
			if s.opcode == opCall || s.opcode == opInvoke || s.opcode == opCallBr {
				s.callee = f.GetCalledValue.call(instr)
				if kind := f.intrinsics[s.callee]; kind.isDebug() {
					f.noteDebugCall(instr, kind)
					continue
				}
			}
			if s.result = f.layoutOf(instr); s.result.kind != typeVoid {
				f.locals[instr] = ir.Value{Kind: ir.Result, Shape: s.result.shape, Index: int32(len(f.sources))}
			}
			f.sources = append(f.sources, s)
		}
		f.function.Blocks = append(f.function.Blocks, ir.Block{First: first, End: int32(len(f.sources))})
	}
}

func (f *functionReader) connect() {
	for i := range f.function.Blocks {
		block := &f.function.Blocks[i]
		terminator := f.sources[block.End-1].instr
		for successor := range f.GetNumSuccessors.number(terminator) {
			block.Succs = append(block.Succs, f.blocks[f.GetSuccessor.call(terminator, uintptr(successor))])
		}
	}
	f.function.FillPreds()
}

func (f *functionReader) value(operand ref) ir.Value {
	if local, ok := f.locals[operand]; ok {
		return local
	}
	return f.constant(operand)
}

// operands translates an instruction's first n operands.
func (f *functionReader) operands(instr ref, n int) []ir.Value {
	if n == 0 {
		return nil
	}
	values := make([]ir.Value, n)
	for i := range values {
		values[i] = f.value(f.operand(instr, i))
	}
	return values
}

func (f *functionReader) allOperands(instr ref) []ir.Value {
	return f.operands(instr, f.GetNumOperands.number(instr))
}
