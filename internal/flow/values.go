package flow

import (
	"iter"

	"github.com/memward/memward/internal/ir"
)

// valueNumbers gives each value of a program a node in the graphs of pointers.go
// and fates.go. The globals come first, by ID.
type valueNumbers struct {
	first []int32 // by function: its instructions, parameters, variable arguments and result
	count int32
}

func numberValues(source *ir.Program) valueNumbers {
	n := valueNumbers{first: make([]int32, len(source.Procs)), count: int32(len(source.Statics))}
	for id, proc := range source.Procs {
		n.first[id] = n.count
		n.count += int32(len(proc.Instrs) + len(proc.Params) + 2)
	}
	return n
}

func (n valueNumbers) instr(proc *ir.Proc, id int32) int32 { return n.first[proc.ID] + id }

// param is the node of argument i. All those past the parameters share one.
func (n valueNumbers) param(proc *ir.Proc, i int) int32 {
	return n.first[proc.ID] + int32(len(proc.Instrs)+min(i, len(proc.Params)))
}

func (n valueNumbers) result(proc *ir.Proc) int32 { return n.param(proc, len(proc.Params)) + 1 }

// local is the node of a result or an argument, and none for any other value.
func (n valueNumbers) local(proc *ir.Proc, v ir.Value) int32 {
	switch v.Kind {
	case ir.Result:
		return n.instr(proc, v.Index)
	case ir.Argument:
		return n.param(proc, int(v.Index))
	default:
		return none
	}
}

// edgeLists holds a growing list of edges for each node, without an allocation for each.
type edgeLists[Edge any] struct {
	head  []int32 // one more than the index in links, or 0
	links []edgeLink[Edge]
}

type edgeLink[Edge any] struct {
	edge Edge
	next int32
}

func newEdgeLists[Edge any](nodes int32) edgeLists[Edge] {
	return edgeLists[Edge]{head: make([]int32, nodes), links: make([]edgeLink[Edge], 0, nodes/2)}
}

func (l *edgeLists[Edge]) add(from int32, edge Edge) {
	l.links = append(l.links, edgeLink[Edge]{edge, l.head[from]})
	l.head[from] = int32(len(l.links))
}

// from yields the edges that a node has when the iteration starts.
func (l *edgeLists[Edge]) from(node int32) iter.Seq[Edge] {
	return func(yield func(Edge) bool) {
		for i := l.head[node]; i != 0; i = l.links[i-1].next {
			if !yield(l.links[i-1].edge) {
				return
			}
		}
	}
}
