package exec

import (
	"slices"
	"strings"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
	"github.com/memward/memward/internal/scan/model"
	"github.com/memward/memward/internal/scan/shape"
	"github.com/memward/memward/internal/scan/summary"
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

// aboutLifetime reports whether an error is of a kind that the shape analysis can suspect.
func aboutLifetime(r Report) bool {
	return r.Problem.Kind == finding.Leak || r.Problem.Kind == finding.UseAfterFree || r.Problem.Kind == finding.DoubleFree
}

// absorb takes from a thorough analysis the errors that it was run for.
func (r *Result) absorb(thorough *Result) {
	r.Reports = append(r.Reports, slices.DeleteFunc(thorough.Reports, func(r Report) bool { return r.Provisional || !aboutLifetime(r) })...)
	r.Steps += thorough.Steps
	for _, callee := range thorough.Ran {
		if !slices.Contains(r.Ran, callee) {
			r.Ran = append(r.Ran, callee)
		}
	}
}

// doomedBlocks returns the nodes and payloads of the path's own lists that a callee frees whatever their length.
// Its cases only tell of the first few.
func (a *activation) doomedBlocks(s *state, known *summary.Summary, args []*expr.Expr) (blocks []*expr.Expr) {
	var add func(block *expr.Expr, payloads []shape.Payload)
	add = func(block *expr.Expr, payloads []shape.Payload) {
		if s.Region(block).Kind == heap.Heap {
			blocks = append(blocks, block)
			for _, p := range payloads {
				add(a.pointerAt(s, block, p.Offset), p.Inner)
			}
		}
	}
	for _, d := range known.Lists.Disposals() {
		if d.Argument >= len(args) {
			continue
		}
		head := args[d.Argument]
		if d.Indirect {
			head = a.pointerAt(s, head, d.Offset)
		}
		for _, node := range a.chain(s, head, d.Link) {
			add(node, d.Payloads)
		}
	}
	return blocks
}

func (a *activation) pointerAt(s *state, object *expr.Expr, offset int64) *expr.Expr {
	return s.Path.Simplify(s.Peek(a.Pool.Plus(object, offset), heap.Scalar{Size: a.proc.Unit.PointerSize, Pointer: true}))
}

// chain returns the nodes of a list, if all are live blocks of the path's own and it ends in null.
func (a *activation) chain(s *state, node *expr.Expr, link int64) (nodes []*expr.Expr) {
	for ; !s.Path.IsZero(node); node = a.pointerAt(s, node, link) {
		if r := s.Region(node); r.Kind != heap.Heap || r.Dead() || slices.Contains(nodes, node) {
			return nil
		}
		nodes = append(nodes, node)
	}
	return nodes
}

func (a *activation) releaseRest(s *state, doomed []*expr.Expr) {
	for _, block := range doomed {
		if r := s.Region(block); r.Kind == heap.Heap && !r.Dead() && !s.IsNull(r) && s.thrown == nil {
			s.Release(block, a.here(s, -1))
		}
	}
}
