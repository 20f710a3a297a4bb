package flow

import "github.com/memward/memward/internal/ir"

func isCall(op ir.Op) bool { return op == ir.Call || op == ir.Invoke }

func isLifetimeMarker(op ir.Op) bool { return op == ir.LifetimeStart || op == ir.LifetimeEnd }

func isPointerCast(op ir.Op) bool { return op == ir.Copy || op == ir.PtrToInt || op == ir.IntToPtr }

func isCast(op ir.Op) bool {
	return isPointerCast(op) || op == ir.Trunc || op == ir.ZExt || op == ir.SExt
}

// isAccess reports whether the operation reads or writes at its first operand.
func isAccess(op ir.Op) bool { return op == ir.Load || isWrite(op) }

func isWrite(op ir.Op) bool { return op == ir.Store || op == ir.Exchange || op == ir.CompareSwap }

func isScalar(s ir.Shape) bool {
	return s.Class == ir.Int || s.Class == ir.Pointer || s.Class == ir.Float
}

// accessShape is the shape of what an access reads or writes.
func accessShape(in *ir.Instr) ir.Shape {
	if in.Op == ir.Load {
		return in.Shape
	}
	return in.Args[1].Shape
}

// directCallee returns the function that in calls by name, or nil.
func directCallee(p *ir.Proc, in *ir.Instr) *ir.Proc {
	if !isCall(in.Op) || in.Args[0].Kind != ir.FunctionAddress {
		return nil
	}
	return p.Unit.Procs[in.Args[0].Index]
}

// displacement splits an Offset into its constant part and the scales of its other indexes.
func displacement(in *ir.Instr) (constant int64, scales []int64) {
	constant = in.Size
	for i, index := range in.Args[1:] {
		if index.Kind == ir.Constant {
			constant += index.Int * in.Scales[i]
		} else {
			scales = append(scales, in.Scales[i])
		}
	}
	return constant, scales
}

// use is one appearance of a value as an operand.
type use struct {
	instr, operand int32
}

// useTable lists the uses of each instruction's result.
type useTable struct {
	start []int32
	all   []use
}

func findUses(instrs []ir.Instr) useTable {
	start := make([]int32, len(instrs)+2)
	for i := range instrs {
		for _, arg := range instrs[i].Args {
			if arg.Kind == ir.Result {
				start[arg.Index+2]++
			}
		}
	}
	for i := 1; i < len(start); i++ {
		start[i] += start[i-1]
	}
	all := make([]use, start[len(start)-1])
	for i := range instrs {
		for operand, arg := range instrs[i].Args {
			if arg.Kind == ir.Result {
				all[start[arg.Index+1]] = use{int32(i), int32(operand)}
				start[arg.Index+1]++
			}
		}
	}
	return useTable{start, all}
}

func (t useTable) of(instr int32) []use { return t.all[t.start[instr]:t.start[instr+1]] }
