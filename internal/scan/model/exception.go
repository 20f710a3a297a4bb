package model

import (
	"slices"
	"strings"

	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
)

// An exception is followed by its type alone: the address of its type information, or one of these
// constants, as the library throws types that the program need not mention.
const (
	// AnyException is of a type that is not known.
	AnyException = -1 - iota
	// OutOfMemory is std::bad_alloc.
	OutOfMemory
	outOfRange
	invalidArgument
	badCast
	badFunctionCall
)

func exceptionModels() []Model {
	throws := func(kind int64) func(*Call) { return func(c *Call) { c.Thrown = c.number(kind) } }
	object := func(c *Call) {
		c.Result = Allocator{NeverNull: true}.block(c, nil)
		c.Expose(c.Result, heap.Escaped, nil)
	}
	return []Model{
		{"__cxa_allocate_exception", "", object},
		{"__cxa_free_exception __cxa_get_exception_ptr", "", nil},
		{"__cxa_throw", "k", func(c *Call) { c.Thrown = c.arg(1) }},
		{"__cxa_begin_catch", "", func(c *Call) { c.Caught = c.arg(0) }},
		{"__cxa_end_catch", "", func(c *Call) { c.Caught = nil }},
		{"__cxa_rethrow", "", func(c *Call) {
			if c.Thrown = c.Caught; c.Thrown == nil {
				c.Thrown = c.number(AnyException)
			}
		}},
		{"llvm.eh.typeid.for llvm.eh.typeid.for.", "", func(c *Call) { c.Result = selector(c.World, c.arg(0)) }},
		{"_ZSt20__throw_out_of_rangePKc _ZSt24__throw_out_of_range_fmtPKcz", "", throws(outOfRange)},
		{"_ZSt24__throw_invalid_argumentPKc", "", throws(invalidArgument)},
		{"__cxa_bad_cast _ZSt16__throw_bad_castv", "", throws(badCast)},
		{"_ZSt25__throw_bad_function_callv", "", throws(badFunctionCall)},
		// Running out of memory, or of address space, is no evidence of anything.
		{"_ZSt17__throw_bad_allocv _ZSt28__throw_bad_array_new_lengthv __cxa_throw_bad_array_new_length " +
			"_ZSt20__throw_length_errorPKc _ZSt19__throw_logic_errorPKc _ZSt20__throw_system_errori", "!", nil},
		{"_ZSt9terminatev __cxa_call_unexpected __cxa_pure_virtual __cxa_deleted_virtual", "!", nil},
		{"__dynamic_cast", "A", dynamicCast},
	}
}

// selector is the number by which a function tells the catch clause for a type.
func selector(w *heap.World, typeInfo *expr.Expr) *expr.Expr {
	if static := w.Static(typeInfo); static != nil {
		return w.Pool.Const(int64(static.ID) + 1)
	}
	return w.Pool.Const(0)
}

// Catch returns the selector of the first clause that catches an exception, 0 if only catch (...) can,
// or nil if the type is not known.
func Catch(w *heap.World, thrown *expr.Expr, clauses []*expr.Expr) *expr.Expr {
	types := thrownTypes(w, thrown)
	for _, clause := range clauses {
		switch static := w.Static(clause); {
		case static == nil:
			return w.Pool.Const(0)
		case types == nil:
			return nil
		case slices.Contains(types, static.Name):
			return selector(w, clause)
		}
	}
	return w.Pool.Const(0)
}

const typeInfoPrefix = "_ZTI"

// thrownTypes returns the names of the type information of all that an exception can be caught as.
func thrownTypes(w *heap.World, thrown *expr.Expr) []string {
	if static := w.Static(thrown); static != nil {
		return ancestry(static)
	}
	switch {
	case thrown.Is(OutOfMemory):
		return standardAncestry("_ZTISt9bad_alloc")
	case thrown.Is(outOfRange):
		return standardAncestry("_ZTISt12out_of_range")
	case thrown.Is(invalidArgument):
		return standardAncestry("_ZTISt16invalid_argument")
	case thrown.Is(badCast):
		return standardAncestry("_ZTISt8bad_cast")
	case thrown.Is(badFunctionCall):
		return standardAncestry("_ZTISt17bad_function_call")
	}
	return nil
}

// ancestry lists a type and its bases; for a pointer, the pointers that it converts to.
func ancestry(typeInfo *ir.Static) []string {
	names := standardAncestry(typeInfo.Name)
	isPointer := strings.HasPrefix(typeInfo.Name, typeInfoPrefix+"P")
	for _, entry := range typeInfo.Addresses {
		if entry.Value.Kind != ir.GlobalAddress {
			continue
		}
		base := typeInfo.Unit.Statics[entry.Value.Index]
		if !strings.HasPrefix(base.Name, typeInfoPrefix) || base == typeInfo {
			continue
		}
		for _, name := range ancestry(base) {
			if pointee := name[len(typeInfoPrefix):]; isPointer {
				names = append(names, typeInfoPrefix+"P"+pointee, typeInfoPrefix+"PK"+pointee)
			} else {
				names = append(names, name)
			}
		}
	}
	if isPointer {
		names = append(names, typeInfoPrefix+"Pv", typeInfoPrefix+"PKv", typeInfoPrefix+"PK"+typeInfo.Name[len(typeInfoPrefix)+1:])
	}
	return names
}

// standardAncestry is ancestry for the library's exceptions, whose type information is not in the program.
func standardAncestry(name string) []string {
	var base string
	switch strings.TrimPrefix(name, typeInfoPrefix+"St") {
	case "12out_of_range", "16invalid_argument", "12length_error", "12domain_error", "12future_error":
		base = "11logic_error"
	case "11range_error", "14overflow_error", "15underflow_error", "12system_error", "11regex_error":
		base = "13runtime_error"
	case "20bad_array_new_length":
		base = "9bad_alloc"
	case "11logic_error", "13runtime_error", "9bad_alloc", "8bad_cast", "10bad_typeid", "17bad_function_call", "12bad_weak_ptr", "13bad_exception":
		base = "9exception"
	default:
		return []string{name}
	}
	return append(standardAncestry(typeInfoPrefix+"St"+base), name)
}

// dynamicCast takes the object, its static type, the wanted type, and the offset of the one in the other if that is fixed.
func dynamicCast(c *Call) {
	c.touch(0, false)
	succeeds := func(c *Call) {
		if offset := c.arg(3); offset.Op == expr.Const && offset.K >= 0 {
			c.Result = c.Pool.Sub(c.arg(0), offset)
			return
		}
		c.Expose(c.arg(0), heap.Escaped|heap.Wiped, nil)
		c.Result = c.FreshPointer(expr.Havoc)
	}
	// The word before a virtual table's functions is the object's own type.
	actual, wanted := c.Static(c.word(c.word(c.arg(0), 0), -1)), c.Static(c.arg(2))
	switch {
	case actual == nil || wanted == nil || actual.Linkage == ir.Declared:
		c.Machine.Coarse()
		c.either(c.Pool.Truth(c.Observe(expr.Signed(1), c.word(c.arg(0), 0), c.arg(2))), succeeds, returns(0))
	case slices.Contains(ancestry(actual), wanted.Name):
		succeeds(c)
	default:
		c.Result = c.number(0)
	}
}
