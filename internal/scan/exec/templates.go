package exec

import (
	"slices"
	"strings"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/checker"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
	"github.com/memward/memward/internal/scan/model"
	"github.com/memward/memward/internal/scan/summary"
	"github.com/memward/memward/internal/scan/trace"
)

// inheritCoarse notes that running this function with known arguments would let a library's template be run too.
func (a *activation) inheritCoarse(s *state, callee *ir.Proc, known *summary.Summary, args []*expr.Expr) {
	if !model.InLibrary(callee) || !slices.ContainsFunc(args, func(arg *expr.Expr) bool { return arg.Has(expr.FromCaller) }) {
		return
	}
	a.summary.Coarse = a.summary.Coarse || known == nil || known.Coarse
	if known == nil || model.InLibrary(a.proc) || !slices.ContainsFunc(known.Cases, copiesFromCaller) {
		return
	}
	// The two ends of a caller's vector count as two objects: moving from the one misses what was written at the other.
	a.summary.Coarse = true
	for _, r := range slices.Clone(s.Regions()) {
		if r.Base.From(expr.Initial.Flag()) {
			r.Values(func(value *expr.Expr) { s.Expose(value, heap.Escaped, nil) })
		}
	}
}

// withinLibrary reports whether a problem is a library template's with a block of its own making. It is trusted
// to stay in bounds, and to know which bits it has set.
func (a *activation) withinLibrary(p *checker.Problem) bool {
	if p.Kind == finding.UninitializedRead {
		return p.Born != nil && model.InLibrary(p.Born.Last().Proc) && model.InLibrary(p.At.Last().Proc)
	}
	// Erasing from an empty list frees its head. The count that rules that out may be another container's.
	if p.Kind == finding.InvalidFree && strings.Contains(p.At.Last().Proc.SourceName, "allocator") {
		return model.InLibrary(p.At.Last().Proc)
	}
	return p.Margin != nil && p.Base.From(expr.Block.Flag()) && (model.InLibrary(a.analysis.proc) || inVector(p.At) && inVector(p.Born))
}

// inVector reports whether a place is in a member of std::vector, with only the library's code below that.
func inVector(place *trace.Chain) (inside bool) {
	for ; place != nil; place = place.Inner {
		inside = model.InLibrary(place.Proc) && (inside || strings.HasPrefix(place.Proc.SourceName, "std::vector::"))
	}
	return inside
}

// checkReturnedView reports a result that points into a container or string which ended with the function.
func (a *activation) checkReturnedView(s *state, end *trace.Chain) {
	if s.result == nil || !s.result.Has(expr.Block.Flag()) || a.caller != nil || model.InLibrary(a.proc) {
		return
	}
	parts := []*expr.Expr{s.result}
	if s.result.Op == expr.Tuple {
		parts = s.result.Args
	}
	for _, part := range parts {
		r, _ := s.Locate(part)
		if r.Kind != heap.Heap || !r.Dead() || r.Reported || r.Family != model.StringFamily && !model.InLibrary(r.Died.Last().Proc) {
			continue
		}
		if a.judge(s, checker.Problem{
			Kind: finding.UseAfterFree, Strict: r.Doubtful, Text: "the result points into memory that {releaser} released",
			Base: r.Base, Size: r.Size, At: end, Born: r.Born, Died: r.Died,
		}, 0) {
			s.Edit(r.Base).Reported = true
		}
	}
}
