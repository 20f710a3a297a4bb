package exec

import (
	"slices"

	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
	"github.com/memward/memward/internal/scan/model"
	"github.com/memward/memward/internal/scan/summary"
)

// Limits on running a callee in place of using its summary. The layers of a library's templates are thin, and count apart.
const (
	deepestRun         = 3
	deepestThoroughRun = 10
	deepestLibraryRun  = 20
	largestRun         = 250
	largestLibraryRun  = 600
)

// worthRunning reports whether the call knows something that the callee's summary cannot make use of.
func (a *activation) worthRunning(s *state, callee *ir.Proc, known *summary.Summary, args []*expr.Expr) bool {
	if a.thorough && known != nil && (known.Lists.OnLists() || known.Coarse && slices.ContainsFunc(args, s.Owes)) {
		return a.calls.Depth() < deepestThoroughRun && SmallEnoughToRunThoroughly(callee) && a.result.Steps <= a.budget
	}
	aliased := known != nil && len(known.Cases) > 0 && a.World.Flow.Effects[callee.ID].WritesArg != 0 && overlap(s, args)
	if known != nil && !known.Coarse && !aliased || !a.mayRun(s, callee, args) {
		return false
	}
	if model.InLibrary(callee) {
		return allKnown(s, args) || known == nil && slices.ContainsFunc(args, s.Owes)
	}
	builds := known != nil && known.Builds
	return aliased || slices.ContainsFunc(args, func(arg *expr.Expr) bool {
		return informative(s, arg) || builds && arg.Op == expr.Const && arg.K >= 0
	})
}

// mayRun applies the limits.
func (a *activation) mayRun(s *state, callee *ir.Proc, args []*expr.Expr) bool {
	recursive, depth := false, 0
	for running := a; running != nil; running = running.caller {
		recursive = recursive || running.proc == callee
		if running.caller != nil && !model.InLibrary(running.proc) {
			depth++
		}
	}
	if model.InLibrary(callee) {
		return SmallEnoughToRun(callee) && a.calls.Depth() < deepestLibraryRun && a.result.Steps <= a.budget
	}
	return SmallEnoughToRun(callee) && depth < deepestRun && a.result.Steps <= a.budget/2 &&
		(!recursive || a.caller == nil || slices.ContainsFunc(args, s.Owes))
}

// SmallEnoughToRunThoroughly is SmallEnoughToRun for the second look at a function whose list shapes hint at a bug.
func SmallEnoughToRunThoroughly(callee *ir.Proc) bool { return len(callee.Instrs) <= largestLibraryRun }

// SmallEnoughToRun and its thorough form are all that the choice to run a callee may know of its code:
// remembered analyses rely on that.
func SmallEnoughToRun(callee *ir.Proc) bool {
	return len(callee.Instrs) <= largestRun || model.InLibrary(callee) && SmallEnoughToRunThoroughly(callee)
}

// informative reports whether an argument is, or holds, a function, a table of them, or a block that has to be freed.
func informative(s *state, arg *expr.Expr) bool {
	if arg.From(expr.Code.Flag()) {
		return true
	}
	r, _ := s.Locate(arg)
	holds := false
	r.Values(func(value *expr.Expr) {
		holds = holds || value.From(expr.Code.Flag()) || s.Owes(value) || isVirtualTable(s, value) || r.Owned() && isText(s, value)
	})
	return holds || s.Owes(arg) || r.Kind == heap.Global && r.Fill == heap.Initializer && len(s.Static(r.Base).Addresses) > 0
}

func isVirtualTable(s *state, value *expr.Expr) bool {
	base, _ := s.Pool.Split(value)
	static := s.Static(base)
	return static != nil && static.IsVirtualTable()
}

// isText recognises the characters of a std::string that something else points to as well.
func isText(s *state, value *expr.Expr) bool {
	return value.From(expr.Block.Flag()) && s.Region(value).Family == model.StringFamily && slices.Contains(s.registers, value)
}

// allKnown reports whether a call concerns objects of the path's own whose contents are known, and none of a caller's.
func allKnown(s *state, args []*expr.Expr) bool {
	some := false
	for _, arg := range args {
		switch r, _ := s.Locate(arg); {
		case r.Kind == heap.Foreign && r.Base.Pointer, r.Owned() && r.Exposure&heap.Wiped != 0 && !some:
			return some && args[0].Has(expr.Owned) && !r.Base.Has(expr.Imprecise)
		case r.Owned():
			some = true
		}
	}
	return some
}

// overlap reports whether two arguments are the same pointer, which a summary takes them not to be.
func overlap(s *state, args []*expr.Expr) bool {
	for i, arg := range args {
		if base, _ := s.Pool.Split(arg); base.Pointer && slices.Contains(args[:i], arg) {
			return true
		}
	}
	return false
}
