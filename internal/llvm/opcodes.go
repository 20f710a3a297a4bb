package llvm

import (
	"strconv"

	"github.com/memward/memward/internal/ir"
)

// operation is an LLVM opcode's name, and what it becomes when its operands carry over as they are.
type operation struct {
	name string
	op   ir.Op
}

// operations is indexed by LLVMOpcode. It is never written.
var operations = [...]operation{
	1: {"ret", ir.Return}, 3: {name: "switch"}, 7: {"unreachable", ir.Unreachable},
	8: {"add", ir.Add}, 10: {"sub", ir.Sub}, 12: {"mul", ir.Mul},
	14: {"udiv", ir.UDiv}, 15: {"sdiv", ir.SDiv}, 17: {"urem", ir.URem}, 18: {"srem", ir.SRem},
	20: {"shl", ir.Shl}, 21: {"lshr", ir.LShr}, 22: {"ashr", ir.AShr},
	23: {"and", ir.And}, 24: {"or", ir.Or}, 25: {"xor", ir.Xor},
	27: {name: "load"}, 28: {name: "store"}, 29: {"getelementptr", ir.Offset},
	30: {"trunc", ir.Trunc}, 31: {"zext", ir.ZExt}, 32: {"sext", ir.SExt},
	39: {"ptrtoint", ir.PtrToInt}, 69: {"ptrtoaddr", ir.PtrToInt}, 40: {"inttoptr", ir.IntToPtr},
	41: {"bitcast", ir.Copy}, 60: {"addrspacecast", ir.Copy}, 68: {"freeze", ir.Copy},
	42: {"icmp", ir.Compare}, 46: {"select", ir.Select},
	53: {name: "extractvalue"}, 54: {name: "insertvalue"},
	55: {"fence", ir.Fence}, 58: {"resume", ir.Resume},

	9: {"fadd", ir.Compute}, 11: {"fsub", ir.Compute}, 13: {"fmul", ir.Compute},
	16: {"fdiv", ir.Compute}, 19: {"frem", ir.Compute}, 66: {"fneg", ir.Compute}, 43: {"fcmp", ir.Compute},
	33: {"fptoui", ir.Compute}, 34: {"fptosi", ir.Compute}, 35: {"uitofp", ir.Compute}, 36: {"sitofp", ir.Compute},
	37: {"fptrunc", ir.Compute}, 38: {"fpext", ir.Compute},
	50: {"extractelement", ir.Compute}, 51: {"insertelement", ir.Compute}, 52: {"shufflevector", ir.Compute},

	49: {name: "va_arg"}, 61: {name: "cleanupret"}, 62: {name: "catchret"},
	63: {name: "catchpad"}, 64: {name: "cleanuppad"}, 65: {name: "catchswitch"},
}

func plainOperation(opcode int) operation {
	if opcode < len(operations) && operations[opcode].name != "" {
		return operations[opcode]
	}
	return operation{name: "opcode " + strconv.Itoa(opcode)}
}

// predicate translates an LLVMIntPredicate.
func predicate(p int) ir.Predicate { return predicates()[p-firstIntPredicate] }

func predicates() []ir.Predicate {
	return []ir.Predicate{
		ir.Equal, ir.NotEqual,
		ir.UGreater, ir.UGreaterEqual, ir.ULess, ir.ULessEqual,
		ir.Greater, ir.GreaterEqual, ir.Less, ir.LessEqual,
	}
}

// update translates an LLVMAtomicRMWBinOp.
func update(binOp int) ir.Op {
	updates := [...]ir.Op{ir.Copy, ir.Add, ir.Sub, ir.And, ir.Compute /* nand */, ir.Or, ir.Xor}
	if binOp < len(updates) {
		return updates[binOp]
	}
	return ir.Compute
}
