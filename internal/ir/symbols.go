package ir

import (
	"fmt"
	"iter"
	"path/filepath"
)

// site is a function or global of a module.
type site struct{ unit, index int }

type symbol struct {
	name    string
	linkage Linkage
	size    int64
}

// symbolTable resolves either functions or globals.
type symbolTable struct {
	modules      []*Module
	groups       *linkGroups
	symbols      [][]symbol // by unit
	strong, weak map[string][]site
	undefined    map[string]site
	choices      map[choiceKey]*choice
}

// choiceKey is a name as a group of units sees it.
type choiceKey struct {
	name  string
	group int
}

// choice holds the definitions that a group may use.
type choice struct {
	strong  *directoryIndex
	weak    site
	hasWeak bool
}

func newSymbolTable(modules []*Module, groups *linkGroups) *symbolTable {
	return &symbolTable{
		modules:   modules,
		groups:    groups,
		symbols:   make([][]symbol, len(modules)),
		strong:    map[string][]site{},
		weak:      map[string][]site{},
		undefined: map[string]site{},
		choices:   map[choiceKey]*choice{},
	}
}

func (t *symbolTable) add(unit int, s symbol) {
	t.define(s.name, s.linkage, site{unit, len(t.symbols[unit])})
	t.symbols[unit] = append(t.symbols[unit], s)
}

func (t *symbolTable) define(name string, linkage Linkage, at site) {
	switch linkage {
	case Exported:
		t.strong[name] = append(t.strong[name], at)
	case Weak:
		t.weak[name] = append(t.weak[name], at)
	}
}

func (t *symbolTable) at(s site) symbol { return t.symbols[s.unit][s.index] }

func (t *symbolTable) sites() iter.Seq[site] {
	return func(yield func(site) bool) {
		for unit, symbols := range t.symbols {
			for index := range symbols {
				if !yield(site{unit, index}) {
					return
				}
			}
		}
	}
}

func (t *symbolTable) resolve(s site) site {
	target := t.lookUp(s)
	if t.at(target).name != t.at(s).name { // an alias, perhaps of a weak copy that is not the chosen one
		return t.lookUp(target)
	}
	return target
}

func (t *symbolTable) lookUp(s site) site {
	wanted := t.at(s)
	if wanted.linkage == Private || wanted.linkage == Exported {
		return s
	}
	c := t.choose(wanted.name, t.groups.of[s.unit])
	if c.strong != nil {
		if nearest, ok := c.strong.nearest(t.modules[s.unit].Source); ok {
			return nearest
		}
	}
	// When it is unclear which strong definition wins, a weak one is known to lose.
	if c.hasWeak && (c.strong == nil || wanted.linkage == Weak) {
		return c.weak
	}
	if _, seen := t.undefined[wanted.name]; !seen {
		t.undefined[wanted.name] = s
	}
	return t.undefined[wanted.name]
}

func (t *symbolTable) choose(name string, group int) *choice {
	key := choiceKey{name, group}
	c := t.choices[key]
	if c == nil {
		if c = t.among(name, group, t.groups.linked); c.strong == nil && !c.hasWeak {
			c = t.among(name, group, t.groups.unknown)
		}
		t.choices[key] = c
	}
	return c
}

// among gathers a name's definitions in the groups that are related to the given one.
func (t *symbolTable) among(name string, group int, related func(a, b int) bool) *choice {
	c := &choice{}
	var strong []site
	for _, s := range t.strong[name] {
		if related(group, t.groups.of[s.unit]) {
			strong = append(strong, s)
		}
	}
	if len(strong) > 0 {
		c.strong = newDirectoryIndex(t.modules, strong)
	}
	for _, s := range t.weak[name] {
		// Like a linker, take the largest of common symbols.
		if (!c.hasWeak || t.at(s).size > t.at(c.weak).size) && related(group, t.groups.of[s.unit]) {
			c.weak, c.hasWeak = s, true
		}
	}
	return c
}

// linkGroups sorts units by the set of targets that they are in. Group 0 is in none.
type linkGroups struct {
	of      []int   // by unit
	targets [][]int // by group, rising
	shares  map[[2]int]bool
}

func newLinkGroups(units int, targets [][]int) *linkGroups {
	targetsOf := make([][]int, units)
	for target, members := range targets {
		for _, unit := range members {
			targetsOf[unit] = append(targetsOf[unit], target)
		}
	}
	g := &linkGroups{of: make([]int, units), targets: [][]int{nil}, shares: map[[2]int]bool{}}
	known := map[string]int{}
	for unit, set := range targetsOf {
		if len(set) == 0 {
			continue
		}
		key := fmt.Sprint(set)
		if known[key] == 0 {
			known[key] = len(g.targets)
			g.targets = append(g.targets, set)
		}
		g.of[unit] = known[key]
	}
	return g
}

// linked reports whether two groups share a target.
func (g *linkGroups) linked(a, b int) bool {
	shares, known := g.shares[[2]int{a, b}]
	if !known {
		for x, y := g.targets[a], g.targets[b]; len(x) > 0 && len(y) > 0 && !shares; {
			if shares = x[0] == y[0]; x[0] < y[0] {
				x = x[1:]
			} else {
				y = y[1:]
			}
		}
		g.shares[[2]int{a, b}] = shares
	}
	return shares
}

// unknown reports whether nothing says if two groups are linked together.
func (g *linkGroups) unknown(a, b int) bool { return a == 0 || b == 0 }

// directoryIndex finds which of a name's definitions is nearest to a source file.
type directoryIndex struct {
	first site
	// under holds what is at or below each path, and in what is directly in each
	// directory. Both are nil for a single definition.
	under, in map[string]neighbour
}

// neighbour is the first definition in some place. Copies from one source file count as one.
type neighbour struct {
	site
	source    string
	ambiguous bool
}

func newDirectoryIndex(modules []*Module, definitions []site) *directoryIndex {
	d := &directoryIndex{first: definitions[0]}
	if len(definitions) == 1 {
		return d
	}
	d.under, d.in = map[string]neighbour{}, map[string]neighbour{}
	for _, s := range definitions {
		source := modules[s.unit].Source
		record := func(places map[string]neighbour, path string) {
			n, seen := places[path]
			if !seen {
				n = neighbour{site: s, source: source}
			}
			n.ambiguous = n.ambiguous || n.source != source
			places[path] = n
		}
		record(d.in, filepath.Dir(source))
		for path := range upwards(source) {
			record(d.under, path)
		}
	}
	return d
}

func (d *directoryIndex) nearest(source string) (site, bool) {
	if d.under == nil {
		return d.first, true
	}
	for path := range upwards(source) {
		if n, found := d.in[path]; found {
			return n.site, !n.ambiguous
		}
		if n, found := d.under[path]; found {
			return n.site, !n.ambiguous
		}
	}
	return site{}, false
}

// upwards yields a path and then each directory above it.
func upwards(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(path) && filepath.Dir(path) != path {
			path = filepath.Dir(path)
		}
	}
}
