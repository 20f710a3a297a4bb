package scan

import (
	"cmp"
	"slices"

	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/heap"
	"github.com/memward/memward/internal/scan/model"
)

// bindModels finds each function's model, by Proc.ID. A body in the program wins over a built-in model of
// the same name, but for allocators, whose bodies hide what they are for. The user's declarations win over both.
func bindModels(program *ir.Program, declarations []Declaration) ([]*model.Model, func(string) (flow.External, bool)) {
	declared := make([]model.Model, len(declarations))
	for i, d := range declarations {
		declared[i] = d.model()
	}
	table := model.NewTable(declared)
	defined := map[string]bool{}
	for _, proc := range program.Procs {
		defined[proc.Name] = defined[proc.Name] || proc.Defined()
	}
	models, byName := make([]*model.Model, len(program.Procs)), map[string]*model.Model{}
	for _, proc := range program.Procs {
		m := cmp.Or(table.Declared(proc.Name), table.Declared(proc.SourceName))
		if m == nil && (!defined[proc.Name] || model.IsReplaceable(proc.Name)) {
			m = table.Find(proc.Name)
		}
		if m == nil {
			m = model.FindTemplate(proc)
		}
		if m != nil {
			models[proc.ID], byName[proc.Name] = m, m
		}
	}
	return models, func(name string) (flow.External, bool) {
		if m := byName[name]; m != nil {
			return m.Effects(), true
		}
		return flow.External{}, false
	}
}

// mostArguments is how many arguments of a declared function are described one by one.
const mostArguments = 64

func (d Declaration) model() model.Model {
	uses := slices.Repeat([]byte{'-'}, mostArguments)
	mark := func(arguments []int, use byte) {
		for _, argument := range arguments {
			if argument >= 1 && argument <= mostArguments {
				uses[argument-1] = use
			}
		}
	}
	mark(d.Borrows, 'b')
	mark(d.Takes, 'k')
	mark([]int{d.Frees}, 'K')
	m := model.Model{Names: d.Name, Uses: string(uses)}
	if d.NoReturn {
		m.Uses += "!"
	}
	allocator := model.Allocator{Family: cmp.Or(d.Family, model.Malloc), NeverNull: d.NeverNull}
	for _, argument := range d.Size {
		allocator.Size = append(allocator.Size, argument-1)
	}
	if d.Zeroed {
		allocator.Fill = heap.Zero
	}
	switch {
	case d.Allocates && d.Frees > 0:
		m.Apply = allocator.Reallocate(d.Frees - 1)
	case d.Allocates:
		m.Apply = allocator.Allocate
	case d.Frees > 0:
		m.Apply = model.Release(d.Frees-1, allocator.Family)
	}
	return m
}
