package llvm

import "github.com/memward/memward/internal/ir"

// constant translates any operand that is not local to a function.
func (m *moduleReader) constant(c ref) ir.Value {
	value, known := m.constants[c]
	if !known {
		shape := m.shapeOf(c)
		m.constants[c] = ir.Value{Shape: shape} // ends a cycle of aliases
		value = m.fold(c, shape)
		value.Shape = shape
		m.constants[c] = value
	}
	return value
}

func (m *moduleReader) fold(c ref, shape ir.Shape) ir.Value {
	kind := m.GetValueKind.number(c)
	switch {
	case kind == valueUndef || kind == valuePoison:
		return ir.Value{Kind: ir.Undefined}
	case kind == valueZero || kind == valueNullPointer:
		return ir.Value{Kind: ir.Constant}
	case shape.Class == ir.Other:
		return ir.Value{}
	case kind == valueInt:
		return m.integer(c, shape.Bits)
	case kind == valueFloat:
		return m.constant(m.ConstBitCast.call(c, m.IntTypeInContext.call(m.context, uintptr(shape.Bits))))
	case kind == valueAlias:
		return m.constant(m.AliasGetAliasee.call(c))
	case kind == valueExpression:
		return m.expression(c, shape)
	}
	return ir.Value{}
}

func (m *moduleReader) integer(c ref, bits int32) ir.Value {
	low := m.ConstIntGetSExtValue.call(c)
	// Constants are unique, so a wide one fits exactly when its low word rebuilds it.
	if bits > 64 && m.ConstInt.call(m.TypeOf.call(c), low, 1) != c {
		return ir.Value{}
	}
	return ir.Value{Kind: ir.Constant, Int: wrap(int64(low), bits)}
}

// wrap gives n as a constant of a width holds it.
func wrap(n int64, bits int32) int64 {
	switch {
	case bits == 1:
		return n & 1
	case bits < 64:
		return n << (64 - bits) >> (64 - bits)
	}
	return n
}

func (m *moduleReader) expression(c ref, shape ir.Shape) ir.Value {
	operands := make([]ir.Value, m.GetNumOperands.number(c))
	for i := range operands {
		operands[i] = m.constant(m.operand(c, i))
	}
	first := operands[0]
	switch m.GetConstOpcode.number(c) {
	case opBitCast, opAddrSpaceCast, opPtrToInt, opPtrToAddr, opIntToPtr:
		return resized(first, shape.Bits)
	case opGetElementPtr:
		if offset, ok := m.offset(c, operands); ok && len(offset.Scales) == 0 {
			return displaced(first, offset.Size)
		}
	case opAdd:
		if operands[1].Kind == ir.Constant {
			return displaced(first, operands[1].Int)
		}
	case opSub:
		switch second := operands[1]; {
		case second.Kind == ir.Constant:
			return displaced(first, -second.Int)
		case first.Kind == ir.GlobalAddress && second.Kind == ir.GlobalAddress && first.Index == second.Index:
			return ir.Value{Kind: ir.Constant, Int: first.Int - second.Int}
		}
	}
	return ir.Value{}
}

// resized truncates or zero-extends a constant. Part of an address is opaque.
func resized(v ir.Value, bits int32) ir.Value {
	switch {
	case v.Kind != ir.Constant && bits < v.Shape.Bits:
		return ir.Value{}
	case v.Kind == ir.Constant && v.Shape.Bits < 64:
		v.Int = wrap(v.Int&(1<<v.Shape.Bits-1), bits)
	case v.Kind == ir.Constant && bits > v.Shape.Bits && v.Int < 0:
		return ir.Value{}
	case v.Kind == ir.Constant:
		v.Int = wrap(v.Int, bits)
	}
	return v
}

func displaced(v ir.Value, by int64) ir.Value {
	switch {
	case v.Kind == ir.GlobalAddress || v.Kind == ir.Constant:
		v.Int = wrap(v.Int+by, v.Shape.Bits)
	case by != 0:
		return ir.Value{}
	}
	return v
}
