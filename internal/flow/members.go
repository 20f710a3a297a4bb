package flow

import (
	"strings"

	"github.com/memward/memward/internal/ir"
)

const none int32 = -1

// anonymous names every struct that LLVM's types and the source's do not agree on.
const anonymous = "anon"

// memberKey is a struct member. The IR and debug information both lead to it:
// a constant address in a global, or the destination of a memset, has only the latter.
type memberKey struct {
	owner  string
	offset int64
}

// memberTable numbers the members that a program mentions.
type memberTable struct {
	keys []memberKey
	ids  map[memberKey]int32
	// byName holds a definition of each struct in the source.
	byName map[string]sourceType
	owners map[string]string // by Member.Struct
	// declared holds the members that debug information shows, which bit-fields' storage is not.
	declared map[memberKey]bool
}

func newMemberTable(source *ir.Program) *memberTable {
	t := &memberTable{
		ids: map[memberKey]int32{}, byName: map[string]sourceType{},
		owners: map[string]string{}, declared: map[memberKey]bool{},
	}
	for _, unit := range source.Units {
		for id, info := range unit.Types {
			if info.Kind != ir.StructType || info.Size == 0 {
				continue
			}
			owner := ownerName(info)
			if owner != anonymous && t.byName[owner].id == 0 {
				t.byName[owner] = sourceType{unit.Module, ir.TypeID(id)}
			}
			for _, field := range info.Fields {
				t.declared[memberKey{owner, field.Offset}] = true
			}
		}
	}
	return t
}

func (t *memberTable) intern(key memberKey) int32 {
	id, ok := t.ids[key]
	if !ok {
		id = int32(len(t.keys))
		t.ids[key], t.keys = id, append(t.keys, key)
	}
	return id
}

// of numbers a member that the IR names. Those of unions and literal structs get none.
func (t *memberTable) of(m *ir.Member) int32 {
	if m == nil || !isNamedStruct(m) {
		return none
	}
	owner, ok := t.owners[m.Struct]
	if !ok {
		owner = strings.TrimPrefix(strings.TrimPrefix(m.Struct, "struct."), "class.")
		owner = plainName(strings.TrimSuffix(owner, ".base"))
		if t.byName[owner].id == 0 {
			owner = anonymous
		}
		t.owners[m.Struct] = owner
	}
	return t.intern(memberKey{owner, m.Offset})
}

// inStatic numbers the innermost member at an offset in a global, or gives none.
func (t *memberTable) inStatic(s *ir.Static, offset int64) (int32, fieldStep) {
	steps := typeOfStatic(s).fieldsAt(offset)
	if len(steps) == 0 {
		return none, fieldStep{}
	}
	step := steps[len(steps)-1]
	return t.intern(memberKey{ownerName(step.parent.get()), step.offset}), step
}

func ownerName(owner ir.Type) string {
	if owner.Name == "" {
		return anonymous
	}
	return plainName(owner.Name)
}

// overlapping visits the numbered members of an object that overlap the bytes [from, to).
func (t *memberTable) overlapping(object sourceType, from, to int64, depth int, visit func(member int32)) {
	info := object.get()
	if depth == maxTypeDepth {
		return
	}
	if size := object.elem().get().Size; info.Kind == ir.ArrayType && size > 0 {
		start := max(from, 0) % size
		if end := start + to - max(from, 0); end <= size {
			t.overlapping(object.elem(), start, end, depth+1, visit)
		} else {
			t.overlapping(object.elem(), 0, size, depth+1, visit)
		}
		return
	}
	for _, field := range info.Fields {
		typ := sourceType{object.module, field.Type}
		if field.Offset >= to || field.Offset+max(typ.get().Size, 1) <= from {
			continue
		}
		if id, ok := t.ids[memberKey{ownerName(info), field.Offset}]; ok && info.Kind == ir.StructType {
			visit(id)
		}
		t.overlapping(typ, from-field.Offset, to-field.Offset, depth+1, visit)
	}
}

// plainName drops a C++ name's scopes and template arguments, which the IR and
// debug information spell differently.
func plainName(name string) string {
	start, end, depth := 0, len(name), 0
	for i := range len(name) {
		switch c := name[i]; {
		case c == '<':
			end = min(end, i)
			depth++
		case c == '>':
			depth--
		case c == ':' && depth == 0:
			start, end = i+1, len(name)
		}
	}
	return name[start:end]
}
