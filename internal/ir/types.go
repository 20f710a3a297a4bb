package ir

// TypeID indexes Module.Types.
type TypeID int32

// TypeKind says what a source type is. Typedefs and qualifiers are looked through.
type TypeKind uint8

// The kinds of source type.
const (
	UnknownType TypeKind = iota
	SignedType
	UnsignedType // bool too
	FloatType
	PointerType // references too
	ArrayType
	StructType // classes too
	UnionType
	FunctionType
)

// Type is a source type, from debug information.
type Type struct {
	Kind TypeKind
	Name string
	Size int64
	// Elem is what a pointer points to or an array holds.
	Elem TypeID
	// Reference marks a pointer that is a C++ reference.
	Reference bool
	// Untagged marks a struct or union whose name is a typedef's.
	Untagged bool
	// Fields leaves out what has no byte offset: bit-fields and virtual bases.
	Fields []Field
}

// Field is a member of a struct or union. A base class or anonymous member has no name.
type Field struct {
	Name   string
	Offset int64
	Type   TypeID
}
