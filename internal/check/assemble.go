package check

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/memward/memward/internal/build"
	"github.com/memward/memward/internal/fuzz"
	"github.com/memward/memward/internal/fuzz/diagnose"
	"github.com/memward/memward/internal/fuzz/folder"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/driver"
	"github.com/memward/memward/internal/settings"
)

// What is kept beside a driver.
const driverInput, driverScript = "stdin", "run.sh"

// recipe is how to build a driver.
type recipe struct {
	Driver build.Unit `json:"driver"`
	// Others are the units that it needs, and LinkFlags follow them.
	Others    []build.Unit `json:"others"`
	LinkFlags []string     `json:"link_flags"`
}

// recipeFor places a driver in dir, and gives the name by which it is to include its function's file.
func (s *scanned) recipeFor(call *driver.Call, dir, id string) (r recipe, include string, err error) {
	own := s.unitOf(call.Entry.Unit)
	extension, isSource := map[build.Language]string{build.C: ".c", build.CXX: ".cpp"}[own.Language]
	if include = filepath.Base(own.Source); !isSource || own.Text != nil || strings.ContainsAny(include, "\"\n") {
		return r, "", fmt.Errorf("a driver cannot include %s", include)
	}
	r.Driver = build.Unit{Source: filepath.Join(dir, "driver-"+id+extension), Dir: own.Dir, Language: own.Language,
		Flags: slices.Concat([]string{"-D" + driver.Macro, "-iquote", filepath.Dir(own.Source)}, own.Flags)}
	for _, needed := range needs(call.Entry.Unit)[1:] {
		if unit := s.unitOf(needed); unit.Text == nil && unit.Language != build.IR {
			unit.Flags = append(slices.Clip(unit.Flags), "-Dmain=driver_other_main")
			r.Others = append(r.Others, unit)
		}
	}
	// Code that the call does not reach may need libraries that are not known.
	r.LinkFlags = []string{"-no-pie", "-Wl,--unresolved-symbols=ignore-all,--allow-multiple-definition", "-lm"}
	r.LinkFlags = append(r.LinkFlags, s.libraries...)
	for _, name := range driver.Wrapped() {
		if call.NeedsFailure {
			r.LinkFlags = append(r.LinkFlags, "-Wl,--wrap="+name)
		}
	}
	return r, include, nil
}

// needs gives a unit, and then all that it refers to, directly or not.
func needs(first *ir.Unit) []*ir.Unit {
	all, isListed := []*ir.Unit{first}, map[*ir.Unit]bool{first: true}
	add := func(unit *ir.Unit, linkage ir.Linkage) {
		if !isListed[unit] && linkage != ir.Declared {
			all, isListed[unit] = append(all, unit), true
		}
	}
	for i := 0; i < len(all); i++ {
		for at, proc := range all[i].Procs {
			if all[i].Functions[at].Linkage == ir.Declared {
				add(proc.Unit, proc.Linkage)
			}
		}
		for at, static := range all[i].Statics {
			if all[i].Globals[at].Linkage == ir.Declared {
				add(static.Unit, static.Linkage)
			}
		}
	}
	return all
}

// assembler builds drivers with the guard, and runs them confined. It is safe for concurrent use.
type assembler struct {
	toolchain build.Toolchain
	variables []string
	scratch   string
	close     func()
	// objects has, for each unit's text, a function that compiles it once.
	objects  sync.Map
	compiled atomic.Int64
}

func newAssembler(ctx context.Context, s *settings.Settings) (a *assembler, err error) {
	a = &assembler{}
	if a.toolchain, err = build.FindToolchain(ctx, s.Clang); err != nil {
		return nil, err
	}
	a.variables = append(compilerVariables(s, false), "MEMWARD_CLANG="+a.toolchain.Clang)
	if a.scratch, a.close, err = makeScratch(ctx); err == nil {
		a.scratch = realPathOf(a.scratch)
	}
	return a, err
}

func compileArguments(u build.Unit) []string {
	return slices.Concat(u.Flags, []string{"-O0", "-c", "-x", string(u.Language), u.Source})
}

func (r recipe) units() []build.Unit { return append([]build.Unit{r.Driver}, r.Others...) }

func (r recipe) isCXX() bool {
	return slices.ContainsFunc(r.units(), func(u build.Unit) bool { return u.Language == build.CXX })
}

// compiler runs memward under a compiler's name.
func (a *assembler) compiler(ctx context.Context, name, dir string, args []string) error {
	cmd := exec.CommandContext(ctx, "/proc/self/exe", args...)
	cmd.Args[0], cmd.Dir, cmd.Env = name, dir, append(os.Environ(), a.variables...)
	if gone(dir) {
		cmd.Dir = a.scratch
	}
	output, err := cmd.CombinedOutput()
	if said := regexp.MustCompile(`(?m)(?:error|ld|memward): .*`).Find(output); err != nil && said != nil {
		err = errors.New(string(said))
	}
	return err
}

func (a *assembler) object(ctx context.Context, u build.Unit) (string, error) {
	once, _ := a.objects.LoadOrStore(fmt.Sprintf("%q", append(compileArguments(u), u.Dir)), sync.OnceValues(func() (string, error) {
		object := filepath.Join(a.scratch, fmt.Sprint(a.compiled.Add(1), ".o"))
		if err := a.compiler(ctx, "cc", u.Dir, append(compileArguments(u), "-o", object)); err != nil {
			return "", fmt.Errorf("%s does not compile: %w", filepath.Base(u.Source), err)
		}
		return object, nil
	}))
	return once.(func() (string, error))()
}

// link gives the path of the program, which is in dir.
func (a *assembler) link(ctx context.Context, r recipe, dir string) (string, error) {
	program, linker := filepath.Join(dir, "driver"), "cc"
	args := []string{"-o", program}
	for _, unit := range r.units() {
		object, err := a.object(ctx, unit)
		if err != nil {
			return "", err
		}
		args = append(args, object)
	}
	if r.isCXX() {
		linker = "c++"
	}
	if err := a.compiler(ctx, linker, dir, append(args, r.LinkFlags...)); err != nil {
		return "", fmt.Errorf("the driver does not link: %w", err)
	}
	return program, nil
}

// try gives the faults of each of some runs.
func (a *assembler) try(ctx context.Context, args []string, input string, times int, observer Observer) ([][]diagnose.Fault, error) {
	t := fuzz.Target{Args: args, Dir: a.scratch, Timeout: callTime, MemoryLimit: callMemory, Threads: 1, Warn: observer.Warn}
	return tryFile(ctx, t, input, times)
}

func tryFile(ctx context.Context, t fuzz.Target, input string, times int) ([][]diagnose.Fault, error) {
	trials, err := fuzz.Try(ctx, t, []string{input}, times, func(int, int) {})
	if err != nil {
		return nil, err
	}
	return trials[0].Runs, trials[0].Err
}

// script builds and runs a driver with nothing of memward's.
func (a *assembler) script(ctx context.Context, r recipe) []byte {
	text := fmt.Appendf(nil, `#!/bin/sh
# Builds the driver with stock AddressSanitizer, and runs it. It exits with 1 while the bug is there, and with 2 if it cannot be built.
set -e
here=$(cd "$(dirname "$0")" && pwd)
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
build() { "${CLANG:-%s}" -fsanitize=address -g -w -Wno-everything "$@" || exit 2; }
`, a.toolchain.Clang)
	accepted := map[string][]string{}
	for i, unit := range r.units() {
		flags := fmt.Sprintf("%q", unit.Flags)
		if accepted[flags] == nil {
			accepted[flags] = build.WithoutRefused(ctx, a.toolchain.Clang, compileArguments(unit))
		}
		source := folder.ShellWords(unit.Source)
		if i == 0 {
			source = `"$here"/` + filepath.Base(unit.Source)
		}
		words := accepted[flags][:len(accepted[flags])-1]
		text = fmt.Appendf(text, "(cd %s && build %s %s -o \"$out/%d.o\")\n", folder.ShellWords(unit.Dir), folder.ShellWords(words...), source, i)
	}
	if r.isCXX() {
		r.LinkFlags = append([]string{"--driver-mode=g++"}, r.LinkFlags...)
	}
	return fmt.Appendf(text, "build \"$out\"/*.o %s -o \"$out/driver\"\ncd \"$out\"\n./driver <\"$here\"/%s\n", folder.ShellWords(r.LinkFlags...), driverInput)
}
