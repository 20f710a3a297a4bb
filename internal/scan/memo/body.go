package memo

import (
	"cmp"
	"hash/crc32"
	"sync"

	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/exec"
	"github.com/memward/memward/internal/scan/expr"
)

// body holds the digests of a function's definition.
type body struct {
	once sync.Once
	// code covers its instructions, and whole all that running them reads as well.
	code, whole digest
	// contents has a hash of each instruction and of the earlier ones that it is computed from.
	contents []uint64
}

func (x *index) body(proc *ir.Proc) *body {
	b := &x.bodies[proc.ID]
	b.once.Do(func() {
		b.code, b.contents = x.digestCode(proc)
		b.whole = x.digestFacts(proc, b.code)
	})
	return b
}

func (x *index) digestCode(proc *ir.Proc) (code digest, contents []uint64) {
	types := x.units[proc.Unit].types
	t := make(text, 0, 32*len(proc.Instrs))
	t.ints(int64(len(proc.Params)), int64(len(proc.Blocks)))
	for _, param := range proc.Params {
		t.strings(param.Name)
		t.words(types[param.Type])
	}
	for _, block := range proc.Blocks {
		t.ints(int64(block.First), int64(block.End))
		blocks(&t, block.Succs)
	}
	before := proc.Pos
	contents = make([]uint64, len(proc.Instrs))
	for id := range proc.Instrs {
		in, start := &proc.Instrs[id], len(t)
		x.operation(&t, proc.Unit, types, in)
		contents[id] = uint64(crc32.ChecksumIEEE(t[start:]))
		for _, arg := range in.Args {
			if arg.Kind == ir.Result {
				t.ints(int64(arg.Index))
				contents[id] = expr.Mix(contents[id], int64(contents[arg.Index]))
			}
		}
		blocks(&t, in.Incoming)
		// Places count only by their order, so that code can move.
		if in.Pos.Line != 0 {
			t.ints(int64(cmp.Or(2*cmp.Compare(in.Pos.Line, before.Line), cmp.Compare(in.Pos.Column, before.Column))))
			before = in.Pos
		}
	}
	return t.sum(), contents
}

// operation covers an instruction, but for the numbers of other instructions and blocks.
func (x *index) operation(t *text, unit *ir.Unit, types []uint64, in *ir.Instr) {
	t.ints(int64(in.Op), int64(in.Predicate), int64(in.Update), shape(in.Shape), in.Size, int64(in.DefinedArgs),
		int64(len(in.Args)), int64(len(in.Parts)))
	t.flags(in.NoSignedWrap, in.Volatile, in.Atomic, in.NoUnwind, in.Cleanup, in.Variable != nil, in.Pos.Line == 0, unit.Files[in.Pos.File].System)
	for _, arg := range in.Args {
		x.value(t, unit, arg)
	}
	for _, part := range in.Parts {
		t.ints(part.Offset, shape(part.Shape))
	}
	t.list(in.Scales)
	t.list(in.Cases)
	t.strings(in.Text)
	member(t, in.Member)
	if in.Variable != nil {
		t.strings(in.Variable.Name)
		t.words(types[in.Variable.Type])
	}
}

func (x *index) digestFacts(proc *ir.Proc, code digest) digest {
	t := make(text, 0, 16*len(proc.Instrs))
	t.digests(code, x.faces[proc.ID], x.units[proc.Unit].shared)
	for id := range int32(len(proc.Instrs)) {
		in := &proc.Instrs[id]
		for _, arg := range in.Args {
			switch arg.Kind {
			case ir.GlobalAddress:
				t.digests(x.globals[proc.Unit.Statics[arg.Index].ID])
			case ir.FunctionAddress:
				t.digests(x.faces[proc.Unit.Procs[arg.Index].ID])
			}
		}
		switch in.Op {
		case ir.Load, ir.Store, ir.Exchange, ir.CompareSwap:
			t.words(x.classes.of[x.Flow.ClassOf(proc, id)], x.units[proc.Unit].types[exec.IntendedType(proc, in)])
		case ir.Switch:
			t.flags(proc.IsEnumeration(in.Args[0]))
		case ir.Call, ir.Invoke:
			targets, exact := x.Flow.Targets(proc, id)
			t.flags(exact, x.Flow.IsVirtual(proc, id))
			t.ints(int64(len(targets)))
			for _, target := range targets {
				t.digests(x.faces[target.ID])
			}
			fallthrough
		case ir.Assembly:
			x.effects(&t, x.Flow.CallEffects(proc, id))
		}
	}
	if flow := x.Flow.Bodies[proc.ID]; flow != nil {
		for _, loop := range flow.Loops {
			t.words(x.setName(x.Flow.LoopWrites(proc, loop)))
		}
	}
	return t.sum()
}

func (x *index) value(t *text, unit *ir.Unit, v ir.Value) {
	t.ints(int64(v.Kind), shape(v.Shape), v.Int)
	switch v.Kind {
	case ir.GlobalAddress:
		t.words(x.statics.of[unit.Statics[v.Index].ID])
	case ir.FunctionAddress:
		t.words(x.procs.of[unit.Procs[v.Index].ID])
	case ir.Result:
	default:
		t.ints(int64(v.Index))
	}
}

func blocks(t *text, ids []int32) {
	t.ints(int64(len(ids)))
	for _, id := range ids {
		t.ints(int64(id))
	}
}

func member(t *text, m *ir.Member) {
	if t.flags(m != nil); m != nil {
		t.strings(m.Struct)
		t.ints(m.Offset, m.Size, m.Elements, m.Inside)
		t.flags(m.Last)
	}
}
