package llvm

import (
	"maps"

	"github.com/memward/memward/internal/ir"
)

// Body edits one function, as it was at the latest Read.
type Body struct {
	*Editor
	function ref
	code     *ir.Function
	sources  []source
}

// Body returns a defined function's editor.
func (e *Editor) Body(function int32) *Body {
	return &Body{e, e.read.functions[function], e.read.out.Functions[function], e.read.sources[function]}
}

// At returns the instruction with an id.
func (b *Body) At(id int32) Instruction { return Instruction(b.sources[id].instr) }

// InlinedAt returns the calls through which an instruction was inlined, innermost first.
func (b *Body) InlinedAt(id int32) (calls []ir.Pos) {
	for at := b.InstructionGetDebugLoc.call(b.sources[id].instr); at != 0; {
		if at = b.DILocationGetInlinedAt.call(at); at != 0 {
			calls = append(calls, b.read.debug.location(at))
		}
	}
	return calls
}

// Insert runs code before an instruction.
func (b *Body) Insert(before Instruction, code *Code) {
	b.PositionBuilderBefore.call(b.builder, ref(before))
	b.evaluate(code, map[*Code]ref{})
}

// NewSlot adds a local variable of one word, and gives its address.
func (b *Body) NewSlot() *Code {
	slot := b.slot(b.word)
	return &Code{build: func(*Body, []ref) ref { return slot }}
}

func (b *Body) slot(typ ref) ref {
	b.PositionBuilderBefore.call(b.builder, b.GetFirstInstruction.call(b.GetFirstBasicBlock.call(b.function)))
	return b.BuildAlloca.call(b.builder, typ, b.noName)
}

// Test is a condition that is expected to hold. It does if all of Quick hold, which are tried in order,
// or else if Slow, which may be nil, does. Of what Quick evaluates, Slow shares only the first test's parts.
type Test struct {
	Quick []*Code
	Slow  *Code
}

// Require runs a test before an instruction, and otherwise if it fails. Unless that returns, nothing follows it.
func (b *Body) Require(before Instruction, test Test, otherwise *Code, returns bool) {
	failed, done := b.branchOff(ref(before), test, map[*Code]ref{})
	b.PositionBuilderAtEnd.call(b.builder, failed)
	b.evaluate(otherwise, done)
	if returns {
		b.BuildBr.call(b.builder, b.GetInstructionParent.call(ref(before)))
	} else {
		b.BuildUnreachable.call(b.builder)
	}
}

// branchOff puts a test before an instruction, and returns an empty block for its failure, with what is known there.
// It adds to done what is known if the test holds.
func (b *Body) branchOff(before ref, test Test, done map[*Code]ref) (failed ref, known map[*Code]ref) {
	head, rest := b.split(before), b.GetInstructionParent.call(before)
	b.SetCurrentDebugLocation2.call(b.builder, b.InstructionGetDebugLoc.call(before))
	failed, known = b.newBlock(), done
	for i, quick := range test.Quick {
		b.PositionBuilderAtEnd.call(b.builder, head)
		if head = rest; i+1 < len(test.Quick) {
			head = b.InsertBasicBlockInContext.call(b.context, rest, b.noName)
		}
		b.expect(b.evaluate(quick, known), head, failed)
		if i == 0 {
			known = maps.Clone(done)
		}
	}
	known = maps.Clone(done)
	if test.Slow != nil {
		b.PositionBuilderAtEnd.call(b.builder, failed)
		failed = b.newBlock()
		b.expect(b.evaluate(test.Slow, known), rest, failed)
	}
	return failed, known
}

func (b *Body) expect(condition, then, otherwise ref) {
	b.attach(b.BuildCondBr.call(b.builder, condition, then, otherwise), "prof", b.rarely)
}

func (b *Body) newBlock() ref {
	return b.AppendBasicBlockInContext.call(b.context, b.function, b.noName)
}

// split moves what precedes an instruction to a new block, which takes over the predecessors and lacks a terminator.
// The old block stays last, since the C API cannot change the blocks that a phi names.
func (b *Body) split(before ref) (head ref) {
	block := b.GetInstructionParent.call(before)
	head = b.InsertBasicBlockInContext.call(b.context, block, b.noName)
	for instr := b.GetFirstInstruction.call(block); instr != before; instr = b.GetFirstInstruction.call(block) {
		b.InstructionRemoveFromParent.call(instr)
		b.appendTo(head, instr)
	}
	// Replacing a block also renames it in its successors' phis, so for a moment it ends in an instruction that has none.
	b.PositionBuilderAtEnd.call(b.mover, block)
	standIn := b.BuildUnreachable.call(b.mover)
	b.ReplaceAllUsesWith.call(b.BasicBlockAsValue.call(block), b.BasicBlockAsValue.call(head))
	b.InstructionEraseFromParent.call(standIn)
	return head
}

func (b *Body) appendTo(block, instr ref) {
	b.PositionBuilderAtEnd.call(b.mover, block)
	b.InsertIntoBuilder.call(b.mover, instr)
}
