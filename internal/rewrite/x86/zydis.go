package x86

import (
	"fmt"
	"strings"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// These mirror Zydis's headers, and are the same in 4.0 and 4.1. Mnemonics and registers are not, and go by name.
const (
	modeLong64, stackWidth64                            = 0, 2
	styleIntel                                          = 1
	propAddressPadding, propDispPadding, propImmPadding = 9, 13, 16
	propHexUppercase                                    = 24
	attributeRelative, attributePrivileged              = 0x80, 0x100
	operandRegister, operandMemory, operandImmediate    = 1, 2, 4
	actionsThatWrite                                    = 2 | 8
	branchFar                                           = 3
	mostOperands                                        = 10
	flagsOfInc                                          = 0x8d4
)

type rawInstruction struct {
	_                        uint32
	mnemonic                 uint32
	length                   uint8
	_                        [14]byte
	addressWidth             uint8
	operands, shownOperands  uint8
	attributes               uint64
	testedFlags              *uint32
	_                        [56]byte
	branchType               uint32
	_                        [156]byte
	displacement             int64
	displacementBits, dispAt uint8
	immediates               [2]struct {
		_, isRelative bool
		value         int64
		bits, at      uint8
	}
}

type rawOperand struct {
	_                    [8]byte
	actions              uint8
	_                    [7]byte
	bits                 uint16
	_                    [14]byte
	kind, _, register, _ uint32
	// An immediate's value lies over these two.
	base, index  uint32
	scale        uint8
	_            [15]byte
	displacement int64
}

type mnemonic struct {
	name   string
	flow   Flow
	traits Trait
}

// Library is Zydis, loaded into this process. It is safe for concurrent use.
type Library struct {
	decodeInstruction, decodeFull, format uintptr
	decoder                               [8]uint64
	formatter                             [128]uint64
	mnemonics                             []mnemonic
	registers                             []Register
	rip                                   uint32
}

// Open loads Zydis. It stays loaded.
func Open() (*Library, error) {
	handle, err := purego.Dlopen("libZydis.so.4.1", purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		handle, err = purego.Dlopen("libZydis.so.4.0", purego.RTLD_NOW|purego.RTLD_LOCAL)
	}
	var f [9]uintptr
	for i, name := range []string{"DecoderDecodeInstruction", "DecoderDecodeFull", "FormatterFormatInstruction",
		"DecoderInit", "FormatterInit", "FormatterSetProperty", "MnemonicGetString", "RegisterGetString", "RegisterGetLargestEnclosing"} {
		if err == nil {
			f[i], err = purego.Dlsym(handle, "Zydis"+name)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot load Zydis 4, which decodes machine code: %w\n"+
			"  Install it: 'sudo apt install libzydis-dev' or 'sudo dnf install zydis'", err)
	}
	l := &Library{decodeInstruction: f[0], decodeFull: f[1], format: f[2]}
	purego.SyscallN(f[3], uintptr(unsafe.Pointer(&l.decoder)), modeLong64, stackWidth64)
	purego.SyscallN(f[4], uintptr(unsafe.Pointer(&l.formatter)), styleIntel)
	for _, off := range []uintptr{propAddressPadding, propDispPadding, propImmPadding, propHexUppercase} {
		purego.SyscallN(f[5], uintptr(unsafe.Pointer(&l.formatter)), off, 0)
	}
	for _, name := range names(f[6]) {
		l.mnemonics = append(l.mnemonics, classify(name))
	}
	l.numberRegisters(names(f[7]), f[8])
	return l, nil
}

// names lists the values of one of Zydis's enumerations.
func names(nameOf uintptr) (all []string) {
	for {
		text, _, _ := purego.SyscallN(nameOf, uintptr(len(all)))
		if text == 0 {
			return all
		}
		all = append(all, unix.BytePtrToString(*(**byte)(unsafe.Pointer(&text))))
	}
}

func (l *Library) numberRegisters(names []string, largestEnclosing uintptr) {
	general := map[string]Register{}
	for number, name := range RegisterNames() {
		general[name] = Register(number)
	}
	for id, name := range names {
		whole, _, _ := purego.SyscallN(largestEnclosing, modeLong64, uintptr(id))
		number, isGeneral := general[names[uint32(whole)]]
		if !isGeneral {
			number = NoRegister
		}
		if l.registers = append(l.registers, number); name == "rip" {
			l.rip = uint32(id)
		}
	}
}

func classify(name string) mnemonic {
	m := mnemonic{name: name}
	switch name {
	case "jmp":
		m.flow = IndirectJump
	case "call":
		m.flow = IndirectCall
	case "ret":
		m.flow = Return
	case "syscall", "sysenter", "int":
		m.flow = Interrupt
	case "int3":
		m.flow, m.traits = Interrupt, Padding
	case "ud0", "ud1", "ud2", "hlt":
		m.flow = Trap
	case "in", "out", "insb", "insw", "insd", "outsb", "outsw", "outsd", "iret", "iretd", "iretq", "int1", "cli", "sti":
		m.flow = Invalid
	case "nop":
		m.traits = Padding
	case "endbr64":
		m.traits = Landing
	case "cmp":
		m.traits = SetsFlags | Compares
	case "add", "sub", "test", "and", "or", "xor", "neg", "inc", "dec", "comiss", "comisd", "ucomiss", "ucomisd":
		m.traits = SetsFlags
	}
	return m
}

// RegisterNames gives those of the general registers, by Register.
func RegisterNames() []string {
	return strings.Fields("rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15")
}
