package driver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/narrate"
)

const (
	// room is the least size of an array, so that an overflow is not for want of it.
	room    = 4096
	largest = 1 << 20
	// Pointers that the witness says nothing of are given objects down to this depth, and up to this many.
	deepest, mostObjects = 2, 60
	// shortText stands for a text that could be empty: ASan gives a byte even to malloc(0).
	shortText = 1
	// localPrefix keeps the driver's variables apart from the source's own names.
	localPrefix = "the_"
)

// part is a symbol that stands for something in an object.
type part struct {
	*expr.Expr
	offset int64
}

// place is a variable: a global, or a pointer to an object. Its type is 0 if that is unknown.
type place struct {
	name      string
	typ       ir.TypeID
	isPointer bool
}

// partsOf gives what is read through a symbol. A variable offset takes its value from the witness.
func (w *writer) partsOf(base *expr.Expr) (parts []part) {
	for _, symbol := range w.symbols {
		if !symbol.From(expr.CallerHeap) {
			continue
		}
		address := symbol.Args[0]
		if at := slices.Index(address.Args, base); address == base || address.Op == expr.Sum && at >= 0 && address.Coefs[at] == 1 && !w.isIndex(base, address) {
			parts = append(parts, part{symbol, w.Model.Value(address) - w.Model.Value(base)})
		}
	}
	// A string's length comes first, as it fills the bytes that others then set.
	slices.SortStableFunc(parts, func(a, b part) int { return cmp.Compare(b.Origin, a.Origin) })
	return parts
}

func (w *writer) isIndex(term, sum *expr.Expr) bool {
	return !term.Pointer && term.Origin != expr.Static && len(sum.Args) > 1
}

// pointer writes the statements that make what a pointer points to, and gives the pointer. The symbol may be nil.
func (w *writer) pointer(name string, id ir.TypeID, symbol *expr.Expr, depth int) string {
	types := w.Proc.Unit.Types
	element, parts := types[id].Elem, w.partsOf(symbol)
	t := types[element]
	switch {
	case w.isNull(symbol), symbol == nil && depth > 0 && (depth > deepest || w.objects >= mostObjects):
		return "0"
	case t.Kind == ir.FunctionType:
		return "(void *)driver_nothing"
	case t.Name == "_IO_FILE":
		return "stdin"
	case w.needsConstructor(element):
		w.refuse("%s needs an object that only a constructor can make", w.Proc.SourceName)
		return "0"
	}
	w.objects++
	size := max(room, 2*t.Size)
	for _, p := range parts {
		end := p.offset + p.K
		if p.Origin == expr.Length {
			end = p.offset + p.K*(min(w.Model.Value(p.Expr), largest)+1)
		}
		if size = max(size, 2*end); p.offset < 0 {
			w.refuse("its witness has memory in front of an argument")
		} else if end > largest {
			w.refuse("%w", errTooLarge)
		}
	}
	w.IsInvented = w.IsInvented || t.Kind == ir.StructType || t.Kind == ir.UnionType
	own := place{name: w.fresh(name), isPointer: true}
	declared := w.spell(element)
	if declared != "void" {
		own.typ = element
	}
	w.say("%s *%s = driver_object(%d);", declared, own.name, size)
	if parts == nil && depth == 0 && t.Name == "char" {
		w.say("__builtin_memset(%s, 'a', %d);", own.name, shortText)
	}
	w.setParts(own, parts, depth)
	w.fillPointers(own, element, parts, depth)
	return own.name
}

func (w *writer) say(format string, args ...any) {
	w.statements = append(w.statements, fmt.Sprintf(format, args...))
}

// fresh makes a name for a variable out of a path such as list->next.
func (w *writer) fresh(path string) string {
	name := localPrefix + strings.Join(strings.FieldsFunc(strings.TrimPrefix(path, localPrefix), func(r rune) bool {
		return r != '_' && (r|0x20 < 'a' || r|0x20 > 'z') && (r < '0' || r > '9')
	}), "_")
	if slices.ContainsFunc(w.statements, func(s string) bool { return strings.Contains(s, "*"+name+" =") }) {
		name += fmt.Sprint("_", w.objects)
	}
	return name
}

// spell gives void for a type that it cannot name, as in C++, where members may be private.
func (w *writer) spell(id ir.TypeID) string {
	switch t := w.Proc.Unit.Types[id]; {
	case w.isCXX() || t.Size == 0 || t.Name == "":
		return "void"
	case t.Kind == ir.StructType && !t.Untagged:
		return "struct " + t.Name
	case t.Kind == ir.UnionType && !t.Untagged:
		return "union " + t.Name
	case t.Untagged || strings.HasSuffix(t.Name, "char"):
		return t.Name
	}
	return "void"
}

func (w *writer) needsConstructor(id ir.TypeID) bool {
	t := w.Proc.Unit.Types[id]
	return w.isCXX() && t.Kind == ir.StructType && (t.Size == 0 || slices.ContainsFunc(t.Fields, func(f ir.Field) bool {
		return strings.HasPrefix(f.Name, "_vptr") || strings.HasPrefix(f.Name, "_M_") || w.needsConstructor(f.Type)
	}))
}

// lvalue names so many bytes of a place: by its member if there is just such a one.
func (w *writer) lvalue(of place, offset, size int64) (text string, member ir.TypeID) {
	t := w.Proc.Unit.Types[of.typ]
	if of.typ != 0 && offset < t.Size {
		path, member := w.Proc.Unit.FieldAt(of.typ, offset)
		before, _ := w.Proc.Unit.FieldAt(of.typ, offset-1)
		if member != 0 && w.Proc.Unit.Types[member].Size == size && (offset == 0 || before != path) {
			switch {
			case !of.isPointer:
				return of.name + path, member
			case strings.HasPrefix(path, "."):
				return of.name + "->" + path[1:], member
			}
			return of.name + "[0]" + path, member
		}
	}
	return fmt.Sprintf("DRIVER_BYTES(%s, %d, %d)", of.address(), offset, size), 0
}

func (p place) address() string {
	if p.isPointer {
		return p.name
	}
	return "&" + p.name
}

func (w *writer) setParts(of place, parts []part, depth int) {
	for _, p := range parts {
		value := w.Model.Value(p.Expr)
		if p.Origin == expr.Length {
			if value == 0 && len(parts) == 1 && w.mayBe(p.Expr, shortText) {
				value = shortText
			}
			w.say("__builtin_memset((char *)%s + %d, 'a', %d);", of.address(), p.offset, value*p.K)
			continue
		}
		target, member := w.lvalue(of, p.offset, p.K)
		text, name := literal(value), cmp.Or(narrate.SymbolName(w.program, w.Proc, p.Expr), target)
		if p.Pointer || w.Proc.Unit.Types[member].Kind == ir.PointerType || w.partsOf(p.Expr) != nil {
			text = w.pointer(name, member, p.Expr, depth+1)
		}
		if member == 0 && name != target {
			w.say("DRIVER_SET(%s, %s); /* %s */", target, text, name)
		} else {
			w.say("DRIVER_SET(%s, %s);", target, text)
		}
	}
}

// fillPointers gives objects to the pointers that the witness leaves open. Without them the function would fail on a
// null of the driver's own making. A pointer to pointers gets a few, as for argv.
func (w *writer) fillPointers(of place, id ir.TypeID, parts []part, depth int) {
	types := w.Proc.Unit.Types
	var fill func(id ir.TypeID, offset int64)
	fill = func(id ir.TypeID, offset int64) {
		switch t := types[id]; t.Kind {
		case ir.StructType:
			for _, field := range t.Fields {
				fill(field.Type, offset+field.Offset)
			}
		case ir.PointerType:
			isLink := t.Elem == of.typ && of.typ != 0
			if !isLink && !slices.ContainsFunc(parts, func(p part) bool { return p.Origin == expr.Initial && p.offset == offset }) {
				target, member := w.lvalue(of, offset, t.Size)
				name := target
				if member == 0 {
					name = fmt.Sprint(of.name, "_", offset)
				}
				if value := w.pointer(name, id, nil, depth+1); value != "0" {
					w.say("DRIVER_SET(%s, %s);", target, value)
				}
			}
		default:
		}
	}
	const few = 4
	if fill(id, 0); types[id].Kind == ir.PointerType && depth == 0 {
		for i := int64(1); i < few; i++ {
			fill(id, i*types[id].Size)
		}
	}
}

func literal(n int64) string {
	if n != int64(int32(n)) {
		return fmt.Sprintf("(long)%#xul", uint64(n))
	}
	return fmt.Sprint(n)
}
