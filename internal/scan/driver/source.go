package driver

import (
	_ "embed"
	"fmt"
	"strings"
	"text/template"

	"github.com/memward/memward/internal/ir"
)

//go:embed driver.c.tmpl
var layout string

// Macro must be defined to compile a driver, so that a build which takes every file in the tree is not upset by one.
const Macro = "MEMWARD_DRIVER"

// Wrapped are the allocators that a driver with NeedsFailure wraps, at link time.
func Wrapped() []string { return []string{"malloc", "calloc", "realloc", "strdup"} }

// ownMain is the program's main in a driver, which has its own.
const ownMain = "driver_own_main"

// OwnName gives the source's name for a function of a driver.
func OwnName(function string) string { return strings.Replace(function, ownMain, "main", 1) }

// isCXX goes by the names that the file gives the linker.
func (c *Call) isCXX() bool {
	return !strings.HasSuffix(c.Entry.Unit.Source, ".c") || strings.HasPrefix(c.Entry.Name, "_Z")
}

// Source gives the program. It includes the entry's file by the path given, and heading is its first comment.
// A run's arguments, which it does not need, replace failing and the numbers.
func (c *Call) Source(include, heading string, failing int64, numbers []int64) string {
	statements := c.statements[:len(c.statements):len(c.statements)]
	for i, n := range c.numbers {
		statements = append(statements, fmt.Sprintf("%s %s = driver_argc > %d ? driver_number(driver_argv[%[3]d]) : %s;", n.cType, localPrefix+n.name, i+2, literal(numbers[i])))
	}
	words, next := append([]string{}, c.arguments...), 0
	for i, word := range words {
		if word == "" {
			words[i] = localPrefix + c.numbers[next].name
			next++
		}
	}
	name, prototype := c.Entry.SourceName, ""
	switch {
	case c.Entry.Name == "main" && !c.isCXX():
		name = ownMain
	case c.isCXX():
		name, prototype = "driver_entry", c.prototype()
	}
	var text strings.Builder
	_ = template.Must(template.New("").Parse(layout)).Execute(&text, map[string]any{ // a Builder never fails
		"Heading": strings.ReplaceAll(heading, "*/", "* /"), "Macro": Macro, "Include": include, "Prototype": prototype, "Statements": statements,
		"Call": name + "(" + strings.Join(words, ", ") + ")", "HasResult": c.Entry.Result.Class != ir.Void || !c.isCXX() && len(c.arguments) < len(c.Entry.Params),
		"NeedsFailure": c.NeedsFailure, "Failing": failing, "HasObjects": len(c.statements) > 0 || strings.Contains(strings.Join(words, ""), "driver_"),
	})
	return text.String()
}

// prototype declares a C++ function by its linker's name and machine types, which gets past overloads and access rules.
func (c *Call) prototype() string {
	spell := func(shape ir.Shape) string {
		switch shape.Class {
		case ir.Void:
			return "void"
		case ir.Pointer:
			return "void *"
		case ir.Float:
			return map[int32]string{32: "float", 64: "double", 128: "long double"}[shape.Bits]
		case ir.Int:
			return integerType(shape)
		default:
			return "__int128"
		}
	}
	var params []string
	for _, param := range c.Entry.Params {
		params = append(params, spell(param.Shape))
	}
	return fmt.Sprintf(`%s driver_entry(%s) __asm__("%s"); /* %s */`, spell(c.Entry.Result), strings.Join(params, ", "), c.Entry.Name, c.Entry.SourceName)
}
