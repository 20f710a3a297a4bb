package build

import (
	"bytes"
	"testing"
)

func newBuiltProject(t *testing.T) *project {
	t.Helper()
	p := newProject(t, files{
		"Makefile": `all: prog tool
prog: main.o lib/libf.a ; cc -o $@ $^
lib/libf.a: lib/f.o lib/g.o ; ar r $@ $?
tool: helper.c ; cc -o $@ $^
`,
		"main.c": mainCallingF, "lib/f.c": definesF, "lib/g.c": definesG, "helper.c": emptyMain, "win32/f.c": "never built",
	})
	p.run("make")
	return p
}

func TestIncrementalBuildsAreCompletedFromTheRecord(t *testing.T) {
	t.Parallel()
	p := newBuiltProject(t)
	for _, script := range []string{"make -B", "make", "rm lib/g.o; make", "make"} {
		plan := p.build(script)
		wantUnits(t, plan, "helper.c", "lib/f.c", "lib/g.c", "main.c")
		wantTargets(t, plan, "helper.c", "main.c lib/f.c lib/g.c")
	}
	wantUnits(t, p.build("rm helper.c tool; make prog"), "lib/f.c", "lib/g.c", "main.c")

	p.stored = bytes.Replace(p.stored, []byte(`"version":1`), []byte(`"version":999`), 1)
	_, err := p.tryLoad(Request{Command: "make prog"})
	wantError(t, err, "compiled nothing")
}

func TestIncrementalBuildWithoutARecordIsAnError(t *testing.T) {
	t.Parallel()
	p := newBuiltProject(t)
	_, err := p.tryLoad(Request{Command: "make"})
	wantError(t, err, "compiled nothing", "make clean && make")
	_, err = p.tryLoad(Request{Command: "rm main.o; make"})
	wantError(t, err, "partly up to date", "lib/f.c, lib/g.c")
	wantUnits(t, p.load(Request{Command: "rm main.o; make", Exclude: []string{"lib", "helper.c"}}), "main.c")
}

func TestWhatWasBuiltUnseenIsReportedAsSkipped(t *testing.T) {
	t.Parallel()
	p := newBuiltProject(t)
	plan := p.build("make -B prog")
	if len(plan.Skipped) != 1 || plan.Skipped[0].Name != "helper.c" {
		t.Fatalf("skipped %v", plan.Skipped)
	}
	wantText(t, plan.Notes[0], "helper.c", "make clean && make")
}

func TestDatabaseStandsInForAnUpToDateBuild(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		"Makefile":   "all: f.o g.o",
		databaseName: `[{"file": "f.c", "command": "cc -c f.c"}, {"file": "g.c", "command": "cc -c g.c"}]`,
		"f.c":        definesF,
		"g.c":        definesG,
	})
	p.run("make g.o")
	plan := p.build("make")
	wantUnits(t, plan, "f.c", "g.c")
	wantText(t, plan.Notes[0], "1 file", databaseName)
}

func TestDeletedHelperProgramIsRemembered(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		"Makefile": "prog: ; cc gen.c -o gen && ./gen && rm gen && cc main.c -o prog",
		"gen.c":    emptyMain,
		"main.c":   emptyMain,
	})
	for range 2 {
		wantTargets(t, p.build("make"), "gen.c", "main.c")
	}
}
