package llvm

import (
	"debug/dwarf"
	"slices"
	"strings"

	"github.com/memward/memward/internal/ir"
)

// typeID translates a debug type, and the types that it leads to.
func (d *debugReader) typeID(node ref) ir.TypeID {
	if id, known := d.types[node]; known {
		return id
	}
	d.types[node] = 0 // stands for whatever is not understood
	switch d.GetMetadataKind.number(node) {
	case metadataBasicType:
		d.define(node, d.basicKind(node))
	case metadataSubroutineType:
		d.define(node, ir.FunctionType)
	case metadataDerivedType:
		d.readDerived(node)
	case metadataCompositeType:
		d.readComposite(node)
	}
	return d.types[node]
}

// define gives a type its id before its parts are read, since they may lead back to it.
func (d *debugReader) define(node ref, kind ir.TypeKind) ir.TypeID {
	id := d.add(ir.Type{Kind: kind, Name: d.DITypeGetName.text(node), Size: int64(d.DITypeGetSizeInBits.call(node) / 8)})
	d.types[node] = id
	return id
}

func (d *debugReader) add(t ir.Type) ir.TypeID {
	d.out.Types = append(d.out.Types, t)
	return ir.TypeID(len(d.out.Types) - 1)
}

func (d *debugReader) baseType(node ref) ir.TypeID {
	return d.typeID(d.operandNode(node, d.baseTypeOperand()))
}

// basicKind reads the encoding from the printed node, as the C API has no accessor for it.
func (d *debugReader) basicKind(node ref) ir.TypeKind {
	printed := d.takeMessage(d.PrintValueToString.call(d.MetadataAsValue.call(d.context, node)))
	_, encoding, _ := strings.Cut(printed, "encoding: DW_ATE_")
	switch {
	case strings.HasPrefix(encoding, "signed"):
		return ir.SignedType
	case strings.HasPrefix(encoding, "unsigned"), strings.HasPrefix(encoding, "boolean"), strings.HasPrefix(encoding, "UTF"):
		return ir.UnsignedType
	case strings.HasPrefix(encoding, "float"):
		return ir.FloatType
	}
	return ir.UnknownType
}

func (d *debugReader) readDerived(node ref) {
	switch tag := d.tag(node); tag {
	case dwarf.TagPointerType, dwarf.TagReferenceType, dwarf.TagRvalueReferenceType:
		id := d.define(node, ir.PointerType)
		elem := d.baseType(node)
		t := &d.out.Types[id]
		t.Elem, t.Size, t.Reference = elem, d.out.PointerSize, tag != dwarf.TagPointerType
	case dwarf.TagPtrToMemberType:
		d.define(node, ir.UnknownType)
	default: // a typedef or qualifier
		// A struct may mention its own typedef, which must then be looked through again.
		delete(d.types, node)
		id := d.baseType(node)
		d.types[node] = id
		if t := &d.out.Types[id]; t.Name == "" && (t.Kind == ir.StructType || t.Kind == ir.UnionType) {
			t.Name, t.Untagged = d.DITypeGetName.text(node), true
		}
	}
}

func (d *debugReader) readComposite(node ref) {
	switch d.tag(node) {
	case dwarf.TagStructType, dwarf.TagClassType:
		d.readFields(node, d.define(node, ir.StructType))
	case dwarf.TagUnionType:
		d.readFields(node, d.define(node, ir.UnionType))
	case dwarf.TagArrayType:
		d.readArray(node)
	case dwarf.TagEnumerationType:
		kind := ir.SignedType
		if base := d.baseType(node); d.out.Types[base].Kind == ir.UnsignedType {
			kind = ir.UnsignedType
		}
		d.define(node, kind)
	}
}

// elements returns those of a composite type's elements that are of a kind.
func (d *debugReader) elements(node ref, kind int) (nodes []ref) {
	list := d.operandValue(node, d.baseTypeOperand()+1)
	if list == 0 {
		return nil
	}
	for i := range d.GetNumOperands.number(list) {
		if value := d.operand(list, i); value != 0 {
			if element := d.ValueAsMetadata.call(value); d.GetMetadataKind.number(element) == kind {
				nodes = append(nodes, element)
			}
		}
	}
	return nodes
}

func (d *debugReader) readFields(node ref, id ir.TypeID) {
	var fields []ir.Field
	for _, member := range d.elements(node, metadataDerivedType) {
		tag := d.tag(member)
		hasByteOffset := d.DITypeGetFlags.number(member)&(flagStaticMember|flagVirtual|flagBitField) == 0
		if hasByteOffset && (tag == dwarf.TagMember || tag == dwarf.TagInheritance) {
			fields = append(fields, ir.Field{
				Name:   d.DITypeGetName.text(member),
				Offset: int64(d.DITypeGetOffsetInBits.call(member) / 8),
				Type:   d.baseType(member),
			})
		}
	}
	d.out.Types[id].Fields = fields
}

// readArray makes an array of arrays of a type with several dimensions.
func (d *debugReader) readArray(node ref) {
	id := d.define(node, ir.ArrayType)
	elem := d.baseType(node)
	if dimensions := d.elements(node, metadataSubrange); len(dimensions) > 1 {
		for _, dimension := range slices.Backward(dimensions[1:]) {
			elem = d.add(ir.Type{Kind: ir.ArrayType, Elem: elem, Size: d.length(dimension) * d.out.Types[elem].Size})
		}
	}
	d.out.Types[id].Elem = elem
}

// length is 0 for a dimension that is not a constant.
func (d *debugReader) length(subrange ref) int64 {
	count := d.operandValue(subrange, subrangeCountOperand)
	if count == 0 || d.GetValueKind.number(count) != valueInt {
		return 0
	}
	return max(0, int64(d.ConstIntGetSExtValue.call(count)))
}
