package ir

import (
	"cmp"
	"iter"
	"strings"
)

// FieldAt returns the path, such as ".a.b" or "[3].x", from a type down to the
// scalar that holds an offset, and that scalar's type. A union gives its first
// member that has one. Where there is none, as in padding or outside the type,
// it returns "" and 0.
func (m *Module) FieldAt(t TypeID, offset int64) (path string, fieldType TypeID) {
	const root = "_"
	start := named(atom(root, typeRef{m, t}))
	start.offset = offset
	if size := m.Types[t].Size; offset < 0 || size > 0 && offset >= size && m.Types[t].Kind == ArrayType {
		return "", 0
	}
	l, found := start.find(func(l location) bool { return l.typ.isScalar() && l.offset < l.typ.get().Size })
	if !found {
		return "", 0
	}
	return strings.TrimPrefix(l.object().text, root), l.typ.id
}

// location is a place in memory: some bytes into an object that the source can name.
type location struct {
	// base is the object, or when isElement the pointer or array that it is an element of.
	base      expression
	isElement bool
	// The element's index is index, if known, plus skip.
	index expression
	skip  int64
	// typ is the object's.
	typ    typeRef
	offset int64
	// owner is the struct or union that the object is a member of, at fieldOffset.
	owner       typeRef
	fieldOffset int64
	// isAnonymous marks a base class or unnamed member: the object goes by its owner's name.
	isAnonymous bool
}

func named(object expression) location { return location{base: object, typ: object.typ} }

func pointedToBy(pointer expression) location {
	if pointer.typ.get().Reference {
		return named(pointer.withType(pointer.typ.elem()))
	}
	l := location{base: pointer, isElement: true}
	if pointer.typ.get().Kind == PointerType {
		l.typ = pointer.typ.elem()
	}
	return l
}

func (l location) subscript() expression {
	switch {
	case !l.index.known():
		return number(l.skip)
	case l.skip != 0:
		return sum(l.index, number(l.skip))
	}
	return l.index
}

func (l location) isFirst() bool { return l.isElement && !l.index.known() && l.skip == 0 }

// isPointee reports whether the object is written *base.
func (l location) isPointee() bool { return l.isFirst() && l.base.typ.get().Kind != ArrayType }

func (l location) object() expression {
	switch {
	case l.isPointee():
		return prefixed("*", l.base).withType(l.typ)
	case l.isElement:
		return suffixed(l.base, "["+l.subscript().text+"]").withType(l.typ)
	}
	return l.base.withType(l.typ)
}

// moved adds bytes, and turns as many as it can into elements.
func (l location) moved(bytes int64) location {
	l.offset += bytes
	if size := l.typ.get().Size; l.isElement && !l.isAnonymous && size > 0 && !l.endsInArray() {
		elements := l.offset / size
		if l.offset%size < 0 {
			elements--
		}
		l.skip, l.offset = l.skip+elements, l.offset-elements*size
	}
	return l
}

// endsInArray reports whether the offset lies in a flexible array member.
func (l location) endsInArray() bool {
	fields := l.typ.get().Fields
	if len(fields) == 0 {
		return false
	}
	last := fields[len(fields)-1]
	t := l.typ.module.Types[last.Type]
	return t.Kind == ArrayType && t.Size == 0 && l.offset >= last.Offset
}

// parts yields the members or the element that hold the offset.
func (l location) parts() iter.Seq[location] {
	return func(yield func(location) bool) {
		t := l.typ.get()
		if t.Kind == ArrayType {
			yield(location{base: l.object(), isElement: true, typ: l.typ.elem()}.moved(l.offset))
			return
		}
		for _, field := range t.Fields {
			inner := l.typ.module.Types[field.Type]
			offset := l.offset - field.Offset
			isFlexible := inner.Kind == ArrayType && inner.Size == 0
			if offset >= 0 && (offset < inner.Size || isFlexible) && !yield(l.field(field)) {
				return
			}
		}
	}
}

func (l location) field(field Field) location {
	inner := l
	switch {
	case field.Name == "":
		inner.isAnonymous = true
	case l.isPointee():
		inner = named(suffixed(l.base, "->"+field.Name))
	default:
		inner = named(suffixed(l.object(), "."+field.Name))
	}
	inner.typ, inner.offset = typeRef{l.typ.module, field.Type}, l.offset-field.Offset
	inner.owner, inner.fieldOffset = l.typ, field.Offset
	return inner
}

// find returns the outermost part of the object that is wanted, or the location unchanged.
func (l location) find(wanted func(location) bool) (location, bool) {
	budget := maxDescriptionSteps // unions within unions multiply
	var search func(location) (location, bool)
	search = func(at location) (location, bool) {
		if wanted(at) {
			return at, true
		}
		for part := range at.parts() {
			if budget--; budget < 0 {
				break
			}
			if found, ok := search(part); ok {
				return found, true
			}
		}
		return l, false
	}
	return search(l)
}

// member finds the member that an instruction of module m selects.
func (l location) member(member *Member, m *Module) (location, bool) {
	fits := func(at location) bool {
		return at.offset == 0 && at.owner.module != nil && at.fieldOffset == member.Offset && at.typ.get().Size == member.Size
	}
	// The instruction goes inside the object, even if that is itself such a member.
	l.owner = typeRef{}
	name := plainTypeName(member.Struct)
	if found, ok := l.find(func(at location) bool { return fits(at) && plainTypeName(at.owner.get().Name) == name }); ok {
		return found, true
	}
	// The source may have cast a pointer to the struct.
	cast := pointedToBy(l.base.withType(typeRef{})).moved(l.skip*l.typ.get().Size + l.offset)
	if l.isElement && !l.index.known() && cast.offset == member.Offset && name != "" {
		for id, t := range m.Types {
			if len(t.Fields) > 0 && t.Name == name {
				cast.typ = typeRef{m, TypeID(id)}
				if found, ok := cast.find(fits); ok {
					return found, true
				}
			}
		}
	}
	return l.find(fits)
}

// plainTypeName drops what only one of LLVM and the debug information puts in a type's name.
func plainTypeName(name string) string {
	if _, rest, found := strings.Cut(name, "."); found {
		name = strings.TrimSuffix(rest, ".base")
	}
	name, _, _ = strings.Cut(name, "<")
	return name[strings.LastIndex(name, ":")+1:]
}

// indexed adds index × scale bytes.
func (l location) indexed(index expression, scale int64) location {
	if !index.known() {
		return location{}
	}
	element, found := l.find(func(at location) bool {
		size := at.typ.get().Size
		return at.isElement && !at.isAnonymous && (size == scale || size == 0 && at.typ.get().Kind != ArrayType && at.offset == 0)
	})
	if !found { // the source cast the address to another type
		element = location{base: l.address().withType(typeRef{}), isElement: true}
	}
	if element.index.known() {
		index = sum(element.index, index)
	}
	element.index = index
	return element
}

// address is the expression for a pointer to the location.
func (l location) address() expression {
	if !l.base.known() {
		return expression{}
	}
	if start, found := l.find(func(at location) bool { return at.offset == 0 }); found {
		return start.objectAddress()
	}
	return sum(l.objectAddress(), number(l.offset))
}

func (l location) objectAddress() expression {
	switch {
	case l.isFirst() && (l.isPointee() || l.typ.get().Kind != ArrayType):
		return l.base
	case l.typ.get().Kind == ArrayType:
		return l.object()
	case l.isElement && l.base.typ.get().Kind != ArrayType:
		if !l.index.known() || l.skip == 0 {
			return sum(l.base, l.subscript())
		}
		return sum(sum(l.base, l.index), number(l.skip))
	}
	return prefixed("&", l.object())
}

// accessed is the lvalue that an access of the given shape touches. Void stands for any.
func (l location) accessed(shape Shape) expression {
	size := shape.Size()
	fits := func(at location) bool { return at.offset == 0 && at.typ.get().Size == size }
	sameClass := func(at location) bool {
		kind := at.typ.get().Kind
		return (kind == PointerType) == (shape.Class == Pointer) && (kind == FloatType) == (shape.Class == Float)
	}
	for _, wanted := range []func(location) bool{
		func(at location) bool { return fits(at) && at.typ.isScalar() && sameClass(at) },
		fits,
		func(at location) bool { return at.offset == 0 },
	} {
		if part, found := l.find(wanted); found {
			return part.object()
		}
	}
	if size = cmp.Or(size, 1); l.isElement && l.typ.get().Size == 0 && l.offset%size == 0 {
		l.skip += l.offset / size
		return l.object()
	}
	return expression{}
}
