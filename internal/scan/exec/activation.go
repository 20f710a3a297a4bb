package exec

import (
	"slices"

	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
	"github.com/memward/memward/internal/scan/search"
	"github.com/memward/memward/internal/scan/trace"
)

// activation is one run of a function's body: that of the analysed function, or of a callee run in its place.
type activation struct {
	*analysis
	proc *ir.Proc
	body *flow.Body
	args []*expr.Expr
	// caller is nil for the analysed function. calls leads from that to this activation.
	caller *activation
	calls  *trace.Chain
	// held are the registers of the caller during the call.
	held     []*expr.Expr
	searcher search.Searcher[*state]
	outside  *round
	exits    []*state
}

func (a *analysis) activate(proc *ir.Proc, caller *activation, calls *trace.Chain, name uint64) *activation {
	var searcher search.Searcher[*state] = &search.Breadth[*state]{}
	if a.Search == "dfs" {
		searcher = &search.Depth[*state]{}
	}
	return &activation{
		analysis: a, proc: proc, body: a.World.Flow.Bodies[proc.ID], caller: caller, calls: calls,
		searcher: searcher, outside: &round{name: name},
	}
}

// run follows all paths from the entry, and returns the states in which they end.
func (a *activation) run(entry *state) []*state {
	entry.registers, entry.round, entry.guessed, entry.leaving = make([]*expr.Expr, a.body.Slots), a.outside, 0, -1
	a.Begin(trace.Site{Proc: a.proc}, expr.Mix(a.outside.name, -1))
	for i, param := range a.proc.Params {
		if param.ByValue > 0 {
			own := a.createLocal(entry, a.Pool.Const(param.ByValue))
			entry.Copy(own, a.args[i], a.Pool.Const(param.ByValue))
			a.args[i] = own
		}
	}
	a.searcher.Add(a.point(a.outside, 0), entry)
	for {
		at, states := a.searcher.Next()
		if at == nil {
			return a.exits
		}
		a.checkCancelled()
		if a.Pressed != nil && a.Pressed() {
			a.dropPaths(MemoryShort)
			return a.exits
		}
		if a.result.Steps > overdraft*a.budget {
			a.dropPaths("too many steps")
			return a.exits
		}
		a.visit(at, states)
	}
}

// visit runs a block for the states that have come to it.
func (a *activation) visit(at *search.Point[*state], states []*state) {
	index := at.Block
	block, current := &a.proc.Blocks[index], states[0].round
	a.Begin(trace.Site{Proc: a.proc, Index: block.First}, expr.Mix(current.name, -2-int64(a.result.Visits)))
	if current.loop != nil && current.loop.Header == index && a.closeLoop(states) {
		return
	}
	if at.Admitted >= a.allowance() {
		a.dropPaths("too many paths")
		return
	}
	states = a.reduce(states, a.allowance()-at.Admitted)
	at.Admitted += len(states)
	a.result.Visits += len(states)
	if a.caller == nil && !a.reached.Has(index) {
		a.reached.Add(index)
		a.result.CoveringVisits, a.result.ReachedAt = a.result.Visits, append(a.result.ReachedAt, int32(a.result.Steps))
	}
	var spare []*state
	for id := block.First; id < block.End && len(states) > 0; id++ {
		before := len(states)
		a.result.Steps += before
		if a.caller == nil {
			a.result.Accesses[id].Executed += before
		}
		for _, s := range states {
			a.Begin(trace.Site{Proc: a.proc, Index: id}, current.name)
			spare = a.step(s, id, spare)
		}
		states, spare = spare, states[:0]
		if len(states) > before && len(states) > a.allowance() {
			a.Begin(trace.Site{Proc: a.proc, Index: id}, expr.Mix(current.name, -2-int64(a.result.Visits)))
			states = a.reduce(states, a.allowance())
		}
	}
}

// value returns an operand's value.
func (a *activation) value(s *state, v ir.Value) *expr.Expr {
	switch v.Kind {
	case ir.Result:
		if slot := a.body.Slot[v.Index]; slot >= 0 && s.registers[slot] != nil {
			return s.registers[slot]
		}
		return a.unknown(v.Shape, expr.Havoc)
	case ir.Argument:
		return a.args[v.Index]
	default:
		return a.Constant(a.proc.Unit, v)
	}
}

func (a *activation) values(s *state, operands []ir.Value) []*expr.Expr {
	values := make([]*expr.Expr, len(operands))
	for i, operand := range operands {
		values[i] = a.value(s, operand)
	}
	return values
}

// heaviestValue is the weight above which a computed value is given up, as in a hash function.
const heaviestValue = 80

// set gives an instruction its result.
func (a *activation) set(s *state, id int32, value *expr.Expr) {
	slot := a.body.Slot[id]
	if slot < 0 {
		return
	}
	if value.Weight > heaviestValue && value.Op != expr.Tuple {
		base, offset := a.Pool.Split(value)
		if !base.Pointer || base.Op != expr.Symbol {
			base, offset = a.Pool.Const(0), value
		}
		if offset.Has(expr.Owned) {
			s.Expose(offset, heap.Escaped|heap.Wiped, nil)
		}
		value = a.Pool.Add(base, a.Fresh(expr.Havoc, s.Path.Range(offset), offset))
	}
	s.registers[slot] = value
}

func boundsOf(shape ir.Shape) expr.Interval { return expr.Signed(int64(shape.Bits)) }

// unknown returns a new symbol for a value of the shape.
func (a *analysis) unknown(shape ir.Shape, origin expr.Origin, sources ...*expr.Expr) *expr.Expr {
	if shape.Class == ir.Pointer {
		return a.FreshPointer(origin, sources...)
	}
	return a.Fresh(origin, boundsOf(shape), sources...)
}

// here returns the running instruction, with the calls that lead to it, as the path's next event.
func (a *activation) here(s *state, operand int) *trace.Chain {
	return a.at(s.tick(), &trace.Chain{Site: a.Site, Operand: int32(operand)})
}

// at puts the calls that lead to this activation before a new chain, and dates it.
func (a *activation) at(time int32, chain *trace.Chain) *trace.Chain {
	chain = a.calls.Then(chain)
	chain.Time = time
	return chain
}

// roots returns the values that this activation and its callers hold.
func (a *activation) roots(s *state) []*expr.Expr {
	roots := append(slices.Clone(s.registers), s.result)
	for ; a != nil; a = a.caller {
		roots = append(append(roots, a.args...), a.held...)
	}
	return roots
}
