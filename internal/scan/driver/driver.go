// Package driver writes a small program that calls a function as a report's witness says.
//
// The program includes the function's source file, so it can reach what is static there and use its types. It makes the
// objects that the function's precondition asks for, gives every other pointer something valid to point to, and keeps
// all of them reachable, so that a leak is the function's own. What the outside world chooses is left to the run:
// standard input is the text that is read, and the first argument says which allocation fails.
package driver

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/exec"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/narrate"
	"github.com/memward/memward/internal/scan/solver"
)

// Call is how to bring a finding about.
type Call struct {
	Entry *ir.Proc
	// Obstacle, if set, is why there is no such program.
	Obstacle error
	// Inputs are the texts to try as standard input.
	Inputs []string
	// NeedsFailure says that an allocation has to fail on the way.
	NeedsFailure bool
	// IsInvented says that the arguments include objects, which real callers may never pass in that state.
	IsInvented bool

	statements []string
	// numbers are the integer arguments, and arguments all of them, with "" for those.
	numbers   []number
	arguments []string
}

type number struct {
	name, cType string
	value       int64
}

// writer makes a Call.
type writer struct {
	*Call
	*exec.Report
	program *ir.Program
	// symbols are those that the path and the error depend on.
	symbols []*expr.Expr
	objects int
}

// For works out the call for a report.
func For(program *ir.Program, report *exec.Report) *Call {
	w := &writer{Call: &Call{Entry: report.Proc}, Report: report, program: program}
	w.gatherSymbols()
	if report.Problem.Kind == finding.UninitializedRead {
		w.refuse("AddressSanitizer does not see uninitialised reads")
	} else if narrate.InSystemHeader(report.Proc) {
		w.refuse("it starts in a system header")
	}
	w.passArguments()
	w.setGlobals()
	w.chooseInputs()
	return w.Call
}

func (w *writer) refuse(format string, args ...any) {
	if w.Obstacle == nil {
		w.Obstacle = fmt.Errorf(format, args...)
	}
}

func (w *writer) gatherSymbols() {
	var add func(symbol *expr.Expr)
	add = func(symbol *expr.Expr) {
		if !slices.Contains(w.symbols, symbol) {
			if symbol.From(expr.CallerHeap | expr.Stale.Flag()) {
				symbol.Args[0].Symbols(^expr.Flags(0), add)
			}
			w.symbols = append(w.symbols, symbol)
		}
	}
	p := &w.Problem
	for _, e := range []*expr.Expr{p.Margin, p.Given, p.Base} {
		if e != nil {
			e.Symbols(^expr.Flags(0), add)
		}
	}
	for _, c := range w.Conditions {
		c.Exact().Symbols(^expr.Flags(0), add)
	}
}

// isNull holds for a pointer that has to be: with an address in its place, the witness would leave its path.
func (w *writer) isNull(symbol *expr.Expr) bool {
	if symbol == nil || w.Model.Value(symbol) != 0 {
		return false
	}
	return symbol == w.Problem.Base && w.Problem.Kind == finding.NullDeref || !w.mayBe(symbol, expr.FirstAddress)
}

// mayBe reports whether the witness keeps to its path with another value for a symbol.
func (w *writer) mayBe(symbol *expr.Expr, value int64) bool {
	other := solver.Model{}
	maps.Copy(other, w.Model)
	other[symbol] = value
	return !slices.ContainsFunc(w.Conditions, func(c solver.Condition) bool {
		return w.Model.Value(c.Exact()) != 0 && other.Value(c.Exact()) == 0
	})
}

func (w *writer) find(origin expr.Origin, k int) *expr.Expr {
	if at := slices.IndexFunc(w.symbols, func(s *expr.Expr) bool { return s.Origin == origin && s.K == int64(k) }); at >= 0 {
		return w.symbols[at]
	}
	return nil
}

func (w *writer) passArguments() {
	for i, param := range w.Proc.Params {
		symbol, name := w.find(expr.Param, i), param.Name
		if name == "" || name == "this" || slices.ContainsFunc(w.Proc.Params[:i], func(p ir.Param) bool { return p.Name == name }) {
			name = fmt.Sprint("argument", i+1)
		}
		kind := w.Proc.Unit.Types[param.Type].Kind
		switch {
		case param.Result && !w.isCXX():
		case param.ByValue > 0 || kind == ir.StructType || kind == ir.UnionType || param.Shape.Class > ir.Float:
			w.refuse("%s takes a struct by value", w.Proc.SourceName)
		case param.Shape.Class == ir.Pointer:
			w.arguments = append(w.arguments, w.pointer(name, param.Type, symbol, 0))
		case param.Shape.Class == ir.Float:
			w.arguments = append(w.arguments, "0")
		default:
			// What the error does not depend on is often a count or a size.
			n := number{name, integerType(param.Shape), 1}
			if symbol != nil {
				n.value = w.Model.Value(symbol)
			}
			w.numbers, w.arguments = append(w.numbers, n), append(w.arguments, "")
		}
	}
}

func integerType(shape ir.Shape) string {
	if shape.Bits > 32 {
		return "long"
	}
	return "int"
}

// setGlobals leaves those of other files as they start, since it cannot name them.
func (w *writer) setGlobals() {
	for _, symbol := range w.symbols {
		if symbol.Origin != expr.Static || symbol.K < 0 {
			continue
		}
		static := w.program.Statics[symbol.K]
		if parts := w.partsOf(symbol); parts != nil && !static.Constant && static.Name == static.SourceName && slices.Contains(w.Proc.Unit.Statics, static) {
			w.IsInvented = true
			if static.Unit != w.Proc.Unit {
				w.setParts(place{name: static.Name}, parts, 0)
			} else {
				w.setParts(place{name: static.Name, typ: static.Type}, parts, 0)
			}
		}
	}
}

func (w *writer) chooseInputs() {
	const longest, most = 1 << 16, 6
	w.Inputs = []string{""}
	for _, symbol := range w.symbols {
		value := w.Model.Value(symbol)
		switch {
		case symbol.Origin == expr.Block && w.isNull(symbol):
			w.NeedsFailure = true
		case symbol.Origin == expr.Input && !symbol.Pointer:
			w.Inputs = append(w.Inputs, fmt.Sprintln(value))
			if value > 0 && value <= longest {
				w.Inputs = append(w.Inputs, strings.Repeat("a", int(value))+"\n")
			}
		}
	}
	if slices.ContainsFunc(w.symbols, func(s *expr.Expr) bool { return s.Origin == expr.Input }) {
		w.Inputs = append(w.Inputs[:min(len(w.Inputs), most)], strings.Repeat(strings.Repeat("a", 40)+"\n", 3))
	}
}

// Numbers gives the integer arguments, which a run may replace after its first.
func (c *Call) Numbers() (values []int64) {
	for _, n := range c.numbers {
		values = append(values, n.value)
	}
	return values
}

// Describe shows the call with some values for its Numbers.
func (c *Call) Describe(values []int64) string {
	return c.Entry.SourceName + "(" + c.list(func(i int) string { return strconv.FormatInt(values[i], 10) }) + ")"
}

func (c *Call) list(numbered func(i int) string) string {
	words, next := slices.Clone(c.arguments), 0
	for i, word := range words {
		if word == "" {
			words[i] = numbered(next)
			next++
		}
	}
	return strings.ReplaceAll(strings.Join(words, ", "), localPrefix, "")
}

var errTooLarge = errors.New("its witness needs more than a megabyte")
