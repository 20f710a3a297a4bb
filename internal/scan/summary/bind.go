package summary

import (
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
)

// Binding translates a summary's expressions into a caller's terms, at one call.
type Binding struct {
	state *heap.State
	args  []*expr.Expr
	// name tells this call's new objects and values from those of other calls.
	name  uint64
	bound []*expr.Expr
	// Work counts the expressions translated.
	Work int
	// Peek keeps reads of the caller's memory from being remembered.
	Peek bool
}

// NewBinding prepares a call. The state must not be written while the binding is in use.
func NewBinding(s *Summary, state *heap.State, args []*expr.Expr, name uint64) *Binding {
	return &Binding{state: state, args: args, name: name, bound: make([]*expr.Expr, s.Exprs)}
}

// Bind translates an expression.
func (b *Binding) Bind(e *expr.Expr) *expr.Expr {
	if b.bound[e.ID] == nil {
		b.Work++
		b.bound[e.ID] = b.translate(e)
	}
	return b.bound[e.ID]
}

// heaviest is the weight above which a translated value is given up.
const heaviest = 200

func (b *Binding) translate(e *expr.Expr) *expr.Expr {
	if e.Op == expr.Symbol {
		return b.symbol(e)
	}
	bound := b.state.Pool.Rebuild(e, b.Bind)
	switch {
	case bound.Weight > heaviest && !bound.Has(expr.Owned) && bound.Op != expr.Tuple:
		vague := b.state.Fresh(expr.Havoc, b.state.Path.Range(bound), bound)
		if e.IsTest() {
			return b.state.Pool.Truth(vague)
		}
		return vague
	case bound.Op == expr.Ite:
		return b.state.Path.Simplify(bound)
	case bound.Op == expr.Wrap || bound.Op == expr.And:
		return b.state.Narrowed(bound)
	}
	return bound
}

func (b *Binding) symbol(e *expr.Expr) *expr.Expr {
	s, spec := b.state, e.Spec()
	switch {
	case e.Origin == expr.Param && int(e.K) < len(b.args):
		return b.args[e.K]
	case e.Origin == expr.Param:
		spec.Origin = expr.Havoc
	case e.Origin == expr.Initial && b.Peek:
		return s.Peek(b.Bind(e.Args[0]), heap.Scalar{Size: e.K, Class: e.Class, Pointer: e.Pointer})
	case e.Origin == expr.Initial:
		return s.Load(b.Bind(e.Args[0]), heap.Scalar{Size: e.K, Class: e.Class, Pointer: e.Pointer})
	case e.Origin == expr.Length:
		return s.StringLength(b.Bind(e.Args[0]), e.K)
	case sameInEveryCall(e):
		return s.Pool.Symbol(spec)
	}
	spec.K, spec.Args = int64(expr.Mix(b.name, e.K)), expr.Map(e.Args, b.Bind)
	// As when memory is read, stale values must not nest: a chain of them would be walked over and over.
	if e.Origin == expr.Stale && spec.Args[0].From(expr.Stale.Flag()) {
		spec.Args = spec.Args[0].Args
	} else if e.Origin == expr.Stale && spec.Args[0].Has(expr.Stale.Flag()) {
		spec.Origin = expr.Havoc
	}
	if spec.Origin != expr.Stale {
		spec.Args = heap.Steering(spec.Args)
	}
	return s.Pool.Symbol(spec)
}
