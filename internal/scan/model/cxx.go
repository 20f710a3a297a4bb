package model

import (
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
)

// The families of C++'s allocators.
const (
	newFamily      = "new"
	newArrayFamily = "new[]"
	// StringFamily is that of the characters of a std::string.
	StringFamily = "std::string"
)

func cxxModels() []Model {
	allocator := func(family string, throws bool) func(*Call) {
		return func(c *Call) {
			c.Result = Allocator{Family: family, Fill: heap.Uninitialized, NeverNull: throws}.block(c, withoutOverflow(c.arg(0)))
		}
	}
	return []Model{
		{"_Znwm _Znwj _ZnwmSt11align_val_t", "", allocator(newFamily, true)},
		{"_Znam _Znaj _ZnamSt11align_val_t", "", allocator(newArrayFamily, true)},
		{"_ZnwmRKSt9nothrow_t _ZnwjRKSt9nothrow_t _ZnwmSt11align_val_tRKSt9nothrow_t", "", allocator(newFamily, false)},
		{"_ZnamRKSt9nothrow_t _ZnajRKSt9nothrow_t _ZnamSt11align_val_tRKSt9nothrow_t", "", allocator(newArrayFamily, false)},
		{"_ZdlPv _ZdlPvm _ZdlPvj _ZdlPvRKSt9nothrow_t _ZdlPvSt11align_val_t _ZdlPvmSt11align_val_t " +
			"_ZdlPvSt11align_val_tRKSt9nothrow_t", "K", Release(0, newFamily)},
		{"_ZdaPv _ZdaPvm _ZdaPvj _ZdaPvRKSt9nothrow_t _ZdaPvSt11align_val_t _ZdaPvmSt11align_val_t " +
			"_ZdaPvSt11align_val_tRKSt9nothrow_t", "K", Release(0, newArrayFamily)},
		// The first byte of a guard says that its static variable has been initialised.
		{"__cxa_guard_acquire", "", func(c *Call) { c.Result = c.Pool.IsZero(c.Load(c.arg(0), heap.Scalar{Size: 1})) }},
		{"__cxa_guard_release", "W", func(c *Call) { c.Store(c.arg(0), c.number(1), 1, 0) }},
		{"__cxa_guard_abort _ZNSt8ios_base4InitC1Ev _ZNSt8ios_base4InitD1Ev", "", nil},
		{"__cxa_atexit __cxa_thread_atexit", "-K", func(c *Call) { c.Expose(c.arg(1), heap.Escaped, nil) }},
	}
}

// withoutOverflow drops the size of -1 by which the compiler makes new[] fail if the count is too large.
func withoutOverflow(size *expr.Expr) *expr.Expr {
	switch {
	case size.Op == expr.Ite && size.Args[1].Is(-1):
		return size.Args[2]
	case size.Op == expr.Ite && size.Args[2].Is(-1):
		return size.Args[1]
	}
	return size
}
