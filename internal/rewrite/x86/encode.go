package x86

import "encoding/binary"

// The lengths of what is encoded here.
const (
	ShortJumpLength, JumpLength = 2, 5
	MarkLength, CountLength     = 7, 6
	JumpUnlessHoldsLength       = 20
)

// The first bytes of the jumps, and int3.
const ShortJumpOpcode, JumpOpcode, Filler = 0xeb, 0xe9, 0xcc

// Code is instructions that are being written at an address.
type Code struct {
	Start uint64
	Bytes []byte
}

// Here is where the next instruction goes.
func (c *Code) Here() uint64 { return c.Start + uint64(len(c.Bytes)) }

// relative adds an opcode, the distance to a target, and any immediate.
func (c *Code) relative(opcode []byte, target uint64, immediate ...byte) {
	end := c.Here() + uint64(len(opcode)+4+len(immediate))
	c.Bytes = append(binary.LittleEndian.AppendUint32(append(c.Bytes, opcode...), uint32(target-end)), immediate...)
}

// IsNear reports whether a two-byte jump reaches a target.
func IsNear(from, target uint64) bool {
	distance := int64(target - from - ShortJumpLength)
	return distance == int64(int8(distance))
}

// Jump adds a jump of five bytes.
func (c *Code) Jump(target uint64) { c.relative([]byte{JumpOpcode}, target) }

// ShortJump adds a jump of two bytes.
func (c *Code) ShortJump(target uint64) {
	c.Bytes = append(c.Bytes, ShortJumpOpcode, byte(target-c.Here()-ShortJumpLength))
}

// Mark makes a byte even, by storing the stack pointer's lowest. It changes no register, flag or stack.
// To store a constant would take the processor two operations, not one.
func (c *Code) Mark(address uint64) { c.relative([]byte{0x40, 0x88, 0x25}, address) }

// SetOne sets a byte to 1. It is as long as Mark, and as harmless.
func (c *Code) SetOne(address uint64) { c.relative([]byte{0xc6, 0x05}, address, 1) }

// JumpUnlessHolds jumps to a target unless the word at slot is an address. It changes r11 and the flags, as a call through
// the loader may.
func (c *Code) JumpUnlessHolds(slot, address, target uint64) {
	c.relative([]byte{0x4c, 0x8d, 0x1d}, address)
	c.relative([]byte{0x4c, 0x3b, 0x1d}, slot)
	c.relative([]byte{0x0f, 0x85}, target)
}

// Count raises a byte. It changes the flags.
func (c *Code) Count(address uint64) { c.relative([]byte{0xfe, 0x05}, address) }

// Pad adds so many bytes that do nothing.
func (c *Code) Pad(length int) {
	nops := [...]string{"", "\x90", "\x66\x90", "\x0f\x1f\x00", "\x0f\x1f\x40\x00", "\x0f\x1f\x44\x00\x00", "\x66\x0f\x1f\x44\x00\x00",
		"\x0f\x1f\x80\x00\x00\x00\x00", "\x0f\x1f\x84\x00\x00\x00\x00\x00"}
	for length > 0 {
		nop := nops[min(length, len(nops)-1)]
		c.Bytes, length = append(c.Bytes, nop...), length-len(nop)
	}
}

// condition gives a plain conditional jump's. loop, jrcxz and xbegin have none.
func condition(in Inst, original []byte) (code byte, isPlain bool) {
	opcode := original[in.Field-1]
	return opcode & 0xf, opcode&0xf0 == 0x70 || opcode&0xf0 == 0x80
}

// CanBeShort reports whether an instruction has a form of two bytes, for a target that is near.
func CanBeShort(in Inst, original []byte) bool {
	if in.Flow != Branch {
		return in.Flow == Jump
	}
	_, isPlain := condition(in, original)
	return isPlain
}

// JumpAt is a jump that the original does not have, for Move.
func JumpAt(address, target uint64) *Inst { return &Inst{Address: address, Target: target, Flow: Jump} }

// Move adds an instruction that was elsewhere. If it has a Target, that becomes target.
func (c *Code) Move(in Inst, original []byte, target uint64, short bool) {
	original = original[:in.Length]
	switch {
	case in.Flow == Jump && short:
		c.ShortJump(target)
	case in.Flow == Jump:
		c.Jump(target)
	case in.Field == 0:
		c.Bytes = append(c.Bytes, original...)
	case in.Flow == Branch:
		c.moveBranch(in, original, target, short)
	default:
		c.relative(original[:in.Field], target, original[in.Field+4:]...)
	}
}

func (c *Code) moveBranch(in Inst, original []byte, target uint64, short bool) {
	switch code, isPlain := condition(in, original); {
	case short:
		c.Bytes = append(c.Bytes, 0x70|code, byte(target-c.Here()-ShortJumpLength))
	case isPlain:
		c.relative([]byte{0x0f, 0x80 | code}, target)
	case in.Length-in.Field == 1:
		// It has no long form, and so goes to a jump, which the other path skips.
		c.Bytes = append(append(c.Bytes, original[:in.Field]...), ShortJumpLength, ShortJumpOpcode, JumpLength)
		c.Jump(target)
	default:
		c.relative(original[:in.Field], target)
	}
}

// MovedLength is how many bytes Move adds.
func MovedLength(in Inst, original []byte, short bool) int {
	if in.Flow != Jump && in.Flow != Branch {
		return int(in.Length)
	}
	c := Code{Bytes: make([]byte, 0, 32)}
	c.Move(in, original, 0, short)
	return len(c.Bytes)
}
