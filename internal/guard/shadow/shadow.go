// Package shadow writes code that reads AddressSanitizer's shadow memory on x86-64 Linux.
//
// Each granule of eight bytes has one shadow byte: 0 if all are addressable, 1 to 7 if only so many are, and
// negative if none is. ASan's check of an access passes if the shadow bytes that it probes are 0.
package shadow

import (
	"math/bits"

	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/llvm"
)

// The shadow of an address is at address / Granule + Offset.
const (
	Granule = 8
	Offset  = 0x7fff8000
)

// Access is what one of ASan's checks is of.
type Access struct {
	Size  int64
	Write bool
	// Odd marks an unusual size or alignment, of which ASan checks the first and the last byte.
	Odd bool
}

// Probes returns the offsets whose shadow bytes the check reads.
func (a Access) Probes() []int64 {
	switch {
	case a.Odd:
		return []int64{0, a.Size - 1}
	case a.Size > Granule:
		return []int64{0, Granule}
	}
	return []int64{0}
}

// Implies reports whether an address that passes this check passes another.
func (a Access) Implies(other Access) bool {
	return a.Odd == other.Odd && (a.Size == other.Size || !a.Odd && a.Size > other.Size)
}

// Test is ASan's own inline check, and the address that it reports if that fails.
func (a Access) Test(address *llvm.Code) (test llvm.Test, reported *llvm.Code) {
	if a.Odd {
		last := address.Plus(a.Size - 1)
		reported = byteAddressable(address).Choose(last, address)
		return llvm.Test{Quick: []*llvm.Code{isZero(of(address).Load(1, false).Or(of(last).Load(1, false)))}, Slow: byteAddressable(reported)}, reported
	}
	state := of(address).Load(max(a.Size/Granule, 1), true)
	test.Quick = []*llvm.Code{isZero(state)}
	if a.Size < Granule {
		test.Slow = address.Mask(Granule-1).Plus(a.Size-1).Is(ir.Less, state)
	}
	return test, address
}

func byteAddressable(address *llvm.Code) *llvm.Code {
	state := of(address).Load(1, true)
	return address.Mask(Granule-1).Is(ir.Less, isZero(state).Choose(llvm.Number(Granule), state))
}

// Callback is the check as a call of one of ASan's stubs, which keep the caller's registers. The access must not be odd.
func (a Access) Callback(address *llvm.Code) *llvm.Code {
	const sizeShift, writeBit = 1, 1 << 5 // as in LLVM's ASanAccessInfo
	info := int64(bits.TrailingZeros64(uint64(a.Size))) << sizeShift
	if a.Write {
		info |= writeBit
	}
	return llvm.Call("llvm.asan.check.memaccess", address.AsPointer(), llvm.Number(info).AsInt())
}

// Readable tests that the shadow of an address, and of the megabytes below it, is mapped.
// It holds for the heap, the stacks and position-independent code: from 2^45 to 2^47.
func Readable(address *llvm.Code) *llvm.Code {
	return address.Over(1<<44).Plus(-2).Is(ir.ULess, llvm.Number(6))
}

// ShortRange is the most bytes that Range tests without a call.
const ShortRange = 31 * Granule

// Range tests that every byte of a range is addressable. Any address and length are safe to ask about.
// If the length is known to be at most some number, say so in longest, which is otherwise 0.
func Range(start, length *llvm.Code, longest int64) llvm.Test {
	test := llvm.Test{Slow: Addressable(start, length)}
	switch {
	case longest > ShortRange:
		return llvm.Test{Quick: []*llvm.Code{test.Slow}}
	case longest == 0:
		longest, test.Quick = ShortRange, []*llvm.Code{length.Is(ir.ULessEqual, llvm.Number(ShortRange))}
	}
	// Whole words of shadow may reach past the range. Then the slow test decides.
	first := of(start)
	state := first.Load(8, false)
	for at := int64(8); at <= (longest+Granule-2)/Granule; at += 8 {
		state = state.Or(first.Plus(at).Load(8, false))
	}
	test.Quick = append(test.Quick, Readable(start.Plus(2*ShortRange)), isZero(state))
	return test
}

// Addressable is the exact test of a range, made by the runtime.
func Addressable(start, length *llvm.Code) *llvm.Code {
	return llvm.Call("__memward_addressable", start, length).Is(ir.NotEqual, llvm.Number(0))
}

// Measure tests, only the first time, that a global of some size is addressable. If it is, it stores count in the first
// of two words and gives it. Otherwise it gives 0.
func Measure(words, global *llvm.Code, size, count int64) *llvm.Code {
	return llvm.Call("__memward_measure", words, global, llvm.Number(size), llvm.Number(count))
}

func of(address *llvm.Code) *llvm.Code { return address.Over(Granule).Plus(Offset) }

func isZero(word *llvm.Code) *llvm.Code { return word.Is(ir.Equal, llvm.Number(0)) }
