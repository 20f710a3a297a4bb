package llvm

import (
	"slices"
	"unsafe"

	"github.com/memward/memward/internal/ir"
)

// Fork gives a function a second version of some of its code. If a test of an instruction fails, the function goes on
// at that instruction's copy. From a copy it moves to the next instruction's copy if stays says so, and otherwise
// back to the original, ahead of its tests. Only calls, jumps, branches, switches and plain instructions may be copied.
//
// It returns the copies by id. Afterwards ids no longer give the order of the code, and Promote has work to do.
func (b *Body) Fork(tests map[int32][]Test, stays []bool) map[int32]Instruction {
	f := &forking{Body: b, tests: tests, stays: stays, clones: map[ref]ref{}}
	for index := range b.code.Blocks {
		f.cut(int32(index))
	}
	for _, value := range slices.Backward(f.copiedValues()) {
		f.sinkOffset(value)
	}
	for _, value := range f.copiedValues() {
		f.demote(value)
	}
	for _, exit := range f.exits {
		target := f.copyOf(exit.to)
		b.PositionBuilderAtEnd.call(b.mover, exit.block)
		b.BuildBr.call(b.mover, target)
	}
	for i := 0; i < len(f.unwired); i++ {
		f.wire(f.unwired[i])
	}
	copies := map[int32]Instruction{}
	for id, s := range b.sources {
		if clone := f.clones[s.instr]; clone != 0 {
			copies[int32(id)] = Instruction(clone)
		}
	}
	return copies
}

type forking struct {
	*Body
	tests map[int32][]Test
	stays []bool
	// pieces is the function's code in order, and leading the first piece of each of its blocks.
	pieces, leading []*piece
	exits           []failure
	unwired         []*piece
	clones          map[ref]ref
}

// piece is a run of instructions that is copied as a whole or not at all. Cutting makes it a block.
type piece struct {
	block, copy ref
	// index is the block that it was cut from, and next the piece that follows it there.
	index         int32
	next          *piece
	stays, copied bool
}

// failure is an empty block that has to lead to a piece's copy.
type failure struct {
	block ref
	to    *piece
}

// cut splits a block into pieces, and builds the tests between them.
func (f *forking) cut(index int32) {
	block := f.code.Blocks[index]
	current := &piece{index: index, stays: f.stays[block.First], copied: f.stays[block.First]}
	f.leading = append(f.leading, current)
	for id := block.First; id < block.End; id++ {
		tests := f.tests[id]
		if f.code.Instrs[id].Op == ir.Phi || tests == nil && current.copied == f.stays[id] {
			continue
		}
		instr := f.sources[id].instr
		current.block, current.next = f.split(instr), &piece{index: index, stays: f.stays[id], copied: f.stays[id] || tests != nil}
		f.PositionBuilderAtEnd.call(f.mover, current.block)
		f.BuildBr.call(f.mover, f.GetInstructionParent.call(instr))
		f.pieces, current = append(f.pieces, current), current.next
		done := map[*Code]ref{}
		for _, test := range tests {
			failed, _ := f.branchOff(instr, test, done)
			f.exits = append(f.exits, failure{failed, current})
		}
	}
	current.block = f.GetInstructionParent.call(f.sources[block.End-1].instr)
	f.pieces = append(f.pieces, current)
}

func (f *forking) copiedValues() (values []ref) {
	for _, p := range f.pieces {
		for instr := f.GetFirstInstruction.call(p.block); p.copied && instr != 0; instr = f.GetNextInstruction.call(instr) {
			values = append(values, instr)
		}
	}
	return values
}

// sinkOffset works out a constant offset from a pointer again in each piece that uses it. There it becomes part of
// an access, where the value of two versions would need a register.
func (f *forking) sinkOffset(value ref) {
	if f.GetInstructionOpcode.number(value) != opGetElementPtr {
		return
	}
	for i := 1; i < f.GetNumOperands.number(value); i++ {
		if !f.IsConstant.test(f.operand(value, i)) {
			return
		}
	}
	for _, user := range f.users(value) {
		if f.GetInstructionParent.call(user) == f.GetInstructionParent.call(value) || f.isPhi(user) {
			continue
		}
		for i := range f.GetNumOperands.number(user) {
			if f.operand(user, i) == value {
				clone := f.InstructionClone.call(value)
				f.PositionBuilderBefore.call(f.builder, user)
				f.InsertIntoBuilder.call(f.builder, clone)
				f.SetOperand.call(user, uintptr(i), clone)
			}
		}
	}
}

// demote sends a value through a slot to its users in other pieces, which may get it from either version.
func (f *forking) demote(value ref) {
	home, typ := f.GetInstructionParent.call(value), f.TypeOf.call(value)
	users := slices.DeleteFunc(f.users(value), func(user ref) bool { return f.GetInstructionParent.call(user) == home && !f.isPhi(user) })
	if len(users) == 0 {
		return
	}
	slot, after := f.slot(typ), f.GetNextInstruction.call(value)
	for f.isPhi(after) {
		after = f.GetNextInstruction.call(after)
	}
	f.PositionBuilderBefore.call(f.builder, after)
	f.BuildStore.call(f.builder, value, slot)
	loads := map[ref]ref{} // a phi must get the same value on all edges from one block
	for _, user := range users {
		for i := range f.GetNumOperands.number(user) {
			if f.operand(user, i) != value {
				continue
			}
			place := user
			if f.isPhi(user) {
				place = f.GetBasicBlockTerminator.call(f.GetIncomingBlock.call(user, uintptr(i)))
			}
			if loads[place] == 0 {
				f.PositionBuilderBefore.call(f.builder, place)
				loads[place] = f.BuildLoad2.call(f.builder, typ, slot, f.noName)
			}
			f.SetOperand.call(user, uintptr(i), loads[place])
		}
	}
}

func (e *Editor) isPhi(instr ref) bool { return e.GetInstructionOpcode.number(instr) == opPhi }

// copyOf returns a piece's copy, which it makes when it is first needed.
func (f *forking) copyOf(p *piece) ref {
	if p.copy != 0 {
		return p.copy
	}
	p.copy, f.unwired = f.newBlock(), append(f.unwired, p)
	for instr := f.GetFirstInstruction.call(p.block); instr != 0; instr = f.GetNextInstruction.call(instr) {
		switch opcode := f.GetInstructionOpcode.number(instr); {
		case opcode == opPhi:
			f.PositionBuilderAtEnd.call(f.mover, p.copy)
			f.clones[instr] = f.BuildPhi.call(f.mover, f.TypeOf.call(instr), f.noName)
		case opcode != opCall || !f.read.intrinsics[f.GetCalledValue.call(instr)].isDebug():
			clone := f.InstructionClone.call(instr)
			for i := range f.GetNumOperands.number(clone) {
				if copied := f.clones[f.operand(clone, i)]; copied != 0 {
					f.SetOperand.call(clone, uintptr(i), copied)
				}
			}
			f.appendTo(p.copy, clone)
			f.clones[instr] = clone
		}
	}
	return p.copy
}

// wire aims the edges that leave a piece's copy.
func (f *forking) wire(p *piece) {
	terminator := f.GetBasicBlockTerminator.call(p.copy)
	for edge := range f.GetNumSuccessors.number(terminator) {
		next, original := p.next, f.GetSuccessor.call(terminator, uintptr(edge))
		if next == nil {
			next = f.leading[f.code.Blocks[p.index].Succs[edge]]
		}
		if next.stays {
			f.SetSuccessor.call(terminator, uintptr(edge), f.copyOf(next))
		}
		for phi := f.GetFirstInstruction.call(original); f.isPhi(phi); phi = f.GetNextInstruction.call(phi) {
			value, target, from := f.incoming(phi, p.block), phi, p.copy
			if copied := f.clones[value]; copied != 0 {
				value = copied
			}
			if next.stays {
				target = f.clones[phi]
			}
			f.AddIncoming.call(target, uintptr(unsafe.Pointer(&value)), uintptr(unsafe.Pointer(&from)), 1)
		}
	}
}

func (e *Editor) incoming(phi, from ref) ref {
	i := 0
	for e.GetIncomingBlock.call(phi, uintptr(i)) != from {
		i++
	}
	return e.operand(phi, i)
}
