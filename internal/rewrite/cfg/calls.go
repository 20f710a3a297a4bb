package cfg

import (
	"slices"
	"strings"

	"github.com/memward/memward/internal/rewrite/elfimage"
	"github.com/memward/memward/internal/rewrite/x86"
)

// neverReturns knows the functions of the C, C++ and Fortran libraries. A name that it lacks only costs an idle edge.
func neverReturns(name string) bool {
	switch name {
	case "abort", "exit", "_exit", "_Exit", "quick_exit", "pthread_exit", "thrd_exit", "__libc_start_main",
		"longjmp", "_longjmp", "siglongjmp", "__longjmp_chk", "__pthread_unwind_next",
		"__assert_fail", "__assert_perror_fail", "__assert", "__stack_chk_fail", "__chk_fail", "__fortify_fail",
		"_Unwind_Resume", "__cxa_throw", "__cxa_rethrow", "__cxa_bad_cast", "__cxa_bad_typeid", "__cxa_call_unexpected",
		"__cxa_call_terminate", "__cxa_pure_virtual", "__cxa_throw_bad_array_new_length", "_ZSt9terminatev", "_ZSt10unexpectedv",
		"_ZSt17rethrow_exceptionNSt15__exception_ptr13exception_ptrE", "_ZSt21__glibcxx_assert_failPKciS0_S0_",
		"_gfortran_stop_string", "_gfortran_stop_numeric", "_gfortran_runtime_error", "_gfortran_runtime_error_at":
		return true
	}
	rest, isStandard := strings.CutPrefix(name, "_ZSt")
	return isStandard && strings.HasPrefix(strings.TrimLeft(rest, "0123456789"), "__throw_")
}

// findStubs finds the stubs through which imports are called.
func (p *Program) findStubs() {
	d := p.zydis.Decoder()
	var stubs []uint64
	for _, part := range p.Parts {
		for _, in := range part.Sweep {
			if _, isCode := p.File.CodeAt(in.Target); isDirect(in) && (!isCode || len(p.File.Sections) == 0) {
				stubs = append(stubs, in.Target)
			}
		}
	}
	slices.Sort(stubs)
	for _, stub := range slices.Compact(stubs) {
		in := d.Decode(p.File.At(stub), stub)
		if in.Is(x86.Landing) {
			in = d.Decode(p.File.At(in.End()), in.End())
		}
		if imported, is := p.links.Imports[in.Target]; is && in.Flow == x86.IndirectJump {
			p.Stubs[stub] = imported
		}
	}
}

// Import gives the symbol that an instruction calls or jumps to through the loader, if any.
func (p *Program) Import(in x86.Inst) elfimage.Import {
	if isDirect(in) {
		return p.Stubs[in.Target]
	}
	if in.Flow == x86.IndirectCall || in.Flow == x86.IndirectJump {
		return p.links.Imports[in.Target]
	}
	return elfimage.Import{}
}

// callee gives the function of this file that a call or a tail call goes to, or 0, and whether that may return.
func (p *Program) callee(in x86.Inst) (address uint64, mayReturn bool) {
	imported := p.Import(in)
	// The loader may take another file's function in place of this one's own, so only a name says anything.
	if imported.Name == "" && isDirect(in) {
		address = in.Target
	}
	return address, !neverReturns(imported.Name) && !p.endless[address]
}

// Imports reports whether the loader gives the file the address of a symbol.
func (p *Program) Imports(name string) bool {
	for _, imported := range p.links.Imports {
		if imported.Name == name {
			return true
		}
	}
	return false
}
