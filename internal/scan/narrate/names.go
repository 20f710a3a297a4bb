package narrate

import (
	"slices"
	"strconv"
	"strings"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/solver"
	"github.com/memward/memward/internal/scan/trace"
)

func quotedOr(name, otherwise string) string {
	if name == "" {
		return otherwise
	}
	return "'" + name + "'"
}

const virtualCall = "a virtual call"

// calleeName returns the name of what an instruction calls.
func calleeName(site trace.Site) string {
	in := site.Instr()
	if in.Op != ir.Call && in.Op != ir.Invoke {
		return site.Proc.SourceName
	}
	if in.Args[0].Kind != ir.FunctionAddress {
		if name := site.Proc.Describe(in.Args[0]); strings.Contains(name, "_vptr") {
			return virtualCall
		} else if name != "" {
			return name
		}
		return "a call"
	}
	callee := site.Proc.Unit.Procs[in.Args[0].Index]
	if intrinsic, found := strings.CutPrefix(callee.Name, "llvm."); found {
		name, _, _ := strings.Cut(intrinsic, ".")
		return name
	}
	// glibc's headers rename functions for newer standards and large files.
	if !callee.Defined() && !strings.HasPrefix(callee.Name, "_Z") {
		return strings.TrimSuffix(callee.CalledAs(), "64")
	}
	return familiar(callee.SourceName)
}

// familiar gives the name of a lambda, or of the C++ library, as people know it.
func familiar(name string) string {
	if outer, rest, isLocal := strings.Cut(name, "("); isLocal && (strings.Contains(rest, "::$_") || strings.Contains(rest, "::{lambda")) && outer != "" {
		return "a lambda in " + outer
	}
	if !strings.HasPrefix(name, "std::") && !strings.HasPrefix(name, "__gnu_cxx::") {
		return name
	}
	return strings.NewReplacer("__cxx11::", "", "basic_", "", "__shared_ptr_access", "shared_ptr", "__shared_ptr", "shared_ptr",
		"__gnu_cxx::__normal_iterator", "iterator", "[abi:cxx11]", "").Replace(name)
}

// actor names the function that made or released a block, as the function with the error sees it.
func actor(place, at *trace.Chain) string {
	if place == nil {
		return "the allocator"
	}
	link := userPart(place, at)
	// A virtual call is better known by the function that it reached.
	if link.Inner != nil && calleeName(link.Site) == virtualCall {
		return familiar(link.Inner.Proc.SourceName)
	}
	return calleeName(link.Site)
}

func operandOf(link *trace.Chain) (ir.Value, bool) {
	if operands := link.Instr().Args; link.Operand >= 0 && int(link.Operand) < len(operands) {
		return operands[link.Operand], true
	}
	return ir.Value{}, false
}

// pointerName returns the pointer that an access goes through, without the member or index that it selects.
func pointerName(link *trace.Chain) string {
	v, ok := operandOf(link)
	if !ok {
		return ""
	}
	for op := link.Instr().Op; op != ir.Call && op != ir.Invoke && v.Kind == ir.Result && link.Proc.Instrs[v.Index].Op == ir.Offset; {
		v = link.Proc.Instrs[v.Index].Args[0]
	}
	return link.Proc.Describe(v)
}

func targetName(link *trace.Chain) string {
	if v, ok := operandOf(link); ok {
		return link.Proc.DescribeTarget(v)
	}
	return ""
}

// memberName returns the array member that the error's pointer was taken from.
func (n *narrator) memberName() string {
	for link := n.Problem.At; link != nil; link = link.Inner {
		v, ok := operandOf(link)
		for ok && v.Kind == ir.Result && link.Proc.Instrs[v.Index].Op == ir.Offset {
			in := &link.Proc.Instrs[v.Index]
			if in.Member != nil && in.Member.Elements >= 0 {
				return link.Proc.DescribeTarget(v)
			}
			v = in.Args[0]
		}
	}
	return pointerName(n.at)
}

// holder returns the address that a call's result is stored at, if it is stored at once.
func holder(call trace.Site) (address ir.Value, found bool) {
	// In C++ a constructor that may throw comes between, and ends the block.
	end := call.Proc.Blocks[call.Instr().Block].End
	for call.Proc.Instrs[end-1].Op == ir.Invoke && int(end) < len(call.Proc.Instrs) {
		end = call.Proc.Blocks[call.Proc.Instrs[end].Block].End
	}
	for _, in := range call.Proc.Instrs[call.Index+1 : end] {
		if in.Op == ir.Store && in.Args[1].Kind == ir.Result && in.Args[1].Index == call.Index {
			return in.Args[0], true
		}
	}
	return ir.Value{}, false
}

func holderName(call trace.Site) string {
	if address, found := holder(call); found {
		return call.Proc.DescribeTarget(address)
	}
	return ""
}

// mostValues is how many of the triggering values are shown.
const mostValues = 6

// witness lists the values that bring the error about: those of the error itself first, then of the path, latest first.
func (n *narrator) witness() (values []finding.Value) {
	const nameable = expr.FromCaller | 1<<expr.Input | 1<<expr.Choice | 1<<expr.External | 1<<expr.Block
	add := func(symbol *expr.Expr) {
		name, k := SymbolName(n.program, n.Proc, symbol), n.Model.Value(symbol)
		value := strconv.FormatInt(k, 10)
		if _, t := typedName(n.program, n.Proc, symbol); t.unit != nil && t.unit.Types[t.id].Kind == ir.UnsignedType {
			value = strconv.FormatUint(uint64(k)&(1<<(8*t.unit.Types[t.id].Size)-1), 10)
		}
		if symbol.Pointer {
			value = "NULL"
		}
		// The members of libstdc++'s classes mean nothing to their users.
		if name != "" && !strings.Contains(name, "_M_") && (!symbol.Pointer || k == 0) && len(values) < mostValues &&
			!slices.ContainsFunc(values, func(v finding.Value) bool { return v.Name == name }) {
			values = append(values, finding.Value{Name: name, Value: value})
		}
	}
	if n.Problem.Margin != nil {
		n.Problem.Margin.Symbols(nameable, add)
	}
	for _, c := range slices.Backward(n.Conditions) {
		// A value that only a merged or implied condition mentions was not needed to get here.
		if c.Reason != solver.Implied && (c.Test.Op != expr.Any || c.Test.Flags == expr.Param.Flag() || c.Site.Proc != nil) {
			c.Test.Symbols(nameable, add)
		}
	}
	return values
}

// SymbolName returns what a symbol of a function's analysis stands for, as C, or "" if it has no good name.
func SymbolName(program *ir.Program, proc *ir.Proc, symbol *expr.Expr) string {
	name, _ := typedName(program, proc, symbol)
	return name
}

// sourceType is a type and the unit that knows it.
type sourceType struct {
	unit *ir.Unit
	id   ir.TypeID
}

func typedName(program *ir.Program, proc *ir.Proc, symbol *expr.Expr) (string, sourceType) {
	switch symbol.Origin {
	case expr.Param:
		if int(symbol.K) < len(proc.Params) {
			return proc.Params[symbol.K].Name, sourceType{proc.Unit, proc.Params[symbol.K].Type}
		}
	case expr.Initial:
		return placeName(program, proc, symbol.Args[0], 0)
	case expr.Length:
		if symbol.Args[0].Op == expr.Symbol && symbol.Args[0].Origin != expr.Static {
			if text := SymbolName(program, proc, symbol.Args[0]); text != "" {
				return "strlen(" + text + ")", sourceType{}
			}
		}
	case expr.Input, expr.Choice, expr.External, expr.Block:
		if symbol.Site.Proc != nil {
			return madeName(symbol), sourceType{}
		}
	default:
	}
	return "", sourceType{}
}

// madeName names a value by the instruction that first gave it.
func madeName(symbol *expr.Expr) string {
	site := symbol.Site
	in, callee := site.Instr(), calleeName(site)
	switch {
	case InSystemHeader(site.Proc):
		return ""
	case in.Op == ir.Load:
		return site.Proc.DescribeTarget(in.Args[0])
	case in.Op != ir.Call && in.Op != ir.Invoke, symbol.Origin == expr.Choice && symbol.Bounds == expr.Signed(1):
		return ""
	case symbol.Origin == expr.Input && symbol.Bounds.Lo >= 0 && (in.Shape.Class == ir.Pointer && !symbol.Pointer || strings.Contains(callee, "scanf")):
		return "the length that " + callee + " reads"
	case symbol.Origin == expr.Input && symbol.Bounds == expr.Interval{Hi: expr.LongestText} && !strings.Contains(callee, "read"):
		return "the length of the text"
	case symbol.Origin == expr.Input && symbol.Bounds == expr.Signed(8) && in.Shape.Bits != 8:
		return "a byte that " + callee + " reads"
	}
	return callee + "()"
}

// placeName returns the variable or member at an address in the caller's memory.
func placeName(program *ir.Program, proc *ir.Proc, base *expr.Expr, offset int64) (string, sourceType) {
	if base.Op == expr.Sum && len(base.Args) == 1 && base.Coefs[0] == 1 {
		base, offset = base.Args[0], offset+base.K
	}
	if base.Op != expr.Symbol {
		return "", sourceType{}
	}
	if base.Origin == expr.Static && base.K >= 0 {
		static := program.Statics[base.K]
		path, member := static.Unit.FieldAt(static.Type, offset)
		return static.SourceName + path, sourceType{static.Unit, member}
	}
	pointer, t := typedName(program, proc, base)
	return pointee(pointer, t, offset)
}

// pointee returns what lies at an offset from a pointer of a known type.
func pointee(pointer string, t sourceType, offset int64) (string, sourceType) {
	if pointer == "" || t.unit == nil || t.unit.Types[t.id].Kind != ir.PointerType || offset < 0 {
		return "", sourceType{}
	}
	operand := pointer
	if strings.HasPrefix(pointer, "*") {
		operand = "(" + pointer + ")"
	}
	element := t.unit.Types[t.id].Elem
	size := max(t.unit.Types[element].Size, 1)
	path, member := t.unit.FieldAt(element, offset%size)
	switch {
	case t.unit.Types[element].Kind == ir.StructType && path == "": // a class whose members this unit does not describe
		return "", sourceType{}
	case offset >= size:
		return operand + "[" + strconv.FormatInt(offset/size, 10) + "]" + path, sourceType{t.unit, member}
	case strings.HasPrefix(path, "."):
		return operand + "->" + path[1:], sourceType{t.unit, member}
	case path == "":
		return "*" + pointer, sourceType{t.unit, member}
	}
	return "(*" + pointer + ")" + path, sourceType{t.unit, member}
}

// holderType returns the type of the variable that a call's result is stored in, if it is.
func holderType(call trace.Site) sourceType {
	if address, found := holder(call); found && address.Kind == ir.Result {
		if variable := call.Proc.Instrs[address.Index].Variable; variable != nil {
			return sourceType{call.Proc.Unit, variable.Type}
		}
	}
	return sourceType{}
}
