package flow

import (
	"strings"

	"github.com/memward/memward/internal/ir"
)

// External describes a function that is known by name. In each mask, bit i stands
// for argument i, and bit 63 for the rest, variable arguments included.
type External struct {
	Writes     uint64 // the argument's memory is written
	Keeps      uint64 // the argument is kept or freed
	ReturnsArg uint64 // the result may point into the argument
	NoReturn   bool
	CallsBack  bool
}

const (
	restBit = 63
	allArgs = ^uint64(0)
)

// restBits are the bits of the arguments that follow a function's parameters.
func restBits(proc *ir.Proc) uint64 { return allArgs << min(len(proc.Params), restBit) }

func describeExternals(procs []*ir.Proc, library func(string) (External, bool)) []*External {
	externals := make([]*External, len(procs))
	for id, proc := range procs {
		var e External
		known := false
		if library != nil {
			e, known = library(proc.Name)
		}
		if !known {
			e, known = intrinsic(proc.Name)
		}
		if !known {
			continue
		}
		for _, mask := range []*uint64{&e.Writes, &e.Keeps, &e.ReturnsArg} {
			if *mask&ArgumentBit(restBit) != 0 && proc.Variadic {
				*mask |= restBits(proc)
			}
		}
		externals[id] = &e
	}
	return externals
}

// intrinsic describes LLVM's own functions, which are never unknown code.
func intrinsic(name string) (External, bool) {
	name, ok := strings.CutPrefix(name, "llvm.")
	switch {
	case !ok:
		return External{}, false
	case hasAnyPrefix(name, "mem", "va_"):
		return External{Writes: ArgumentBit(0)}, true
	case strings.Contains(name, "scatter"), strings.Contains(name, "store") && !strings.HasPrefix(name, "stackrestore"):
		return External{Writes: allArgs}, true
	case hasAnyPrefix(name, "ptrmask", "threadlocal.address", "launder.", "strip.", "ptr.annotation", "expect"):
		return External{ReturnsArg: ArgumentBit(0)}, true
	}
	return External{}, true
}

// copiesMemory reports whether a function copies from its second argument to its first, pointers and all.
func copiesMemory(name string) bool {
	switch name {
	case "memcpy", "memmove", "mempcpy", "__memcpy_chk", "__memmove_chk", "__mempcpy_chk":
		return true
	}
	return hasAnyPrefix(name, "llvm.memcpy", "llvm.memmove", "llvm.va_copy")
}

// writtenLength is how many bytes a call of memcpy, memmove or memset writes, or 0 if unknown.
func writtenLength(callee *ir.Proc, call *ir.Instr) int64 {
	const length = 3 // the callee is operand 0
	sized := copiesMemory(callee.Name) || hasAnyPrefix(callee.Name, "llvm.memset", "memset", "__memset_chk")
	if sized && len(call.Args) > length && call.Args[length].Kind == ir.Constant {
		return max(call.Args[length].Int, 0)
	}
	return 0
}

// throws reports whether a function of the C++ runtime exists to throw.
func throws(name string) bool {
	if rest, ok := strings.CutPrefix(name, "_ZSt"); ok {
		return hasAnyPrefix(strings.TrimLeft(rest, "0123456789"), "__throw_", "rethrow_exception")
	}
	return hasAnyPrefix(name, "__cxa_throw", "__cxa_rethrow", "__cxa_bad_cast", "__cxa_bad_typeid")
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}
