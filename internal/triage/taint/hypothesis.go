package taint

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/finding"
)

// fault is what is wrong with a value.
type fault int

const (
	null fault = iota
	errorCode
	unset
	freed
	unlinked
	overrun
	outOfRange
	wrongNumber
	lost
)

func (f fault) String() string {
	return [...]string{
		null:        "the pointer is null: it was cleared, never set, or a failure was not checked",
		errorCode:   "the pointer is an error code, and was not checked with IS_ERR",
		unset:       "the value was never initialised",
		freed:       "the object was freed while something still pointed to it",
		unlinked:    "the entry had already been taken off its list",
		overrun:     "a write past the end of a neighbour overwrote the pointer",
		outOfRange:  "an index or a length does not fit the size of the block",
		wrongNumber: "a value that was tested is not what the code expects",
		lost:        "the last pointer to the block was dropped, and the block not freed",
	}[f]
}

type hypothesis struct {
	fault
	weight float64
}

// isErrorCode follows the kernel's include/linux/err.h.
func isErrorCode(pointer uint64) bool { return pointer > 1<<64-4096 }

// hypothesesOf gives the likeliest first. Pointer and isFree are nil unless they are known.
func hypothesesOf(r crash.Report, pointer *uint64, isFree *bool) []hypothesis {
	value := *cmp.Or(pointer, r.Address, new(uint64))
	// slub fills both new and freed blocks with 6b. ASan and compilers fill new ones with be, aa or fe.
	isPoison := value>>32 == 0x6b6b6b6b || strings.Contains(r.Heading, "6b6b6b6b")
	isFill := slices.Contains([]uint64{0xbebebebe, 0xaaaaaaaa, 0xfefefefe}, value>>32)
	isText := !slices.ContainsFunc(binary.BigEndian.AppendUint64(nil, value)[:7], func(c byte) bool { return c < ' ' || c > '~' })
	switch kind := r.Kind; {
	case kind == finding.Leak:
		return []hypothesis{{lost, 1}}
	case kind == finding.UseAfterFree && (!isPoison || r.Freed != nil) || kind == finding.DoubleFree || kind == finding.MismatchedFree || isFree != nil && *isFree:
		return []hypothesis{{freed, 1}}
	case strings.HasSuffix(string(kind), "-overflow") || kind == finding.NegativeSize || kind == finding.BadAllocation:
		return []hypothesis{{outOfRange, 1}}
	case kind == finding.UninitializedRead || isFill || isPoison && isFree != nil:
		return []hypothesis{{unset, 1}}
	case strings.Contains(r.Heading, "LIST_POISON") || value>>48 == 0xdead:
		return []hypothesis{{unlinked, 1}}
	case isPoison:
		return []hypothesis{{freed, 1}, {unset, 0.9}}
	case r.IsKernel() && isErrorCode(value):
		return []hypothesis{{errorCode, 1}}
	case kind == finding.NullDeref:
		return []hypothesis{{null, 1}}
	case isText:
		return []hypothesis{{overrun, 1}, {unset, 0.2}}
	case slices.Contains([]finding.Kind{finding.WildAccess, finding.InvalidFree, finding.MemoryCorruption, finding.UseAfterReturn, finding.UseAfterPoison}, kind):
		return []hypothesis{{unset, 1}, {freed, 0.7}, {outOfRange, 0.5}, {overrun, 0.3}}
	}
	return []hypothesis{{wrongNumber, 1}}
}
