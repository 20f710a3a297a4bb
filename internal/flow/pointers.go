package flow

import (
	"slices"

	"github.com/memward/memward/internal/ir"
)

// doubt says why a value may be something other than the functions seen to reach it.
type doubt uint8

const (
	// untracked values come from memory or arithmetic that is not followed.
	untracked doubt = 1 << iota
	// foreign values come from outside the program, as does whatever they point to.
	foreign
)

// pointerGraph carries function addresses forwards, from where they are taken to where they are called.
type pointerGraph struct {
	*Program
	places *placeTable
	values valueNumbers
	// open says that code outside the program may use its exported names.
	open bool

	functions []*ir.Proc // those whose address is taken; sets hold indexes into this
	singleton []Set      // by Proc.ID
	cells     map[cell]int32

	calledByName  []bool
	indirectCalls map[callForm]bool

	nodes []pointerNode
	edges edgeLists[pointerEdge]
	calls map[int32][]*pendingCall // by the node of the callee
	queue []int32
}

type pointerNode struct {
	functions Set // shared between nodes, so never changed
	doubt     doubt
	queued    bool
	stored    bool
}

type pointerEdge struct {
	to int32
	// derived marks an edge to a pointer found by way of this one. Only being foreign passes along it.
	derived bool
}

// cell is a member in one global, in every object (static is none), or a global as a whole (member is none).
type cell struct{ static, member int32 }

// callForm is the outline of a call, or of the calls that suit a function.
type callForm struct {
	args   int
	result ir.Class
}

// pendingCall is an indirect call and the targets that it is connected to.
type pendingCall struct {
	proc      *ir.Proc
	id        int32
	connected Set
}

func (p *Program) newPointerGraph(places *placeTable, values valueNumbers) *pointerGraph {
	g := &pointerGraph{
		Program: p, places: places, values: values,
		open:      !slices.ContainsFunc(p.source.Procs, func(proc *ir.Proc) bool { return proc.Name == "main" && proc.Defined() }),
		singleton: make([]Set, len(p.Bodies)),
		cells:     map[cell]int32{},
		nodes:     make([]pointerNode, values.count, values.count+values.count/8),
		edges:     newEdgeLists[pointerEdge](values.count),
		calls:     map[int32][]*pendingCall{},

		calledByName:  make([]bool, len(p.Bodies)),
		indirectCalls: map[callForm]bool{},
	}
	for id, proc := range p.source.Procs {
		if p.AddressTaken[id] {
			g.singleton[id] = NewSet(len(g.functions) + 1)
			g.singleton[id].Add(int32(len(g.functions)))
			g.functions = append(g.functions, proc)
		}
	}
	for _, static := range p.source.Statics {
		g.addInitialiser(static)
	}
	for id, proc := range p.source.Procs {
		for i := range proc.Instrs {
			g.addInstr(p.Bodies[id], int32(i))
		}
	}
	for _, proc := range p.source.Procs {
		g.addBoundary(proc)
	}
	for c, node := range g.cells {
		g.nodes[node].doubt |= g.cellDoubt(c, g.nodes[node].stored)
	}
	for node := values.count; node < int32(len(g.nodes)); node++ {
		g.enqueue(node)
	}
	g.solve()
	return g
}

// cellNode is the node for the memory at a place, or none.
func (g *pointerGraph) cellNode(proc *ir.Proc, at place) int32 {
	c := cell{at.static, at.member}
	switch {
	case at.static != none && !g.places.staticTaken[at.static]:
		// Without its source type, a global's constant addresses cannot be told apart.
		if g.source.Statics[at.static].Type == 0 {
			c.member = none
		}
	case at.member != none:
		c.static = none
	case at.local != none:
		return g.values.instr(proc, at.local)
	case at.static == none:
		return none
	}
	node, ok := g.cells[c]
	if !ok {
		node = int32(len(g.nodes))
		g.cells[c] = node
		g.nodes, g.edges.head = append(g.nodes, pointerNode{}), append(g.edges.head, 0)
	}
	return node
}

func (g *pointerGraph) cellDoubt(c cell, stored bool) doubt {
	if c.static == none {
		if !stored || g.places.memberTaken[c.member] {
			return untracked
		}
		return 0
	}
	switch static := g.source.Statics[c.static]; {
	case static.Linkage == ir.Declared, g.open && static.Linkage != ir.Private && !static.Constant:
		return g.fromOutside()
	case g.places.staticTaken[c.static] && !static.Constant:
		return untracked
	}
	return 0
}

// fromOutside is the doubt about a value that other code supplies. A complete
// program is taken to be the only one that fills in the members that it stores to.
func (g *pointerGraph) fromOutside() doubt {
	if g.open {
		return foreign
	}
	return untracked
}

func (g *pointerGraph) addInitialiser(static *ir.Static) {
	if static.IsVirtualTable() {
		return
	}
	for _, initial := range static.Addresses {
		at := g.places.inStatic(static, initial.Offset)
		named := at
		if named.member = g.members.of(initial.Member); named.member == none {
			named = at
		}
		for _, at := range []place{at, named} {
			node := g.cellNode(nil, at)
			g.nodes[node].stored = true
			if initial.Value.Kind == ir.FunctionAddress {
				g.raise(node, g.singleton[static.Unit.Procs[initial.Value.Index].ID], 0)
			}
		}
	}
}

// addBoundary marks what a function is given, or gives back, that the program does not show.
func (g *pointerGraph) addBoundary(proc *ir.Proc) {
	if g.leavesProgram(proc) {
		g.raise(g.values.result(proc), nil, g.fromOutside())
	} else if !g.followsBody(proc) {
		g.raise(g.values.result(proc), nil, untracked)
	}
	var d doubt
	// An address that no call suits, of a function that is called by name, is only compared or hashed.
	suited := proc.Variadic || g.indirectCalls[callForm{len(proc.Params), proc.Result.Class}]
	if g.AddressTaken[proc.ID] && (suited || !g.calledByName[proc.ID]) {
		d |= untracked
	}
	if g.open && proc.Linkage != ir.Private {
		d |= foreign
	}
	for i := range proc.Params {
		g.raise(g.values.param(proc, i), nil, d)
	}
}

func (g *pointerGraph) addInstr(body *Body, id int32) {
	proc := body.proc
	in, node := &proc.Instrs[id], g.values.instr(proc, id)
	switch {
	case isCall(in.Op):
		g.addCall(proc, id)
	case in.Op == ir.Return && len(in.Args) > 0:
		g.flow(proc, in.Args[0], g.values.result(proc))
	case isWrite(in.Op):
		g.addWrite(proc, id)
	case in.Shape.Class != ir.Pointer:
	case in.Op == ir.Alloca:
		// The node stands for the content, so a use of the address takes nothing from it.
		if g.places.localTaken[proc.ID].Has(id) {
			g.raise(node, nil, untracked)
		}
	case in.Op == ir.Load:
		if from := g.cellNode(proc, g.places.of[proc.ID][id]); from != none {
			g.link(from, pointerEdge{to: node})
		} else {
			g.raise(node, nil, untracked)
		}
		g.derive(proc, in.Args[0], node)
	case in.Op == ir.Offset:
		g.derive(proc, in.Args[0], node)
	case in.Op == ir.Copy || in.Op == ir.Phi || in.Op == ir.Select:
		for _, arg := range in.Args {
			g.flow(proc, arg, node)
		}
	default:
		g.raise(node, nil, untracked)
	}
}

func (g *pointerGraph) addWrite(proc *ir.Proc, id int32) {
	in := &proc.Instrs[id]
	if in.Op != ir.Store {
		g.raise(g.values.instr(proc, id), nil, untracked)
	}
	value := in.Args[len(in.Args)-1]
	if !mayHoldPointer(proc, value.Shape) {
		return
	}
	to := g.cellNode(proc, g.places.of[proc.ID][id])
	switch {
	case to == none:
	case value.Shape.Class == ir.Pointer:
		g.nodes[to].stored = true
		g.flow(proc, value, to)
	case value.Kind != ir.Constant:
		// Atomic operations and unions move pointers as integers.
		g.raise(to, nil, untracked)
	}
}

func (g *pointerGraph) addCall(proc *ir.Proc, id int32) {
	in := &proc.Instrs[id]
	callee := directCallee(proc, in)
	if callee == nil {
		g.indirectCalls[callForm{len(in.Args) - 1, in.Shape.Class}] = true
		g.raise(g.values.instr(proc, id), nil, untracked)
		if from := g.values.local(proc, in.Args[0]); from != none {
			g.calls[from] = append(g.calls[from], &pendingCall{proc: proc, id: id})
			g.derive(proc, in.Args[0], g.values.instr(proc, id))
		}
		return
	}
	g.calledByName[callee.ID] = true
	g.connect(proc, id, callee)
	// This is how a local table gets its initial content.
	if copiesMemory(callee.Name) && len(in.Args) > 2 {
		to, from := g.cellNode(proc, g.places.at(proc, in.Args[1])), g.cellNode(proc, g.places.at(proc, in.Args[2]))
		if to != none && from != none {
			g.link(from, pointerEdge{to: to})
		}
	}
}

func (g *pointerGraph) connect(proc *ir.Proc, id int32, callee *ir.Proc) {
	in := &proc.Instrs[id]
	if g.followsBody(callee) {
		for i, arg := range in.Args[1:] {
			g.flow(proc, arg, g.values.param(callee, i))
		}
	}
	if in.Shape.Class == ir.Pointer {
		g.link(g.values.result(callee), pointerEdge{to: g.values.instr(proc, id)})
	}
}

func (g *pointerGraph) flow(proc *ir.Proc, v ir.Value, to int32) {
	if v.Kind == ir.FunctionAddress {
		g.raise(to, g.singleton[proc.Unit.Procs[v.Index].ID], 0)
	} else if from := g.pointerNode(proc, v); from != none {
		g.link(from, pointerEdge{to: to})
	}
}

func (g *pointerGraph) derive(proc *ir.Proc, v ir.Value, to int32) {
	if from := g.pointerNode(proc, v); from != none {
		g.link(from, pointerEdge{to: to, derived: true})
	}
}

// pointerNode is the node of a value that may be a function's address or foreign, or none.
func (g *pointerGraph) pointerNode(proc *ir.Proc, v ir.Value) int32 {
	if v.Shape.Class != ir.Pointer || (v.Kind == ir.Result && proc.Instrs[v.Index].Op == ir.Alloca) {
		return none
	}
	return g.values.local(proc, v)
}
