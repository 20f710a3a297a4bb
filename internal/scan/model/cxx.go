package model

import "github.com/memward/memward/internal/scan/heap"

// The families of C++'s allocators.
const (
	newFamily      = "new"
	newArrayFamily = "new[]"
)

func cxxModels() []Model {
	allocator := func(family string, throws bool) func(*Call) {
		return Allocator{Family: family, Size: []int{0}, Fill: heap.Uninitialized, NeverNull: throws}.Allocate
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
	}
}
