package llvm

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/memward/memward/internal/ir"
)

func details(in *ir.Instr) (text string) {
	for _, detail := range []struct {
		present bool
		text    any
	}{
		{in.Volatile, "volatile"}, {in.NoSignedWrap, "nsw"}, {in.NoUnwind, "nounwind"}, {in.Cleanup, "cleanup"},
		{in.DefinedArgs != 0, fmt.Sprintf("defined=%b", in.DefinedArgs)}, {in.Parts != nil, in.Parts},
	} {
		if detail.present {
			text += fmt.Sprint(" ", detail.text)
		}
	}
	if in.Member != nil {
		text += fmt.Sprint(" ", *in.Member)
	}
	return text
}

func TestInstructions(t *testing.T) {
	const path = "testdata/instructions.ll"
	wants := regexp.MustCompile(`; want: (.*)`).FindAllStringSubmatch(string(readFile(t, path)), -1)
	eachRelease(t, func(t *testing.T, r release) {
		module := r.read(t, path)
		var lines []string
		for _, p := range ir.Link([]*ir.Module{module}, nil).Procs {
			for id := range p.Instrs {
				lines = append(lines, p.Format(int32(id))+details(&p.Instrs[id]))
			}
		}
		if len(lines) != len(wants) {
			t.Fatalf("got %d instructions, want %d", len(lines), len(wants))
		}
		for i, want := range wants {
			expect(t, want[1], lines[i])
		}
		blocks := function(t, module, "control").Blocks
		expect(t, "[0 3] [1]", blocks[1].Preds, blocks[3].Preds)
	})
}

func variableNames(f *ir.Function) (names []string) {
	for _, in := range f.Instrs {
		if in.Variable != nil {
			names = append(names, in.Variable.Name)
		}
	}
	slices.Sort(names)
	return names
}

func paramNames(f *ir.Function) (names []string) {
	for _, p := range f.Params {
		names = append(names, p.Name)
	}
	return names
}

// spell writes out a type, to a depth.
func spell(m *ir.Module, id ir.TypeID, depth int) string {
	t := m.Types[id]
	text := fmt.Sprint([]string{"?", "s", "u", "f", "*", "[]", "struct", "union", "func"}[t.Kind], t.Size)
	if t.Elem != 0 {
		text += " " + spell(m, t.Elem, depth)
	}
	if len(t.Fields) == 0 || depth == 0 {
		return text
	}
	var fields []string
	for _, f := range t.Fields {
		fields = append(fields, fmt.Sprintf("%s@%d %s", f.Name, f.Offset, spell(m, f.Type, depth-1)))
	}
	return text + " " + t.Name + "{" + strings.Join(fields, "; ") + "}"
}

func TestUnoptimisedC(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		m := r.read(t, r.compile(t, "testdata/unit.c", "-g", "--target=x86_64-linux-gnu"))
		expect(t, absolute("testdata/unit.c")+" 8 4", m.Source, m.PointerSize, m.WideSize)

		pass := function(t, m, "pass")
		expect(t, fmt.Sprint(m.Source, " false 32"), m.Files[pass.Pos.File].Path, m.Files[pass.Pos.File].System, pass.Pos.Line)
		expect(t, "[flag list n size vla] [result copy list flag n]", variableNames(pass), paramNames(pass))
		expect(t, "true 64", pass.Params[0].Result, pass.Params[1].ByValue)
		expect(t, "struct64 big{a@0 []64 s8}", spell(m, pass.Params[1].Type, 1))
		expect(t, "*8 struct16 node{next@0 *8 struct16; tag@8 []3 u1; @12 union4}", spell(m, pass.Params[2].Type, 1))
		node := m.Types[m.Types[pass.Params[2].Type].Elem]
		expect(t, "union4 {weight@0 f4; state@0 s4}", spell(m, node.Fields[2].Type, 1))
		expect(t, "true true false", function(t, m, "die").NoReturn, function(t, m, "use").Variadic, function(t, m, "use").Defined())
		checkGlobals(t, m)
	})
}

func checkGlobals(t *testing.T, m *ir.Module) {
	t.Helper()
	grid, zeros, literal := global(t, m, "grid"), global(t, m, "zeros"), global(t, m, ".str")
	expect(t, "[]24 []12 s4 [1 0 0 0 2 0 0 0 0 0 0 0 0 0 0 0 255 255 255 255]", spell(m, grid.Type, 0), grid.Bytes)
	expect(t, "1073741824 []", zeros.Size, zeros.Bytes)
	expect(t, "hi 3 true true", string(literal.Bytes), literal.Size, literal.Constant, literal.SourceName == "")
	expect(t, "calls", global(t, m, "pass.calls").SourceName)
	for name, want := range map[string]ir.Linkage{
		"grid": ir.Exported, "greeting": ir.Private, "elsewhere": ir.Declared, "fallback": ir.Weak, "llvm.global_ctors": ir.Private,
	} {
		expect(t, fmt.Sprint(name, " ", want), name, global(t, m, name).Linkage)
	}
	ops := global(t, m, "ops")
	first, second := ops.Addresses[0], ops.Addresses[1]
	expect(t, "[7] 8 die", ops.Bytes, first.Offset, m.Functions[first.Value.Index].Name)
	expect(t, "16 grid 12 8 8", second.Offset, m.Globals[second.Value.Index].Name, second.Value.Int, second.Member.Offset, second.Member.Inside)
	expect(t, "start", m.Functions[global(t, m, "llvm.global_ctors").Addresses[0].Value.Index].Name)
}

func TestOtherBuildsOfC(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		optimised := function(t, r.read(t, r.compile(t, "testdata/unit.c", "-g", "-O2")), "pass")
		expect(t, "[size vla] [list n]", variableNames(optimised), []string{optimised.Params[2].Name, optimised.Params[4].Name})

		bare := r.read(t, r.compile(t, "testdata/unit.c", "-S"))
		expect(t, absolute("testdata/unit.c")+" [] grid 1", bare.Source, variableNames(function(t, bare, "pass")), global(t, bare, "grid").SourceName, len(bare.Types))

		small := r.read(t, r.compile(t, "testdata/unit.c", "-g", "--target=i386-linux-gnu", "-fshort-wchar"))
		list := function(t, small, "pass").Params[2]
		expect(t, "4 2 32 *4 struct12 8", small.PointerSize, small.WideSize, list.Shape.Bits, spell(small, list.Type, 0), global(t, small, "ops").Addresses[1].Offset)
	})
}

func TestCXX(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		m := r.read(t, r.compile(t, "testdata/unit.cpp", "-g"))
		constructor := function(t, m, "shop::Cart::Cart")
		expect(t, "[count item this] [this count]", variableNames(constructor), paramNames(constructor))
		expect(t, "*8 struct40 Cart{@0 struct16; items@16 struct24}", spell(m, constructor.Params[0].Type, 1))
		expect(t, "true", m.Types[constructor.Params[1].Type].Reference)

		pushBack := function(t, m, "std::vector::push_back")
		expect(t, "true true true", pushBack.Linkage == ir.Weak, m.Files[pushBack.Pos.File].System, global(t, m, "_ZTVN4shop4BaseE").SourceName == "")

		caller := writeFile(t, "caller.cpp", []byte("namespace shop { struct Cart { Cart(int &); }; } void f(int n) { shop::Cart cart(n); }"))
		unit := ir.Link([]*ir.Module{r.read(t, r.compile(t, caller)), m}, nil).Units[0]
		if !slices.ContainsFunc(unit.Procs, func(p *ir.Proc) bool { return p.Function == constructor }) {
			t.Error("the complete constructor, an alias, is not resolved")
		}
	})
}

func TestInlineDefinitions(t *testing.T) {
	r := newRelease(t, 19)
	source := writeFile(t, "inline.c", []byte(`
		#include <stdlib.h>
		inline int own(int n) { return n + 1; }
		int f(char *s) { return own(atoi(s)); }`))
	m := r.read(t, r.compile(t, source, "-g", "-O1", "-Xclang", "-disable-llvm-passes"))
	expect(t, "true false", function(t, m, "own").Linkage == ir.Weak, function(t, m, "atoi").Defined())
}

func TestSystemHeaders(t *testing.T) {
	for path, want := range map[string]bool{
		"/usr/include/stdio.h":                           true,
		"/usr/lib/llvm-19/lib/clang/19/include/stddef.h": true,
		"/opt/llvm/include/c++/v1/vector":                true,
		"/usr/aarch64-linux-gnu/include/stdio.h":         true,
		"/opt/sdk/arm-none-eabi/include/stdio.h":         true,
		"/opt/sdk/sysroot/usr/include/stdio.h":           true,
		"/usr/src/project/include/project.h":             false,
		"/home/me/my-nice-project/include/project.h":     false,
		"/home/me/my-linux-tool/include/project.h":       false,
	} {
		expect(t, fmt.Sprint(path, " ", want), path, isSystemHeader(path))
	}
}
