package proof

import (
	"slices"

	"github.com/memward/memward/internal/flow/scalar"
	"github.com/memward/memward/internal/graph"
	"github.com/memward/memward/internal/ir"
)

// Module is what is known of a module's functions and globals.
type Module struct {
	// Functions is indexed like the module's own, with nil for a declaration.
	Functions []*Function
	// sizes holds those of the globals that ASan guards.
	sizes map[int32]int64
	// harmless marks the functions after which whatever was addressable still is.
	harmless      []bool
	poisonsByHand bool
}

// entry is what all calls of a function pass to it.
type entry struct {
	ranges []scalar.Range
	rooms  []room
}

// Symbols tells what the IR does not of a function.
type Symbols interface {
	// OnlyCalled says that its address is not taken.
	OnlyCalled(function int32) bool
	// Interposable says that the loader may put another in its place.
	Interposable(function int32) bool
}

// Analyse looks at a whole module.
func Analyse(code *ir.Module, symbols Symbols) *Module {
	m := &Module{Functions: make([]*Function, len(code.Functions)), sizes: globalSizes(code), harmless: make([]bool, len(code.Functions))}
	m.poisonsByHand = poisonsByHand(code)
	callees := directCallees(code)
	components, _ := graph.Components(callees)
	entries := make([]*entry, len(code.Functions))
	for index, function := range code.Functions {
		if function.Linkage == ir.Private && symbols.OnlyCalled(int32(index)) {
			entries[index] = &entry{}
		}
	}
	for _, component := range slices.Backward(components) {
		for _, index := range component {
			if len(component) > 1 || slices.Contains(callees[index], index) {
				entries[index] = nil
			}
		}
		for _, index := range component {
			if code.Functions[index].Defined() {
				m.Functions[index] = m.analyse(code, code.Functions[index], entries[index])
				m.Functions[index].noteCalls(entries)
			}
		}
	}
	for _, component := range components {
		m.findHarmless(code, component, symbols)
	}
	for _, f := range m.Functions {
		if f != nil {
			f.findEpochs()
		}
	}
	return m
}

func directCallees(code *ir.Module) [][]int32 {
	callees := make([][]int32, len(code.Functions))
	for index, function := range code.Functions {
		for _, in := range function.Instrs {
			if isDirectCall(&in) {
				callees[index] = append(callees[index], in.Args[0].Index)
			}
		}
	}
	return callees
}

func isDirectCall(in *ir.Instr) bool {
	return (in.Op == ir.Call || in.Op == ir.Invoke) && in.Args[0].Kind == ir.FunctionAddress
}

func (m *Module) analyse(code *ir.Module, function *ir.Function, known *entry) *Function {
	if known == nil {
		known = &entry{}
	}
	f := &Function{Function: scalar.Analyse(code, function, known.ranges), module: m, rooms: known.rooms}
	f.Frequency = frequencies(f.Function)
	f.findFrame()
	return f
}

// noteCalls adds what a function passes to those whose callers are all known.
func (f *Function) noteCalls(entries []*entry) {
	f.withLiveLocals(func(id int32, live locals) {
		call := &f.Instrs[id]
		if !isDirectCall(call) || entries[call.Args[0].Index] == nil {
			return
		}
		known, params := entries[call.Args[0].Index], f.Module.Functions[call.Args[0].Index].Params
		isFirst := known.ranges == nil
		for i, param := range params {
			values, space := scalar.Any(param.Shape.Bits), room{}
			// Old C may pass too few arguments, or of other types.
			if i+1 < len(call.Args) && call.Args[i+1].Shape == param.Shape && param.ByValue == 0 {
				values, space = f.RangeAt(call.Args[i+1], call.Block), f.lastingRoom(call.Args[i+1], call.Block, live)
			}
			if isFirst {
				known.ranges, known.rooms = append(known.ranges, values), append(known.rooms, space)
			}
			known.ranges[i], known.rooms[i] = known.ranges[i].Join(values), known.rooms[i].shared(space)
		}
	})
}
