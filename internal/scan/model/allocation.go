package model

import (
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
)

// The built-in families of allocators. A block of no family may be released by any.
const (
	Malloc       = "malloc"
	streamFamily = "fopen"
	sliceFamily  = "g_slice"
)

// IsReplaceable reports whether a function is one of the allocators that programs put their own in place of.
func IsReplaceable(name string) bool {
	return name == "malloc" || name == "calloc" || name == "realloc" || name == "free"
}

// Allocator describes a function that returns a new block.
type Allocator struct {
	Family string
	// Size lists the arguments whose product is the size; none means that it is not known.
	Size      []int
	Fill      heap.Fill
	NeverNull bool
}

func uninitialized(size ...int) Allocator {
	return Allocator{Family: Malloc, Size: size, Fill: heap.Uninitialized}
}

func zeroed(size ...int) Allocator { return Allocator{Family: Malloc, Size: size, Fill: heap.Zero} }

func allocationModels() []Model {
	unsized := Allocator{Family: Malloc}
	return []Model{
		{"malloc valloc", "", uninitialized(0).Allocate},
		{"calloc", "", zeroed(0, 1).Allocate},
		{"aligned_alloc memalign", "", uninitialized(1).Allocate},
		{"posix_memalign", "W", uninitialized(2).into(0)},
		{"realloc", "K", uninitialized(1).Reallocate(0)},
		{"reallocarray", "K", uninitialized(1, 2).Reallocate(0)},
		{"free cfree free_sized free_aligned_sized", "K", Release(0, Malloc)},
		{"malloc_usable_size", "", usableSize},
		{"strdup __strdup", "", unsized.duplicate(1, unlimited)},
		{"strndup __strndup", "", unsized.duplicate(1, 1)},
		{"wcsdup", "", unsized.duplicate(wide, unlimited)},
		{"canonicalize_file_name", "s", unsized.Allocate},
		{"get_current_dir_name tempnam", "", unsized.Allocate},
		{"realpath", "sB", intoOrNew(1, unsized)},
		{"getcwd", "B", func(c *Call) {
			c.optional(0).write(0, c.arg(1), 1)
			intoOrNew(0, unsized)(c)
		}},
		{"fopen", "ss", openHandle(streamFamily)},
		{"fdopen", "-s", openHandle(streamFamily)},
		{"tmpfile", "", openHandle(streamFamily)},
		{"fclose", "K", closeHandle(streamFamily)},
		{"popen", "ss", openHandle("popen")},
		{"pclose", "K", closeHandle("popen")},
		{"opendir", "s", openHandle("opendir")},
		{"closedir", "K", closeHandle("opendir")},
	}
}

func (a Allocator) size(c *Call) *expr.Expr {
	if len(a.Size) == 0 {
		return nil
	}
	size := c.number(1)
	for _, argument := range a.Size {
		size = c.Pool.Binary(expr.Mul, size, c.arg(argument))
	}
	return size
}

// address returns the address of a block that is yet to be made.
func (a Allocator) address(c *Call) *expr.Expr {
	bounds := expr.Interval{Hi: expr.LastAddress}
	if a.NeverNull {
		bounds.Lo = expr.FirstAddress
	}
	return c.Pool.Symbol(expr.Spec{Origin: expr.Block, K: int64(c.Name()), K2: bounds.Lo, Bounds: bounds, Pointer: true, Site: c.Site})
}

func (a Allocator) create(c *Call, base, size *expr.Expr) *expr.Expr {
	if size != nil && size.Op != expr.Const {
		// The count in "header + count × element" is not negative either.
		c.Imply(c.Pool.Not(c.Pool.Negative(c.Pool.Plus(size, -max(0, constantPart(size))))))
	}
	if size != nil && size.Op == expr.Const && size.K < 0 {
		size = nil
	}
	c.Create(heap.Region{Base: base, Kind: heap.Heap, Size: size, Fill: a.Fill, Family: a.Family, Born: c.Machine.Here(c, -1)})
	return base
}

func constantPart(e *expr.Expr) int64 {
	if e.Op == expr.Sum && e.Scale > 0 && len(e.Args) == 1 {
		return e.K
	}
	return 0
}

func (a Allocator) block(c *Call, size *expr.Expr) *expr.Expr { return a.create(c, a.address(c), size) }

// Allocate returns a new block. Whether that failed stays open until the program asks.
func (a Allocator) Allocate(c *Call) { c.Result = a.block(c, a.size(c)) }

// into stores a new block through an argument, and returns 0 or an error number.
func (a Allocator) into(argument int) func(*Call) {
	const outOfMemory = 12
	return func(c *Call) {
		base := a.address(c)
		c.either(c.Pool.Truth(base), func(c *Call) {
			c.store(argument, a.create(c, base, a.size(c)), c.pointerSize())
			c.Result = c.number(0)
		}, returns(outOfMemory))
	}
}

// Reallocate moves the block in an argument to a new one, or fails and leaves it alone.
func (a Allocator) Reallocate(argument int) func(*Call) {
	return func(c *Call) {
		old, size := c.arg(argument), a.size(c)
		if c.Path.IsZero(old) {
			a.Allocate(c)
			return
		}
		c.Machine.Free(c, argument, a.Family)
		if size != nil && c.Path.IsZero(size) {
			c.release(argument)
			c.Result = c.number(0)
			return
		}
		base := a.address(c)
		c.either(c.Pool.Truth(base), func(c *Call) {
			c.Result = a.create(c, base, size)
			if size == nil {
				c.Expose(old, heap.InnerEscaped, nil)
			} else {
				c.Copy(base, old, kept(c, old, size))
			}
			c.release(argument)
		}, func(c *Call) {
			// A size of 0 would free the block and give null too.
			if size != nil {
				c.Imply(c.Pool.Truth(size))
			}
			c.Result = c.number(0)
		})
	}
}

// kept returns how many bytes of a block survive a move.
func kept(c *Call, old, size *expr.Expr) *expr.Expr {
	if r, _ := c.Locate(old); r.Size != nil && c.Path.Proves(c.Pool.Less(r.Size, size)) {
		return r.Size
	}
	return size
}

// Release frees the block in an argument, which may be null.
func Release(argument int, family string) func(*Call) {
	return func(c *Call) {
		if !c.Path.IsZero(c.arg(argument)) {
			c.Machine.Free(c, argument, family)
			c.release(argument)
		}
	}
}

func (c *Call) release(argument int) {
	if r, _ := c.Locate(c.arg(argument)); r.Kind == heap.Heap || r.Kind == heap.Foreign {
		c.Release(c.arg(argument), c.Machine.Here(c, argument))
	}
}

// usableSize tells the program that it may use more than it asked for.
func usableSize(c *Call) {
	c.Result = c.Fresh(expr.External, expr.Interval{Hi: expr.LastAddress})
	if r, _ := c.Locate(c.arg(0)); r.Kind == heap.Heap && r.Size != nil {
		c.Imply(c.Pool.Not(c.Pool.Less(c.Result, r.Size)))
		c.Edit(r.Base).Size = c.Result
	}
}

// unlimited stands for no argument that limits a length.
const unlimited = -1

// duplicate copies the string in the first argument to a new block.
func (a Allocator) duplicate(width int64, limit int) func(*Call) {
	return func(c *Call) {
		length := c.limited(0, limit, width)
		c.Result = a.block(c, c.bytes(c.Pool.Plus(length, 1), width))
		c.putString(c.Result, c.arg(0), length, width)
	}
}

// intoOrNew writes text to the buffer in an argument, or to a new block if that is null.
func intoOrNew(argument int, a Allocator) func(*Call) {
	return func(c *Call) {
		if c.Path.IsZero(c.arg(argument)) {
			a.Allocate(c)
			return
		}
		c.optional(argument).writeObject(argument)
		c.Result = c.FreshPointer(expr.External)
		if r, _ := c.Locate(c.arg(argument)); r.Kind == heap.Heap {
			c.Expose(r.Base, heap.Escaped, nil)
		}
	}
}

// openHandle makes a block that never leaks: what is lost with it is a descriptor, and not memory.
func openHandle(family string) func(*Call) {
	return func(c *Call) {
		Allocator{Family: family}.Allocate(c)
		c.Expose(c.Result, heap.Escaped, nil)
	}
}

func closeHandle(family string) func(*Call) {
	return func(c *Call) {
		if r, _ := c.Locate(c.arg(0)); !r.Dead() || c.IsNull(r) {
			c.touch(0, false)
		}
		Release(0, family)(c)
	}
}

func glibModels() []Model {
	// Since 2.46 GLib allocates with malloc, and documents that the two may be mixed.
	sure := func(a Allocator) Allocator { a.NeverNull = true; return a }
	text := sure(Allocator{Family: Malloc})
	return []Model{
		{"g_malloc", "", sure(uninitialized(0)).Allocate},
		{"g_malloc0", "", sure(zeroed(0)).Allocate},
		{"g_slice_alloc", "", Allocator{sliceFamily, []int{0}, heap.Uninitialized, true}.Allocate},
		{"g_slice_alloc0", "", Allocator{sliceFamily, []int{0}, heap.Zero, true}.Allocate},
		{"g_malloc_n", "", sure(uninitialized(0, 1)).Allocate},
		{"g_malloc0_n", "", sure(zeroed(0, 1)).Allocate},
		{"g_try_malloc", "", uninitialized(0).Allocate},
		{"g_try_malloc0", "", zeroed(0).Allocate},
		{"g_try_malloc_n", "", uninitialized(0, 1).Allocate},
		{"g_try_malloc0_n", "", zeroed(0, 1).Allocate},
		{"g_realloc", "K", sure(uninitialized(1)).Reallocate(0)},
		{"g_realloc_n", "K", sure(uninitialized(1, 2)).Reallocate(0)},
		{"g_try_realloc", "K", uninitialized(1).Reallocate(0)},
		{"g_try_realloc_n", "K", uninitialized(1, 2).Reallocate(0)},
		{"g_free g_free_sized", "K", Release(0, Malloc)},
		{"g_slice_free1", "-K", Release(1, sliceFamily)},
		{"g_strdup", "", unlessNull(text.duplicate(1, unlimited))},
		{"g_strndup", "", unlessNull(func(c *Call) {
			length := c.readPrefix(0, c.arg(1), 1)
			c.Result = sure(zeroed()).block(c, c.Pool.Plus(c.arg(1), 1))
			c.putString(c.Result, c.arg(0), length, 1)
		})},
		{"g_memdup g_memdup2", "", unlessNull(func(c *Call) {
			c.read(0, c.arg(1), 1, false)
			c.Result = text.block(c, c.arg(1))
			c.Copy(c.Result, c.arg(0), c.arg(1))
		})},
		{"g_strdup_printf", "", func(c *Call) { c.Result = text.holding(c, c.formatted(0, 1, 1, true)) }},
		{"g_strdup_vprintf", "s", text.Allocate},
		{"g_strconcat g_strjoin g_build_filename", "z*", text.Allocate},
		{"g_print g_printerr", "", printer(0, 1)},
		{"g_strcmp0", "zz", nil},
		{"g_assertion_message_expr g_abort", "!", nil},
		{"g_return_if_fail_warning g_log", "", nil},
	}
}

// holding returns a new block with a string of the given length.
func (a Allocator) holding(c *Call, length *expr.Expr) *expr.Expr {
	base := a.block(c, c.Pool.Plus(length, 1))
	c.putText(base, length, 1)
	return base
}

// unlessNull passes a null first argument on as the result.
func unlessNull(apply func(*Call)) func(*Call) {
	return func(c *Call) { c.either(c.Pool.Truth(c.arg(0)), apply, returns(0)) }
}
