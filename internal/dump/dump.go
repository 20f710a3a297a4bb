// Package dump reads the memory of a kernel or a program that has crashed: kdump's vmcores, and core files.
//
// A dump gives its own crash report, from the kernel's log or from the signal and the stacks. With the files that
// crashed it also gives variables, and what slub knows of a block.
package dump

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/zstd"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/symbol"
)

// Files finds the programs, libraries, kernels and modules that a dump speaks of.
type Files interface {
	// Find gives nil for what is not there.
	Find(module, buildID string) *symbol.Binary
	// Locate gives a frame's file, and its address there.
	Locate(frame finding.Location) (*symbol.Binary, uint64)
}

// Dump is for one goroutine.
type Dump struct {
	// Reports are a kernel's in the order of its log. The last is the one that it stopped for.
	Reports []crash.Report
	// Frames are those of the last report's stack, if that could be unwound.
	Frames []Frame
	// Faults says what is missing from the dump, or does not fit it.
	Faults []string

	file   *os.File
	files  Files
	memory space
	// kernel is nil for a program's.
	kernel *kernel
}

// Frame is a call with the registers that are known in it, by DWARF's numbers.
type Frame struct {
	finding.Location
	PC        uint64
	Registers map[uint64]uint64
	// CFA is the caller's stack pointer, and IsReturn says that PC follows a call.
	CFA      uint64
	IsReturn bool
}

// space is memory, at physical or at virtual addresses.
type space interface {
	read(address uint64, into []byte) bool
}

const pageSize = 4096

var order = binary.LittleEndian

// number reads a little-endian one of some bytes. It is 0 where there is no memory.
func number(s space, address uint64, size int) uint64 {
	var content [8]byte
	if !s.read(address, content[:size]) {
		return 0
	}
	return order.Uint64(content[:])
}

func word(s space, address uint64) uint64 { return number(s, address, 8) }

func text(s space, address uint64, longest int) string {
	var content []byte
	for len(content) < longest {
		c := byte(number(s, address+uint64(len(content)), 1))
		if c == 0 {
			break
		}
		content = append(content, c)
	}
	return string(content)
}

// The marks at the start of a file.
const kdumpMark, flatMark, zstdMark = "KDUMP   ", "makedumpfile", "\x28\xb5\x2f\xfd"

func isCore(start []byte) bool {
	return len(start) >= 18 && bytes.HasPrefix(start, []byte(elf.ELFMAG)) && elf.Type(order.Uint16(start[16:])) == elf.ET_CORE
}

// Is reports whether a file starts as a dump does.
func Is(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 32)
	_, _ = file.ReadAt(start, 0) // then it has no mark
	if bytes.HasPrefix(start, []byte(zstdMark)) {
		content, _ := zstd.NewReader(file, zstd.WithDecoderConcurrency(1)) // the option is valid
		defer content.Close()
		_, _ = io.ReadFull(content, start)
	}
	return isCore(start) || bytes.HasPrefix(start, []byte(kdumpMark)) || bytes.HasPrefix(start, []byte(flatMark))
}

// Open reads a dump's reports. Its errors follow the file's name.
func Open(path string, files Files) (d *Dump, err error) {
	d = &Dump{files: files}
	if d.file, err = os.Open(path); err != nil {
		return nil, fmt.Errorf("cannot be read: %w", errors.Unwrap(err))
	}
	if err = d.decompress(); err == nil {
		info, _ := d.file.Stat() // it is open
		err = d.read(io.NewSectionReader(d.file, 0, info.Size()))
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// Close releases the file.
func (d *Dump) Close() { d.file.Close() }

// decompress makes a copy that has no name, and so goes with this process.
func (d *Dump) decompress() error {
	const largest = 256 << 30
	start := make([]byte, len(zstdMark))
	if _, _ = d.file.ReadAt(start, 0); string(start) != zstdMark {
		return nil
	}
	plain, err := os.CreateTemp("", "memward-dump-")
	if err != nil {
		return fmt.Errorf("cannot be unpacked: %w", err)
	}
	packed := d.file
	defer packed.Close()
	d.file, err = plain, os.Remove(plain.Name())
	content, _ := zstd.NewReader(packed) // it has no options
	defer content.Close()
	if _, failure := io.Copy(plain, io.LimitReader(content, largest)); failure != nil && !errors.Is(failure, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("cannot be unpacked: %w\n  It needs as much room in TMPDIR as it has bytes when unpacked", failure)
	}
	return err
}

func (d *Dump) read(file *io.SectionReader) error {
	start := make([]byte, 32)
	if _, _ = file.ReadAt(start, 0); bytes.HasPrefix(start, []byte(flatMark)) {
		file = unflatten(file)
		_, _ = file.ReadAt(start, 0) // then it is no dump
	}
	var c contents
	var err error
	switch {
	case isCore(start):
		c, err = readELF(file)
	case bytes.HasPrefix(start, []byte(kdumpMark)):
		c, err = readCompressed(file)
	default:
		return errors.New("is neither a core file nor a vmcore")
	}
	if err != nil {
		return err
	}
	if c.isCutOff {
		d.Faults = append(d.Faults, "is cut off, so some of its memory is missing")
	}
	if c.info != nil {
		err = d.readKernel(c)
	} else {
		err = d.readCore(c)
	}
	if err != nil && c.isCutOff {
		return fmt.Errorf("is cut off, and %w", err)
	}
	return err
}

// userRegisters has the names of the kernel's pt_regs in order, with DWARF's numbers.
func userRegisters() []register {
	return []register{{"r15", 15}, {"r14", 14}, {"r13", 13}, {"r12", 12}, {"rbp", bp}, {"rbx", 3}, {"r11", 11}, {"r10", 10}, {"r9", 9}, {"r8", 8},
		{"rax", 0}, {"rcx", 2}, {"rdx", 1}, {"rsi", 4}, {"rdi", 5}, {}, {"rip", ip}, {}, {}, {"rsp", sp}}
}

type register struct {
	name   string
	number uint64
}

const bp, sp, ip, registersSize = 6, 7, 16, 21 * 8

func frameOf(registers []byte) Frame {
	f := Frame{Registers: map[uint64]uint64{}}
	for i, r := range userRegisters() {
		if r.name != "" {
			f.Registers[r.number] = order.Uint64(registers[8*i:])
		}
	}
	f.PC = f.Registers[ip]
	return f
}

// threads gives the innermost frame of each thread or CPU.
func threads(notes []byte) (all []Frame) {
	const registersAt = 112
	for _, status := range symbol.ParseNotes(notes, "CORE", uint32(elf.NT_PRSTATUS)) {
		if len(status) >= registersAt+registersSize {
			all = append(all, frameOf(status[registersAt:]))
		}
	}
	return all
}

func stackOf(frames []Frame) (s crash.Stack) {
	for _, f := range frames {
		s = append(s, f.Location)
	}
	return s
}
