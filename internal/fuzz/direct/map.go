// Package direct leads the fuzzer towards what a scan suspects.
//
// A [Map] is the program's blocks, joined by branches and calls, with the goals among them. It is made from unoptimised
// IR, while edges are counted in optimised code, so the two meet at source positions. A [Compass] joins one to a
// program's edges, and says which of those that have run are nearest to the goals.
package direct

import (
	"maps"
	"slices"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/fuzz/mutate"
	"github.com/memward/memward/internal/graph"
	"github.com/memward/memward/internal/ir"
)

// Map is plain data, so that it can be sent to another machine.
type Map struct {
	Blocks []Block
	// Starts gives, by file, the blocks that have code at each place. A column of 0 stands for the whole line.
	Starts map[string]map[finding.Place][]int32
	// Goals has the findings first, in the order that they were given.
	Goals []Goal
}

// Block is a basic block.
type Block struct {
	// At is where its last line is.
	At finding.Location
	// From are the ways into it.
	From []Way
	// Implies are the blocks that have run if it has: its dominator, its only successor, and what it calls by name.
	Implies []int32
}

// Way leads from a block. Its cost is how hard it is to take: about the bits of input that choose it.
type Way struct {
	Block int32
	Cost  uint8
}

// Goal is a place to reach, and then to stay near.
type Goal struct {
	// At is where the error shows, and Blocks are its copies.
	At     finding.Location
	Blocks []int32
	// Steps are the places that a finding's path passes, in order, each with its copies.
	Steps [][]int32
	// IsFinding is false for an access that the scan only did not clear.
	IsFinding bool
	Hints     mutate.Hints
}

// The costs of ways.
const (
	certain = 0
	branch  = 1
	// A call through a pointer, or a case of a large switch.
	dispatch = 2
)

// New maps a program.
func New(program *ir.Program, calls *flow.Program, findings []finding.Finding, verdicts finding.Verdicts) *Map {
	m := &Map{Starts: map[string]map[finding.Place][]int32{}}
	entry, owners := make([]int32, len(program.Procs)), []*ir.Proc{}
	for _, proc := range program.Procs {
		entry[proc.ID] = int32(len(owners))
		owners = append(owners, slices.Repeat([]*ir.Proc{proc}, len(proc.Blocks))...)
	}
	m.Blocks = make([]Block, len(owners))
	for _, proc := range program.Procs {
		if proc.Defined() {
			m.addBranches(proc, entry[proc.ID])
			m.addCalls(proc, calls, entry)
			m.addPlaces(proc, entry[proc.ID])
		}
	}
	m.addGoals(findings, verdicts, hinter{owners: owners, known: map[*ir.Proc]mutate.Hints{}})
	return m
}

// AlsoAt lets files be found under the other names that a program's debug information may have for them.
func (m *Map) AlsoAt(rename func(path string) string) *Map {
	for _, path := range slices.Collect(maps.Keys(m.Starts)) {
		m.Starts[rename(path)] = m.Starts[path]
	}
	return m
}

func (m *Map) join(from, to int32, cost uint8) {
	if way := (Way{from, cost}); !slices.Contains(m.Blocks[to].From[max(0, len(m.Blocks[to].From)-1):], way) {
		m.Blocks[to].From = append(m.Blocks[to].From, way)
	}
	if cost == certain {
		m.Blocks[from].Implies = append(m.Blocks[from].Implies, to)
	}
}

func (m *Map) addBranches(proc *ir.Proc, first int32) {
	dominators := graph.Dominators(proc.Successors())
	for i, block := range proc.Blocks {
		own := first + int32(i)
		if parent := dominators.Parent[i]; parent != graph.None {
			m.Blocks[own].Implies = append(m.Blocks[own].Implies, first+parent)
		}
		for n, next := range block.Succs {
			cost := uint8(branch)
			switch {
			case len(block.Succs) == 1, n == 0 && proc.Instrs[block.End-1].Op == ir.Invoke:
				cost = certain
			case len(block.Succs) > 4:
				cost = dispatch
			}
			m.join(own, first+next, cost)
		}
	}
}

// addCalls takes a function that is handed to a library, as to qsort, to be called there.
func (m *Map) addCalls(proc *ir.Proc, calls *flow.Program, entry []int32) {
	for id, in := range proc.Instrs {
		if in.Op != ir.Call && in.Op != ir.Invoke {
			continue
		}
		cost := uint8(dispatch)
		callees, _ := calls.Targets(proc, int32(id))
		if in.Args[0].Kind == ir.FunctionAddress {
			callees, cost = []*ir.Proc{proc.Unit.Procs[in.Args[0].Index]}, certain
		}
		for _, callee := range callees {
			if callee.Defined() {
				m.join(entry[proc.ID]+in.Block, entry[callee.ID], cost)
			}
		}
		for _, arg := range in.Args[1:] {
			if arg.Kind == ir.FunctionAddress && proc.Unit.Procs[arg.Index].Defined() {
				m.join(entry[proc.ID]+in.Block, entry[proc.Unit.Procs[arg.Index].ID], dispatch)
			}
		}
	}
}

func (m *Map) addPlaces(proc *ir.Proc, first int32) {
	add := func(pos ir.Pos, block int32) {
		path, line, _ := proc.Place(pos)
		if line == 0 || proc.Unit.Files[pos.File].System {
			return
		}
		if m.Starts[path] == nil {
			m.Starts[path] = map[finding.Place][]int32{}
		}
		for _, place := range []finding.Place{{pos.Line, pos.Column}, {pos.Line, 0}} {
			if known := m.Starts[path][place]; len(known) == 0 || known[len(known)-1] != block {
				m.Starts[path][place] = append(known, block)
			}
		}
		m.Blocks[block].At = finding.Location{File: path, Line: line, Function: proc.SourceName}
	}
	// A function's own address has the line of its opening brace, which no instruction has.
	opening := proc.Pos
	if at := slices.IndexFunc(proc.Instrs, func(in ir.Instr) bool { return in.Pos.Line > 0 && in.Pos.File == opening.File }); at >= 0 {
		for opening.Line++; opening.Line < min(proc.Instrs[at].Pos.Line, proc.Pos.Line+longestHeading); opening.Line++ {
			add(opening, first)
		}
	}
	add(proc.Pos, first)
	for _, in := range proc.Instrs {
		add(in.Pos, first+in.Block)
	}
}

// longestHeading is the most lines from a function's name to its body.
const longestHeading = 12

// blocksAt gives the blocks of a place, or else those of its line.
func (m *Map) blocksAt(at finding.Location) []int32 {
	if exact := m.Starts[at.File][finding.Place{int32(at.Line), int32(at.Column)}]; exact != nil {
		return exact
	}
	return m.Starts[at.File][finding.Place{int32(at.Line), 0}]
}
