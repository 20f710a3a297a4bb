package flow

import (
	"github.com/memward/memward/internal/graph"
	"github.com/memward/memward/internal/ir"
)

// Body is what is known of one function without looking at any other.
type Body struct {
	// Order is each block's position in the weak topological order, or -1 if it
	// is unreachable. Blocks that leave a loop come after all of it.
	Order []int32
	// LoopOf is each block's innermost loop, or nil.
	LoopOf []*Loop
	// Loops lists outer loops before those inside them.
	Loops []*Loop
	// Promoted marks each Alloca of one scalar that is only loaded and stored
	// whole. Its slot holds the variable's value, not its address.
	Promoted []bool
	// ReturnsTwice says that the function calls setjmp or the like. Promotion
	// and liveness take no account of the second return.
	ReturnsTwice bool
	// Slot is each instruction's register in a frame, or -1 if it has no result.
	// Allocas, phis and values that another block or a phi uses have one of
	// [0, Shared) to themselves. The rest take turns in [Shared, Slots), where
	// a result never has the slot of one of its operands.
	Slot          []int32
	Shared, Slots int32
	// Owner is each shared slot's instruction.
	Owner []int32
	// LiveIn is, for each block, the shared slots that may be read before they
	// are written, from just after its phis are assigned. A Load reads a promoted
	// variable; a Store or a lifetime marker writes it.
	LiveIn []Set
	// Consumed marks each Load for which reading uninitialised bytes is an error.
	Consumed []bool

	proc   *ir.Proc
	blocks []int32 // the reachable ones, in order
	bounds map[location]memberBound
}

// Analyse studies a function. One without a body gives nil.
func Analyse(p *ir.Proc) *Body {
	if !p.Defined() {
		return nil
	}
	successors := p.Successors()
	forest := graph.Loops(successors)
	a := &bodyAnalysis{
		Body:       &Body{proc: p, Order: forest.Position, blocks: forest.Order},
		instrs:     p.Instrs,
		successors: successors,
		forest:     forest,
		uses:       findUses(p.Instrs),
	}
	a.findReturnsTwice()
	a.promote()
	a.findLoops()
	a.findBounds()
	a.assignSlots()
	a.findLiveness()
	a.findConsumed()
	return a.Body
}

// bodyAnalysis holds what the passes share and a Body does not keep.
type bodyAnalysis struct {
	*Body
	instrs     []ir.Instr
	successors [][]int32
	forest     *graph.Forest
	uses       useTable
	dominators *graph.DominatorTree // built on first use
}

func (a *bodyAnalysis) dominates(first, second int32) bool {
	if a.dominators == nil {
		a.dominators = graph.Dominators(a.successors)
	}
	return a.dominators.Dominates(first, second)
}

// precedes reports whether instruction first runs on every path to instruction second.
func (a *bodyAnalysis) precedes(first, second int32) bool {
	x, y := a.instrs[first].Block, a.instrs[second].Block
	if x == y {
		return first < second
	}
	return a.dominates(x, y)
}

func (a *bodyAnalysis) findReturnsTwice() {
	for i := range a.instrs {
		if callee := directCallee(a.proc, &a.instrs[i]); callee != nil {
			switch callee.Name {
			case "setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", "savectx", "getcontext", "vfork", "llvm.eh.sjlj.setjmp":
				a.ReturnsTwice = true
			}
		}
	}
}

// Root says where an address comes from, looking through offsets, casts and
// loads: an Alloca, a GlobalAddress, an Argument, or any other value. A promoted
// Alloca stands for the pointer that the variable holds. Loads counts the loads
// from memory that were crossed.
func (b *Body) Root(address ir.Value) (root ir.Value, loads int) {
	// Unreachable code may define a value by itself, hence the limit.
	for range b.proc.Instrs {
		in := b.definition(address)
		if in == nil || (in.Op != ir.Load && in.Op != ir.Offset && !isPointerCast(in.Op)) {
			break
		}
		address = in.Args[0]
		if in.Op == ir.Load && !b.isPromoted(address) {
			loads++
		}
	}
	return address, loads
}

// localAt returns the Alloca in memory that address points into.
func (b *Body) localAt(address ir.Value) (alloca int32, ok bool) {
	for range b.proc.Instrs {
		in := b.definition(address)
		if in != nil && in.Op == ir.Alloca {
			return address.Index, !b.Promoted[address.Index]
		}
		if in == nil || (in.Op != ir.Offset && !isPointerCast(in.Op)) {
			break
		}
		address = in.Args[0]
	}
	return 0, false
}

// definition returns the instruction that computes v, or nil.
func (b *Body) definition(v ir.Value) *ir.Instr {
	if v.Kind != ir.Result {
		return nil
	}
	return &b.proc.Instrs[v.Index]
}

// definedBy returns the instruction that computes v if it has the given operation, or nil.
func (b *Body) definedBy(v ir.Value, op ir.Op) *ir.Instr {
	if in := b.definition(v); in != nil && in.Op == op {
		return in
	}
	return nil
}

func (b *Body) isPromoted(v ir.Value) bool { return v.Kind == ir.Result && b.Promoted[v.Index] }

func (b *Body) terminator(block int32) *ir.Instr {
	return &b.proc.Instrs[b.proc.Blocks[block].End-1]
}
