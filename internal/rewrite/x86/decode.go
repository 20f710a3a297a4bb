package x86

import (
	"math"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// Decoder is for one goroutine.
type Decoder struct {
	*Library
	raw      rawInstruction
	operands [mostOperands]rawOperand
	text     [256]byte
}

// Decoder makes a decoder.
func (l *Library) Decoder() *Decoder { return &Decoder{Library: l} }

func succeeded(status, _, _ uintptr) bool { return int32(status) >= 0 }

// Decode reads the instruction that code starts with. One that is Invalid has a Length all the same.
func (d *Decoder) Decode(code []byte, address uint64) Inst {
	raw := &d.raw
	// Two zeros are an add that no compiler writes.
	if len(code) == 0 || len(code) > 1 && code[0]|code[1] == 0 || !succeeded(purego.SyscallN(d.decodeInstruction,
		uintptr(unsafe.Pointer(&d.decoder)), 0, uintptr(unsafe.Pointer(&code[0])), uintptr(len(code)), uintptr(unsafe.Pointer(raw)))) {
		return Inst{Address: address, Length: 1, Flow: Invalid}
	}
	m, immediate := d.mnemonics[raw.mnemonic], raw.immediates[0]
	in := Inst{Address: address, Length: raw.length, Flow: m.flow, Traits: m.traits}
	switch {
	case immediate.isRelative:
		in.Target, in.Field, in.Flow = in.End()+uint64(immediate.value), immediate.at, directly(m.flow)
	case raw.attributes&attributeRelative != 0 && m.name == "lea":
		in.Target, in.Field, in.Traits = in.End()+uint64(raw.displacement), raw.dispAt, TakesAddress
	case raw.attributes&attributeRelative != 0:
		in.Target, in.Field, in.Traits = in.End()+uint64(raw.displacement), raw.dispAt, in.Traits|TouchesMemory
	case raw.displacementBits >= 32 && raw.displacement > 0 && raw.displacement <= math.MaxUint32:
		in.Constant = uint32(raw.displacement)
	}
	if !immediate.isRelative && (immediate.bits == 32 || immediate.bits == 64 && uint64(immediate.value) <= math.MaxUint32) {
		in.Constant = uint32(immediate.value)
	} else {
		in.Traits &^= Compares
	}
	if raw.testedFlags != nil && *raw.testedFlags&flagsOfInc != 0 {
		in.Traits |= ReadsFlags
	}
	if raw.attributes&attributePrivileged != 0 && in.Flow != Trap || raw.branchType == branchFar || immediate.isRelative && immediate.bits == 16 {
		in.Flow = Invalid
	}
	return in
}

// directly is the flow of an instruction that names its target.
func directly(f Flow) Flow {
	switch f {
	case IndirectJump:
		return Jump
	case IndirectCall:
		return Call
	}
	return Branch
}

func (d *Decoder) decodeOperands(code []byte) bool {
	return len(code) > 0 && succeeded(purego.SyscallN(d.decodeFull, uintptr(unsafe.Pointer(&d.decoder)), uintptr(unsafe.Pointer(&code[0])),
		uintptr(len(code)), uintptr(unsafe.Pointer(&d.raw)), uintptr(unsafe.Pointer(&d.operands))))
}

// Operation reads an instruction's operands, which takes longer than Decode.
func (d *Decoder) Operation(code []byte, address uint64) (o Operation) {
	if !d.decodeOperands(code) {
		return o
	}
	o.Name = d.mnemonics[d.raw.mnemonic].name
	for i := range d.operands[:d.raw.operands] {
		raw := &d.operands[i]
		operand := d.operand(raw, address+uint64(d.raw.length))
		if operand.Kind == InRegister && raw.actions&actionsThatWrite != 0 {
			o.written |= 1 << operand.Base
		}
		if i < len(o.Operands) {
			o.Operands[i] = operand
		}
	}
	return o
}

func (d *Decoder) operand(raw *rawOperand, next uint64) Operand {
	o := Operand{Base: NoRegister, Index: NoRegister, Bits: raw.bits}
	switch {
	case raw.kind == operandRegister && d.registers[raw.register] != NoRegister:
		o.Kind, o.Base = InRegister, d.registers[raw.register]
	case raw.kind == operandImmediate:
		o.Kind, o.Value = Immediate, int64(raw.index)<<32|int64(raw.base)
	case raw.kind == operandMemory:
		o.Kind, o.Base, o.Index, o.Scale, o.Value = InMemory, d.registers[raw.base], d.registers[raw.index], raw.scale, raw.displacement
		if raw.base == d.rip {
			o.Value += int64(next)
		}
	}
	return o
}

// Text gives an instruction in Intel's syntax, and its length.
func (d *Decoder) Text(code []byte, address uint64) (string, int) {
	if !d.decodeOperands(code) || !succeeded(purego.SyscallN(d.format, uintptr(unsafe.Pointer(&d.formatter)), uintptr(unsafe.Pointer(&d.raw)),
		uintptr(unsafe.Pointer(&d.operands)), uintptr(d.raw.shownOperands), uintptr(unsafe.Pointer(&d.text)), uintptr(len(d.text)), uintptr(address), 0)) {
		return "(bad)", 1
	}
	return unix.ByteSliceToString(d.text[:]), int(d.raw.length)
}
