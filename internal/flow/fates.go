package flow

import (
	"strings"

	"github.com/memward/memward/internal/ir"
)

// fate is what may become of a pointer, and of the pointers loaded through it at any depth.
type fate uint8

const (
	written  fate = 1 << iota // memory is written through it
	kept                      // stored in memory, freed, or given to unknown code
	returned                  // by the function that it is in
	innerWritten
	innerKept
	innerReturned
	volatileRead

	ownFates   = written | kept | returned
	innerFates = innerWritten | innerKept | innerReturned
	anyFate    = written | kept | innerWritten | innerKept
	innerShift = 3
)

// relation is how a value's fate passes to a value that it came from.
type relation uint8

const (
	copiedFrom      relation = iota
	loadedThrough            // the other is the address
	holds                    // this is a local in memory, and the other was stored in it
	holdsContentOf           // as holds, for what the other points to
	holdsArguments           // this is a va_list, and the other the variable arguments
	receives                 // this is a parameter, and the other its argument
	receivesContent          // as receives, for a struct passed by value
)

func (r relation) pass(f fate) fate {
	switch r {
	case loadedThrough:
		return f&ownFates<<innerShift | f&innerFates
	case holds:
		// The pointer is already kept. Depth is not followed, so it may be what is written or lead there.
		return f&innerWritten>>innerShift | f&innerWritten
	case holdsContentOf:
		return f & innerWritten
	case holdsArguments:
		return f&innerFates>>innerShift | f&innerFates
	case receives:
		return f &^ (returned | innerReturned)
	case receivesContent:
		return f&kept<<innerShift | f&(innerWritten|innerKept)
	default:
		return f
	}
}

type fateEdge struct {
	to       int32
	result   int32 // of the call, for an argument; else none
	relation relation
}

// fateGraph carries fates backwards, from uses to the parameters and globals that pointers come from.
type fateGraph struct {
	*Program
	values valueNumbers
	fates  []fate
	passed []fate // the part of each fate that its edges have seen
	edges  edgeLists[fateEdge]
	work   []int32
}

// findFates fills in ReadOnly and the masks in Effects.
func (p *Program) findFates(values valueNumbers) {
	g := &fateGraph{
		Program: p, values: values,
		fates: make([]fate, values.count), passed: make([]fate, values.count),
		edges: newEdgeLists[fateEdge](values.count),
	}
	for _, static := range p.source.Statics {
		for _, initial := range static.Addresses {
			if initial.Value.Kind == ir.GlobalAddress {
				g.raise(int32(static.Unit.Statics[initial.Value.Index].ID), kept)
			}
		}
	}
	for id, proc := range p.source.Procs {
		if !p.followsBody(proc) {
			g.addExternal(proc)
		}
		for i := range proc.Instrs {
			g.addInstr(p.Bodies[id], int32(i))
		}
	}
	g.solve()

	p.ReadOnly = make([]bool, len(p.source.Statics))
	for id, static := range p.source.Statics {
		untouched := static.Constant || g.fates[id]&ownFates == 0
		p.ReadOnly[id] = static.Linkage != ir.Declared && untouched && g.fates[id]&volatileRead == 0
	}
	for _, proc := range p.source.Procs {
		if p.followsBody(proc) {
			g.summarise(proc)
		}
	}
}

// addExternal gives a function without a body to follow its masks, and its parameters their fates.
func (g *fateGraph) addExternal(proc *ir.Proc) {
	e := &g.Effects[proc.ID]
	var writesInner uint64
	if external := g.externals[proc.ID]; external != nil {
		e.WritesArg, e.KeepsArg, e.ReturnsArg = external.Writes, external.Keeps, external.ReturnsArg
		if copiesMemory(proc.Name) {
			e.KeepsInner = ArgumentBit(1)
		}
	} else {
		e.WritesArg, e.KeepsArg, e.KeepsInner, e.ReturnsArg, writesInner = allArgs, allArgs, allArgs, allArgs, allArgs
	}
	for i := range len(proc.Params) + 1 {
		bits := paramBits(proc, i)
		when := func(mask uint64, f fate) fate {
			if mask&bits == 0 {
				return 0
			}
			return f
		}
		g.raise(g.values.param(proc, i), when(e.WritesArg, written)|when(writesInner, innerWritten)|
			when(e.KeepsArg, kept)|when(e.KeepsInner, innerKept)|when(e.ReturnsArg, returned))
	}
}

// paramBits are the bits that stand for a parameter, or for the arguments after the last.
func paramBits(proc *ir.Proc, i int) uint64 {
	if i == len(proc.Params) {
		return restBits(proc)
	}
	return ArgumentBit(i)
}

func (g *fateGraph) summarise(proc *ir.Proc) {
	e := &g.Effects[proc.ID]
	for i := range len(proc.Params) + 1 {
		f := g.fates[g.values.param(proc, i)]
		if i < len(proc.Params) && proc.Params[i].ByValue > 0 {
			f = receivesContent.pass(f) | f&innerReturned
		}
		bitsIf := func(wanted fate) uint64 {
			if f&wanted == 0 {
				return 0
			}
			return paramBits(proc, i)
		}
		e.WritesArg |= bitsIf(written | innerWritten)
		e.KeepsArg |= bitsIf(kept)
		e.KeepsInner |= bitsIf(innerKept | innerReturned)
		e.ReturnsArg |= bitsIf(returned)
	}
}

// mayHoldPointer includes integers that are wide enough, which is how casts are followed.
func mayHoldPointer(proc *ir.Proc, s ir.Shape) bool {
	return s.Class == ir.Pointer || (s.Class != ir.Float && s.Size() >= proc.Unit.PointerSize)
}

func (g *fateGraph) node(proc *ir.Proc, v ir.Value) int32 {
	switch {
	case v.Kind == ir.GlobalAddress:
		return int32(proc.Unit.Statics[v.Index].ID)
	case !mayHoldPointer(proc, v.Shape), v.Kind == ir.Argument && !g.followsBody(proc):
		return none
	}
	return g.values.local(proc, v)
}

func (g *fateGraph) addInstr(body *Body, id int32) {
	proc := body.proc
	in, self := &proc.Instrs[id], g.values.instr(proc, id)
	from := func(r relation, args ...ir.Value) {
		if mayHoldPointer(proc, in.Shape) {
			for _, arg := range args {
				g.link(self, fateEdge{g.node(proc, arg), none, r})
			}
		}
	}
	switch in.Op {
	case ir.Load, ir.Store, ir.Exchange, ir.CompareSwap:
		if !body.isPromoted(in.Args[0]) {
			from(loadedThrough, in.Args[0])
			g.addAccess(body, in)
		} else if in.Op == ir.Load {
			g.link(self, fateEdge{g.values.local(proc, in.Args[0]), none, copiedFrom})
		} else {
			g.link(g.values.local(proc, in.Args[0]), fateEdge{g.node(proc, in.Args[1]), none, copiedFrom})
		}
	case ir.Offset:
		if in.Args[0].Kind == ir.Constant {
			from(copiedFrom, in.Args...)
		} else {
			from(copiedFrom, in.Args[0])
		}
	case ir.Sub:
		// The distance between two pointers points to neither.
		if body.definedBy(in.Args[1], ir.PtrToInt) == nil && in.Args[1].Kind != ir.GlobalAddress {
			from(copiedFrom, in.Args[0])
		}
	case ir.Shl, ir.LShr, ir.AShr:
		from(copiedFrom, in.Args[0])
	case ir.Add, ir.And, ir.Or, ir.Xor, ir.Trunc, ir.ZExt, ir.PtrToInt, ir.IntToPtr, ir.Copy,
		ir.Select, ir.Phi, ir.Extract, ir.Insert, ir.Compute:
		from(copiedFrom, in.Args...)
	case ir.Return:
		g.raiseAll(proc, in.Args, returned)
	case ir.Assembly, ir.Unsupported:
		g.raiseAll(proc, in.Args, anyFate)
	case ir.Call, ir.Invoke:
		targets, exact := g.Targets(proc, id)
		if !exact {
			g.raiseAll(proc, in.Args[1:], anyFate)
			from(copiedFrom, in.Args[1:]...)
			return
		}
		for _, callee := range targets {
			g.addCall(body, id, callee)
		}
	default:
	}
}

func (g *fateGraph) addAccess(body *Body, in *ir.Instr) {
	address := g.node(body.proc, in.Args[0])
	if in.Volatile {
		g.raise(address, volatileRead)
	}
	if in.Op != ir.Load {
		value := g.node(body.proc, in.Args[len(in.Args)-1])
		g.raise(address, written)
		g.raise(value, kept)
		g.linkLocal(body, in.Args[0], holds, value)
	}
}

func (g *fateGraph) addCall(body *Body, id int32, callee *ir.Proc) {
	proc := body.proc
	args := proc.Instrs[id].Args[1:]
	for i, arg := range args {
		r := receives
		if i < len(callee.Params) && callee.Params[i].ByValue > 0 {
			r = receivesContent
		}
		g.link(g.values.param(callee, i), fateEdge{g.node(proc, arg), g.values.instr(proc, id), r})
	}
	switch {
	case callee.Defined() || len(args) == 0:
	case len(args) > 1 && copiesMemory(callee.Name):
		g.linkLocal(body, args[0], holdsContentOf, g.node(proc, args[1]))
	case strings.HasPrefix(callee.Name, "llvm.va_start"):
		rest := g.values.param(proc, len(proc.Params))
		if !g.linkLocal(body, args[0], holdsArguments, rest) {
			g.raise(rest, anyFate)
		}
	}
}

// linkLocal relates a node to the local that address points into, if there is one.
func (g *fateGraph) linkLocal(body *Body, address ir.Value, r relation, to int32) bool {
	if to == none {
		return false
	}
	alloca, ok := body.localAt(address)
	if ok {
		g.link(g.values.instr(body.proc, alloca), fateEdge{to, none, r})
	}
	return ok
}

func (g *fateGraph) link(from int32, edge fateEdge) {
	if edge.to != none {
		g.edges.add(from, edge)
		g.raise(edge.to, edge.relation.pass(g.passed[from]))
	}
}

func (g *fateGraph) raiseAll(proc *ir.Proc, values []ir.Value, f fate) {
	for _, v := range values {
		g.raise(g.node(proc, v), f)
	}
}

func (g *fateGraph) raise(node int32, f fate) {
	if node == none || f&^g.fates[node] == 0 {
		return
	}
	if g.fates[node] == g.passed[node] {
		g.work = append(g.work, node)
	}
	g.fates[node] |= f
}

func (g *fateGraph) solve() {
	for len(g.work) > 0 {
		node := g.work[len(g.work)-1]
		g.work = g.work[:len(g.work)-1]
		fresh := g.fates[node] &^ g.passed[node]
		g.passed[node] = g.fates[node]
		for edge := range g.edges.from(node) {
			g.raise(edge.to, edge.relation.pass(fresh))
			// What a callee returns meets the fate of that one call's result.
			if edge.result != none && fresh&returned != 0 {
				g.link(edge.result, fateEdge{edge.to, none, copiedFrom})
			}
			if edge.result != none && fresh&innerReturned != 0 {
				g.link(edge.result, fateEdge{edge.to, none, loadedThrough})
			}
		}
	}
}
