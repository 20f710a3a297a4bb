package dump

import (
	"cmp"
	"debug/elf"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/symbol"
)

const filesNote, signalNote = 0x46494c45, 0x53494749

// mapping is a part of a file that a program had mapped. Base is where the file's start was.
type mapping struct {
	start, end, base uint64
	path             string
}

type core struct {
	*Dump
	mappings  []mapping
	unwinders map[*symbol.Binary]*symbol.Unwinder
}

func (d *Dump) readCore(c contents) error {
	all, files := threads(c.notes), symbol.ParseNotes(c.notes, "CORE", filesNote)
	if len(all) > 0 && all[0].PC>>63 == 1 || len(all) > 0 && files == nil {
		return errNoInfo
	} else if len(all) == 0 {
		return errors.New("has no threads")
	}
	d.memory = c.memory
	program := core{d, readMappings(files[0]), map[*symbol.Binary]*symbol.Unwinder{}}
	// The kernel writes the thread that failed first.
	d.Frames = program.unwind(all[0])
	var address *uint64
	signal := syscall.Signal(order.Uint16(symbol.ParseNotes(c.notes, "CORE", uint32(elf.NT_PRSTATUS))[0][12:]))
	const byKernelWithoutAddress = 0x80
	if infos := symbol.ParseNotes(c.notes, "CORE", signalNote); infos != nil && len(infos[0]) >= 24 {
		if code := int32(order.Uint32(infos[0][8:])); code > 0 && code != byKernelWithoutAddress {
			address = new(order.Uint64(infos[0][16:]))
		}
	}
	r := crash.OfSignal(cmp.Or(unix.SignalName(signal), "SIGINT"), address, stackOf(d.Frames), all[0].Registers[sp])
	for _, known := range userRegisters() {
		if known.name != "" {
			r.Registers = append(r.Registers, finding.Value{Name: known.name, Value: fmt.Sprintf("%#x", all[0].Registers[known.number])})
		}
	}
	d.Reports = []crash.Report{r}
	return nil
}

// readMappings reads a count, a page size, a start, end and page for each, and then their names.
func readMappings(note []byte) (all []mapping) {
	const headerSize, entrySize = 16, 24
	if len(note) < headerSize || order.Uint64(note) > uint64(len(note)-headerSize)/entrySize {
		return nil
	}
	count, bases := int(order.Uint64(note)), map[string]uint64{}
	for i, path := range strings.SplitN(string(note[headerSize+count*entrySize:]), "\x00", count+1) {
		if i < count {
			entry := note[headerSize+i*entrySize:]
			if path = strings.TrimSuffix(path, " (deleted)"); order.Uint64(entry[16:]) == 0 {
				bases[path] = order.Uint64(entry)
			}
			all = append(all, mapping{order.Uint64(entry), order.Uint64(entry[8:]), bases[path], path})
		}
	}
	return all
}

// identify reads a module's build id and its first address from its first page, which the kernel puts in a core.
func (c core) identify(m mapping) (buildID string, first uint64) {
	const headersAt, countAt, headerSize, buildIDNote, mostHeaders = 32, 56, 56, 3, 64
	isFirst := true
	for i := range min(number(c.memory, m.base+countAt, 2), mostHeaders) {
		header := m.base + word(c.memory, m.base+headersAt) + i*headerSize
		switch address := word(c.memory, header+16); elf.ProgType(number(c.memory, header, 4)) {
		case elf.PT_LOAD:
			if isFirst {
				first, isFirst = address&^(pageSize-1), false
			}
		case elf.PT_NOTE:
			notes := make([]byte, min(word(c.memory, header+32), pageSize))
			if c.memory.read(m.base+address-first, notes) {
				for _, id := range symbol.ParseNotes(notes, "GNU", buildIDNote) {
					buildID = hex.EncodeToString(id)
				}
			}
		default:
		}
	}
	return buildID, first
}

func (c core) note(fault string) {
	if !slices.Contains(c.Faults, fault) {
		c.Faults = append(c.Faults, fault)
	}
}

func (c core) unwind(f Frame) (frames []Frame) {
	const deepest = 256
	read := func(address uint64) (uint64, bool) {
		return word(c.memory, address), c.memory.read(address, make([]byte, 8))
	}
	for goesOn := true; goesOn && len(frames) < deepest; {
		at := slices.IndexFunc(c.mappings, func(m mapping) bool { return m.start <= f.PC && f.PC < m.end })
		r := symbol.Registers{IP: f.PC, SP: f.Registers[sp], BP: f.Registers[bp]}
		if at < 0 {
			// A call through a bad pointer has left its return address on the stack.
			r, goesOn = symbol.Registers{IP: word(c.memory, r.SP), SP: r.SP + 8, BP: r.BP}, len(frames) == 0
		} else {
			r, goesOn = c.step(&f, c.mappings[at], r, read)
		}
		if f.CFA = r.SP; at >= 0 {
			frames = append(frames, f)
		} else if len(frames) == 0 && f.IsReturn {
			break
		}
		f = Frame{PC: r.IP, Registers: map[uint64]uint64{sp: r.SP, bp: r.BP}, IsReturn: true}
	}
	return frames
}

// step gives a frame its place, and gives its caller.
func (c core) step(f *Frame, m mapping, r symbol.Registers, read func(uint64) (uint64, bool)) (symbol.Registers, bool) {
	buildID, first := c.identify(m)
	if f.Location = (finding.Location{Module: m.path, BuildID: buildID, Offset: f.PC - m.base + first}); f.IsReturn {
		f.Offset--
	}
	if buildID == "" {
		c.note(fmt.Sprintf("has no build id for %s, so it cannot be told whether a file is the one that ran", m.path))
	}
	binary := c.files.Find(m.path, buildID)
	if binary == nil {
		c.note(fmt.Sprintf("needs %s, with the build id %s\n  Give it with --binary, or the root of its machine with --sysroot", m.path, cmp.Or(buildID, "that it had")))
		return r, false
	}
	if c.unwinders[binary] == nil {
		c.unwinders[binary] = symbol.NewUnwinder(binary.File)
	}
	if s, isNamed := binary.At(f.Offset); isNamed && crash.IsSystemModule(m.path) {
		f.Function = s.Name
	}
	return c.unwinders[binary].Caller(f.Offset, r, read)
}
