package flow

import (
	"github.com/memward/memward/internal/graph"
	"github.com/memward/memward/internal/ir"
)

// Effects is what calling a function may do. In each mask, bit i stands for
// argument i, and bit 63 for all later ones. Variable arguments have both their
// own bits and bit 63.
type Effects struct {
	// Writes are the classes that it or its callees may write, outside their own locals.
	Writes *Writes
	// WritesArg: memory reached from the argument, at any depth, may be written.
	// Writes through a copy that was kept elsewhere show only in Writes.
	WritesArg uint64
	// KeepsArg: the pointer itself may be stored in memory, freed, or given to unknown code.
	KeepsArg uint64
	// KeepsInner: a pointer loaded from the argument, at any depth, may be kept, freed or returned.
	KeepsInner uint64
	// ReturnsArg: the result may point into the argument.
	ReturnsArg uint64
	// NoReturn is declared or inferred. Throwing is not returning.
	NoReturn bool
	// MayThrow says that it reaches a throw, or resumes one, by calls that can unwind.
	MayThrow bool
	// Unknown says that it may reach unknown code: an undescribed function, one
	// that calls back, inline assembly with operands, or a call that is not exact.
	Unknown bool
}

// CallEffects returns the union of the effects of all that a Call, Invoke or
// Assembly may reach, with what the call's own arguments add. Writes to the
// caller's locals are included.
func (p *Program) CallEffects(proc *ir.Proc, call int32) Effects {
	in := &proc.Instrs[call]
	if in.Op == ir.Assembly {
		if len(in.Args) == 0 {
			return Effects{}
		}
		return unknownEffects(p.classes.outside)
	}
	targets, exact := p.Targets(proc, call)
	if exact && len(targets) == 1 && p.followsBody(targets[0]) {
		e := p.Effects[targets[0].ID]
		e.MayThrow = e.MayThrow && !in.NoUnwind
		return e
	}
	e := Effects{NoReturn: true}
	if !exact {
		e = unknownEffects(nil)
	}
	for _, target := range targets {
		t := &p.Effects[target.ID]
		e.WritesArg |= t.WritesArg
		e.KeepsArg |= t.KeepsArg
		e.KeepsInner |= t.KeepsInner
		e.ReturnsArg |= t.ReturnsArg
		e.NoReturn = e.NoReturn && t.NoReturn
		e.MayThrow = e.MayThrow || (t.MayThrow && !in.NoUnwind)
		e.Unknown = e.Unknown || t.Unknown
	}
	e.Writes = p.writesOf(proc, call)
	return e
}

func unknownEffects(writes *Writes) Effects {
	return Effects{Writes: writes, WritesArg: allArgs, KeepsArg: allArgs, KeepsInner: allArgs, ReturnsArg: allArgs, Unknown: true}
}

// LoopWrites returns the classes that a loop may write, by its calls and in the function's locals too.
func (p *Program) LoopWrites(proc *ir.Proc, l *Loop) *Writes {
	cached := &p.loopWrites[proc.ID][l.Index]
	writes := cached.Load()
	if writes == nil {
		writes = p.writesOf(proc, l.Stores...)
		cached.Store(writes)
	}
	return writes
}

func (p *Program) writesOf(proc *ir.Proc, instrs ...int32) *Writes {
	c := writeCollector{Program: p, locals: true}
	for _, id := range instrs {
		c.addInstr(p.Bodies[proc.ID], id)
	}
	var shared *Writes
	for _, callee := range sortedSet(c.callees) {
		if callee == p.anyCallback() {
			shared = shared.Union(p.callbacks)
		} else {
			shared = shared.Union(p.Effects[callee].Writes)
		}
	}
	return shared.Union(WritesOf(c.written))
}

// anyCallback stands among the functions for all those whose address is taken.
func (p *Program) anyCallback() int32 { return int32(len(p.Bodies)) }

// findWrites fills in Writes and Unknown. The functions of a cycle share theirs.
func (p *Program) findWrites() {
	own := make([]writeCollector, p.anyCallback()+1)
	successors := make([][]int32, len(own))
	for id, proc := range p.source.Procs {
		own[id] = p.ownWrites(proc)
		successors[id] = sortedSet(own[id].callees)
		if p.AddressTaken[id] {
			successors[p.anyCallback()] = append(successors[p.anyCallback()], int32(id))
		}
	}
	own[p.anyCallback()] = writeCollector{written: p.classes.outside.set(), unknown: true}

	components, componentOf := graph.Components(successors)
	writes, unknown := make([]*Writes, len(components)), make([]bool, len(components))
	for index, component := range components {
		var classes Set
		for _, id := range component {
			classes, unknown[index] = union(classes, own[id].written), unknown[index] || own[id].unknown
			for _, callee := range successors[id] {
				// Taking the callee's first keeps its pointer, which makes later unions cheap.
				writes[index] = writes[index].Union(writes[componentOf[callee]])
				unknown[index] = unknown[index] || unknown[componentOf[callee]]
			}
		}
		writes[index] = writes[index].Union(WritesOf(classes))
	}
	for id := range p.Effects {
		p.Effects[id].Writes, p.Effects[id].Unknown = writes[componentOf[id]], unknown[componentOf[id]]
	}
	p.callbacks = writes[componentOf[p.anyCallback()]]
}

func (p *Program) ownWrites(proc *ir.Proc) writeCollector {
	c := writeCollector{Program: p}
	switch {
	case p.followsBody(proc):
		for id := range proc.Instrs {
			c.addInstr(p.Bodies[proc.ID], int32(id))
		}
	case p.leavesProgram(proc):
		c.written, c.unknown = p.classes.outside.set(), true
	case p.externals[proc.ID].Writes != 0:
		c.written = p.classes.generic.set()
	}
	return c
}

// ArgumentBit is an argument's place in the masks of Effects. The last bit stands for all later arguments too.
func ArgumentBit(i int) uint64 { return 1 << min(i, restBit) }
