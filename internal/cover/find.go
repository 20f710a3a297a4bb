package cover

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/memward/memward/internal/spelling"
)

// Select gives the functions that some names or addresses mean, or with none of those all.
func (m *Module) Select(texts []string) (functions []*Function, err error) {
	for i := 0; len(texts) == 0 && i < len(m.Functions); i++ {
		functions = append(functions, &m.Functions[i])
	}
	for _, text := range texts {
		found, err := m.find(text)
		if err != nil {
			return nil, err
		}
		functions = append(functions, found...)
	}
	return functions, nil
}

// find gives the functions that a user may mean: by symbol, by name in the source, or by an address in one.
func (m *Module) find(text string) ([]*Function, error) {
	text = strings.TrimSpace(text)
	var found []*Function
	var names []string
	consider := func(symbol string, f *Function) {
		bare := demangle.Filter(symbol, demangle.NoParams)
		if names = append(names, bare); f != nil && !slices.Contains(found, f) && (text == symbol || text == bare || text == demangle.Filter(symbol)) {
			found = append(found, f)
		}
	}
	owners := m.owners()
	for i := range m.Functions {
		if f := &m.Functions[i]; f.Symbol != "" {
			consider(f.Symbol, f)
		}
	}
	// Aliases, and the names of cold parts.
	for _, s := range m.File.Functions() {
		consider(s.Name, m.functionWith(s.Address, owners))
	}
	if found != nil {
		return found, nil
	}
	if f := m.findAddress(strings.ToLower(text), owners); f != nil {
		return []*Function{f}, nil
	}
	advice := "Give a name or an address, such as 0x1139. memward cover report lists them"
	if near, ok := spelling.Nearest(text, names); ok {
		advice = fmt.Sprintf("Did you mean %s?", near)
	}
	return nil, fmt.Errorf("%s has no function '%s'\n  %s", m.File.Path, text, advice)
}

// findAddress takes bare digits as hexadecimal, unless only as decimal, as JSON has them, they are a function's address.
func (m *Module) findAddress(text string, owners []*Function) *Function {
	hexadecimal, err := strconv.ParseUint(strings.TrimPrefix(strings.TrimPrefix(text, "func_"), "0x"), 16, 64)
	if err != nil {
		return nil
	}
	f := m.functionWith(hexadecimal, owners)
	if decimal, err := strconv.ParseUint(text, 10, 64); err == nil && (f == nil || f.Address != hexadecimal) {
		if other := m.functionWith(decimal, owners); other != nil && other.Address == decimal {
			return other
		}
	}
	return f
}

// owners has each block's function.
func (m *Map) owners() []*Function {
	owners := make([]*Function, len(m.Blocks))
	for i := range m.Functions {
		for _, block := range m.Functions[i].Blocks {
			owners[block] = &m.Functions[i]
		}
	}
	return owners
}

func (m *Map) functionWith(address uint64, owners []*Function) *Function {
	if block, exists := m.blockWith(address); exists {
		return owners[block]
	}
	return nil
}
