// Package stacks knows the modules of watched processes, and turns copies of their stacks into calls and source lines.
package stacks

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/memward/memward/internal/symbol"
	"github.com/memward/memward/internal/watch/event"
	"github.com/memward/memward/internal/watch/process"
)

// Module is a file of code. It stays open, so it outlasts its processes and their namespaces.
type Module struct {
	event.Module
	// Probes are those of the provider otel_memory.
	Probes []Probe
	// IsRuntime says that it is memward's preloaded library.
	IsRuntime bool

	isProgram bool
	file      *os.File
	writtenAt time.Time
	elf       *elf.File
	unwinder  *symbol.Unwinder
	symbols   *symbols
}

// Probe is a USDT probe. Offset and Semaphore, which may be 0, are places in the file.
type Probe struct {
	Name, Arguments   string
	Offset, Semaphore uint64
}

// NewModule takes over a file.
func NewModule(file *os.File, path string) (*Module, error) {
	parsed, err := elf.NewFile(file)
	if err != nil || parsed.Machine != elf.EM_X86_64 || parsed.Class != elf.ELFCLASS64 {
		file.Close()
		return nil, fmt.Errorf("%s is not a program for x86-64", path)
	}
	flags, _ := parsed.DynValue(elf.DT_FLAGS_1) // it may have no dynamic section
	m := &Module{file: file, elf: parsed, isProgram: parsed.Type == elf.ET_EXEC || len(flags) > 0 && elf.DynFlag1(flags[0])&elf.DF_1_PIE != 0}
	m.Module = event.Module{Path: path, BuildID: fmt.Sprintf("%x", symbol.BuildID(parsed)), Source: fmt.Sprint("/proc/self/fd/", file.Fd())}
	m.writtenAt = m.modified()
	const probeNote = 3
	for _, note := range symbol.Notes(parsed, "stapsdt", probeNote) {
		m.addProbe(note)
	}
	return m, nil
}

// Close releases the file.
func (m *Module) Close() { m.file.Close() }

func (m *Module) modified() (when time.Time) {
	if info, err := m.file.Stat(); err == nil {
		when = info.ModTime()
	}
	return when
}

// wasOverwritten reports whether another build has been copied over it, which keeps the inode.
func (m *Module) wasOverwritten() bool { return !m.modified().Equal(m.writtenAt) }

func (m *Module) addProbe(note []byte) {
	var header struct{ Address, Base, Semaphore uint64 }
	size, err := binary.Decode(note, binary.LittleEndian, &header)
	words := strings.Split(string(bytes.TrimSuffix(note[size:], []byte{0})), "\x00")
	if err != nil || len(words) != 3 {
		return
	}
	m.IsRuntime = m.IsRuntime || words[0] == "memward" && words[1] == "runtime"
	// A tool that has moved the file's addresses has left the note's as they were.
	if base := m.elf.Section(".stapsdt.base"); base != nil && header.Base != 0 {
		header.Address += base.Addr - header.Base
	}
	if probe := (Probe{Name: words[1], Arguments: words[2], Offset: m.offsetOf(header.Address)}); words[0] == "otel_memory" && probe.Offset != 0 {
		if header.Semaphore != 0 {
			probe.Semaphore = m.offsetOf(header.Semaphore)
		}
		m.Probes = append(m.Probes, probe)
	}
}

// offsetOf is 0 for an address that is not in the file.
func (m *Module) offsetOf(address uint64) uint64 {
	for _, p := range m.elf.Progs {
		if p.Type == elf.PT_LOAD && address-p.Vaddr < p.Filesz {
			return address - p.Vaddr + p.Off
		}
	}
	return 0
}

// bias is what the loader has added to the addresses in a mapping of its code.
func (m *Module) bias(code process.Mapping) uint64 {
	for _, p := range m.elf.Progs {
		if p.Type == elf.PT_LOAD && p.Flags&elf.PF_X != 0 && p.Off < code.Offset+code.End-code.Start && code.Offset < p.Off+p.Filesz {
			return code.Start - code.Offset + p.Off - p.Vaddr
		}
	}
	return code.Start - code.Offset
}

// IsStatic reports whether it is a program that loads no library.
func (m *Module) IsStatic() bool {
	return m.isProgram && !slices.ContainsFunc(m.elf.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
}

// IsProgram reports whether it is no library.
func (m *Module) IsProgram() bool { return m.isProgram }
