package stacks

import (
	"debug/elf"
	"path/filepath"
	"slices"
	"strings"

	"github.com/memward/memward/internal/crash"
)

// Signature says what an allocator's parameters are. probes/bpf/probes.c has the same numbers.
type Signature uint8

// The signatures.
const (
	takesSize Signature = iota
	takesCountAndSize
	takesAlignmentAndSize
	takesBlockAndSize
	takesResultAlignmentAndSize
	mapsMemory
	remapsMemory
	Releases
)

// Allocator is a function that allocates or releases.
type Allocator struct {
	Signature Signature
	// Offset is its place in the file.
	Offset        uint64
	address, size uint64
	mayThrow      bool
}

// symbols is the little that is kept of a module's symbol tables.
type symbols struct {
	allocators []Allocator
	// exportsMalloc says that others would use its malloc.
	hasMalloc, exportsMalloc, isSanitized, switchesStacks, callsNew bool
}

func signatureOf(name string) (signature Signature, isAllocator bool) {
	for _, prefix := range []string{"je_", "tc_", "mi_", "_rjem_", "__interceptor_", "___interceptor_"} {
		name = strings.TrimPrefix(name, prefix)
	}
	switch name {
	case "malloc", "valloc", "pvalloc", "mallocx":
		return takesSize, true
	case "calloc":
		return takesCountAndSize, true
	case "memalign", "aligned_alloc":
		return takesAlignmentAndSize, true
	case "realloc", "rallocx":
		return takesBlockAndSize, true
	case "posix_memalign":
		return takesResultAlignmentAndSize, true
	case "mmap":
		return mapsMemory, true
	case "mremap":
		return remapsMemory, true
	case "free", "free_sized", "free_aligned_sized", "dallocx", "sdallocx", "munmap":
		return Releases, true
	}
	if strings.HasPrefix(name, "_ZdlPv") || strings.HasPrefix(name, "_ZdaPv") {
		return Releases, !strings.Contains(name, "S_") && !strings.Contains(name, ".")
	}
	return takesSize, (strings.HasPrefix(name, "_Znwm") || strings.HasPrefix(name, "_Znam")) && !strings.Contains(name, "Pv") && !strings.Contains(name, ".")
}

func (m *Module) readSymbols() *symbols {
	if m.symbols != nil {
		return m.symbols
	}
	m.symbols = &symbols{}
	s := m.symbols
	exported, _ := m.elf.DynamicSymbols() // it may have neither table
	all, _ := m.elf.Symbols()
	for i, symbol := range append(exported, all...) {
		name, isDefined := symbol.Name, symbol.Section != elf.SHN_UNDEF
		s.isSanitized = s.isSanitized || isDefined && name == "__sanitizer_install_malloc_and_free_hooks"
		s.switchesStacks = s.switchesStacks || (!isDefined || m.isProgram) && strings.HasPrefix(name, "swapcontext") ||
			slices.Contains([]string{"jump_fcontext", "co_switch", "coro_transfer", "__morestack"}, name)
		s.callsNew = s.callsNew || name == "_Znwm" && (!isDefined || m.isProgram)
		signature, isAllocator := signatureOf(name)
		if !isAllocator || !isDefined || elf.ST_TYPE(symbol.Info) != elf.STT_FUNC {
			continue
		}
		s.hasMalloc, s.exportsMalloc = s.hasMalloc || strings.HasSuffix(name, "malloc"), s.exportsMalloc || name == "malloc" && i < len(exported)
		if !slices.ContainsFunc(s.allocators, func(a Allocator) bool { return a.address == symbol.Value }) {
			s.allocators = append(s.allocators, Allocator{signature, m.offsetOf(symbol.Value), symbol.Value, symbol.Size, strings.HasPrefix(name, "_Zn") && !strings.Contains(name, "nothrow")})
		}
	}
	return s
}

// Allocators is none for a module without a malloc, such as the C++ library, whose functions only pass calls on.
// It leaves out those that may throw, since an exception cannot pass a probe on a return.
func (m *Module) Allocators() []Allocator {
	if s := m.readSymbols(); s.hasMalloc && !m.IsRuntime {
		return slices.DeleteFunc(slices.Clone(s.allocators), func(a Allocator) bool { return a.mayThrow })
	}
	return nil
}

// HidesNew reports whether a process calls an operator new that belongs to its allocator, as jemalloc's and tcmalloc's do.
func HidesNew(modules []*Module) bool {
	return slices.ContainsFunc(modules, func(m *Module) bool { return m.readSymbols().callsNew && !crash.IsSystemModule(m.Path) }) &&
		slices.ContainsFunc(modules, func(m *Module) bool {
			return !m.IsStatic() && m.Allocators() != nil && len(m.Allocators()) < len(m.readSymbols().allocators)
		})
}

// HidesAllocations reports whether a program has a malloc of its own, of which a preloaded library would hear nothing.
func (m *Module) HidesAllocations() bool {
	return m.readSymbols().exportsMalloc && !m.readSymbols().isSanitized
}

// IsSanitized reports whether it has a sanitizer's runtime.
func (m *Module) IsSanitized() bool {
	name := filepath.Base(m.Path)
	return (m.isProgram || strings.Contains(name, "san")) && m.readSymbols().isSanitized
}

// WhyNoReturnProbes is empty if those are safe. They replace a return address, which must then stay where it is.
func (m *Module) WhyNoReturnProbes() string {
	name := filepath.Base(m.Path)
	switch {
	case m.elf.Section(".go.buildinfo") != nil || m.elf.Section(".gopclntab") != nil:
		return name + " is written in Go"
	// OpenSSL switches only within jobs that a program starts for it, and a sanitizer only passes the call on.
	case m.readSymbols().switchesStacks && !strings.HasPrefix(name, "libcrypto.") && !m.IsSanitized():
		return name + " switches stacks"
	}
	return ""
}

func (m *Module) isAllocator(address uint64) bool {
	return m.IsRuntime || slices.ContainsFunc(m.readSymbols().allocators, func(a Allocator) bool { return address-a.address < a.size })
}
