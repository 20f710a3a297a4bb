// Package x86 decodes x86-64 instructions with Zydis, which it loads at run time, and encodes the few that patching adds.
package x86

// LockPrefix makes an instruction atomic.
const LockPrefix = 0xf0

// Flow says where control goes after an instruction.
type Flow uint8

// The flows.
const (
	Next Flow = iota
	Jump
	Branch
	Call
	IndirectJump
	IndirectCall
	Return
	// Interrupt enters the kernel, which may not come back.
	Interrupt
	// Trap always faults.
	Trap
	// Invalid is bytes that no program would run, and so are likely to be data.
	Invalid
)

// IsCall reports whether other code runs before the next instruction, if that runs at all.
func (f Flow) IsCall() bool { return f == Call || f == IndirectCall || f == Interrupt }

// Continues reports whether the next instruction may follow.
func (f Flow) Continues() bool { return f == Next || f == Branch || f.IsCall() }

// Trait is a set of facts about an instruction.
type Trait uint8

// The traits.
const (
	// Padding does nothing, or is the int3 that linkers fill with.
	Padding Trait = 1 << iota
	// Landing is endbr64.
	Landing
	// TakesAddress and TouchesMemory tell what is done with a Target that is relative to rip.
	TakesAddress
	TouchesMemory
	// ReadsFlags and SetsFlags speak of those that inc changes. SetsFlags writes all of them.
	ReadsFlags
	SetsFlags
	// Compares says that Constant is compared with something.
	Compares
)

// Inst is what analysis and relocation need of an instruction.
type Inst struct {
	Address uint64
	// Target is where a direct jump or call goes, or the address of an operand that is relative to rip.
	Target uint64
	// Constant is an immediate or else a displacement of at least 32 bits, which may be an address.
	Constant uint32
	Length   uint8
	// Field is where, in the instruction, the distance to Target is.
	Field  uint8
	Flow   Flow
	Traits Trait
}

// End is the address of the next instruction.
func (i Inst) End() uint64 { return i.Address + uint64(i.Length) }

// Is reports whether the instruction has any of some traits.
func (i Inst) Is(traits Trait) bool { return i.Traits&traits != 0 }

// Register numbers a general register as instructions do, whatever part of it is used.
type Register int8

// The registers that have a role.
const (
	NoRegister Register = iota - 1
	RAX
)

// OperandKind tells registers, memory and numbers apart.
type OperandKind uint8

// The kinds of operand.
const (
	OtherOperand OperandKind = iota
	InRegister
	InMemory
	Immediate
)

// Operand is a register, which is Base, a number, which is Value, or the memory at Base + Index*Scale + Value.
type Operand struct {
	Kind        OperandKind
	Base, Index Register
	Scale       uint8
	Bits        uint16
	Value       int64
}

// Operation is an instruction in more detail. An address that is relative to rip is given whole, with no Base.
type Operation struct {
	Name     string
	Operands [2]Operand
	written  uint16
}

// Writes reports whether the operation may change a register.
func (o *Operation) Writes(r Register) bool { return r >= 0 && o.written>>r&1 != 0 }
