package flow

import (
	"slices"

	"github.com/memward/memward/internal/graph"
	"github.com/memward/memward/internal/ir"
)

// strength says how much a caller gains from having a callee analysed first.
type strength int

const (
	mentioned    strength = iota // its address appears in the body
	likelyCalled                 // it is one of the few targets of an indirect call
	called
	strengths
)

// fewTargets is the most that an indirect call may have and still order the schedule.
const fewTargets = 2

// callEdges holds a graph over Proc.ID for each strength.
type callEdges [strengths][][]int32

func (p *Program) findCalls() {
	count := len(p.Bodies)
	for s := range p.edges {
		p.edges[s] = make([][]int32, count)
	}
	p.Callees, p.Callers = make([][]*ir.Proc, count), make([][]*ir.Proc, count)
	for id, proc := range p.source.Procs {
		for _, callee := range p.findCallsIn(proc) {
			p.Callees[id] = append(p.Callees[id], p.source.Procs[callee])
			p.Callers[callee] = append(p.Callers[callee], proc)
		}
	}
	components, componentOf := graph.Components(p.edges[called])
	p.Recursive = make([]bool, count)
	for id, callees := range p.edges[called] {
		p.Recursive[id] = len(components[componentOf[id]]) > 1 || slices.Contains(callees, int32(id))
	}
}

// findCallsIn records a function's edges and returns all that it may call.
func (p *Program) findCallsIn(proc *ir.Proc) (callees []int32) {
	var edges [strengths][]int32
	for id := range proc.Instrs {
		in := &proc.Instrs[id]
		for i, arg := range in.Args {
			switch arg.Kind {
			case ir.FunctionAddress:
				s := mentioned
				if i == 0 && isCall(in.Op) {
					s = called
				}
				edges[s] = append(edges[s], int32(proc.Unit.Procs[arg.Index].ID))
			case ir.GlobalAddress:
				edges[mentioned] = appendMethods(edges[mentioned], proc.Unit.Statics[arg.Index])
			default:
			}
		}
		if isCall(in.Op) && in.Args[0].Kind != ir.FunctionAddress {
			targets, _ := p.Targets(proc, int32(id))
			callees = appendIDs(callees, targets)
			if len(targets) <= fewTargets {
				edges[likelyCalled] = appendIDs(edges[likelyCalled], targets)
			}
		}
	}
	for s := range edges {
		p.edges[s][proc.ID] = sortedSet(edges[s])
	}
	return sortedSet(append(callees, p.edges[called][proc.ID]...))
}

// appendMethods adds the functions of a virtual table, which whoever constructs the object may go on to call.
func appendMethods(ids []int32, table *ir.Static) []int32 {
	if !table.IsVirtualTable() {
		return ids
	}
	for _, entry := range table.Addresses {
		if entry.Value.Kind == ir.FunctionAddress {
			ids = append(ids, int32(table.Unit.Procs[entry.Value.Index].ID))
		}
	}
	return ids
}

func appendIDs(ids []int32, procs []*ir.Proc) []int32 {
	for _, proc := range procs {
		ids = append(ids, int32(proc.ID))
	}
	return ids
}

func sortedSet(ids []int32) []int32 {
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Levels is a bottom-up schedule: each function's level is above those of the
// functions that it calls, probably calls, or mentions. Cycles lose their
// mentions first, then their indirect calls, then the calls that close them.
func (p *Program) Levels() []int32 {
	edges := p.edges
	for _, weakest := range []strength{mentioned, likelyCalled} {
		_, componentOf := graph.Components(edges.merged())
		kept := make([][]int32, len(componentOf))
		for from, targets := range edges[weakest] {
			kept[from] = slices.DeleteFunc(slices.Clone(targets), func(to int32) bool { return componentOf[to] == componentOf[from] })
		}
		edges[weakest] = kept
	}
	successors := edges.merged()

	// Entering a cycle where its callers do drops the call that closes it, not one that leads in.
	components, _ := graph.Components(successors)
	roots := slices.Concat(components...)
	slices.Reverse(roots)
	levels, done := make([]int32, len(successors)), make([]bool, len(successors))
	for _, id := range graph.Postorder(successors, roots) {
		for _, callee := range successors[id] {
			if done[callee] {
				levels[id] = max(levels[id], levels[callee]+1)
			}
		}
		done[id] = true
	}
	return levels
}

func (e callEdges) merged() [][]int32 {
	all := make([][]int32, len(e[called]))
	for id := range all {
		all[id] = slices.Concat(e[mentioned][id], e[likelyCalled][id], e[called][id])
	}
	return all
}
