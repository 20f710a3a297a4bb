package ir

// Class is the broad type of a value.
type Class uint8

// The classes.
const (
	Void Class = iota
	Int
	Pointer
	Float
	Aggregate // a struct or array held in a register
	Other     // vectors and the like
)

// Shape is the machine type of a value.
type Shape struct {
	Class Class
	// Bits is an integer's width; for other classes, eight times the stored size.
	Bits int32
}

// Size is the number of bytes that a load or store of the shape touches.
func (s Shape) Size() int64 { return (int64(s.Bits) + 7) / 8 }

// ValueKind says what an operand refers to.
type ValueKind uint8

// The kinds of operand.
const (
	Opaque          ValueKind = iota // a constant that is not represented: vectors, block addresses, wide integers
	Undefined                        // undef and poison
	Constant                         // Int holds it, sign-extended (i1 is 0 or 1); null is 0; a float is its bits
	Result                           // of Function.Instrs[Index]
	Argument                         // Function.Params[Index]
	GlobalAddress                    // Module.Globals[Index], plus Int bytes
	FunctionAddress                  // Module.Functions[Index]
)

// Value is an operand.
type Value struct {
	Kind  ValueKind
	Shape Shape
	Index int32
	Int   int64
}

// Op is an instruction's operation. The comments give Instr.Args.
type Op uint8

// The operations.
const (
	Unsupported Op = iota // its operands; Instr.Text names it
	Alloca                // count; Size is one element's
	Load                  // address
	Store                 // address, value
	Offset                // base, indexes…: base + Size + Σ index × Scales[i] (getelementptr)
	Add
	Sub
	Mul
	SDiv
	UDiv
	SRem
	URem
	Shl
	LShr
	AShr
	And
	Or
	Xor
	Compare // left, right; see Predicate
	Trunc
	ZExt
	SExt
	PtrToInt
	IntToPtr
	Copy          // value: bitcast, addrspacecast, freeze, the address of a thread-local
	Compute       // its operands: floating-point and vector work, whose result is not followed
	Select        // condition, then, else
	Phi           // one for each of Incoming
	Extract       // aggregate; Size is the index of the scalar in its flattened parts
	Insert        // aggregate, value; Size as for Extract
	Exchange      // address, value: atomicrmw; Update is the operation
	CompareSwap   // address, expected, new: cmpxchg, giving {old, succeeded}
	Fence         // none
	LifetimeStart // address
	LifetimeEnd   // address
	Assembly      // its operands: a call of inline assembly
	LandingPad    // the type info of each catch clause, null for catch (...)
	Call          // callee, arguments…
	Invoke        // as Call; successors are the normal and the unwinding block
	Jump          // none
	Branch        // condition; successors are the true and the false block
	Switch        // value; successors are the default, then one for each of Cases
	IndirectJump  // address; computed goto and asm goto, which may reach any successor
	Return        // none, or the value
	Resume        // the exception
	Unreachable   // none
)

// Predicate is an integer or pointer comparison.
type Predicate uint8

// The predicates. Those with U are unsigned.
const (
	Equal Predicate = iota
	NotEqual
	Less
	LessEqual
	Greater
	GreaterEqual
	ULess
	ULessEqual
	UGreater
	UGreaterEqual
)

// Instr is an instruction.
type Instr struct {
	Op        Op
	Predicate Predicate
	// Update is what Exchange does: Add, Sub, And, Or, Xor, Copy (a swap) or Compute.
	Update Op
	// NoSignedWrap marks arithmetic whose signed overflow is undefined.
	NoSignedWrap bool
	Volatile     bool
	// Atomic marks a Load or Store that may synchronise with another thread.
	Atomic bool
	// NoUnwind marks a call that cannot throw.
	NoUnwind bool
	// Cleanup marks a LandingPad that is entered even when no clause matches.
	Cleanup bool
	// Shape is the result's.
	Shape Shape
	Block int32
	// Pos is, for inlined code, the innermost place.
	Pos  Pos
	Args []Value
	// Size depends on Op.
	Size   int64
	Scales []int64
	// Cases are a Switch's values, sign-extended.
	Cases []int64
	// Incoming are a Phi's predecessor blocks.
	Incoming []int32
	// Parts are the scalars of an Aggregate that is loaded, stored or inserted into.
	Parts []Part
	// Member is the innermost struct member that an Offset selects, or nil.
	Member *Member
	// Variable is the source variable that an Alloca holds, or nil.
	Variable *Variable
	// DefinedArgs has bit i set when a call's argument i must be initialised (noundef).
	DefinedArgs uint64
	// Text is the LLVM opcode of Unsupported and Compute.
	Text string
}

// Part is one scalar of an aggregate.
type Part struct {
	Offset int64
	Shape  Shape
}

// Member is a member of a struct type.
type Member struct {
	// Struct is the type's name without LLVM's numeric suffix, such as "struct.node";
	// empty for a literal struct.
	Struct string
	// Offset and Size place the member in its struct.
	Offset, Size int64
	// Elements is the length of an array member, and -1 for any other.
	Elements int64
	// Last marks a struct's last member, which code may use as a flexible array.
	Last bool
	// Inside is how far the Offset instruction's constant part goes past the member's start.
	Inside int64
}

// Variable is a local variable or parameter in the source.
type Variable struct {
	Name string
	Type TypeID
	Pos  Pos
}
