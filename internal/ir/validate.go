package ir

import (
	"errors"
	"fmt"
	"slices"
)

// validate checks what the rest of memward takes for granted about a module.
func validate(m *Module) error {
	if len(m.Files) == 0 || len(m.Types) == 0 || !within(m.PointerSize-1, 16) || !within(m.WideSize-1, 8) {
		return errors.New("bad header")
	}
	if !m.validTypes() {
		return errors.New("bad source types")
	}
	for _, g := range m.Globals {
		if !m.validGlobal(g) {
			return fmt.Errorf("bad global %s", g.Name)
		}
	}
	for _, f := range m.Functions {
		if !m.validSignature(f) || !validBlocks(f) {
			return fmt.Errorf("bad function %s", f.Name)
		}
		for id := range f.Instrs {
			if !m.validInstr(f, int32(id)) {
				return fmt.Errorf("bad instruction %d of %s", id, f.Name)
			}
		}
	}
	for _, a := range m.Aliases {
		if a.Target.Kind < GlobalAddress || !m.validValue(&Function{}, a.Target) {
			return fmt.Errorf("bad alias %s", a.Name)
		}
	}
	return nil
}

func within[T ~int32 | ~int64](index T, length int) bool {
	return index >= 0 && int64(index) < int64(length)
}

func (m *Module) validPos(p Pos) bool     { return within(p.File, len(m.Files)) }
func (m *Module) validType(t TypeID) bool { return within(t, len(m.Types)) }

// validTypes also checks that no type contains itself.
func (m *Module) validTypes() bool {
	const open, done = 1, 2
	state := make([]uint8, len(m.Types))
	var valid func(id TypeID) bool
	valid = func(id TypeID) bool {
		if !m.validType(id) {
			return false
		}
		if state[id] != 0 {
			return state[id] == done
		}
		state[id] = open
		t := &m.Types[id]
		if t.Size < 0 || !m.validType(t.Elem) || t.Kind == ArrayType && !valid(t.Elem) ||
			slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Offset < 0 || !valid(f.Type) }) {
			return false
		}
		state[id] = done
		return true
	}
	for id := range m.Types {
		if !valid(TypeID(id)) {
			return false
		}
	}
	return true
}

func (m *Module) validGlobal(g *Global) bool {
	last := int64(-1)
	for _, a := range g.Addresses {
		if a.Offset <= last || a.Offset >= g.Size || !m.validValue(&Function{}, a.Value) {
			return false
		}
		last = a.Offset
	}
	return int64(len(g.Bytes)) <= g.Size && m.validType(g.Type) && m.validPos(g.Pos)
}

func (m *Module) validSignature(f *Function) bool {
	return m.validPos(f.Pos) && f.Defined() == (f.Linkage != Declared) &&
		!slices.ContainsFunc(f.Params, func(p Param) bool { return !m.validType(p.Type) || p.ByValue < 0 })
}

func validBlocks(f *Function) bool {
	var end int32
	for _, b := range f.Blocks {
		if b.End == b.First || !validBlockList(f, b.Succs) {
			return false
		}
		end = b.End
	}
	return int(end) == len(f.Instrs)
}

func validBlockList(f *Function, blocks []int32) bool {
	return !slices.ContainsFunc(blocks, func(b int32) bool { return !within(b, len(f.Blocks)) })
}

func (m *Module) validValue(f *Function, v Value) bool {
	switch v.Kind {
	case Result:
		return within(v.Index, len(f.Instrs)) && f.Instrs[v.Index].Shape == v.Shape
	case Argument:
		return within(v.Index, len(f.Params)) && f.Params[v.Index].Shape == v.Shape
	case GlobalAddress:
		return within(v.Index, len(m.Globals))
	case FunctionAddress:
		return within(v.Index, len(m.Functions))
	}
	return true
}

func (m *Module) validInstr(f *Function, id int32) bool {
	in := &f.Instrs[id]
	for _, v := range in.Args {
		if !m.validValue(f, v) {
			return false
		}
	}
	if v := in.Variable; v != nil && (!m.validType(v.Type) || !m.validPos(v.Pos)) {
		return false
	}
	block := &f.Blocks[in.Block]
	endsBlock := id == block.End-1
	if in.Op != Unsupported && (endsBlock != (in.Op >= Invoke) || endsBlock && !validSuccessors(in, len(block.Succs))) {
		return false
	}
	return m.validPos(in.Pos) && validBlockList(f, in.Incoming) && validOperands(in)
}

func validSuccessors(in *Instr, n int) bool {
	switch in.Op {
	case Jump:
		return n == 1
	case Branch, Invoke:
		return n == 2
	case Switch:
		return n == 1+len(in.Cases)
	case IndirectJump:
		return true
	}
	return n == 0
}

func validOperands(in *Instr) bool {
	n := len(in.Args)
	switch in.Op {
	case Unsupported, Compute, Assembly, LandingPad:
		return true
	case Fence, Jump, Unreachable:
		return n == 0
	case Return:
		return n <= 1
	case Call, Invoke, IndirectJump:
		return n >= 1
	case Alloca, Extract:
		return n == 1 && in.Size >= 0
	case Load, Trunc, ZExt, SExt, PtrToInt, IntToPtr, Copy, LifetimeStart, LifetimeEnd, Branch, Switch, Resume:
		return n == 1
	case Select, CompareSwap:
		return n == 3
	case Offset:
		return n == 1+len(in.Scales)
	case Phi:
		return n == len(in.Incoming)
	case Insert:
		return n == 2 && within(in.Size, len(in.Parts))
	}
	return n == 2
}
