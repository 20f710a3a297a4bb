package build

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const oldC = `#include <string.h>
#pragma GCC diagnostic error "-Wunused-variable"
static count;
void takes(void (*callback)(int));
none() { return; }
void erased(char *from) {
	int unused, *pointer = 5;
	{ char scoped[4]; strcpy(scoped, from); }
	takes(erased);
	undeclared(count);
}
`

func TestGCCBuildsCompileWithEveryClang(t *testing.T) {
	gccOnly := []string{"-fconserve-stack", "-fno-tree-loop-distribute-patterns", "-march=nonesuch", "-mfpmath=both", "-std=c++17"}
	flags := append(strings.Fields(`-O3 -Werror -Wall -pedantic-errors -Wlogical-op -D_FORTIFY_SOURCE=2 -Wp,-MD,a.dep
		-fsanitize=address --coverage -flto=auto -g0 -gsplit-dwarf -MMD -MF a.d -save-temps -ftime-trace
		-ffile-prefix-map=/=/elsewhere/ --param ssp-buffer-size=4 -fplugin=none.so -o a.o`), gccOnly...)
	for _, toolchain := range installedToolchains(t) {
		t.Run(filepath.Base(toolchain.Clang), func(t *testing.T) {
			t.Parallel()
			p := newProject(t, files{"a.c": oldC, "b.c": definesF})
			p.toolchain = toolchain
			code, notes := p.compile(p.load(Request{Files: []string{"a.c", "b.c"}, Flags: flags}))
			wantText(t, code, "llvm.lifetime.end", "@strcpy(", `name: "scoped"`)
			for _, unwanted := range []string{"_chk", "sanitize_address", "elsewhere"} {
				if strings.Contains(code, unwanted) {
					t.Errorf("the IR holds %q", unwanted)
				}
			}
			if len(notes) != 1 {
				t.Fatalf("notes are %q, want one", notes)
			}
			wantText(t, notes[0], gccOnly...)
			if left := p.run("ls"); left != "a.c\nb.c\n" {
				t.Errorf("the tree now holds:\n%s", left)
			}
		})
	}
}

func TestCompileListsWhatItRead(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"@odd dir/a $#.c": `#include "a b.h"`, "inc/a b.h": ""})
	unit := p.load(Request{Files: []string{"@odd dir/a $#.c"}, Flags: []string{"-I", "inc"}}).Units[0]
	compiler := NewCompiler(p.toolchain)
	inputs, err := compiler.Compile(t.Context(), unit, filepath.Join(t.TempDir(), "a.bc"))
	if want := []string{unit.Source, p.path("inc/a b.h")}; err != nil || !slices.Equal(inputs.Read, want) {
		t.Errorf("read %q, %v; want %q", inputs.Read, err, want)
	}
	changed := unit
	changed.Flags = []string{"-DX"}
	if compiler.Fingerprint(unit) == compiler.Fingerprint(changed) {
		t.Error("the fingerprint ignores flags")
	}
}

func TestCompileErrorsNameTheCause(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"src/net.c": `#include "config.h"`, "src/bad.c": "\nint x = ;"})
	want := []string{
		"cannot compile src/bad.c: line 2: expected expression\n",
		"cannot compile src/net.c: 'config.h' not found\n  The header may be generated.",
	}
	for i, unit := range p.load(Request{Files: []string{"src/net.c", "src/bad.c"}}).Units {
		_, err := NewCompiler(p.toolchain).Compile(t.Context(), unit, filepath.Join(t.TempDir(), "a.bc"))
		if _, ok := errors.AsType[*CompileError](err); !ok {
			t.Errorf("the error is a %T", err)
		}
		wantError(t, err, want[i])
	}
}

func TestCancelledCompileIsNotTheCodesFault(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"a.c": definesF})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := NewCompiler(p.toolchain).Compile(ctx, p.load(Request{Files: []string{"a.c"}}).Units[0], p.path("a.bc"))
	if !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
}

func TestHeaderPrecompiledByGCCIsReadAsText(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"all.h": "#define N 77\n", "a.c": "int n = N;\n"})
	plan := p.build("gcc -x c-header all.h -o all.h.gch && gcc -include all.h -c a.c")
	wantUnits(t, plan, "a.c")
	code, _ := p.compile(plan)
	wantText(t, code, "i32 77")
}
