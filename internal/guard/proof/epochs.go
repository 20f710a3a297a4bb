package proof

import (
	"slices"
	"strings"

	"github.com/memward/memward/internal/graph"
	"github.com/memward/memward/internal/guard/shadow"
	"github.com/memward/memward/internal/ir"
)

// The functions of the C library that neither free, call back nor synchronise. Those of mathematics also come with f and l.
const (
	harmlessLibrary = " memcmp bcmp memchr memrchr strlen strnlen strcmp strncmp strcasecmp strncasecmp strchr strrchr strstr" +
		" strspn strcspn strpbrk strcpy strncpy stpcpy strcat strncat toupper tolower abs labs" +
		" __errno_location __ctype_b_loc __ctype_toupper_loc __ctype_tolower_loc __asan_memcpy __asan_memmove __asan_memset "
	mathematics = " sin cos tan asin acos atan atan2 sinh cosh tanh exp exp2 log log2 log10 pow sqrt cbrt hypot" +
		" floor ceil trunc round fmod frexp ldexp modf "
)

func isHarmlessExternal(function *ir.Function) bool {
	name := function.Name
	if intrinsic, ok := strings.CutPrefix(name, "llvm."); ok {
		return !hasPrefix(intrinsic, "stackrestore", "eh.sjlj", "coro.", "objc.", "experimental.gc", "experimental.patchpoint")
	}
	listed := func(list, name string) bool { return strings.Contains(list, " "+name+" ") }
	if listed(mathematics, name) || listed(mathematics, strings.TrimSuffix(name, "f")) || listed(mathematics, strings.TrimSuffix(name, "l")) {
		// A program may have a log or logf of its own.
		return len(function.Params) > 0 && function.Params[0].Shape.Class == ir.Float
	}
	return hasPrefix(name, "__asan_load", "__asan_store", "__sanitizer_cov_trace_") || listed(harmlessLibrary, name)
}

func hasPrefix(name string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// findHarmless decides on functions that call each other, after those that they call.
func (m *Module) findHarmless(code *ir.Module, component []int32, symbols Symbols) {
	for _, index := range component {
		function := code.Functions[index]
		// The reader turns a call of an alias into one of its target.
		replaceable := function.Linkage == ir.Weak || symbols.Interposable(index) || slices.ContainsFunc(code.Aliases, func(a ir.Alias) bool {
			return a.Target.Kind == ir.FunctionAddress && a.Target.Index == index
		})
		m.harmless[index] = !replaceable && (function.Defined() || isHarmlessExternal(function))
	}
	if slices.ContainsFunc(component, func(index int32) bool { return !m.harmless[index] || m.Functions[index].mayFreeAndReturn() }) {
		for _, index := range component {
			m.harmless[index] = false
		}
	}
}

func (f *Function) mayFreeAndReturn() bool {
	if f == nil {
		return false
	}
	var returning []int32
	predecessors := make([][]int32, len(f.Blocks))
	for index, block := range f.Blocks {
		if predecessors[index] = block.Preds; f.Instrs[block.End-1].Op == ir.Return {
			returning = append(returning, int32(index))
		}
	}
	for _, index := range graph.Postorder(predecessors, returning) {
		for id := f.Blocks[index].First; id < f.Blocks[index].End; id++ {
			if f.mayFree(&f.Instrs[id]) {
				return true
			}
		}
	}
	return false
}

// mayFree reports whether memory outside the function's own frame may stop being addressable at an instruction,
// by its own doing or that of a thread which it synchronises with.
func (f *Function) mayFree(in *ir.Instr) bool {
	switch in.Op {
	case ir.Call, ir.Invoke:
		return !isDirectCall(in) || !f.module.harmless[in.Args[0].Index] && !managesFrame(f.Callee(in))
	case ir.Load:
		return in.Atomic || in.Volatile
	case ir.Store:
		return in.Atomic
	case ir.Exchange, ir.CompareSwap, ir.Fence, ir.Assembly, ir.LandingPad:
		return true
	case ir.IndirectJump:
		return in.Args[0].Kind == ir.Opaque // asm goto
	default:
		return in.Op == ir.Unsupported && in.Text != "va_arg"
	}
}

func managesFrame(callee string) bool {
	return hasPrefix(callee, "__asan_stack_malloc", "__asan_stack_free", "__asan_set_shadow", "__asan_alloca")
}

// endsEpoch reports whether what is known to be addressable is forgotten at an instruction.
// It also holds of all that cannot be copied, so the code between a test and its checks can be.
func (f *Function) endsEpoch(in *ir.Instr) bool {
	switch in.Op {
	case ir.LifetimeEnd, ir.Invoke, ir.IndirectJump:
		return true
	case ir.Store:
		if address, _ := f.Sum(in.Args[0]); address.K >= shadow.Offset {
			return true
		}
	}
	return f.mayFree(in) || managesFrame(f.Callee(in))
}

// findEpochs names each stretch by the instruction that starts it, or by the block in which different ones meet.
// If one instruction precedes another of the same epoch, nothing is freed on any path from the one to the other.
func (f *Function) findEpochs() {
	const unset, atEntry = -1, -2
	meeting := func(block int32) int32 { return atEntry - 1 - block }
	f.ends = make([]bool, len(f.Instrs))
	for id := range f.Instrs {
		f.ends[id] = f.endsEpoch(&f.Instrs[id])
	}
	f.epochs = slices.Repeat([]int32{unset}, len(f.Instrs))
	leaving := slices.Repeat([]int32{unset}, len(f.Blocks))
	for changed := true; changed; {
		changed = false
		for position, index := range f.Loops.Order {
			block, epoch := f.Blocks[index], int32(atEntry)
			if position > 0 {
				epoch = unset
			}
			for _, pred := range block.Preds {
				// What comes round a loop unchanged is out of date until the loop has been walked again.
				switch arriving := leaving[pred]; {
				case arriving == unset, arriving == epoch, f.comesRoundUnchanged(pred, index, arriving):
				case epoch == unset:
					epoch = arriving
				default:
					epoch = meeting(index)
				}
			}
			if old := f.epochs[block.First]; old == epoch || old == meeting(index) {
				continue
			}
			for id := block.First; id < block.End; id++ {
				if f.epochs[id] = epoch; f.ends[id] {
					epoch = id
				}
			}
			leaving[index], changed = epoch, true
		}
	}
}

func (f *Function) comesRoundUnchanged(from, header, arriving int32) bool {
	return f.Dominators.Dominates(header, from) && arriving == f.epochs[f.Blocks[header].First]
}
