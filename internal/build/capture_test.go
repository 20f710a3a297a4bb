package build

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"
)

func TestMakeWithEveryKindOfCompilerName(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		"Makefile": `all: one two
one: one.o start.o sub/libf.a ; gcc -o $@ one.o start.o -Lsub -lf
two: two.c g.o ; env -i PATH=/usr/bin /usr/bin/gcc -o $@ $^
one.o: ; CPATH=inc tools/alias -c one.c
g.o: ; echo '-c "g g.c" -o g.o' > g.rsp; clang-19 @g.rsp; rm g.rsp
sub/libf.a: ; cd sub && ../tools/wrapped-cc -c f.c && ar rcs libf.a f.o
`,
		"tools/wrapped-cc": "#!/bin/sh\nexec gcc -DWRAPPED=0 \"$@\"\n",
		"one.c":            "#include <one.h>\n" + mainCallingF,
		"inc/one.h":        "",
		"two.c":            emptyMain,
		"g g.c":            definesG,
		"sub/f.c":          "int f(void) { return WRAPPED; }",
		"start.S":          "",
	})
	p.run("chmod +x tools/wrapped-cc && ln -s /usr/bin/gcc tools/alias")
	plan := p.build("make -j4")
	wantUnits(t, plan, "g g.c", "one.c", "sub/f.c", "two.c")
	wantTargets(t, plan, "one.c sub/f.c", "two.c g g.c")
	wantText(t, p.output.String(), "ar rcs libf.a")
	p.compile(plan)
}

func TestCcacheHitsAreSeen(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"f.c": definesF, "g.c": definesG})
	const script = "export CCACHE_DIR=$PWD/.cache; ccache gcc -c f.c && ./gcc -c g.c"
	p.run("ln -s $(command -v ccache) gcc; " + script)
	wantUnits(t, p.build(script), "f.c", "g.c")
}

func TestCrossCompiler(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"f.c": "#include <stdio.h>\n#ifndef __aarch64__\n#error wrong target\n#endif\n" + definesF})
	code, _ := p.compile(p.build("aarch64-linux-gnu-gcc -mcpu=cortex-a53 -c f.c"))
	wantText(t, code, `"target-cpu"="cortex-a53"`)
}

func TestOneFileCompiledWithDifferentMacrosIsTwoUnits(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"n.c": "int NAME(void) { return 0; }"})
	wantUnits(t, p.build("cc -DNAME=f -c n.c -o f.o && cc -DNAME=g -c n.c -o g.o"), "n.c", "n.c")
}

func TestDeletedSourcesAreKeptAndProbesAreNot(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		"configure": "echo 'int main(){}' > try$$.c; cc try$$.c -o try$$; echo bad > bad.c; cc -c bad.c; rm try* bad.c",
		"Makefile": `prog: main.o f.o ; cc -o $@ $^
f.o: made.h
made.h: ; echo '#define MADE 55' > $@
%.c: %.in ; cp $< $@
`,
		"main.c": mainCallingF,
		"f.in":   "#include \"made.h\"\nint f(void) { return MADE; }\n",
	})
	for _, script := range []string{"sh configure; make", "make", "make -B; rm prog *.o"} {
		plan := p.build(script)
		if exists(p.path("f.c")) {
			t.Fatal("make kept its intermediate file")
		}
		wantUnits(t, plan, "f.c", "main.c")
		code, _ := p.compile(plan)
		wantText(t, code, "ret i32 55", `f.c"`)
	}
}

func TestAutotoolsWithLibtool(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		"configure.ac": "AC_INIT([p],[1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\nLT_INIT\n" +
			"AC_CONFIG_HEADERS([config.h])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
		"Makefile.am": "noinst_LTLIBRARIES = libg.la\nlibg_la_SOURCES = g.c\n" +
			"lib_LTLIBRARIES = libf.la\nlibf_la_SOURCES = f.c\nlibf_la_LIBADD = libg.la\n" +
			"bin_PROGRAMS = prog\nprog_SOURCES = main.c\nprog_LDADD = libf.la\n",
		"f.c":    "#include <config.h>\n" + definesF,
		"g.c":    definesG,
		"main.c": mainCallingF,
	})
	p.run("autoreconf -i && mkdir out")
	plan := p.build("cd out && ../configure && make")
	wantUnits(t, plan, "f.c", "g.c", "main.c")
	wantTargets(t, plan, "f.c g.c", "main.c f.c g.c")
	p.compile(plan)

	p.stored = nil
	p.run("rm out/main.o")
	_, err := p.tryLoad(Request{Dir: "out", Command: "make"})
	wantError(t, err, "partly up to date", "f.c", "g.c")
}

func TestCMake(t *testing.T) {
	for _, generator := range []string{"Unix Makefiles", "Ninja"} {
		t.Run(generator, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, files{
				"CMakeLists.txt": `cmake_minimum_required(VERSION 3.13)
project(p C)
include(CheckFunctionExists)
check_function_exists(nonesuch HAVE_NONESUCH)
add_subdirectory("my lib")
add_executable(prog main.c)
target_link_libraries(prog f)
`,
				"my lib/CMakeLists.txt": "add_library(f STATIC f.c)\ntarget_compile_definitions(f PRIVATE \"TEXT=\\\"a b\\\"\")\n",
				"my lib/f.c":            "char text[] = TEXT;\n" + definesF,
				"main.c":                mainCallingF,
			})
			// From nothing, then up to date and never seen before.
			for _, script := range []string{"cmake -G '" + generator + "' -B out && cmake --build out", "cmake --build out"} {
				p.stored = nil
				plan := p.build(script)
				wantUnits(t, plan, "main.c", "my lib/f.c")
				wantTargets(t, plan, "main.c my lib/f.c")
				code, _ := p.compile(plan)
				wantText(t, code, `c"a b\00"`)
			}
			p.run("cmake --build out --clean-first")
		})
	}
}

func TestFailedBuilds(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"Makefile": "all: f.o bad.o", "f.c": definesF, "bad.c": "bad"})
	_, err := p.tryLoad(Request{Command: "make"})
	wantError(t, err, "failed with exit code 2", "make -k")
	wantUnits(t, p.build("make -k || true"), "bad.c", "f.c")

	_, err = p.tryLoad(Request{Command: "no-such-program"})
	wantError(t, err, "not found")
	_, err = p.tryLoad(Request{Command: "kill -TERM $$"})
	wantError(t, err, "signal: terminated")
}

func TestCancellingEndsTheWholeBuild(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		for !exists(p.path("pid")) && ctx.Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
		cancel()
	}()
	_, err := Load(ctx, Request{Dir: p.dir, Command: `setsid sh -c 'echo $$ > new; mv new pid; exec sleep 600' & wait`})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("the error is %v", err)
	}
	stat, err := os.ReadFile("/proc/" + strings.TrimSpace(p.run("cat pid")) + "/stat")
	if err == nil && !strings.Contains(string(stat), ") Z ") {
		t.Errorf("still running: %s", stat)
	}
}

func TestPreloadingSeesWhatTracingDoes(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		"Makefile": "CC = ccache /usr/bin/gcc\nprog: main.o f.o ; $(CC) -o $@ $^\n%.c: %.in ; cp $< $@\n",
		"main.c":   mainCallingF,
		"f.in":     definesF,
	})
	log, err := os.Create(p.path("log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	seen := &observation{started: time.Now()}
	job := shellJob{script: "CCACHE_DIR=$PWD/.cache make; exit 3", dir: p.dir, output: log, onExec: seen.onExec}
	if status, err := runPreloaded(t.Context(), job, p.toolchain.Clang); err != nil || status.ExitStatus() != 3 {
		t.Fatalf("status %v, %v", status, err)
	}
	var plan Plan
	if err := plan.fill(seen.finish(), Request{Dir: p.dir}); err != nil {
		t.Fatal(err)
	}
	wantTargets(t, &plan, "main.c f.c")
	p.compile(&plan)
}
