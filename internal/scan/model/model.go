// Package model says what library functions do to memory.
//
// A model is a row in a table: its names, a letter for what it does with each
// argument, and, where the letters do not say it all, a small function.
package model

import (
	"slices"
	"strings"

	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
)

// Model describes a function in place of its body.
type Model struct {
	// Names are separated by spaces. One that ends in a dot matches every name that it begins.
	Names string
	// Uses has a letter for each argument. Lower-case letters are acted on before Apply; capitals
	// only describe what Apply does.
	//
	//	-  nothing, or nothing that Apply does not see to
	//	s  reads a string        z  the same, or null
	//	u  reads a wide string   p  reads an object
	//	w  writes an object      o  the same, or null
	//	k  keeps the pointer     c  calls the function
	//	b  borrows the pointer: may read and write through it, or not
	//	W  writes                K  keeps or frees; X  and writes
	//	A  the result points into it; B  and it is written
	//	*  the letter before goes for the remaining arguments too
	//	!  (alone, last) the function does not return
	Uses  string
	Apply func(*Call)
}

// Table finds models by name.
type Table struct {
	builtin, declared map[string]*Model
}

// NewTable returns the built-in models and the user's.
func NewTable(declared []Model) *Table {
	return &Table{
		builtin: index(slices.Concat(allocationModels(), memoryModels(), stringModels(1), stringModels(wide), formatModels(),
			inputModels(), posixModels(), glibModels(), runtimeModels(), cxxModels(), exceptionModels(), nodeModels())),
		declared: index(declared),
	}
}

func index(models []Model) map[string]*Model {
	byName := map[string]*Model{}
	for i := range models {
		for name := range strings.FieldsSeq(models[i].Names) {
			byName[name] = &models[i]
		}
	}
	return byName
}

// Declared returns the user's model of a function, or nil.
func (t *Table) Declared(name string) *Model { return t.declared[name] }

// Find returns a function's model, or nil.
func (t *Table) Find(name string) *Model {
	if m := t.declared[name]; m != nil {
		return m
	}
	// glibc's headers rename functions for newer standards.
	for _, prefix := range []string{"__isoc99_", "__isoc23_"} {
		name = strings.TrimPrefix(name, prefix)
	}
	for key := name; key != ""; key = key[:strings.LastIndexByte(key[:len(key)-1], '.')+1] {
		if m := t.builtin[key]; m != nil {
			return m
		}
	}
	return t.builtin[strings.TrimSuffix(name, "64")]
}

func (m *Model) use(argument int) byte {
	letters, repeats := strings.CutSuffix(strings.TrimSuffix(m.Uses, "!"), "*")
	switch {
	case argument < len(letters):
		return letters[argument]
	case repeats:
		return letters[len(letters)-1]
	}
	return '-'
}

// Effects returns what the function may do, for analyses that do not follow paths.
func (m *Model) Effects() flow.External {
	effects := flow.External{NoReturn: strings.HasSuffix(m.Uses, "!"), CallsBack: strings.Contains(m.Uses, "c")}
	for i := range 64 {
		switch m.use(i) {
		case 'w', 'o', 'b', 'W':
			effects.Writes |= 1 << i
		case 'k', 'K':
			effects.Keeps |= 1 << i
		case 'X':
			effects.Writes |= 1 << i
			effects.Keeps |= 1 << i
		case 'B':
			effects.Writes |= 1 << i
			effects.ReturnsArg |= 1 << i
		case 'A':
			effects.ReturnsArg |= 1 << i
		}
	}
	return effects
}

// Run applies the model to a call.
func (m *Model) Run(c *Call) {
	for i, arg := range c.Args {
		use := m.use(i)
		if (use == 'z' || use == 'o') && c.Path.IsZero(arg) {
			continue
		}
		switch use {
		case 's':
			c.readString(i, 1)
		case 'z':
			c.optional(i).readString(i, 1)
		case 'u':
			c.readString(i, wide)
		case 'p':
			c.touch(i, false)
		case 'w':
			c.writeObject(i)
		case 'o':
			c.optional(i).writeObject(i)
		case 'b':
			c.optional(i).touch(i, false)
			c.Expose(arg, heap.Wiped, nil)
		case 'k':
			c.Expose(arg, heap.Escaped|heap.Wiped, nil)
		case 'c':
			if arg.Op != expr.Const {
				c.Clobber(c.Flow.Everything())
			}
		}
	}
	if m.Apply != nil && !c.Stopped {
		m.Apply(c)
	}
	c.Stopped = c.Stopped || strings.HasSuffix(m.Uses, "!")
}
