package exec

import (
	"strings"

	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
	"github.com/memward/memward/internal/scan/model"
	"github.com/memward/memward/internal/scan/shape"
)

// noteLibraryCall tells the shape analysis what a model was seen to do at a call of the analysed function.
func (a *activation) noteLibraryCall(note func(*shape.Callee)) {
	if a.caller == nil {
		callee := a.library[a.Site.Index]
		callee.Library = true
		note(&callee)
		a.library[a.Site.Index] = callee
	}
}

// noteAllocation notes a model's result if it is a new block.
func (a *activation) noteAllocation(s *state, result *expr.Expr) {
	a.noteLibraryCall(func(callee *shape.Callee) {
		if result != nil && result.From(expr.Block.Flag()) && result.Site == a.Site {
			callee.Allocates, callee.NeverNull, callee.Zeroed = true, result.Bounds.Lo > 0, s.Region(result).Fill == heap.Zero
		}
	})
}

// inferShapes adds the function's list specifications to its summary, and reports whether they hint at a bug.
func (a *analysis) inferShapes() (suspicious bool) {
	if model.InLibrary(a.proc) || a.NoSummaries {
		return false
	}
	result := shape.Analyse(a.World.Flow, a.proc, func(call int32) shape.Callee {
		callee := a.library[call]
		callee.Effects = a.World.Flow.CallEffects(a.proc, call)
		if target := a.proc.Instrs[call].Args[0]; target.Kind == ir.FunctionAddress {
			switch proc := a.proc.Unit.Procs[target.Index]; {
			case proc == a.proc:
				callee.Itself = true
			case a.Models[proc.ID] != nil || !proc.Defined():
				callee.Library, callee.Fills = true, proc.Name == "memset" || strings.HasPrefix(proc.Name, "llvm.memset.")
			default:
				if known := a.Summary(proc, a.proc); known != nil {
					callee.Summary = known.Lists
				}
			}
		}
		return callee
	})
	a.summary.Lists = result.Summary
	return result.Suspicious
}
