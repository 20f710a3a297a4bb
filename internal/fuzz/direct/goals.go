package direct

import (
	"bytes"
	"maps"
	"slices"
	"strconv"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/fuzz/mutate"
	"github.com/memward/memward/internal/ir"
)

func (m *Map) addGoals(findings []finding.Finding, verdicts finding.Verdicts, h hinter) {
	isGoal := map[int32]bool{}
	for _, f := range findings {
		goal := Goal{At: f.Location, Blocks: m.blocksAt(f.Location), IsFinding: true, Hints: witnessed(f)}
		for _, step := range f.Trace {
			if blocks := m.blocksAt(step.Location); blocks != nil {
				goal.Steps = append(goal.Steps, blocks)
			}
		}
		way := slices.Concat(append(slices.Clip(goal.Steps), goal.Blocks)...)
		slices.Reverse(way)
		for _, block := range goal.Blocks {
			isGoal[block] = true
		}
		goal.Hints = h.along(goal.Hints, way)
		m.Goals = append(m.Goals, goal)
	}
	for _, file := range slices.Sorted(maps.Keys(verdicts)) {
		places := slices.SortedFunc(maps.Keys(verdicts[file]), func(a, b finding.Place) int { return slices.Compare(a[:], b[:]) })
		for _, place := range places {
			at := finding.Location{File: file, Line: int(place[0]), Column: int(place[1])}
			if blocks := m.blocksAt(at); verdicts[file][place] == finding.Suspect && blocks != nil && !isGoal[blocks[0]] {
				isGoal[blocks[0]] = true
				m.Goals = append(m.Goals, Goal{At: at, Blocks: blocks, Hints: h.of(h.owners[blocks[0]])})
			}
		}
	}
}

func witnessed(f finding.Finding) (hints mutate.Hints) {
	for _, evidence := range f.Evidence {
		for _, value := range evidence.Witness {
			if n, err := strconv.ParseInt(value.Value, 10, 64); err == nil {
				hints.AddNumber(n)
			}
		}
	}
	return hints
}

// hinter finds the constants of functions.
type hinter struct {
	// owners has each block's function.
	owners []*ir.Proc
	known  map[*ir.Proc]mutate.Hints
}

// along adds the constants of the functions that some blocks are in.
func (h hinter) along(hints mutate.Hints, blocks []int32) mutate.Hints {
	for _, block := range blocks {
		own := h.of(h.owners[block])
		for _, n := range own.Numbers {
			hints.AddNumber(n)
		}
		for _, text := range own.Texts {
			hints.AddText(text)
		}
	}
	return hints
}

// of gives the sizes of a function's buffers, what it compares with, and the strings that it passes on.
func (h hinter) of(proc *ir.Proc) mutate.Hints {
	hints, isKnown := h.known[proc]
	if isKnown {
		return hints
	}
	addArray := func(unit *ir.Unit, id ir.TypeID) {
		if t := unit.Types[id]; t.Kind == ir.ArrayType {
			hints.AddNumber(t.Size / max(1, unit.Types[t.Elem].Size))
		}
	}
	for _, in := range proc.Instrs {
		if in.Variable != nil {
			addArray(proc.Unit, in.Variable.Type)
		}
		if in.Member != nil && in.Member.Elements > 1 {
			hints.AddNumber(in.Member.Elements)
		}
		for _, n := range in.Cases {
			hints.AddNumber(n)
		}
		for _, arg := range in.Args {
			switch {
			case arg.Kind == ir.Constant && arg.Shape.Class == ir.Int && (in.Op == ir.Compare || in.Op == ir.Call) && (arg.Int > 1 || arg.Int < -1):
				hints.AddNumber(arg.Int)
			case arg.Kind == ir.GlobalAddress:
				global := proc.Unit.Statics[arg.Index]
				if text, _, _ := bytes.Cut(global.Bytes, []byte{0}); global.Constant && global.SourceName == "" && !bytes.ContainsAny(text, " %") {
					hints.AddText(string(text))
				} else if global.SourceName != "" {
					addArray(global.Unit, global.Type)
				}
			}
		}
	}
	h.known[proc] = hints
	return hints
}
