package dump

import (
	"slices"
	"sort"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/finding"
)

// orcTable is the kernel's way to unwind, as arch/x86/include/asm/orc_types.h has it up to Linux 6.18: sorted, relative
// addresses, and an entry for each.
type orcTable struct{ addresses, entries, count uint64 }

// The registers that an entry counts from, and the kinds of frame.
const (
	fromCaller, fromDX, fromDI, fromBP, fromSP, fromR10, fromR13, throughBP, throughSP = 1, 2, 3, 4, 5, 6, 7, 8, 9
	calls, savesRegisters, savesSome                                                   = 0, 1, 2
)

type orcEntry struct {
	spOffset, bpOffset     uint64
	spFrom, bpFrom, sortOf uint64
}

func (k *kernel) orcAt(t orcTable, address uint64) (orcEntry, bool) {
	const entrySize = 6
	at := uint64(sort.Search(int(min(t.count, 1<<26)), func(i int) bool {
		place := t.addresses + 4*uint64(i)
		return place+uint64(int32(number(k, place, 4))) > address
	}))
	raw := number(k, t.entries+(at-1)*entrySize, entrySize)
	e := orcEntry{uint64(int16(raw)), uint64(int16(raw >> 16)), raw >> 32 & 15, raw >> 36 & 15, raw >> 40 & 3}
	// Linux 6.4 put two more kinds first, and gave the tables a header.
	if k.address("__start_orc_header") != 0 {
		e.sortOf = raw>>40&7 - 2
	}
	return e, at > 0 && e.spFrom != 0 && e.sortOf <= savesSome
}

func (k *kernel) unwind(f Frame) (frames []Frame) {
	const deepest = 128
	start := k.address("__start_orc_unwind_ip")
	own := orcTable{start, k.address("__start_orc_unwind"), (k.address("__stop_orc_unwind_ip") - start) / 4}
	for goesOn := true; goesOn && len(frames) < deepest; {
		place, m, isKnown := k.place(f.PC, f.IsReturn)
		table, inside := own, f.PC
		if m != nil {
			table = m.orc
		}
		if f.IsReturn {
			inside--
		}
		e, hasEntry := k.orcAt(table, inside)
		// A call through a null pointer has only pushed its return address.
		if f.PC == 0 && !f.IsReturn {
			e, hasEntry = orcEntry{spOffset: 8, spFrom: fromSP}, true
		} else if !isKnown {
			break
		}
		var caller Frame
		if caller, goesOn = k.caller(&f, e); isKnown {
			f.Location = place
			frames = append(frames, f)
		}
		f, goesOn = caller, goesOn && hasEntry
	}
	return frames
}

func (k *kernel) caller(f *Frame, e orcEntry) (caller Frame, exists bool) {
	base, isKnown := f.Registers[map[uint64]uint64{fromDX: 1, fromDI: 5, fromBP: bp, throughBP: bp, fromSP: sp, throughSP: sp, fromR10: 10, fromR13: 13}[e.spFrom]]
	switch f.CFA = base; e.spFrom {
	case fromBP, fromSP:
		f.CFA += e.spOffset
	case throughSP:
		f.CFA = word(k, base) + e.spOffset
	case throughBP:
		f.CFA = word(k, base+e.spOffset)
	}
	switch registers := make([]byte, registersSize); e.sortOf {
	case calls:
		caller = Frame{PC: word(k, f.CFA-8), Registers: map[uint64]uint64{sp: f.CFA, bp: f.Registers[bp]}, IsReturn: true}
	case savesRegisters:
		isKnown = isKnown && k.read(f.CFA, registers)
		caller = frameOf(registers)
	default:
		caller = Frame{PC: word(k, f.CFA), Registers: map[uint64]uint64{sp: word(k, f.CFA+24), bp: f.Registers[bp]}}
	}
	switch e.bpFrom {
	case fromCaller:
		caller.Registers[bp] = word(k, f.CFA+e.bpOffset)
	case fromBP:
		caller.Registers[bp] = word(k, f.Registers[bp]+e.bpOffset)
	}
	return caller, isKnown
}

// unwindKernel gives the last report the stack of the CPU that it is of. That has no guesses, and the registers of each frame.
func (d *Dump) unwindKernel(cpus []Frame) {
	for _, cpu := range cpus {
		frames := d.kernel.unwind(cpu)
		if len(d.Reports) == 0 {
			break
		}
		r := &d.Reports[len(d.Reports)-1]
		at := slices.IndexFunc(frames, func(f Frame) bool {
			return len(r.Stack) > 0 && f.Function == r.Stack[0].Function && f.FunctionOffset == r.Stack[0].FunctionOffset
		})
		// The report's own frames, from dump_stack on, have returned by now.
		if blamed := r.Blamed(); at < 0 {
			at = slices.IndexFunc(frames, func(f Frame) bool {
				return len(blamed) == 0 && f.Function == "panic" || len(blamed) > 0 && f.Function == blamed[0].Function && f.FunctionOffset == blamed[0].FunctionOffset
			})
			if at >= 0 && len(blamed) > 0 {
				d.Frames = frames[at:]
				return
			}
		}
		if at >= 0 {
			d.Frames, r.Stack = frames[at:], stackOf(frames[at:])
			return
		}
	}
	if len(d.Reports) == 0 && len(cpus) > 0 {
		d.Frames = d.kernel.unwind(cpus[0])
		d.Reports = []crash.Report{{Tool: "linux", Kind: finding.Hang, What: "the log has no report, and the first CPU was here", Stack: stackOf(d.Frames), Kernel: d.kernel.info["OSRELEASE"]}}
	}
}
