package llvm

import (
	"slices"
	"unsafe"

	"github.com/memward/memward/internal/ir"
)

// Code describes instructions to add. Numbers and addresses are 64-bit words, whose arithmetic wraps.
// Within one edit, a Code that is used twice is evaluated once.
type Code struct {
	operands []*Code
	build    func(b *Body, operands []ref) ref
}

// Number is a constant.
func Number(n int64) *Code {
	return &Code{build: func(b *Body, _ []ref) ref { return b.ConstInt.call(b.word, uintptr(n), 0) }}
}

// Value is an integer or pointer of the function, extended to a word. It must be a result, an argument or a global.
func Value(v ir.Value, signed bool) *Code {
	return &Code{build: func(b *Body, _ []ref) ref {
		switch v.Kind {
		case ir.Result:
			return b.toWord(b.sources[v.Index].instr, signed)
		case ir.Argument:
			return b.toWord(b.GetParam.call(b.function, uintptr(v.Index)), signed)
		default:
			return b.toWord(b.read.globals[v.Index], signed)
		}
	}}
}

// Operand is an operand of an instruction, as it is now.
func Operand(instr Instruction, i int) *Code {
	return &Code{build: func(b *Body, _ []ref) ref { return b.operand(ref(instr), i) }}
}

// Variable is the address of a global. Unless the module has one of that name, it gets one of some words, at first zero.
func Variable(name string, words int) *Code {
	return &Code{build: func(b *Body, _ []ref) ref {
		if global := b.GetNamedGlobal.named(b.module, name); global != 0 {
			return global
		}
		return b.newGlobal(name, words)
	}}
}

// NewThreadLocal adds a variable of some words, at first zero, and gives its address.
func (e *Editor) NewThreadLocal(name string, words int) *Code {
	global := e.newGlobal(name, words)
	e.SetThreadLocal.call(global, 1)
	return &Code{build: func(*Body, []ref) ref { return global }}
}

func (e *Editor) newGlobal(name string, words int) ref {
	array := e.ArrayType.call(e.word, uintptr(words))
	global := e.AddGlobal.call(e.module, array, uintptr(unsafe.Pointer(cString(name))))
	e.SetInitializer.call(global, e.ConstNull.call(array))
	e.SetAlignment.call(global, 8)
	return global
}

// AsWord turns a variable's address into a number.
func (c *Code) AsWord() *Code {
	return &Code{[]*Code{c}, func(b *Body, x []ref) ref { return b.toWord(x[0], false) }}
}

func (c *Code) binary(opcode uintptr, other *Code) *Code {
	return &Code{[]*Code{c, other}, func(b *Body, x []ref) ref { return b.BuildBinOp.call(b.builder, opcode, x[0], x[1], b.noName) }}
}

// Add is a sum.
func (c *Code) Add(other *Code) *Code { return c.binary(opAdd, other) }

// Sub is a difference.
func (c *Code) Sub(other *Code) *Code { return c.binary(opSub, other) }

// Or joins the bits of two numbers.
func (c *Code) Or(other *Code) *Code { return c.binary(opOr, other) }

// Plus adds a constant.
func (c *Code) Plus(n int64) *Code {
	if n == 0 {
		return c
	}
	return c.Add(Number(n))
}

// Times multiplies by a constant.
func (c *Code) Times(n int64) *Code { return c.binary(opMul, Number(n)) }

// Over divides, without sign, by a constant that is not zero.
func (c *Code) Over(n int64) *Code { return c.binary(opUDiv, Number(n)) }

// Mask keeps some bits.
func (c *Code) Mask(bits int64) *Code { return c.binary(opAnd, Number(bits)) }

// Narrow keeps the low bits, and extends them to a word again.
func (c *Code) Narrow(bits int32, signed bool) *Code {
	return &Code{[]*Code{c}, func(b *Body, x []ref) ref { return b.toWord(b.resize(x[0], int(bits), false), signed) }}
}

// Is compares two words. The result is a test, not a word.
func (c *Code) Is(p ir.Predicate, other *Code) *Code {
	return &Code{[]*Code{c, other}, func(b *Body, x []ref) ref {
		return b.BuildICmp.call(b.builder, uintptr(firstIntPredicate+slices.Index(predicates(), p)), x[0], x[1], b.noName)
	}}
}

// Choose gives one of two words, as the test c holds or not.
func (c *Code) Choose(then, otherwise *Code) *Code {
	return &Code{[]*Code{c, then, otherwise}, func(b *Body, x []ref) ref { return b.BuildSelect.call(b.builder, x[0], x[1], x[2], b.noName) }}
}

// Load reads an integer at an address that need not be aligned.
func (c *Code) Load(bytes int64, signed bool) *Code {
	return &Code{[]*Code{c}, func(b *Body, x []ref) ref {
		load := b.BuildLoad2.call(b.builder, b.integer(int(8*bytes)), b.toPointer(x[0]), b.noName)
		b.SetAlignment.call(load, 1)
		return b.toWord(load, signed)
	}}
}

// Store writes a word at the address c, and gives the word.
func (c *Code) Store(word *Code) *Code {
	return &Code{[]*Code{c, word}, func(b *Body, x []ref) ref {
		b.BuildStore.call(b.builder, x[1], b.toPointer(x[0]))
		return x[1]
	}}
}

// AsPointer passes a word to a parameter that is a pointer.
func (c *Code) AsPointer() *Code {
	return &Code{[]*Code{c}, func(b *Body, x []ref) ref { return b.toPointer(x[0]) }}
}

// AsInt passes a word to a parameter of 32 bits.
func (c *Code) AsInt() *Code {
	return &Code{[]*Code{c}, func(b *Body, x []ref) ref { return b.resize(x[0], 32, false) }}
}

// Call calls a function, which is taken to return nothing unless the module says otherwise.
// The call is never merged with another, so its place in a stack trace is right.
func Call(name string, arguments ...*Code) *Code {
	return &Code{arguments, func(b *Body, x []ref) ref {
		callee := b.GetNamedFunction.named(b.module, name)
		if callee == 0 {
			types := make([]ref, len(x))
			for i, argument := range x {
				types[i] = b.TypeOf.call(argument)
			}
			signature := b.FunctionType.call(b.VoidTypeInContext.call(b.context), uintptr(unsafe.Pointer(&types[0])), uintptr(len(x)), 0)
			callee = b.AddFunction.call(b.module, uintptr(unsafe.Pointer(cString(name))), signature)
		}
		call := b.BuildCall2.call(b.builder, b.GlobalGetValueType.call(callee), callee, uintptr(unsafe.Pointer(&x[0])), uintptr(len(x)), b.noName)
		b.SetInstructionCallConv.call(call, uintptr(b.GetFunctionCallConv.number(callee)))
		b.AddCallSiteAttribute.call(call, functionAttributes, b.CreateEnumAttribute.call(b.context, b.attributeKind("nomerge"), 0))
		return call
	}}
}

// evaluate builds code at the builder's position. done holds what has been built on every path to there.
func (b *Body) evaluate(c *Code, done map[*Code]ref) ref {
	if done[c] == 0 {
		operands := make([]ref, len(c.operands))
		for i, operand := range c.operands {
			operands[i] = b.evaluate(operand, done)
		}
		done[c] = c.build(b, operands)
	}
	return done[c]
}

func (e *Editor) toWord(value ref, signed bool) ref {
	if e.GetTypeKind.number(e.TypeOf.call(value)) == typePointer {
		return e.BuildPtrToInt.call(e.builder, value, e.word, e.noName)
	}
	return e.resize(value, 64, signed)
}

func (e *Editor) toPointer(value ref) ref {
	return e.BuildIntToPtr.call(e.builder, value, e.pointer, e.noName) // which leaves a pointer as it is
}

func (e *Editor) resize(value ref, bits int, signed bool) ref {
	var extendsSign uintptr
	if signed {
		extendsSign = 1
	}
	return e.BuildIntCast2.call(e.builder, value, e.integer(bits), extendsSign, e.noName)
}
