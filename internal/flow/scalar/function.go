package scalar

import (
	"github.com/memward/memward/internal/graph"
	"github.com/memward/memward/internal/ir"
)

// Function is a function with what is known of its values.
type Function struct {
	*ir.Function
	Module     *ir.Module
	Dominators *graph.DominatorTree
	Loops      *graph.Forest

	params, results []Range
	known           map[ir.Value][]comparison
	sums            [2]map[int32]Sum // exact, then hopeful
}

// Analyse works out the ranges in a defined function. Those of its parameters may be nil.
func Analyse(module *ir.Module, function *ir.Function, params []Range) *Function {
	successors := function.Successors()
	f := &Function{
		Function: function, Module: module, Dominators: graph.Dominators(successors), Loops: graph.Loops(successors),
		params: params, results: make([]Range, len(function.Instrs)), known: map[ir.Value][]comparison{}, sums: [2]map[int32]Sum{{}, {}},
	}
	f.noteComparisons()
	f.solve()
	return f
}

// Callee is the name of the function that an instruction calls directly, or "".
func (f *Function) Callee(in *ir.Instr) string {
	if in.Op != ir.Call && in.Op != ir.Invoke || in.Args[0].Kind != ir.FunctionAddress {
		return ""
	}
	return f.Module.Functions[in.Args[0].Index].Name
}

// Precedes reports whether every path to the second instruction passes the first, which is another.
func (f *Function) Precedes(first, second int32) bool {
	a, b := f.Instrs[first].Block, f.Instrs[second].Block
	return a == b && first < second || a != b && f.Dominators.Dominates(a, b)
}

// RangeAt bounds a value in a block.
func (f *Function) RangeAt(v ir.Value, block int32) Range {
	r := f.rangeOf(v)
	if v.Kind == ir.Constant {
		return r
	}
	for _, c := range f.known[v] {
		if f.Dominators.Dominates(c.block, block) {
			r = f.refine(r, c)
		}
	}
	return r
}

func (f *Function) rangeOf(v ir.Value) Range {
	switch {
	case !isNumber(v.Shape):
		return Any(64)
	case v.Kind == ir.Constant:
		return exactly(v.Int)
	case v.Kind == ir.Result:
		return f.results[v.Index]
	case v.Kind == ir.Argument && f.params != nil:
		return f.params[v.Index]
	}
	return Any(v.Shape.Bits)
}

// Passes over a function. One whose ranges have not settled after mostPasses gets none for its phis.
const (
	mostPasses      = 40
	narrowingPasses = 2
)

// solve grows the ranges from nothing to a fixed point, then tightens them again.
func (f *Function) solve() {
	for id := range f.results {
		f.results[id] = Nothing()
	}
	limits := f.limits()
	settled := false
	for pass := 0; pass < mostPasses && !settled; pass++ {
		settled = f.sweep(func(id int32, old, now Range) Range {
			in := &f.Instrs[id]
			if now = now.Join(old); in.Op == ir.Phi && !old.Empty() && f.isHeader(in.Block) {
				return widened(old, now, limits[id], Any(in.Shape.Bits))
			}
			return now
		})
	}
	if !settled {
		for id := range f.results {
			f.results[id] = Any(f.Instrs[id].Shape.Bits)
		}
	}
	for range narrowingPasses {
		f.sweep(func(_ int32, _, now Range) Range { return now })
	}
}

// sweep computes each number again, and reports whether none changed.
func (f *Function) sweep(combine func(id int32, old, now Range) Range) (settled bool) {
	settled = true
	for _, index := range f.Loops.Order {
		for id := f.Blocks[index].First; id < f.Blocks[index].End; id++ {
			var now Range
			switch in := &f.Instrs[id]; {
			case !isNumber(in.Shape):
				continue
			case in.Op == ir.Phi:
				now = f.joined(in)
			default:
				now = f.compute(in)
			}
			now = combine(id, f.results[id], now)
			settled, f.results[id] = settled && now == f.results[id], now
		}
	}
	return settled
}

func (f *Function) joined(phi *ir.Instr) Range {
	all := Nothing()
	for i, from := range phi.Incoming {
		if f.Loops.Position[from] == graph.None {
			continue
		}
		r := f.RangeAt(phi.Args[i], from)
		f.onEdge(from, phi.Block, func(c comparison) {
			if c.value == phi.Args[i] {
				r = f.refine(r, c)
			}
		})
		all = all.Join(r)
	}
	return all
}

func (f *Function) isHeader(block int32) bool {
	loop := f.Loops.LoopOf[block]
	return loop != graph.None && f.Loops.Loops[loop].Header == block
}

// limits gives, for each phi, the constants that it or its next value is compared with. A counter is likely to stop at one.
func (f *Function) limits() map[int32][]int64 {
	const mostLimits = 3
	limits := map[int32][]int64{}
	for _, in := range f.Instrs {
		if in.Op != ir.Compare || in.Args[1].Kind != ir.Constant || in.Args[0].Kind != ir.Result {
			continue
		}
		id := in.Args[0].Index
		if step := &f.Instrs[id]; step.Op == ir.Add && step.Args[0].Kind == ir.Result {
			id = step.Args[0].Index
		}
		if n := in.Args[1].Int; f.Instrs[id].Op == ir.Phi && len(limits[id]) < 3*mostLimits {
			limits[id] = append(limits[id], n-1, n, n+1)
		}
	}
	return limits
}

// widened moves a bound that has grown on to the next limit, or to one short of the type's, which leaves room for a step.
func widened(old, now Range, limits []int64, all Range) Range {
	wide := Range{all.Lo, all.Hi, now.Zeros}
	for _, limit := range append([]int64{all.Lo + 1, 0, all.Hi - 1}, limits...) {
		if limit <= now.Lo {
			wide.Lo = max(wide.Lo, limit)
		}
		if limit >= now.Hi {
			wide.Hi = min(wide.Hi, limit)
		}
	}
	if now.Lo == old.Lo {
		wide.Lo = old.Lo
	}
	if now.Hi == old.Hi {
		wide.Hi = old.Hi
	}
	return wide.between(wide.Lo, wide.Hi)
}
