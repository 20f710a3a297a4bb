package exec

import (
	"slices"

	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
	"github.com/memward/memward/internal/scan/shape"
	"github.com/memward/memward/internal/scan/summary"
)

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
