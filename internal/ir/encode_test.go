package ir_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/ir/irtest"
)

// sample uses every field of the model.
func sample(t testing.TB) *ir.Module {
	t.Helper()
	return irtest.CXX(t, `
		#include <stddef.h>
		struct Pair { long a; const char *b[2]; Pair(); };
		struct Small { long a, b; };
		struct Table { int id; const char *name; } table[] = {{1, "one"}};
		struct Guard { ~Guard(); };
		Pair::Pair() {}
		Small small();
		[[noreturn]] void die(...);
		Pair f(Pair pair, volatile int &n, double d) {
			Guard guard;
			switch (n) { case -1: die(pair.b[n + 1]); case 1: return pair; }
			pair.a = n > 2 && d * 2 > 1 ? small().b : __atomic_fetch_add(&n, 1, 5);
			return pair;
		}`).Units[0].Module
}

func TestEncodingKeepsEverything(t *testing.T) {
	module := sample(t)
	decoded, err := ir.Decode(ir.Encode(module))
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(module, decoded) {
		t.Error("the module changed")
	}
}

func TestDecodeRejectsDamage(t *testing.T) {
	encoded := ir.Encode(sample(t))
	for i := range encoded {
		damaged := bytes.Clone(encoded)
		damaged[i] ^= 4
		_, flipped := ir.Decode(damaged)
		if _, truncated := ir.Decode(encoded[:i]); flipped == nil || truncated == nil {
			t.Fatalf("damage at byte %d gave %v and %v", i, flipped, truncated)
		}
	}
}

func TestDecodeRejectsMalformedModules(t *testing.T) {
	encoded := ir.Encode(sample(t))
	for name, spoil := range map[string]func(*ir.Module, *ir.Function){
		"operand":       func(_ *ir.Module, f *ir.Function) { f.Instrs[0].Args[0] = ir.Value{Kind: ir.Result, Index: 9999} },
		"operand count": func(_ *ir.Module, f *ir.Function) { f.Instrs[0].Args = nil },
		"file":          func(_ *ir.Module, f *ir.Function) { f.Instrs[0].Pos.File = 99 },
		"successor":     func(_ *ir.Module, f *ir.Function) { f.Blocks[0].Succs[0] = -1 },
		"terminator":    func(_ *ir.Module, f *ir.Function) { f.Instrs[f.Blocks[0].End-1] = ir.Instr{Op: ir.Fence} },
		"initialiser":   func(m *ir.Module, _ *ir.Function) { m.Globals[0].Size = 1 },
		"alias":         func(m *ir.Module, _ *ir.Function) { m.Aliases[0].Target.Index = 999 },
		"endless type":  func(m *ir.Module, _ *ir.Function) { m.Types[1] = ir.Type{Kind: ir.ArrayType, Elem: 1} },
	} {
		m, err := ir.Decode(encoded)
		if err != nil {
			t.Fatal(err)
		}
		spoil(m, m.Functions[slices.IndexFunc(m.Functions, func(f *ir.Function) bool { return f.SourceName == "f" })])
		if _, err := ir.Decode(ir.Encode(m)); err == nil || !strings.Contains(err.Error(), "malformed") {
			t.Errorf("bad %s: got %v", name, err)
		}
	}
}

const headerSize = 5

// checkDecoded gets data past the checksum, and uses whatever is accepted.
func checkDecoded(t *testing.T, data []byte) {
	t.Helper()
	if len(data) < headerSize+crc32.Size {
		return
	}
	data = bytes.Clone(data[:len(data)-crc32.Size])
	module, err := ir.Decode(binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data[headerSize:])))
	if err != nil {
		return
	}
	if again, err := ir.Decode(ir.Encode(module)); err != nil || !reflect.DeepEqual(module, again) {
		t.Fatalf("an accepted module does not survive encoding: %v", err)
	}
	for id := range module.Types {
		module.FieldAt(ir.TypeID(id), 9)
	}
	for _, p := range ir.Link([]*ir.Module{module}, nil).Procs {
		for id, in := range p.Instrs {
			p.Format(int32(id))
			p.Place(in.Pos)
			for _, v := range in.Args {
				p.Describe(v)
				p.DescribeTarget(v)
			}
		}
	}
}

func TestAcceptedModulesAreUsable(t *testing.T) {
	encoded, random := ir.Encode(sample(t)), rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		mutant := bytes.Clone(encoded)
		mutant[random.IntN(len(mutant))] = byte(random.IntN(48))
		checkDecoded(t, mutant)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(ir.Encode(sample(f)))
	f.Fuzz(checkDecoded)
}
