package build

import (
	"path/filepath"
	"strings"
	"testing"
)

const sampleDatabase = `[
{"directory": "..", "file": "a b.c", "command": "cd . && X=1 ccache ./tools/mycc -DTEXT=\"\\\"x y\\\"\" -c 'a b.c'"},
{"directory": "..", "file": "a b.c", "command": "gcc '-DTEXT=\"x y\"' -fPIC -DPIC -c 'a b.c' -o pic.o > /dev/null 2>&1"},
{"directory": "..", "file": "c.c", "arguments": ["/opt/cc", "@flags.rsp", "-c", "c.c", "d.c"]},
{"directory": "..", "file": "d.c", "arguments": ["g++", "-c", "c.c", "d.c"]},
{"directory": "..", "file": "start.S", "arguments": ["gcc", "-c", "start.S"]},
{"directory": "..", "file": "m.f90", "arguments": ["gfortran", "-c", "m.f90"]},
{"directory": ".", "file": "CMakeFiles/CMakeTmp/src.c", "command": "cc -c CMakeFiles/CMakeTmp/src.c"}
]`

func TestDatabase(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		"build/" + databaseName: "\uFEFF" + strings.ReplaceAll(sampleDatabase, "\n", "\r\n"),
		"flags.rsp":             "\uFEFF-DONE=1\r\n\r\n@more.rsp\r\n",
		"more.rsp":              `"-DTWO=20 + 20"`,
		"a b.c":                 "char text[] = TEXT;",
		"c.c":                   "int sum = ONE + TWO;",
		"d.c":                   definesF,
	})
	for _, path := range []string{".", "build", "build/" + databaseName} {
		wantUnits(t, p.load(Request{Database: path}), "a b.c", "c.c", "d.c")
	}
	code, _ := p.compile(p.load(Request{Database: "."}))
	wantText(t, code, `c"x y\00"`, "i32 41", "@_Z1fv")
}

func TestBadDatabasesNameTheCause(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"loop.rsp": "@loop.rsp", "open.rsp": `"-DX`})
	_, err := p.tryLoad(Request{Database: "."})
	wantError(t, err, "there is no compile_commands.json", "CMAKE_EXPORT_COMPILE_COMMANDS")
	for text, want := range map[string]string{
		" \n":                           "it is empty",
		"[]":                            "lists no commands",
		"[\n{},\n]":                     "line 3 is not valid JSON",
		`{"file": "a.c"}`:               "array of objects",
		`[{"arguments": "cc"}]`:         `"arguments" cannot be a JSON string`,
		`[{"name": "x"}]`:               `no "file"`,
		`[{"file": "a.c"}]`:             `entry 1 (a.c): it has neither`,
		`[{"command": "cc 'a"}]`:        "badly quoted",
		`[{"command": "cc @loop.rsp"}]`: "loop.rsp: more than 16 nested",
		`[{"command": "cc @open.rsp"}]`: "response file open.rsp",
		`[{"file": "a.c", "command": "cc @gone.rsp a.c"}]`: "gone.rsp does not exist",
		strings.Repeat("[", 20_000):                        "exceeded max depth",
	} {
		p.write(files{databaseName: text})
		_, err := p.tryLoad(Request{Database: "."})
		wantError(t, err, want)
	}
}

func FuzzDatabase(f *testing.F) {
	f.Add([]byte(sampleDatabase))
	base := f.TempDir()
	f.Fuzz(func(t *testing.T, text []byte) {
		record, err := parseDatabase(base, text)
		if err != nil {
			return
		}
		for _, unit := range record.Units {
			if !filepath.IsAbs(unit.Source) || !filepath.IsAbs(unit.Dir) || unit.Language == "" {
				t.Errorf("incomplete unit %+v", unit)
			}
		}
	})
}
