package model

import (
	"strings"

	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
)

// vectorHelper returns the model of a step in the growth of a std::vector, or nil. The members themselves are
// analysed from their bodies; without these steps' tests for empty and huge ranges, their summaries stay exact.
func vectorHelper(name string, proc *ir.Proc) *Model {
	switch name {
	case "std::__relocate_a_1":
		// Only the overload for trivial types has a condition in its name.
		if strings.Contains(proc.Name, "enable_if") {
			return &Model{name, "K-B", relocate}
		}
	case "std::vector::_M_check_len":
		if size := calleeNamed(proc, "4sizeEv"); size != nil && !strings.HasPrefix(proc.Name, "_ZNKSt6vectorIb") {
			return &Model{name, "p", grownLength(max(scale(size, ir.SDiv), 1))}
		}
	case "std::_Vector_base::_M_allocate":
		if size := allocatedSize(proc); size > 0 {
			return &Model{name, "", func(c *Call) {
				c.Result = Allocator{Family: newFamily, Fill: heap.Uninitialized, NeverNull: true}.block(c, c.Pool.Times(c.arg(1), size))
			}}
		}
	case "std::_Vector_base::_M_deallocate":
		if calleeNamed(proc, standardTraits) != nil {
			return &Model{name, "-K", Release(1, newFamily)}
		}
	}
	return nil
}

// Outgrown reports whether a block was released because its vector grew. Code that keeps a pointer
// across growth is wrong unless it has made room, so that is evidence even where the capacity is not known.
func Outgrown(r *heap.Region) bool {
	name := r.Died.Last().Proc.SourceName
	return name == "std::vector::_M_realloc_insert" || name == "std::vector::_M_realloc_append"
}

// standardTraits begins the names by which containers use std::allocator.
const standardTraits = "_ZNSt16allocator_traitsISaI"

// calleeNamed returns the last function that proc, which may be nil, calls and that has a part in its mangled name.
func calleeNamed(proc *ir.Proc, part string) (found *ir.Proc) {
	if proc == nil {
		return nil
	}
	for _, in := range proc.Instrs {
		if (in.Op == ir.Call || in.Op == ir.Invoke) && in.Args[0].Kind == ir.FunctionAddress {
			if callee := proc.Unit.Procs[in.Args[0].Index]; callee.Defined() && strings.Contains(callee.Name, part) {
				found = callee
			}
		}
	}
	return found
}

// scale returns the constant by which a function converts between elements and bytes, or 0.
func scale(proc *ir.Proc, op ir.Op) int64 {
	for _, in := range proc.Instrs {
		if in.Op == op && in.Args[1].Kind == ir.Constant {
			return in.Args[1].Int
		}
	}
	return 0
}

// allocatedSize returns the size of the elements that a function gets from std::allocator, or 0.
// How many layers that has depends on the standard.
func allocatedSize(proc *ir.Proc) (size int64) {
	const mostLayers = 4
	layer := calleeNamed(proc, standardTraits)
	for i := 0; layer != nil && i < mostLayers; i++ {
		size, layer = scale(layer, ir.Mul), calleeNamed(layer, "8allocateE")
	}
	return size
}

// relocate moves a range of elements.
func relocate(c *Call) {
	length := c.Path.Simplify(c.Pool.Sub(c.arg(1), c.arg(0)))
	c.Copy(c.arg(2), c.arg(0), length)
	c.Result = c.Pool.Add(c.arg(2), length)
}

// grownLength is the capacity for some more elements: at least twice the size.
func grownLength(elementSize int64) func(*Call) {
	const start, finish = 0, 1
	return func(c *Call) {
		size := c.Pool.Binary(expr.SDiv, c.Pool.Sub(c.word(c.arg(0), finish), c.word(c.arg(0), start)), c.number(elementSize))
		c.Imply(c.Pool.Not(c.Pool.Negative(size)))
		c.Result = c.Pool.Add(size, c.larger(size, c.arg(1)))
	}
}
