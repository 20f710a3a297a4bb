package llvm

import (
	"slices"

	"github.com/memward/memward/internal/ir"
)

// translate gives an instruction's operation and operands.
func (f *functionReader) translate(s source) ir.Instr {
	switch s.opcode {
	case opAlloca:
		return ir.Instr{Op: ir.Alloca, Args: f.operands(s.instr, 1), Size: f.layout(f.GetAllocatedType.call(s.instr)).size}
	case opLoad:
		return f.withParts(s, s.result, ir.Instr{Op: ir.Load, Args: f.operands(s.instr, 1),
			Volatile: f.GetVolatile.test(s.instr), Atomic: f.GetOrdering.test(s.instr)})
	case opStore:
		return f.store(s)
	case opAtomicRMW:
		return ir.Instr{Op: ir.Exchange, Args: f.operands(s.instr, 2), Volatile: f.GetVolatile.test(s.instr),
			Update: update(f.GetAtomicRMWBinOp.number(s.instr))}
	case opCmpXchg:
		return ir.Instr{Op: ir.CompareSwap, Args: f.operands(s.instr, 3), Volatile: f.GetVolatile.test(s.instr)}
	case opExtractValue:
		return f.part(s, ir.Extract)
	case opInsertValue:
		return f.withParts(s, s.result, f.part(s, ir.Insert))
	case opPhi:
		return f.phi(s)
	case opCall, opInvoke, opCallBr:
		return f.call(s)
	case opLandingPad:
		return f.landingPad(s)
	case opBr:
		if f.GetNumSuccessors.number(s.instr) == 1 {
			return ir.Instr{Op: ir.Jump}
		}
		return ir.Instr{Op: ir.Branch, Args: []ir.Value{f.value(f.GetCondition.call(s.instr))}}
	case opSwitch:
		return f.multiway(s)
	case opIndirectBr:
		return ir.Instr{Op: ir.IndirectJump, Args: f.operands(s.instr, 1)}
	}
	return f.plain(s)
}

func (f *functionReader) plain(s source) ir.Instr {
	operation := plainOperation(s.opcode)
	out := ir.Instr{Op: operation.op, Args: f.allOperands(s.instr)}
	if s.result.shape.Class == ir.Other && out.Op != ir.Unsupported {
		out.Op = ir.Compute
	}
	switch out.Op {
	case ir.Unsupported, ir.Compute:
		out.Text = operation.name
	case ir.Add, ir.Sub, ir.Mul, ir.Shl:
		out.NoSignedWrap = f.noSignedWrap(s.instr)
	case ir.Compare:
		out.Predicate = predicate(f.GetICmpPredicate.number(s.instr))
	case ir.Offset:
		if offset, ok := f.offset(s.instr, out.Args); ok {
			return offset
		}
		return f.unsupported(s)
	}
	return out
}

func (f *functionReader) unsupported(s source) ir.Instr {
	return ir.Instr{Op: ir.Unsupported, Args: f.allOperands(s.instr), Text: plainOperation(s.opcode).name}
}

func (f *functionReader) store(s source) ir.Instr {
	value, address := f.operand(s.instr, 0), f.operand(s.instr, 1)
	out := ir.Instr{Op: ir.Store, Args: []ir.Value{f.value(address), f.value(value)},
		Volatile: f.GetVolatile.test(s.instr), Atomic: f.GetOrdering.test(s.instr)}
	if out.Args[1].Shape.Class != ir.Aggregate {
		return out
	}
	return f.withParts(s, f.layoutOf(value), out)
}

// withParts adds the parts of a type, if it is an aggregate.
func (f *functionReader) withParts(s source, l *layout, out ir.Instr) ir.Instr {
	if l.scalars > maxParts {
		return f.unsupported(s)
	}
	if l.shape.Class == ir.Aggregate && out.Op != ir.Unsupported {
		out.Parts = l.appendParts(nil, 0)
	}
	return out
}

// part translates extractvalue and insertvalue.
func (f *functionReader) part(s source, op ir.Op) ir.Instr {
	aggregate := f.layoutOf(f.operand(s.instr, 0))
	index, isScalar := aggregate.partIndex(view[uint32](f.GetIndices.call(s.instr), f.GetNumIndices.number(s.instr)))
	if !isScalar || aggregate.scalars > maxParts {
		return f.unsupported(s)
	}
	return ir.Instr{Op: op, Args: f.allOperands(s.instr), Size: index}
}

func (f *functionReader) phi(s source) ir.Instr {
	out := ir.Instr{Op: ir.Phi, Args: f.allOperands(s.instr)}
	for i := range out.Args {
		out.Incoming = append(out.Incoming, f.blocks[f.GetIncomingBlock.call(s.instr, uintptr(i))])
	}
	return out
}

func (f *functionReader) multiway(s source) ir.Instr {
	out := ir.Instr{Op: ir.Switch, Args: f.operands(s.instr, 1)}
	for i := range f.GetNumSuccessors.number(s.instr) - 1 {
		value := f.constant(f.caseValue(s.instr, i+1))
		if value.Kind != ir.Constant {
			return ir.Instr{Op: ir.Unsupported, Args: out.Args, Text: plainOperation(s.opcode).name}
		}
		out.Cases = append(out.Cases, value.Int)
	}
	return out
}

func (f *functionReader) landingPad(s source) ir.Instr {
	out := ir.Instr{Op: ir.LandingPad, Cleanup: f.IsCleanup.test(s.instr)}
	for _, clause := range f.allOperands(s.instr) {
		if clause.Shape.Class == ir.Pointer { // the others are exception specifications
			out.Args = append(out.Args, clause)
		}
	}
	return out
}

func (f *functionReader) call(s source) ir.Instr {
	arguments := f.operands(s.instr, f.GetNumArgOperands.number(s.instr))
	switch f.intrinsics[s.callee] {
	case lifetimeStart: // the size that used to come first is gone in later releases
		return ir.Instr{Op: ir.LifetimeStart, Args: arguments[len(arguments)-1:]}
	case lifetimeEnd:
		return ir.Instr{Op: ir.LifetimeEnd, Args: arguments[len(arguments)-1:]}
	case threadLocalAddress:
		return ir.Instr{Op: ir.Copy, Args: arguments}
	}
	callee := f.value(s.callee)
	if s.opcode == opCall && callee.Kind == ir.Opaque && f.GetValueKind.number(s.callee) == valueInlineAsm {
		return ir.Instr{Op: ir.Assembly, Args: arguments}
	}
	out := ir.Instr{Op: ir.Call, Args: slices.Insert(arguments, 0, callee)}
	switch s.opcode {
	case opCallBr:
		out.Op = ir.IndirectJump
		return out
	case opInvoke:
		out.Op = ir.Invoke
	}
	out.NoUnwind = callee.Kind == ir.FunctionAddress && f.out.Functions[callee.Index].NoUnwind ||
		f.GetCallSiteEnumAttribute.call(s.instr, functionAttributes, f.attribute.noUnwind) != 0
	for i := range min(len(arguments), 64) {
		if f.GetCallSiteEnumAttribute.call(s.instr, uintptr(i+1), f.attribute.noUndef) != 0 {
			out.DefinedArgs |= 1 << i
		}
	}
	return out
}
