package flow

import (
	"sync"
	"sync/atomic"

	"github.com/memward/memward/internal/ir"
)

// Program is what is known of a whole program. Lists are indexed by Proc.ID
// unless they say otherwise.
type Program struct {
	// Bodies is nil for a function that is not defined.
	Bodies []*Body
	// Effects covers undefined and library functions too.
	Effects []Effects
	// Callees and Callers hold direct calls and the targets of indirect ones, once each, by ID.
	Callees, Callers [][]*ir.Proc
	AddressTaken     []bool
	// Recursive marks the functions on a cycle of direct calls.
	Recursive []bool
	// ReadOnly, by Static.ID, marks the defined globals that nothing in the program can write.
	ReadOnly []bool

	source    *ir.Program
	externals []*External // nil unless the function is known by name
	sites     map[callID]callSite
	edges     callEdges
	members   *memberTable
	classes   *classTable
	// callbacks is what a call through an unknown pointer may write.
	callbacks  *Writes
	loopWrites [][]atomic.Pointer[Writes]
}

// AnalyseProgram studies a program, using up to jobs threads. The library
// describes functions that are known by name, and wins over a body of that name.
// A function with neither is unknown code.
func AnalyseProgram(source *ir.Program, library func(name string) (External, bool), jobs int) *Program {
	p := &Program{
		source:     source,
		Bodies:     analyseBodies(source.Procs, jobs),
		Effects:    make([]Effects, len(source.Procs)),
		externals:  describeExternals(source.Procs, library),
		members:    newMemberTable(source),
		loopWrites: make([][]atomic.Pointer[Writes], len(source.Procs)),
	}
	for id, body := range p.Bodies {
		if body != nil {
			p.loopWrites[id] = make([]atomic.Pointer[Writes], len(body.Loops))
		}
	}
	places, values := p.findPlaces(), numberValues(source)
	p.findTargets(places, values)
	p.findCalls()
	p.findFates(values)
	p.findClasses(places)
	p.findWrites()
	p.findNoReturn()
	p.findMayThrow()
	return p
}

func analyseBodies(procs []*ir.Proc, jobs int) []*Body {
	bodies := make([]*Body, len(procs))
	var next atomic.Int64
	var fault atomic.Pointer[any]
	var workers sync.WaitGroup
	for range max(1, min(jobs, len(procs))) {
		workers.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					fault.Store(&cause)
				}
			}()
			for id := next.Add(1) - 1; id < int64(len(procs)); id = next.Add(1) - 1 {
				bodies[id] = Analyse(procs[id])
			}
		})
	}
	workers.Wait()
	// Only on the caller's goroutine can the caller recover from it.
	if cause := fault.Load(); cause != nil {
		panic(*cause)
	}
	return bodies
}

// followsBody reports whether a function's effects come from its definition.
func (p *Program) followsBody(proc *ir.Proc) bool {
	return proc.Defined() && p.externals[proc.ID] == nil
}

// leavesProgram reports whether calling a function hands control to unknown code.
func (p *Program) leavesProgram(proc *ir.Proc) bool {
	if external := p.externals[proc.ID]; external != nil {
		return external.CallsBack
	}
	return !proc.Defined()
}
