package ir

// Link resolves the modules' symbols. Each of targets lists the indexes of
// modules that the build links together; a module may be in several or in none.
//
// A unit's own private or strong definition comes first, then a definition in a
// unit that shares a target with it, then one where either unit is in no
// target. A strong definition beats weak ones, of which one copy serves all.
// Among several strong ones the clearly nearest in the source tree is taken,
// and if there is none the name stays undefined.
func Link(modules []*Module, targets [][]int) *Program {
	groups := newLinkGroups(len(modules), targets)
	functions, globals := newSymbolTable(modules, groups), newSymbolTable(modules, groups)
	program := &Program{}
	for u, m := range modules {
		program.Units = append(program.Units, &Unit{
			Module:  m,
			Procs:   make([]*Proc, len(m.Functions)),
			Statics: make([]*Static, len(m.Globals)),
		})
		for _, f := range m.Functions {
			functions.add(u, symbol{name: f.Name, linkage: f.Linkage})
		}
		for _, g := range m.Globals {
			globals.add(u, symbol{name: g.Name, linkage: g.Linkage, size: g.Size})
		}
		for _, alias := range m.Aliases {
			table := globals
			if alias.Target.Kind == FunctionAddress {
				table = functions
			}
			table.define(alias.Name, alias.Linkage, site{u, int(alias.Target.Index)})
		}
	}
	program.Procs = bind(functions, func(u int) []*Proc { return program.Units[u].Procs }, func(s site, id int) *Proc {
		return &Proc{Function: modules[s.unit].Functions[s.index], ID: id, Unit: program.Units[s.unit]}
	})
	program.Statics = bind(globals, func(u int) []*Static { return program.Units[u].Statics }, func(s site, id int) *Static {
		return &Static{Global: modules[s.unit].Globals[s.index], ID: id, Unit: program.Units[s.unit]}
	})
	return program
}

// bind creates an entity for each symbol that some symbol resolves to, in the
// order of the input, and fills every unit's slots.
func bind[T any](table *symbolTable, slots func(unit int) []*T, create func(s site, id int) *T) []*T {
	var resolved []site
	inUse := map[site]bool{}
	for s := range table.sites() {
		target := table.resolve(s)
		resolved = append(resolved, target)
		inUse[target] = true
	}
	var all []*T
	entities := make(map[site]*T, len(inUse))
	for s := range table.sites() {
		if inUse[s] {
			entities[s] = create(s, len(all))
			all = append(all, entities[s])
		}
	}
	for s := range table.sites() {
		slots(s.unit)[s.index], resolved = entities[resolved[0]], resolved[1:]
	}
	return all
}
