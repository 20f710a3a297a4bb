package flow

import "github.com/memward/memward/internal/ir"

// pointee is a position in an object of a source type.
type pointee struct {
	object sourceType
	offset int64
	size   int64 // of the part that starts there and that the pointer seems to mean
}

func whole(t sourceType) pointee { return pointee{object: t, size: t.get().Size} }

func pointedToBy(t sourceType) pointee {
	if t.get().Kind != ir.PointerType {
		return pointee{}
	}
	return whole(t.elem())
}

// pointeeOf says what an address points to, as far as declarations tell. The
// object has no type when they do not.
func (p *Program) pointeeOf(body *Body, address ir.Value, depth int) pointee {
	unit := body.proc.Unit
	switch {
	case address.Kind == ir.GlobalAddress:
		return whole(typeOfStatic(unit.Statics[address.Index])).moved(address.Int)
	case address.Kind == ir.Argument:
		param := body.proc.Params[address.Index]
		if t := (sourceType{unit.Module, param.Type}); isAggregate(t.get()) {
			return whole(t)
		}
		return pointedToBy(sourceType{unit.Module, param.Type})
	case address.Kind != ir.Result || depth == maxTypeDepth:
		return pointee{}
	}
	switch in := body.definition(address); {
	case in.Op == ir.Alloca && in.Variable != nil:
		return whole(sourceType{unit.Module, in.Variable.Type})
	case isPointerCast(in.Op):
		return p.pointeeOf(body, in.Args[0], depth+1)
	case in.Op == ir.Load:
		return pointedToBy(p.pointeeOf(body, in.Args[0], depth+1).scalar())
	case in.Op == ir.Offset:
		return p.offsetPointee(body, in, depth)
	}
	return pointee{}
}

func (p *Program) offsetPointee(body *Body, in *ir.Instr, depth int) pointee {
	constant, _ := displacement(in)
	at := p.pointeeOf(body, in.Args[0], depth+1)
	m := in.Member
	if m == nil || !isNamedStruct(m) {
		if constant == 0 {
			return at
		}
		return at.moved(constant)
	}
	// The base may have been cast, so the member's own struct comes first.
	owner := p.members.owners[m.Struct]
	if named := p.members.byName[owner]; named.id != 0 && plainName(at.object.get().Name) != owner {
		return pointee{named, m.Offset + m.Inside, m.Size - m.Inside}
	}
	return pointee{at.object, at.offset + constant, m.Size - m.Inside}
}

// moved goes a constant number of bytes on, to the largest part that starts there.
// A pointer to one object may step on to the next of an array.
func (at pointee) moved(bytes int64) pointee {
	size := at.object.get().Size
	if size <= 0 {
		return at
	}
	at.offset = ((at.offset+bytes)%size + size) % size
	at.size = size - at.offset
	for _, step := range at.object.fieldsAt(at.offset) {
		if step.offset+step.inside == 0 {
			break
		}
		at.size = step.typ.get().Size - step.inside
	}
	return at
}

// scalar is the type of the innermost part at the position.
func (at pointee) scalar() sourceType {
	t := at.object
	if steps := t.fieldsAt(at.offset); len(steps) > 0 {
		t = steps[len(steps)-1].typ
	}
	for depth := 0; t.get().Kind == ir.ArrayType && depth < maxTypeDepth; depth++ {
		t = t.elem()
	}
	return t
}
