package build

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// files maps paths to contents.
type files map[string]string

// project is a tree on disk, with what the command line would remember of it.
type project struct {
	t         *testing.T
	dir       string
	toolchain Toolchain
	stored    []byte
	output    bytes.Buffer
}

const (
	mainCallingF = "int f(void);\nint main(void) { return f(); }\n"
	definesF     = "int f(void) { return 0; }\n"
	definesG     = "int g(void) { return 0; }\n"
	emptyMain    = "int main(void) { return 0; }\n"
)

func newProject(t *testing.T, contents files) *project {
	t.Helper()
	toolchain, err := FindToolchain(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	p := &project{t: t, dir: realPath(t.TempDir()), toolchain: toolchain}
	p.write(contents)
	return p
}

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

func (p *project) write(contents files) {
	p.t.Helper()
	for name, text := range contents {
		if err := os.MkdirAll(filepath.Dir(p.path(name)), 0o755); err != nil {
			p.t.Fatal(err)
		}
		if err := os.WriteFile(p.path(name), []byte(text), 0o644); err != nil {
			p.t.Fatal(err)
		}
	}
}

// run runs a shell command as the user would, unseen by memward.
func (p *project) run(script string) string {
	p.t.Helper()
	cmd := exec.CommandContext(p.t.Context(), "sh", "-c", script)
	cmd.Dir = p.dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (p *project) tryLoad(request Request) (*Plan, error) {
	p.t.Helper()
	request.Dir = filepath.Join(p.dir, request.Dir)
	request.Toolchain, request.Output = p.toolchain, &p.output
	if p.stored != nil {
		if err := json.Unmarshal(p.stored, &request.Previous); err != nil {
			p.t.Fatal(err)
		}
	}
	request.Remember = func(record *Record) (err error) {
		p.stored, err = json.Marshal(record)
		return err
	}
	return Load(p.t.Context(), request)
}

func (p *project) load(request Request) *Plan {
	p.t.Helper()
	plan, err := p.tryLoad(request)
	if err != nil {
		p.t.Fatalf("%v\n%s", err, &p.output)
	}
	return plan
}

func (p *project) build(script string) *Plan {
	p.t.Helper()
	return p.load(Request{Command: script})
}

// compile compiles every unit, and gives their IR as text and the compiler's notes.
func (p *project) compile(plan *Plan) (code string, notes []string) {
	p.t.Helper()
	compiler := NewCompiler(p.toolchain)
	bitcode := filepath.Join(p.t.TempDir(), "unit.bc")
	for _, unit := range plan.Units {
		if _, err := compiler.Compile(p.t.Context(), unit, bitcode); err != nil {
			p.t.Fatal(err)
		}
		code += p.run(p.toolchain.Clang + " -cc1 -emit-llvm -disable-llvm-passes -w -o - -x ir " + bitcode)
	}
	return code, compiler.Notes()
}

// wantUnits checks the units' names, and that none was skipped.
func wantUnits(t *testing.T, plan *Plan, want ...string) {
	t.Helper()
	var got []string
	for _, unit := range plan.Units {
		got = append(got, unit.Name)
	}
	if !slices.Equal(got, want) || len(plan.Skipped) > 0 {
		t.Fatalf("units are %q with %v skipped, want %q", got, plan.Skipped, want)
	}
}

// wantTargets checks the targets, each given as its units' names in link order.
func wantTargets(t *testing.T, plan *Plan, want ...string) {
	t.Helper()
	var got []string
	for _, target := range plan.Targets {
		var names []string
		for _, index := range target {
			names = append(names, plan.Units[index].Name)
		}
		got = append(got, strings.Join(names, " "))
	}
	if !slices.Equal(got, want) {
		t.Errorf("targets are %q, want %q", got, want)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	wantText(t, err.Error(), parts...)
}
