package settings

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/memward/memward/internal/finding"
)

const sample = `version = 1
fail-on = "medium"
exclude = ["vendor", "src/gen/*.c"]
jobs = 3

[[function]]
name = "pool_get"
allocates = true
size = [2, 3]
family = "pool"

[[function]]
name = "list_add"
takes = 2
borrows = [1]
`

func project(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func load(t *testing.T, dir string, flags map[string][]string, env map[string]string) *Settings {
	t.Helper()
	s, err := Load(dir, flags, func(name string) string { return env[name] })
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestFlagsThenEnvironmentThenFile(t *testing.T) {
	root := project(t, map[string]string{fileName: sample})
	env := map[string]string{"MEMWARD_JOBS": "5"}
	got := []int{load(t, root, nil, nil).Jobs, load(t, root, nil, env).Jobs, load(t, root, map[string][]string{"jobs": {"7"}}, env).Jobs}
	if want := []int{3, 5, 7}; !reflect.DeepEqual(got, want) {
		t.Errorf("jobs = %v, want %v", got, want)
	}
}

func TestMemoryLimit(t *testing.T) {
	dir := t.TempDir()
	for text, want := range map[string]int64{"512M": 512 << 20, "2g": 2 << 30, "1.5 GiB": 3 << 29, "64MB": 64 << 20, "512": 0, "-1G": 0, "NaNG": 0, "1GM": 0} {
		s, err := Load(dir, map[string][]string{"memory-limit": {text}}, func(string) string { return "" })
		if (err != nil) != (want == 0) || err == nil && s.MemoryLimit != want {
			t.Errorf("%s gives %+v, %v; want %d", text, s, err, want)
		}
	}
}

func TestDeclarations(t *testing.T) {
	want := []Function{
		{Name: "pool_get", Allocates: true, Size: []int{2, 3}, Family: "pool"},
		{Name: "list_add", Takes: []int{2}, Borrows: []int{1}},
	}
	for _, text := range []string{sample, "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n")} {
		if got := load(t, project(t, map[string]string{fileName: text}), nil, nil).Functions; !reflect.DeepEqual(got, want) {
			t.Errorf("functions = %+v, want %+v", got, want)
		}
	}
}

func TestWorkspaceDiscovery(t *testing.T) {
	root := project(t, map[string]string{"a/" + fileName: "", "a/b/.memward/x": "", "a/b/c/x": "", "a/d/x": "", "e/x": ""})
	for dir, want := range map[string]string{"a/b/c": "a/b/.memward", "a/d": "a/.memward"} {
		s := load(t, filepath.Join(root, dir), nil, nil)
		if s.Workspace != filepath.Join(root, want) || s.Root != filepath.Join(root, "a") {
			t.Errorf("from %s: workspace %s, root %s", dir, s.Workspace, s.Root)
		}
	}
	env := map[string]string{"MEMWARD_WORKSPACE": "state"}
	if got := load(t, root, nil, env).Workspace; got != filepath.Join(root, "state") {
		t.Errorf("workspace from the environment = %s", got)
	}
}

func TestMistakesNameTheLineAndTheFix(t *testing.T) {
	const function = "\n[[function]]\nname = 'a'\nfrees = 1\n[[function]]\n"
	for text, want := range map[string]string{
		"\nexlude = []":                  ":2: unknown key 'exlude'\n  Did you mean 'exclude'?",
		"\n\n[scan]\nstrict = true":      ":3: unknown key 'scan'",
		"clang = './evil'":               ":1: 'clang' cannot be set here",
		"z3 = './evil'":                  "Use --z3 or MEMWARD_Z3",
		"workspace = '/'":                "cannot be set here",
		"build = 'make'":                 "cannot be set here",
		"baseline = '../x'":              "inside the project",
		"jobs = 0":                       "from 1 to 1024",
		"jobs = []":                      "Give one value",
		"strict = 'perhaps'":             "Give true or false",
		"fail-on = 'hihg'":               "Did you mean 'high'?",
		"exclude = ['[']":                "not a valid pattern",
		"version = 2":                    "upgrade memward",
		"\nstrict = ":                    ":2: ",
		"[function]":                     "double brackets",
		function + "free = 1":            ":6: unknown key 'free'\n  Did you mean 'frees'?",
		function + "strict = true":       "Move it above",
		function + "frees = 0":           ":6: frees: cannot use '0'",
		function + "frees = 1":           ":5: the function has no name",
		function + "name = 'b'":          "declares nothing",
		function + "name='b'\nsize=1":    "does not allocate",
		function + "name='a'\nfrees = 2": "declared twice",

		function + "name='b'\nfrees=1\ntakes=1": "two roles",
	} {
		err := (&Settings{File: fileName}).parse([]byte(text))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestFailOn(t *testing.T) {
	found := finding.Finding{Kind: finding.NullDeref, Severity: finding.Medium, Status: finding.Suspected}
	for word, want := range map[string]bool{
		"any": true, "none": false, "high": false, "medium": true, "LOW": true,
		"leak": false, "high, null-deref": true, "confirmed": false,
	} {
		if got := load(t, t.TempDir(), map[string][]string{"fail-on": {word}}, nil).FailOn.Counts(found); got != want {
			t.Errorf("--fail-on %s counts it: %v", word, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte("function = [{name = 'a', frees = 'x'}]\nclang = 'x'"))
	f.Fuzz(func(t *testing.T, data []byte) {
		s := &Settings{File: "/p/" + fileName}
		if err := s.parse(data); err != nil && !strings.HasPrefix(err.Error(), s.File) {
			t.Errorf("the error does not name the file: %v", err)
		}
		if s.Clang+s.Z3+s.Workspace != "" || s.Baseline != "" && !strings.HasPrefix(s.Baseline, "/p") {
			t.Errorf("the file chose a program or an outside path: %+v", s)
		}
	})
}
