package symbol

import (
	"debug/elf"
	"encoding/binary"

	"github.com/go-delve/delve/pkg/dwarf/frame"
)

// DWARF's numbers for rbp and rsp.
const framePointer, stackPointer = 6, 7

// Registers are those that unwinding needs.
type Registers struct{ IP, SP, BP uint64 }

// Unwinder finds callers by a module's .eh_frame, and so needs no frame pointers. It is for one goroutine.
type Unwinder struct {
	entries frame.FrameDescriptionEntries
	known   map[uint64]rule
}

// rule gives the caller's stack pointer as a register plus an offset, and from that where two values are saved.
type rule struct {
	offset, returnAt, savedBPAt int64
	isFromBP, isLast            bool
}

// NewUnwinder falls back on frame pointers for code that has no entry.
func NewUnwinder(module *elf.File) *Unwinder {
	u := &Unwinder{known: map[uint64]rule{}}
	if section := module.Section(".eh_frame"); section != nil {
		defer func() { _ = recover() }() // delve panics on some damaged tables
		if data, err := section.Data(); err == nil {
			entries, _ := frame.Parse(data, binary.LittleEndian, 0, 8, section.Addr)
			// Only Append sorts them, as look-ups need.
			u.entries = u.entries.Append(entries)
		}
	}
	return u
}

// Caller gives the registers of the frame outside one that is at an address of the module. read gives a word of the stack.
func (u *Unwinder) Caller(address uint64, r Registers, read func(uint64) (uint64, bool)) (caller Registers, exists bool) {
	how, isKnown := u.known[address]
	if !isKnown {
		how = u.ruleAt(address)
		u.known[address] = how
	}
	if caller = (Registers{SP: r.SP + uint64(how.offset), BP: r.BP}); how.isFromBP {
		caller.SP = r.BP + uint64(how.offset)
	}
	if how.savedBPAt != 0 {
		caller.BP, _ = read(caller.SP + uint64(how.savedBPAt)) // few frames will need it
	}
	caller.IP, exists = read(caller.SP + uint64(how.returnAt))
	return caller, exists && !how.isLast && caller.SP > r.SP
}

func (u *Unwinder) ruleAt(address uint64) (how rule) {
	byFramePointer := rule{offset: 16, returnAt: -8, savedBPAt: -16, isFromBP: true}
	entry, err := u.entries.FDEForPC(address)
	if err != nil {
		return byFramePointer
	}
	how.isLast = true
	defer func() { _ = recover() }() // as above
	state, err := entry.EstablishFrame(address)
	if err != nil || state.Regs[state.RetAddrReg].Rule != frame.RuleOffset {
		return how
	}
	// A function that aligns its stack has an expression here, and keeps a copy of its return address above its frame.
	if state.CFA.Rule != frame.RuleCFA || state.CFA.Reg != stackPointer && state.CFA.Reg != framePointer {
		return byFramePointer
	}
	how = rule{offset: state.CFA.Offset, returnAt: state.Regs[state.RetAddrReg].Offset, isFromBP: state.CFA.Reg == framePointer}
	if saved := state.Regs[framePointer]; saved.Rule == frame.RuleOffset {
		how.savedBPAt = saved.Offset
	}
	return how
}
