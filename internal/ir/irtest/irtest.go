// Package irtest compiles C and C++ with clang 19, the way a scan does, for the tests of other packages.
package irtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/llvm"
)

// C compiles each text as a C file, and links them.
func C(t testing.TB, texts ...string) *ir.Program {
	t.Helper()
	return Files(t, writeAll(t, ".c", texts))
}

// CXX compiles each text as a C++ file, and links them.
func CXX(t testing.TB, texts ...string) *ir.Program {
	t.Helper()
	return Files(t, writeAll(t, ".cpp", texts))
}

// writeAll names the files a.c, b.c and so on.
func writeAll(t testing.TB, extension string, texts []string) (paths []string) {
	t.Helper()
	directory := t.TempDir()
	for i, text := range texts {
		path := filepath.Join(directory, string(rune('a'+i))+extension)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		paths = append(paths, path)
	}
	return paths
}

// Files compiles source files, with any further flags, and links them.
func Files(t testing.TB, paths []string, flags ...string) *ir.Program {
	t.Helper()
	modules := make([]*ir.Module, len(paths))
	for i, path := range paths {
		modules[i] = Module(t, path, flags...)
	}
	return ir.Link(modules, nil)
}

// Module compiles one source file.
func Module(t testing.TB, path string, flags ...string) *ir.Module {
	t.Helper()
	bitcode := filepath.Join(t.TempDir(), "unit.bc")
	args := slices.Concat(
		[]string{"-g", "-O0", "-Xclang", "-fsanitize-address-use-after-scope", "-emit-llvm", "-c", "-w"},
		flags, []string{path, "-o", bitcode})
	if output, err := exec.CommandContext(t.Context(), "clang-19", args...).CombinedOutput(); err != nil {
		t.Fatalf("clang-19 %s: %v\n%s", path, err, output)
	}
	library, err := llvm.Open("libLLVM-19.so")
	if err != nil {
		t.Fatal(err)
	}
	module, err := library.Read(bitcode)
	if err != nil {
		t.Fatal(err)
	}
	return module
}

// Proc returns the first function with the given name or source name, preferring a definition.
func Proc(t testing.TB, program *ir.Program, name string) *ir.Proc {
	t.Helper()
	var found *ir.Proc
	for _, p := range program.Procs {
		if (p.Name == name || p.SourceName == name) && (found == nil || p.Defined() && !found.Defined()) {
			found = p
		}
	}
	if found == nil {
		t.Fatalf("the program has no function %s", name)
	}
	return found
}
