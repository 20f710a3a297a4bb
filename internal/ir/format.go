package ir

import (
	"fmt"
	"strings"
)

// Place returns where pos is, or "" and zeros for no place.
func (p *Proc) Place(pos Pos) (path string, line, column int) {
	return p.Unit.Files[pos.File].Path, int(pos.Line), int(pos.Column)
}

// Format returns an instruction as one line, such as "%7 = load i32 %6".
func (p *Proc) Format(id int32) string {
	in := &p.Instrs[id]
	var words []string
	if in.Shape.Class != Void {
		words = append(words, fmt.Sprintf("%%%d =", id))
	}
	words = append(words, in.Op.String())
	switch in.Op {
	case Compare:
		words = append(words, in.Predicate.String())
	case Exchange:
		words = append(words, in.Update.String())
	case Unsupported, Compute:
		words = append(words, in.Text)
	}
	if in.Shape.Class != Void && in.Op != Alloca && in.Op != Offset && in.Op != Compare {
		words = append(words, in.Shape.String())
	}
	if operands := p.formatOperands(in); operands != "" {
		words = append(words, operands)
	}
	if block := &p.Blocks[in.Block]; id == block.End-1 && len(block.Succs) > 0 {
		words = append(words, "->", formatSuccessors(in, block.Succs))
	}
	return strings.Join(words, " ")
}

func (p *Proc) formatOperands(in *Instr) string {
	var args []string
	for _, v := range in.Args {
		args = append(args, p.formatValue(v))
	}
	switch in.Op {
	case Alloca:
		text := fmt.Sprintf("%s x %d", args[0], in.Size)
		if in.Variable != nil {
			text += " (" + in.Variable.Name + ")"
		}
		return text
	case Store:
		return fmt.Sprintf("%s, %s %s", args[0], in.Args[1].Shape, args[1])
	case Offset:
		for i, scale := range in.Scales {
			args[i+1] += fmt.Sprintf("*%d", scale)
		}
		if in.Size != 0 || len(args) == 1 {
			args = append(args, fmt.Sprint(in.Size))
		}
		return strings.Join(args, " + ")
	case Call, Invoke:
		return args[0] + "(" + strings.Join(args[1:], ", ") + ")"
	case Phi:
		for i, block := range in.Incoming {
			args[i] = fmt.Sprintf("b%d: %s", block, args[i])
		}
	case Extract, Insert:
		args = append(args, fmt.Sprint("part ", in.Size))
	}
	return strings.Join(args, ", ")
}

func formatSuccessors(in *Instr, succs []int32) string {
	names := make([]string, len(succs))
	for i, block := range succs {
		names[i] = fmt.Sprint("b", block)
	}
	if in.Op == Switch {
		for i, value := range in.Cases {
			names[i+1] = fmt.Sprintf("%d: %s", value, names[i+1])
		}
	}
	return strings.Join(names, ", ")
}

func (p *Proc) formatValue(v Value) string {
	switch v.Kind {
	case Undefined:
		return "undefined"
	case Constant:
		if v.Shape.Class == Pointer && v.Int == 0 {
			return "null"
		}
		return fmt.Sprint(v.Int)
	case Result:
		return fmt.Sprintf("%%%d", v.Index)
	case Argument:
		return fmt.Sprintf("$%d", v.Index)
	case GlobalAddress:
		if v.Int != 0 {
			return fmt.Sprintf("@%s%+d", p.Unit.Globals[v.Index].Name, v.Int)
		}
		return "@" + p.Unit.Globals[v.Index].Name
	case FunctionAddress:
		return "@" + p.Unit.Functions[v.Index].Name
	}
	return "opaque"
}

func (s Shape) String() string {
	switch s.Class {
	case Void:
		return "void"
	case Int:
		return fmt.Sprint("i", s.Bits)
	case Pointer:
		return "ptr"
	case Float:
		return fmt.Sprint("f", s.Bits)
	case Aggregate:
		return fmt.Sprint("aggregate", s.Bits)
	}
	return fmt.Sprint("other", s.Bits)
}

func (p Predicate) String() string {
	return [...]string{"eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"}[p]
}

func (op Op) String() string {
	return [...]string{
		Unsupported: "unsupported", Alloca: "alloca", Load: "load", Store: "store", Offset: "offset",
		Add: "add", Sub: "sub", Mul: "mul", SDiv: "sdiv", UDiv: "udiv", SRem: "srem", URem: "urem",
		Shl: "shl", LShr: "lshr", AShr: "ashr", And: "and", Or: "or", Xor: "xor", Compare: "compare",
		Trunc: "trunc", ZExt: "zext", SExt: "sext", PtrToInt: "ptrtoint", IntToPtr: "inttoptr", Copy: "copy",
		Compute: "compute", Select: "select", Phi: "phi", Extract: "extract", Insert: "insert",
		Exchange: "exchange", CompareSwap: "compareswap", Fence: "fence",
		LifetimeStart: "lifetime.start", LifetimeEnd: "lifetime.end", Assembly: "assembly",
		LandingPad: "landingpad", Call: "call", Invoke: "invoke", Jump: "jump", Branch: "branch", Switch: "switch",
		IndirectJump: "indirectjump", Return: "return", Resume: "resume", Unreachable: "unreachable",
	}[op]
}
