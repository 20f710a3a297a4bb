package ir

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Limits that keep a description readable, and quick to find.
const (
	maxDescriptionDepth  = 12
	maxDescriptionSteps  = 400
	maxDescriptionLength = 80
	maxArgumentsLength   = 30
	maxLiteralLength     = 20
)

// Describe returns an operand as a C expression in the source's names, without
// casts, or "" if it has no good name. Variables are named as they were when
// the operand was computed.
func (p *Proc) Describe(v Value) string {
	d := describer{Proc: p}
	return readable(d.value(v))
}

// DescribeTarget returns the lvalue that a load or store at an address touches,
// or "" if it has no good name.
func (p *Proc) DescribeTarget(address Value) string {
	d := describer{Proc: p}
	return readable(d.locate(address).accessed(p.accessShape(address)))
}

// TargetPointee returns what the pointer stored at an address is declared to point to, or 0 if the function's own unit does not say.
func (p *Proc) TargetPointee(address Value) TypeID {
	d := describer{Proc: p}
	pointer := d.locate(address).accessed(Shape{Class: Pointer, Bits: int32(8 * p.Unit.PointerSize)}).typ
	if pointer.module != p.Unit.Module || pointer.get().Kind != PointerType {
		return 0
	}
	return pointer.get().Elem
}

// IsEnumeration reports whether an operand's source type is an enumeration: an integer type
// whose name is not made of the language's own words.
func (p *Proc) IsEnumeration(v Value) bool {
	d := describer{Proc: p}
	t := d.value(v).typ.get()
	words := strings.Fields("char short int long signed unsigned bool _Bool wchar_t char8_t char16_t char32_t __int128 _BitInt")
	return (t.Kind == SignedType || t.Kind == UnsignedType) &&
		!slices.ContainsFunc(strings.Fields(t.Name), func(word string) bool { return slices.Contains(words, word) })
}

// accessShape is what is first loaded or stored at an address, or Void.
func (p *Proc) accessShape(address Value) Shape {
	for i := range p.Instrs {
		switch in := &p.Instrs[i]; {
		case in.Op == Load && in.Args[0] == address:
			return in.Shape
		case (in.Op == Store || in.Op == Exchange || in.Op == CompareSwap) && in.Args[0] == address:
			return in.Args[1].Shape
		}
	}
	return Shape{}
}

func readable(e expression) string {
	if len(e.text) > maxDescriptionLength {
		return ""
	}
	return e.text
}

type describer struct {
	*Proc
	depth, steps int
}

// enter reports whether there is room to follow one more definition. Call leave either way.
func (d *describer) enter() bool {
	d.depth++
	d.steps++
	return d.depth <= 2*maxDescriptionDepth && d.steps <= maxDescriptionSteps
}

func (d *describer) leave() { d.depth-- }

func (d *describer) localType(id TypeID) typeRef { return typeRef{d.Unit.Module, id} }

func (d *describer) value(v Value) expression {
	defer d.leave()
	if !d.enter() {
		return expression{}
	}
	switch v.Kind {
	case Constant:
		return atom(constantText(v), typeRef{})
	case FunctionAddress:
		return atom(d.Unit.Procs[v.Index].CalledAs(), typeRef{})
	case GlobalAddress:
		return d.locate(v).address()
	case Argument:
		param := d.Params[v.Index]
		if param.ByValue > 0 || param.Result {
			return d.locate(v).address()
		}
		return atom(param.Name, d.localType(param.Type))
	case Result:
		return d.result(v)
	}
	return expression{}
}

func constantText(v Value) string {
	switch {
	case v.Shape.Class == Pointer && v.Int == 0:
		return "NULL"
	case v.Shape.Class == Pointer && v.Int > 0:
		return fmt.Sprintf("%#x", v.Int)
	case v.Shape.Class == Pointer || v.Shape.Class == Int:
		return strconv.FormatInt(v.Int, 10)
	case v.Shape == Shape{Float, 32}:
		return fmt.Sprint(math.Float32frombits(uint32(v.Int)))
	case v.Shape == Shape{Float, 64}:
		return fmt.Sprint(math.Float64frombits(uint64(v.Int)))
	}
	return ""
}

func (d *describer) result(v Value) expression {
	in := &d.Instrs[v.Index]
	switch in.Op {
	case Alloca, Offset:
		return d.locate(v).address()
	case Load:
		return d.locate(in.Args[0]).accessed(in.Shape)
	case Trunc, ZExt, SExt, PtrToInt, IntToPtr, Copy:
		return d.value(in.Args[0])
	case Call, Invoke:
		return d.call(in)
	case Compare:
		operator := [...]string{"==", "!=", "<", "<=", ">", ">=", "<", "<=", ">", ">="}[in.Predicate]
		level := relationalLevel
		if in.Predicate <= NotEqual {
			level = equalityLevel
		}
		return infixed(d.value(in.Args[0]), operator, level, d.value(in.Args[1]))
	case Select:
		choices := infixed(d.value(in.Args[1]), ":", orLevel, d.value(in.Args[2]))
		choices.level = postfixLevel
		e := infixed(d.value(in.Args[0]), "?", orLevel, choices)
		e.level = conditionalLevel
		return e
	}
	if in.Op >= Add && in.Op <= Xor {
		return d.arithmetic(in)
	}
	return expression{}
}

func (d *describer) arithmetic(in *Instr) expression {
	left, right := d.value(in.Args[0]), d.value(in.Args[1])
	switch {
	case in.Op == Add:
		return sum(left, right)
	case in.Op == Sub && left.text == "0":
		return prefixed("-", right)
	case in.Op == Xor && in.Shape.Bits == 1 && right.text == "1":
		return prefixed("!", left)
	case in.Op == Xor && right.text == "-1":
		return prefixed("~", left)
	}
	operator := [...]struct {
		text  string
		level int
	}{
		Sub: {"-", additiveLevel}, Mul: {"*", multiplicativeLevel},
		SDiv: {"/", multiplicativeLevel}, UDiv: {"/", multiplicativeLevel},
		SRem: {"%", multiplicativeLevel}, URem: {"%", multiplicativeLevel},
		Shl: {"<<", shiftLevel}, LShr: {">>", shiftLevel}, AShr: {">>", shiftLevel},
		And: {"&", andLevel}, Or: {"|", orLevel}, Xor: {"^", xorLevel},
	}[in.Op]
	return infixed(left, operator.text, operator.level, right)
}

// call spells out the arguments when they are short and all have names.
// memberName returns the unqualified name of the C++ member function that a call is of.
func (d *describer) memberName(call *Instr) (name string, isMember bool) {
	if call.Args[0].Kind != FunctionAddress || len(call.Args) < 2 {
		return "", false
	}
	callee := d.Unit.Procs[call.Args[0].Index]
	scope := strings.LastIndex(callee.SourceName, "::")
	if scope < 0 || len(callee.Params) == 0 || callee.Params[0].Name != "this" && !strings.HasPrefix(callee.Name, "_ZNK") {
		return "", false
	}
	return callee.SourceName[scope+len("::"):], true
}

func (d *describer) call(in *Instr) expression {
	callee := d.value(in.Args[0])
	if strings.HasPrefix(callee.text, "llvm.") {
		if strings.HasPrefix(callee.text, "llvm.expect.") && len(in.Args) > 1 {
			return d.value(in.Args[1])
		}
		return expression{}
	}
	given := in.Args[1:]
	if name, isMember := d.memberName(in); isMember {
		object := d.value(given[0])
		switch given = given[1:]; {
		case name == "operator->" || name == "operator*" && len(given) == 0:
			return prefixed("*", object) // a smart pointer or an iterator stands for its pointer
		case name == "operator[]" && len(given) == 1:
			return prefixed("&", suffixed(prefixed("*", object), "["+cmp.Or(d.value(given[0]).text, "...")+"]"))
		case (name == "front" || name == "back") && strings.HasPrefix(callee.text, "std::"):
			return prefixed("&", suffixed(prefixed("*", object), "."+name+"()")) // these return references
		case strings.HasPrefix(object.text, "&"):
			callee = suffixed(prefixed("*", object), "."+name)
		default:
			callee = suffixed(object, "->"+name)
		}
	}
	var arguments []string
	for _, v := range given {
		argument := d.value(v)
		arguments = append(arguments, argument.text)
		if !argument.known() || len(strings.Join(arguments, ", ")) > maxArgumentsLength {
			return suffixed(callee, "(...)")
		}
	}
	return suffixed(callee, "("+strings.Join(arguments, ", ")+")")
}

// locate works out what an address points to.
func (d *describer) locate(address Value) location {
	defer d.leave()
	if !d.enter() {
		return location{}
	}
	switch address.Kind {
	case GlobalAddress:
		return locateStatic(d.Unit.Statics[address.Index], d.Unit.WideSize).moved(address.Int)
	case Argument:
		if param := d.Params[address.Index]; param.ByValue > 0 || param.Result {
			return named(atom(param.Name, d.localType(param.Type)))
		}
	case Result:
		switch in := &d.Instrs[address.Index]; in.Op {
		case Alloca:
			if in.Variable == nil {
				return location{}
			}
			return named(atom(in.Variable.Name, d.localType(in.Variable.Type)))
		case Copy:
			return d.locate(in.Args[0])
		case Offset:
			return d.locateOffset(in)
		}
	}
	return pointedToBy(d.value(address))
}

func (d *describer) locateOffset(in *Instr) location {
	var inside int64
	if in.Member != nil {
		inside = in.Member.Inside
	}
	l := d.locate(in.Args[0]).moved(in.Size - inside)
	// The member comes before the indexes in s.a[i], and after them in a[i].m.
	selected := false
	selectMember := func() {
		if in.Member != nil && !selected {
			if member, found := l.member(in.Member, d.Unit.Module); found {
				l, selected = member, true
			}
		}
	}
	for i, scale := range in.Scales {
		if in.Member != nil && in.Member.Elements >= 0 && (scale < in.Member.Size || in.Member.Elements <= 1) {
			selectMember()
		}
		l = l.indexed(d.value(in.Args[i+1]), scale)
	}
	selectMember()
	if in.Member != nil && !selected && (l.typ.isScalar() || l.typ.get().Size == 0) {
		return location{} // a member of some type that the address was cast to
	}
	return l.moved(inside)
}

func locateStatic(s *Static, wideSize int64) location {
	typ := typeRef{s.Unit.Module, s.Type}
	if s.SourceName != "" {
		return named(atom(s.SourceName, typ))
	}
	if !strings.HasPrefix(s.Name, ".str") {
		return location{}
	}
	literal := atom(literalText(s.Bytes, typ.elem().get().Size == wideSize, wideSize), typ)
	if typ.get().Kind != ArrayType {
		return pointedToBy(literal)
	}
	return named(literal)
}

func literalText(content []byte, isWide bool, wideSize int64) string {
	prefix, text := "", []rune(string(bytes.TrimRight(content, "\x00")))
	if isWide {
		prefix, text = "L", make([]rune, (int64(len(content))+wideSize-1)/wideSize)
		for i, b := range content {
			text[int64(i)/wideSize] |= rune(b) << (int64(i) % wideSize * 8)
		}
	}
	if len(text) > maxLiteralLength {
		return prefix + strconv.Quote(string(text[:maxLiteralLength-3])+"...")
	}
	return prefix + strconv.Quote(string(text))
}
