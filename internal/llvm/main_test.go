package llvm

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/memward/memward/internal/ir"
)

func TestMain(m *testing.M) {
	ServeIfChild()
	os.Exit(m.Run())
}

// release is one version of clang and LLVM.
type release struct {
	*Reader
	clang string
}

func newRelease(t *testing.T, major int) release {
	t.Helper()
	library := fmt.Sprintf("libLLVM-%d.so", major)
	if major == 16 {
		library += ".1"
	}
	reader := NewReader(library)
	t.Cleanup(reader.Close)
	return release{reader, fmt.Sprint("clang-", major)}
}

func eachRelease(t *testing.T, test func(*testing.T, release)) {
	t.Helper()
	for _, major := range []int{16, 19, 22} {
		t.Run(fmt.Sprint(major), func(t *testing.T) { test(t, newRelease(t, major)) })
	}
}

func (r release) compile(t *testing.T, source string, flags ...string) string {
	t.Helper()
	output := filepath.Join(t.TempDir(), "unit.bc")
	args := append([]string{"-emit-llvm", "-c", "-w", source, "-o", output}, flags...)
	if message, err := exec.CommandContext(t.Context(), r.clang, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", r.clang, err, message)
	}
	return output
}

func (r release) read(t *testing.T, path string) *ir.Module {
	t.Helper()
	module, err := r.Read(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	return module
}

func writeFile(t *testing.T, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func function(t *testing.T, m *ir.Module, sourceName string) *ir.Function {
	t.Helper()
	i := slices.IndexFunc(m.Functions, func(f *ir.Function) bool { return f.SourceName == sourceName })
	if i < 0 {
		t.Fatalf("no function %s", sourceName)
	}
	return m.Functions[i]
}

func global(t *testing.T, m *ir.Module, name string) *ir.Global {
	t.Helper()
	i := slices.IndexFunc(m.Globals, func(g *ir.Global) bool { return g.Name == name })
	if i < 0 {
		t.Fatalf("no global %s", name)
	}
	return m.Globals[i]
}

// expect compares the printed form of some values with a text.
func expect(t *testing.T, want string, got ...any) {
	t.Helper()
	if text := fmt.Sprintln(got...); text != want+"\n" {
		t.Errorf("got %swant %s", text, want)
	}
}
