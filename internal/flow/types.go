package flow

import "github.com/memward/memward/internal/ir"

// maxTypeDepth stops walks over damaged debug information, whose types may contain themselves.
const maxTypeDepth = 32

// sourceType is a debug type with the module that numbers it. The zero value is no type.
type sourceType struct {
	module *ir.Module
	id     ir.TypeID
}

func typeOfStatic(s *ir.Static) sourceType {
	if s.Unit == nil {
		return sourceType{}
	}
	return sourceType{s.Unit.Module, s.Type}
}

func (t sourceType) get() ir.Type {
	if t.id == 0 {
		return ir.Type{}
	}
	return t.module.Types[t.id]
}

func (t sourceType) elem() sourceType { return sourceType{t.module, t.get().Elem} }

func isAggregate(t ir.Type) bool {
	return t.Kind == ir.StructType || t.Kind == ir.UnionType || t.Kind == ir.ArrayType
}

// fieldStep is one struct member on the way into an object.
type fieldStep struct {
	parent sourceType // the struct
	typ    sourceType // the member's
	offset int64      // of the member in the struct
	inside int64      // how far into the member the way ends
	last   bool
}

// fieldsAt lists the members that contain an offset, outermost first. It goes
// through arrays, and stops at a union.
func (t sourceType) fieldsAt(offset int64) []fieldStep {
	var steps []fieldStep
	for depth := 0; depth < maxTypeDepth && offset >= 0; depth++ {
		if t.get().Kind == ir.ArrayType && t.elem().get().Size > 0 {
			t = t.elem()
			offset %= t.get().Size
			continue
		}
		step, ok := t.fieldAt(offset)
		if !ok {
			break
		}
		steps = append(steps, step)
		t, offset = step.typ, step.inside
	}
	return steps
}

func (t sourceType) fieldAt(offset int64) (fieldStep, bool) {
	info := t.get()
	if info.Kind != ir.StructType {
		return fieldStep{}, false
	}
	// Backwards, since an empty base class or a bit-field seems to overlap what follows it.
	for i := len(info.Fields) - 1; i >= 0; i-- {
		field := info.Fields[i]
		typ := sourceType{t.module, field.Type}
		if inside := offset - field.Offset; inside >= 0 && inside < typ.get().Size {
			return fieldStep{parent: t, typ: typ, offset: field.Offset, inside: inside, last: i == len(info.Fields)-1}, true
		}
	}
	return fieldStep{}, false
}
