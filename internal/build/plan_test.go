package build

import "testing"

func TestFiles(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"a.c": definesF, "b.cpp": "namespace n { int v; }", "c.ll": "@from_ir = global i32 0", "d.h": definesG, "e.S": ""})
	plan := p.load(Request{Files: []string{"b.cpp", "a.c", "./a.c", "c.ll", "e.S"}})
	wantUnits(t, plan, "a.c", "b.cpp", "c.ll")
	wantText(t, plan.Notes[0], "1 file in assembly")
	code, _ := p.compile(plan)
	wantText(t, code, "@f(", "@_ZN1n1vE", "@from_ir")
	wantUnits(t, p.load(Request{Files: []string{"d.h"}, Flags: []string{"-x", "c"}}), "d.h")

	for name, want := range map[string]string{
		"none.c": "cannot read none.c: no such file",
		".":      "is a directory",
		"d.h":    "-- -x c",
		"e.S":    "nothing to analyse",
	} {
		_, err := p.tryLoad(Request{Files: []string{name}})
		wantError(t, err, want)
	}
}

func TestExclusions(t *testing.T) {
	t.Parallel()
	all := []string{"a.c", "lib/vendor/z.c", "tests/deep/t.c", "vendor/y.c"}
	p := newProject(t, files{all[0]: "", all[1]: "", all[2]: "", all[3]: ""})
	for pattern, want := range map[string][]string{
		"vendor":         {all[0], all[2]},
		"./vendor/":      {all[0], all[1], all[2]},
		"tests/**/*.c":   {all[0], all[1], all[3]},
		"{a,t}.c":        {all[1], all[3]},
		"vend":           all,
		p.path("vendor"): {all[0], all[1], all[2]},
	} {
		wantUnits(t, p.load(Request{Files: all, Exclude: []string{pattern}}), want...)
	}
	_, err := p.tryLoad(Request{Files: all, Exclude: []string{"*.c"}})
	wantError(t, err, "every source file is excluded")
	_, err = p.tryLoad(Request{Files: all, Exclude: []string{"[a"}})
	wantError(t, err, "not a valid pattern")
}
