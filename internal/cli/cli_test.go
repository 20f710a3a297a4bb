package cli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/memward/memward/internal/build"
)

func TestMain(m *testing.M) {
	run := func() { os.Exit(Main()) }
	if standsIn() {
		run()
	}
	testscript.Main(m, map[string]func(){"memward": run, "memward-cc": run, "memward-c++": run, "memward-warden": run})
}

// TestScripts runs the usage examples in testdata, with the real clang and Z3.
func TestScripts(t *testing.T) {
	toolchain, err := build.FindToolchain(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	examples, err := filepath.Abs("../../examples")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("CLANG", toolchain.Clang)
			env.Setenv("EXAMPLES", examples)
			env.Setenv("LIGHTGBM", filepath.Join(examples, "../.tools/lightgbm/lib/lib_lightgbm.so"))
			// It stops the search for a workspace from leaving the test's directory.
			return os.Mkdir(filepath.Join(env.WorkDir, ".memward"), 0o777)
		},
		Condition: func(name string) (bool, error) {
			switch name {
			case "userns":
				return exec.Command("unshare", "-rm", "true").Run() == nil, nil
			case "ebpf":
				return permitsBPF(), nil
			}
			return false, errors.New("unknown condition")
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":                   exits,
			"await":                   await,
			"webhook":                 webhook,
			"model":                   scriptedModel,
			"llama":                   llama,
			"fetch":                   fetch,
			"follows-schema":          follows(t, "report"),
			"follows-coverage-schema": follows(t, "coverage"),
		},
	})
}

// exits is the script command "exits CODE PROGRAM ARGS...".
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// follows gives a script command that checks a file against one of the published schemas.
func follows(t *testing.T, name string) func(*testscript.TestScript, bool, []string) {
	schema, err := jsonschema.NewCompiler().Compile("../../docs/" + name + ".schema.json")
	if err != nil {
		t.Fatal(err)
	}
	return func(ts *testscript.TestScript, _ bool, args []string) {
		document, err := jsonschema.UnmarshalJSON(strings.NewReader(ts.ReadFile(args[0])))
		ts.Check(err)
		ts.Check(schema.Validate(document))
	}
}
