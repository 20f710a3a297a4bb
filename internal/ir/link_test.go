package ir_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/memward/memward/internal/ir"
)

// units makes a module of each "PATH LINKAGE", with a function and a global named x.
func units(specs ...string) (modules []*ir.Module) {
	linkages := map[string]ir.Linkage{"uses": ir.Declared, "static": ir.Private, "defines": ir.Exported, "weak": ir.Weak}
	for _, spec := range specs {
		path, word, _ := strings.Cut(spec, " ")
		modules = append(modules, &ir.Module{
			Source:    "/" + path,
			Functions: []*ir.Function{{Name: "x", Linkage: linkages[word]}},
			Globals:   []*ir.Global{{Name: "x", Linkage: linkages[word]}},
		})
	}
	return modules
}

func TestLink(t *testing.T) {
	for _, test := range []struct {
		name    string
		units   string
		targets [][]int
		// want has, for each unit, the unit that defines its x, or "-".
		want    string
		entries int
	}{
		{"the only definition", "a.c uses,b.c defines", nil, "11", 1},
		{"undefined once", "a.c uses,b.c uses", nil, "--", 1},
		{"static is unseen", "a.c uses,b.c static,c.c static", nil, "-12", 3},
		{"own definitions all stay", "a.c defines,b.c defines", [][]int{{0, 1}}, "01", 2},
		{"by target", "a.c uses,b.c defines,c.c uses,d.c defines", [][]int{{0, 3}, {1, 2}}, "3113", 2},
		{"not from another program", "a.c uses,b.c defines", [][]int{{0}, {1}}, "-1", 2},
		{"from a unit in no target", "a.c uses,b.c defines,c.c defines", [][]int{{0}, {1}}, "212", 2},
		{"for a unit in no target", "a.c uses,b.c defines", [][]int{{1}}, "11", 1},
		{"a library in two programs", "lib.c uses,a.c defines,b.c defines", [][]int{{0, 1}, {0, 2}}, "-12", 3},
		{"compiled twice", "a.c uses,b.c defines,b.c defines", nil, "112", 2},
		{"nearest", "p/q/a.c uses,r/b.c defines,p/s/c.c defines", nil, "212", 2},
		{"same directory", "p/a.c uses,p/test/b.c defines,p/c.c defines", nil, "212", 2},
		{"ambiguous", "p/a.c uses,q/b.c defines,r/s/c.c defines", nil, "-12", 3},
		{"one weak copy", "a.c uses,b.c weak,c.c weak", nil, "111", 1},
		{"strong beats weak", "a.c weak,b.c defines,c.c uses", nil, "111", 1},
		{"weak in each program", "a.c weak,b.c weak,c.c weak,d.c defines", [][]int{{0, 1}, {2, 3}}, "0033", 2},
		{"weak and ambiguous", "a.c weak,b.c defines,c.c defines,d.c uses", nil, "012-", 4},
	} {
		program := ir.Link(units(strings.Split(test.units, ",")...), test.targets)
		name := func(linkage ir.Linkage, unit *ir.Unit) string {
			if linkage == ir.Declared {
				return "-"
			}
			return fmt.Sprint(slices.Index(program.Units, unit))
		}
		var procs, statics string
		for _, u := range program.Units {
			procs += name(u.Procs[0].Linkage, u.Procs[0].Unit)
			statics += name(u.Statics[0].Linkage, u.Statics[0].Unit)
		}
		if procs != test.want || statics != test.want || len(program.Procs) != test.entries {
			t.Errorf("%s: got %s and %s in %d entries, want %s in %d", test.name, procs, statics, len(program.Procs), test.want, test.entries)
		}
	}
}

func TestLinkTakesTheLargestCommonSymbol(t *testing.T) {
	modules := units("a.c weak", "b.c weak")
	modules[1].Globals[0].Size = 8
	if statics := ir.Link(modules, nil).Statics; len(statics) != 1 || statics[0].Size != 8 {
		t.Errorf("got %d globals, the first of size %d", len(statics), statics[0].Size)
	}
}

func TestLinkFollowsAnAliasToTheChosenCopy(t *testing.T) {
	modules := units("a.c weak", "b.c weak", "c.c uses")
	modules[1].Aliases = []ir.Alias{{Name: "y", Linkage: ir.Weak, Target: ir.Value{Kind: ir.FunctionAddress}}}
	modules[2].Functions[0].Name = "y"
	program := ir.Link(modules, nil)
	if len(program.Procs) != 1 || program.Units[2].Procs[0].Function != modules[0].Functions[0] {
		t.Errorf("y is %+v, among %d functions", program.Units[2].Procs[0], len(program.Procs))
	}
}

func TestLinkedProgramsAreConsistent(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	spec := rapid.StringMatching(`([pq]/){0,2}[ab]\.c (uses|static|defines|weak)`)
	rapid.Check(t, func(t *rapid.T) {
		modules := units(rapid.SliceOfN(spec, 1, 6).Draw(t, "units")...)
		targets := rapid.SliceOfN(rapid.SliceOf(rapid.IntRange(0, len(modules)-1)), 0, 3).Draw(t, "targets")
		program := ir.Link(modules, targets)
		used := map[int]bool{}
		for _, u := range program.Units {
			own, p := u.Functions[0], u.Procs[0]
			used[p.ID] = true
			isOwn := p.Function == own
			switch {
			case program.Procs[p.ID] != p || p.Unit.Functions[0] != p.Function:
				t.Fatal("a function is not where it says")
			case !isOwn && (own.Linkage == ir.Private || own.Linkage == ir.Exported || p.Linkage == ir.Private):
				t.Fatal("a private or strong definition is not its own unit's")
			case own.Linkage != ir.Declared && p.Linkage == ir.Declared:
				t.Fatal("a definition was lost")
			}
		}
		if len(used) != len(program.Procs) {
			t.Fatal("an unused copy was kept")
		}
	})
}
