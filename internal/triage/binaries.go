package triage

import (
	"cmp"
	"debug/elf"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/dump"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/symbol"
)

// Binaries finds the file that a frame is in: among those given, by its build id, or at its path. It is safe for concurrent use.
type Binaries struct {
	// Root is where the files of the machine that crashed are, or empty.
	Root string
	Warn func(string)

	given       []*symbol.Binary
	hasReadDump atomic.Bool
	mutex       sync.Mutex
	// found has nil for what is not there.
	found map[[2]string]*symbol.Binary
}

// Give adds a file, or the ELF files in a folder.
func (b *Binaries) Give(path string) error {
	files, unread := List([]string{path})
	if len(unread) > 0 {
		return fmt.Errorf("%s %s\n  Give --binary the program, library or kernel that crashed, or a folder of them", unread[0].File, unread[0].Reason)
	}
	for _, file := range files {
		binary, err := symbol.OpenBinary("", file)
		if info, _ := os.Stat(path); err != nil && (info == nil || !info.IsDir()) {
			return fmt.Errorf("%w\n  Give --binary the program, library or kernel that crashed. For a kernel that is vmlinux, not vmlinuz", err)
		} else if err == nil {
			b.given = append(b.given, binary)
		}
	}
	return nil
}

// Given lists what has been given.
func (b *Binaries) Given() []*symbol.Binary { return b.given }

// Close releases the files.
func (b *Binaries) Close() {
	for _, binary := range b.found {
		if binary != nil && !slices.Contains(b.given, binary) {
			binary.Close()
		}
	}
	for _, binary := range b.given {
		binary.Close()
	}
}

// Find gives nil for a module that is not there, or is there only as another build.
func (b *Binaries) Find(module, buildID string) *symbol.Binary {
	const mostFiles = 1024
	b.mutex.Lock()
	defer b.mutex.Unlock()
	key := [2]string{module, buildID}
	if binary, isKnown := b.found[key]; isKnown || len(b.found) >= mostFiles {
		return binary
	}
	if b.found == nil {
		b.found = map[[2]string]*symbol.Binary{}
	}
	b.found[key] = b.search(module, buildID)
	return b.found[key]
}

func (b *Binaries) search(module, buildID string) *symbol.Binary {
	plain := func(path string) string { return strings.ReplaceAll(filepath.Base(path), "-", "_") }
	isNamed := func(binary *symbol.Binary) bool {
		return plain(binary.Path) == plain(module) || module == crash.KernelImage && binary.Section("__ksymtab") != nil && binary.Type != elf.ET_REL
	}
	if at := slices.IndexFunc(b.given, func(g *symbol.Binary) bool {
		return buildID != "" && g.BuildID == buildID || buildID == "" && isNamed(g)
	}); at >= 0 {
		return b.given[at]
	}
	isProgram := len(b.given) == 1 && b.given[0].Type != elf.ET_REL && module != crash.KernelImage && buildID != "" && !strings.Contains(module, ".so") && !strings.Contains(b.given[0].Path, ".so")
	if at := slices.IndexFunc(b.given, func(g *symbol.Binary) bool { return isProgram || isNamed(g) }); at >= 0 {
		b.Warn(fmt.Sprintf("%s is not the build that crashed: its build id is %s, and not %s\n  Give --binary the very file that ran", b.given[at].Path, cmp.Or(b.given[at].BuildID, "missing"), buildID))
	}
	id, _ := hex.DecodeString(buildID) // then it finds nothing
	if len(id) < 2 && b.Root == "" {
		// With no id, a file here may be any other build, so it has to be asked for. A program may have been renamed.
		if len(b.given) == 1 && b.given[0].Type != elf.ET_REL && module != crash.KernelImage && !strings.Contains(filepath.Base(module), ".so") && !strings.HasSuffix(module, ".ko") {
			return b.given[0]
		}
		return nil
	}
	for _, path := range []string{module, symbol.DebugFile(append(id, 0, 0)[:max(2, len(id))])} {
		if binary, err := symbol.OpenBinary(b.Root, map[bool]string{true: "/"}[b.Root != "" && !filepath.IsAbs(path)]+path); err == nil && (buildID == "" || binary.BuildID == buildID) {
			return binary
		} else if err == nil {
			binary.Close()
		}
	}
	return nil
}

// Symbolise gives functions and lines to the frames that lack them.
func (b *Binaries) Symbolise(r crash.Report) crash.Report {
	for _, stack := range []*crash.Stack{&r.Stack, &r.Allocated, &r.Freed} {
		var named crash.Stack
		for i, frame := range *stack {
			named = append(named, b.frames(frame, i > 0 || stack != &r.Stack || r.Registers == nil)...)
		}
		*stack = named
	}
	return r
}

// Locate gives a frame's file, and its address there.
func (b *Binaries) Locate(frame finding.Location) (binary *symbol.Binary, address uint64) {
	if binary = b.Find(frame.Module, frame.BuildID); binary == nil || frame.Offset == 0 && frame.Function == "" {
		return nil, 0
	}
	if frame.Offset == 0 {
		s, exists := binary.Named(cmp.Or(frame.Symbol, frame.Function))
		if !exists || frame.FunctionOffset > s.Size || frame.FunctionOffset == 0 && !strings.HasSuffix(frame.Module, ".ko") && frame.Module != crash.KernelImage {
			return nil, 0
		}
		return binary, s.Address + frame.FunctionOffset
	}
	// gdb and Valgrind print whole addresses, and each always loads a program at the same one.
	for _, base := range []uint64{0, 0x555555554000, 0x108000} {
		if slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Flags&elf.PF_X != 0 && frame.Offset-base-p.Vaddr < p.Memsz }) {
			return binary, frame.Offset - base
		}
	}
	return nil, 0
}

func (b *Binaries) frames(frame finding.Location, isReturn bool) crash.Stack {
	if frame.File != "" || frame.Function != "" && crash.IsSystemModule(frame.Module) {
		return crash.Stack{frame}
	}
	binary, address := b.Locate(frame)
	if binary == nil {
		return crash.Stack{frame}
	}
	// A return address may be the first of another line. The sanitizers have seen to that.
	if isReturn && frame.BuildID == "" {
		address--
	}
	calls := slices.Clone(binary.Frames(address))
	for i := range calls {
		call := frame
		if call.Function, call.File, call.Line, call.Column = calls[i].Function, calls[i].File, calls[i].Line, calls[i].Column; call.File != "" && call.Offset != 0 {
			call.Module, call.BuildID, call.Offset = "", "", 0
		}
		if call.FunctionOffset != 0 && i == len(calls)-1 {
			// Of several symbols at one address, the report has the source's.
			call.Function = cmp.Or(frame.Function, call.Function)
		} else if call.FunctionOffset != 0 {
			call.Symbol = cmp.Or(frame.Symbol, frame.Function)
		}
		calls[i] = call
	}
	if len(calls) == 0 {
		return crash.Stack{frame}
	}
	return calls
}

// OpenDump gives a dump whose reports have their lines, and warns of what it lacks. Its errors follow the file's name.
func (b *Binaries) OpenDump(path string) (*dump.Dump, error) {
	d, err := dump.Open(path, b)
	if err != nil {
		return nil, err
	}
	for _, fault := range d.Faults {
		b.Warn(path + " " + fault)
	}
	for i, r := range d.Reports {
		d.Reports[i] = b.Symbolise(r)
	}
	b.hasReadDump.Store(true)
	return d, nil
}

// HasReadDump reports whether anything may have come from one, and so from other people's data.
func (b *Binaries) HasReadDump() bool { return b.hasReadDump.Load() }
