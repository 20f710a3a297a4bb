package llvm

import (
	"math"
	"strings"

	"github.com/memward/memward/internal/ir"
)

// maxParts bounds the scalars of an aggregate in a register. Compilers make only small ones.
const maxParts = 1024

// layout is what the target makes of an LLVM type.
type layout struct {
	kind  int
	shape ir.Shape
	// size includes the padding between an array's elements.
	size int64
	// element and length describe an array; element a vector too.
	element *layout
	length  int64
	fields  []field
	// scalars counts the flattened parts, and stops growing just above maxParts.
	scalars int64
}

// field is a member of a struct type.
type field struct {
	*layout
	member *ir.Member
}

func (m *moduleReader) layoutOf(value ref) *layout { return m.layout(m.TypeOf.call(value)) }

func (m *moduleReader) shapeOf(value ref) ir.Shape { return m.layoutOf(value).shape }

func (m *moduleReader) layout(typ ref) *layout {
	if known := m.layouts[typ]; known != nil {
		return known
	}
	l := &layout{kind: m.GetTypeKind.number(typ), scalars: 1}
	m.layouts[typ] = l
	l.shape.Class = classOf(l.kind)
	hasFixedSize := l.shape.Class != ir.Other || l.kind == typeVector
	if !hasFixedSize || !m.TypeIsSized.test(typ) {
		return l
	}
	l.size = int64(m.ABISizeOfType.call(m.dataLayout, typ))
	l.shape.Bits = int32(min(m.StoreSizeOfType.call(m.dataLayout, typ), math.MaxInt32/8) * 8)
	switch l.kind {
	case typeInteger:
		l.shape.Bits = int32(m.GetIntTypeWidth.number(typ))
	case typeVector:
		l.element = m.layout(m.GetElementType.call(typ))
	case typeArray:
		l.element = m.layout(m.GetElementType.call(typ))
		if l.element.size > 0 { // the C API's own length has only 32 bits
			l.length = l.size / l.element.size
		}
		l.scalars = min(l.length, maxParts+1) * l.element.scalars
	case typeStruct:
		m.layOutFields(typ, l)
	}
	l.scalars = min(l.scalars, maxParts+1)
	return l
}

func classOf(kind int) ir.Class {
	switch kind {
	case typeVoid:
		return ir.Void
	case typeInteger:
		return ir.Int
	case typePointer:
		return ir.Pointer
	case typeHalf, typeBFloat, typeFloat, typeDouble, typeX86FP80, typeFP128, typePPCFP128:
		return ir.Float
	case typeStruct, typeArray:
		return ir.Aggregate
	}
	return ir.Other
}

func (m *moduleReader) layOutFields(typ ref, l *layout) {
	name := withoutSuffix(goString(m.GetStructName.call(typ)))
	l.fields = make([]field, m.CountStructElementTypes.number(typ))
	l.scalars = 0
	for i := range l.fields {
		inner := m.layout(m.StructGetTypeAtIndex.call(typ, uintptr(i)))
		member := &ir.Member{
			Struct:   name,
			Offset:   int64(m.OffsetOfElement.call(m.dataLayout, typ, uintptr(i))),
			Size:     inner.size,
			Elements: -1,
			Last:     i == len(l.fields)-1,
		}
		if inner.kind == typeArray {
			member.Elements = inner.length
		}
		l.fields[i] = field{inner, member}
		l.scalars += inner.scalars
	}
	// Clang spells out the tail padding of an over-aligned struct as one more member.
	if n := len(l.fields); n >= 2 && l.fields[n-1].isBytes() && l.fields[n-2].kind == typeArray && l.fields[n-2].length <= 1 {
		l.fields[n-2].member.Last = true
	}
}

func (l *layout) isBytes() bool { return l.kind == typeArray && l.element.size == 1 }

// withoutSuffix drops the number that LLVM adds to tell apart types of one name.
func withoutSuffix(name string) string {
	if stem, found := strings.CutSuffix(strings.TrimRight(name, "0123456789"), "."); found {
		return stem
	}
	return name
}

// appendParts flattens a type that lies at offset.
func (l *layout) appendParts(parts []ir.Part, offset int64) []ir.Part {
	switch l.kind {
	case typeStruct:
		for _, f := range l.fields {
			parts = f.appendParts(parts, offset+f.member.Offset)
		}
	case typeArray:
		for i := range l.length {
			parts = l.element.appendParts(parts, offset+i*l.element.size)
		}
	default:
		parts = append(parts, ir.Part{Offset: offset, Shape: l.shape})
	}
	return parts
}

// partIndex finds the part that an extractvalue's indexes select, if it is a scalar.
func (l *layout) partIndex(indexes []uint32) (index int64, ok bool) {
	for _, i := range indexes {
		if l.kind == typeArray {
			index += int64(i) * l.element.scalars
			l = l.element
			continue
		}
		for _, before := range l.fields[:i] {
			index += before.scalars
		}
		l = l.fields[i].layout
	}
	return index, l.shape.Class != ir.Aggregate
}

// offset works out the arithmetic of a getelementptr, whose operands are given.
// It returns an Offset instruction, or false when a step has no fixed size.
func (m *moduleReader) offset(gep ref, operands []ir.Value) (ir.Instr, bool) {
	out := ir.Instr{Op: ir.Offset, Args: []ir.Value{operands[0]}}
	current := &layout{kind: typeArray, element: m.layout(m.GetGEPSourceElementType.call(gep))}
	var memberStart int64
	for _, index := range operands[1:] {
		if current.kind == typeStruct && index.Kind == ir.Constant {
			selected := current.fields[index.Int]
			out.Size += selected.member.Offset
			out.Member, memberStart, current = selected.member, out.Size, selected.layout
			continue
		}
		current = current.element
		if current == nil || current.shape == (ir.Shape{Class: ir.Other}) {
			return ir.Instr{}, false
		}
		if index.Kind == ir.Constant {
			out.Size += index.Int * current.size
		} else {
			out.Args = append(out.Args, index)
			out.Scales = append(out.Scales, current.size)
		}
	}
	if out.Member != nil && out.Size != memberStart {
		member := *out.Member
		member.Inside = out.Size - memberStart
		out.Member = &member
	}
	return out, true
}
