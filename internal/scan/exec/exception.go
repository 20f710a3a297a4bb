package exec

import (
	"slices"

	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
	"github.com/memward/memward/internal/scan/model"
	"github.com/memward/memward/internal/scan/solver"
)

// land starts the handling of an exception. Its type stands for the object, and the selector says which clause catches it.
func (a *activation) land(s *state, id int32, in *ir.Instr) {
	thrown := s.thrown
	if s.thrown = nil; thrown == nil {
		thrown = a.Pool.Const(model.AnyException)
	}
	selector := model.Catch(a.World, s.Path.Simplify(thrown), a.values(s, in.Args))
	if selector == nil {
		selector = a.Fresh(expr.Havoc, expr.Signed(32))
	}
	a.set(s, id, a.Pool.Tuple(thrown, selector))
}

// resume passes on the exception that a landing pad was given.
func (a *activation) resume(s *state, exception *expr.Expr) {
	if s.thrown = a.Pool.Const(model.AnyException); exception.Op == expr.Tuple {
		s.thrown = exception.Args[0]
	}
	a.finish(s)
}

// unwind sends an exception from the running call to its landing pad, or out of the function.
func (a *activation) unwind(s *state, in *ir.Instr) {
	// That the library rejects a value which is not really known is no evidence of a leak.
	if s.thrown.Op == expr.Const && s.Path.Flags()&(expr.FromCaller|expr.Imprecise|expr.External.Flag()) != 0 {
		s.forgiveLeaks()
	}
	if in.Op == ir.Invoke {
		a.jump(s, in.Block, a.proc.Blocks[in.Block].Succs[1])
	} else {
		a.finish(s)
	}
}

func (s *state) forgiveLeaks() {
	for _, r := range slices.Clone(s.Regions()) {
		if r.Kind == heap.Heap && s.Owes(r.Base) {
			s.Expose(r.Base, heap.Escaped, nil)
		}
	}
}

// supposeThrow lets a call throw for reasons that are not followed, so that the user's handlers are reached.
func (a *activation) supposeThrow(s *state, id int32, in *ir.Instr) {
	if in.Op != ir.Invoke || in.NoUnwind || model.InLibrary(a.proc) || !a.catches(in) {
		return
	}
	effects := a.World.Flow.CallEffects(a.proc, id)
	if !effects.Unknown && !a.throwsUnseen(id, effects.MayThrow) {
		return
	}
	thrown := s.fork()
	a.suffer(thrown, effects, a.values(thrown, in.Args[1:]))
	thrown.thrown = a.Pool.Const(model.AnyException)
	if callee := in.Args[0]; callee.Kind == ir.FunctionAddress && a.Models[a.proc.Unit.Procs[callee.Index].ID] != nil {
		thrown.thrown = a.Pool.Const(model.OutOfMemory)
	}
	thrown.assume(a.Pool.Truth(a.Fresh(expr.Havoc, expr.Signed(1))), solver.Callee)
	a.unwind(thrown, in)
}

// catches reports whether a call's landing pad has a handler, other than the one that ends the program.
func (a *activation) catches(invoke *ir.Instr) bool {
	pad := a.proc.Blocks[a.proc.Blocks[invoke.Block].Succs[1]]
	return len(pad.Succs) > 0 && slices.ContainsFunc(a.proc.Instrs[pad.First:pad.End], func(in ir.Instr) bool {
		return in.Op == ir.LandingPad && len(in.Args) > 0
	})
}

// throwsUnseen reports whether a callee may throw in ways that its model or summary leaves out.
func (a *activation) throwsUnseen(call int32, mayThrow bool) bool {
	targets, _ := a.World.Flow.Targets(a.proc, call)
	return slices.ContainsFunc(targets, func(callee *ir.Proc) bool {
		if a.Models[callee.ID] != nil {
			return !callee.NoReturn
		}
		known := a.Summary(callee, a.analysis.proc)
		return mayThrow && (known == nil || known.Outline || model.InLibrary(callee))
	})
}

// withoutSupposed drops the exits by exceptions that callers have nothing to learn from.
func (a *analysis) withoutSupposed(exits []*state) []*state {
	return slices.DeleteFunc(exits, func(s *state) bool {
		supposed := s.thrown != nil && !s.thrown.Has(expr.Static.Flag()) &&
			(s.thrown.Is(model.AnyException) || s.thrown.Is(model.OutOfMemory) || !model.InLibrary(a.proc) && s.Path.Flags()&(expr.CallerHeap|expr.Imprecise) != 0)
		a.summary.Stops = a.summary.Stops || supposed
		return supposed
	})
}
