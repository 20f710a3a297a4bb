package scalar

import (
	"math"
	"slices"

	"pgregory.net/rapid"

	"github.com/memward/memward/internal/ir"
)

// generator draws a function of arithmetic, branches and loops.
type generator struct {
	*rapid.T
	ir.Function
	// scope holds the values that are defined on every path to the next instruction.
	scope []ir.Value
}

func intrinsics() *ir.Module {
	return &ir.Module{Functions: []*ir.Function{{Name: "llvm.smin"}, {Name: "llvm.smax"}, {Name: "llvm.umin"}, {Name: "llvm.umax"}}}
}

func integer(bits int32) ir.Shape { return ir.Shape{Class: ir.Int, Bits: bits} }

func oneOf[T any](g *generator, choices ...T) T {
	return choices[rapid.IntRange(0, len(choices)-1).Draw(g.T, "choice")]
}

func drawFunction(t *rapid.T) *ir.Function {
	g := &generator{T: t}
	for i, bits := range []int32{8, 32, 32, 64, 64} {
		g.Params = append(g.Params, ir.Param{Shape: integer(bits)})
		g.scope = append(g.scope, ir.Value{Kind: ir.Argument, Index: int32(i), Shape: integer(bits)})
	}
	g.newBlock()
	g.statements(2)
	g.emit(ir.Instr{Op: ir.Return})
	g.FillPreds()
	return &g.Function
}

// drawNumber favours small numbers, and those near which some width wraps.
func drawNumber(t *rapid.T, bits int32) int64 {
	edge := rapid.SampledFrom([]int64{0, 0, 0, 0, 0, 8, 127, 255, math.MaxInt32, math.MaxUint32, 1 << 62, math.MaxInt64}).Draw(t, "edge")
	return signed(edge+rapid.Int64Range(-4, 4).Draw(t, "distance"), bits)
}

func (g *generator) newBlock() int32 {
	g.Blocks = append(g.Blocks, ir.Block{First: int32(len(g.Instrs))})
	return g.current()
}

func (g *generator) current() int32 { return int32(len(g.Blocks) - 1) }

func (g *generator) emit(in ir.Instr) ir.Value {
	in.Block, g.Blocks[g.current()].End = g.current(), int32(len(g.Instrs)+1)
	g.Instrs = append(g.Instrs, in)
	result := ir.Value{Kind: ir.Result, Index: int32(len(g.Instrs) - 1), Shape: in.Shape}
	if in.Shape.Bits > 1 {
		g.scope = append(g.scope, result)
	}
	return result
}

func (g *generator) op(op ir.Op, bits int32, args ...ir.Value) ir.Value {
	return g.emit(ir.Instr{Op: op, Shape: integer(bits), Args: args})
}

// end finishes a block, whose successors are filled in later.
func (g *generator) end(op ir.Op, args ...ir.Value) int32 {
	g.emit(ir.Instr{Op: op, Args: args})
	return g.current()
}

func constant(n int64, bits int32) ir.Value {
	return ir.Value{Kind: ir.Constant, Int: n, Shape: integer(bits)}
}

// recent favours the latest values, so that chains form.
func (g *generator) recent() ir.Value {
	return g.scope[len(g.scope)-1-rapid.IntRange(0, len(g.scope)-1).Draw(g.T, "age")]
}

func (g *generator) operand(bits int32) ir.Value {
	if oneOf(g, true, false) {
		return constant(drawNumber(g.T, bits), bits)
	}
	return g.resized(g.recent(), bits)
}

func (g *generator) resized(v ir.Value, bits int32) ir.Value {
	switch {
	case v.Shape.Bits > bits:
		return g.op(ir.Trunc, bits, v)
	case v.Shape.Bits < bits:
		return g.op(oneOf(g, ir.ZExt, ir.SExt), bits, v)
	}
	return v
}

func (g *generator) test(v, other ir.Value) ir.Value {
	predicate := ir.Predicate(rapid.IntRange(0, int(ir.UGreaterEqual)).Draw(g.T, "predicate"))
	first := g.emit(ir.Instr{Op: ir.Compare, Predicate: predicate, Shape: integer(1), Args: []ir.Value{v, other}})
	if oneOf(g, true, true, true, false) {
		return first
	}
	second := g.test(v, g.operand(v.Shape.Bits))
	if oneOf(g, true, false) {
		return g.op(oneOf(g, ir.And, ir.Or), 1, first, second)
	}
	return g.op(ir.Select, 1, oneOf(g, []ir.Value{first, second, constant(0, 1)}, []ir.Value{first, constant(1, 1), second})...)
}

func (g *generator) statements(depth int) {
	for range rapid.IntRange(1, 6).Draw(g.T, "statements") {
		v := g.recent()
		switch bits, kind := v.Shape.Bits, oneOf(g, "arithmetic", "loop", "resize", "arithmetic", "branch", "select", "clamp", "offset", "arithmetic"); {
		case kind == "loop" && depth > 0:
			g.loop(depth - 1)
		case kind == "branch" && depth > 0:
			g.branch(v, depth-1)
		case kind == "resize":
			g.resized(v, oneOf[int32](g, 64, 32, 8))
		case kind == "select":
			g.op(ir.Select, bits, g.test(v, g.operand(bits)), v, g.operand(bits))
		case kind == "clamp":
			g.op(ir.Call, bits, ir.Value{Kind: ir.FunctionAddress, Index: oneOf[int32](g, 0, 1, 2, 3)}, v, g.operand(bits))
		case kind == "offset":
			address := g.emit(ir.Instr{Op: ir.Offset, Shape: ir.Shape{Class: ir.Pointer, Bits: 64}, Size: 12, Scales: []int64{4},
				Args: []ir.Value{{Kind: ir.GlobalAddress, Shape: ir.Shape{Class: ir.Pointer, Bits: 64}}, v}})
			g.scope = g.scope[:len(g.scope)-1]
			g.op(ir.PtrToInt, 64, address)
		default:
			g.op(oneOf(g, ir.Add, ir.And, ir.Sub, ir.Mul, ir.Or, ir.Shl, ir.Xor, ir.LShr, ir.AShr, ir.URem, ir.SRem, ir.UDiv, ir.SDiv), bits, v, g.operand(bits))
		}
	}
}

func (g *generator) branch(v ir.Value, depth int) {
	fork := g.end(ir.Branch, g.test(v, g.operand(v.Shape.Bits)))
	outer, phi := slices.Clone(g.scope), ir.Instr{Op: ir.Phi, Shape: v.Shape}
	for range 2 {
		g.scope = append(slices.Clone(outer), v)
		arm := g.newBlock()
		g.Blocks[fork].Succs = append(g.Blocks[fork].Succs, arm)
		g.statements(depth)
		phi.Args, phi.Incoming = append(phi.Args, g.resized(g.recent(), v.Shape.Bits)), append(phi.Incoming, g.end(ir.Jump))
	}
	join := g.newBlock()
	for _, arm := range phi.Incoming {
		g.Blocks[arm].Succs = []int32{join}
	}
	g.scope = outer
	g.emit(phi)
}

// loop has a counter, which it tests part of the way through, and another value that changes in any way.
func (g *generator) loop(depth int) {
	bits := oneOf[int32](g, 32, 64, 8)
	starts, limit := []ir.Value{g.operand(bits), g.operand(bits)}, g.operand(bits)
	before := g.end(ir.Jump)
	header := g.newBlock()
	other, counter := g.op(ir.Phi, bits), g.op(ir.Phi, bits)
	next := g.op(ir.Add, bits, counter, constant(oneOf[int64](g, 1, -1, 2, -3, 8), bits))
	g.statements(depth)
	exit := g.end(ir.Branch, g.test(oneOf(g, counter, next), limit))
	outer, rest := slices.Clone(g.scope), g.newBlock()
	g.scope = append(g.scope, counter)
	g.statements(depth)
	nexts := []ir.Value{g.resized(g.recent(), bits), next}
	latch := g.end(ir.Jump)
	after := g.newBlock()
	g.Blocks[before].Succs, g.Blocks[latch].Succs = []int32{header}, []int32{header}
	g.Blocks[exit].Succs, g.scope = oneOf(g, []int32{rest, after}, []int32{after, rest}), outer
	for i, phi := range []ir.Value{other, counter} {
		g.Instrs[phi.Index].Args, g.Instrs[phi.Index].Incoming = []ir.Value{starts[i], nexts[i]}, []int32{before, latch}
	}
}
