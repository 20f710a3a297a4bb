package memo

import (
	"encoding/binary"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"hash/crc32"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/ir/irtest"
	"github.com/memward/memward/internal/scan/exec"
	"github.com/memward/memward/internal/scan/model"
	"github.com/memward/memward/internal/scan/summary"
)

func TestEveryFieldCanBeStored(t *testing.T) {
	if refused := newSchema(reflect.TypeFor[exec.Result](), reflect.TypeFor[summary.Summary]()).refused; refused != nil {
		t.Errorf("results hold %v, which cannot be stored: name them by a Site, or add a case to special.go", refused)
	}
}

// TestDigestsKnowEveryField fails when what is digested by hand grows.
func TestDigestsKnowEveryField(t *testing.T) {
	for _, c := range []struct {
		value  any
		fields int
	}{
		{ir.Instr{}, 21}, {ir.Function{}, 11}, {ir.Param{}, 5}, {ir.Global{}, 9}, {ir.Member{}, 6}, {ir.Value{}, 4},
		{ir.Module{}, 9}, {ir.Type{}, 7}, {flow.Effects{}, 8},
	} {
		if of := reflect.TypeOf(c.value); of.NumField() != c.fields {
			t.Errorf("%v has %d fields, not %d: cover the new ones in index.go or body.go", of, of.NumField(), c.fields)
		}
	}
	covered := strings.Fields("Program Flow Models Checkers Summary Described Pressed OwnedResult")
	for field := range reflect.TypeFor[exec.Setting]().Fields() {
		if !isScalar(field.Type) && !slices.Contains(covered, field.Name) {
			t.Errorf("no digest covers Setting.%s", field.Name)
		}
	}
}

// TestDigestsKnowWhatTheEngineReads looks through its source for whole-program facts, and for classes that would be stored as numbers.
func TestDigestsKnowWhatTheEngineReads(t *testing.T) {
	covered := strings.Fields("AddressTaken Bodies CallEffects Callers ClassOf Effects Everything IsVirtual LoopWrites ReadOnly Recursive Targets")
	paths, _ := filepath.Glob("../*/*.go")
	seen := 0
	for _, path := range paths {
		if dir := filepath.Base(filepath.Dir(path)); dir == "memo" || dir == "narrate" || strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.SelectorExpr:
				if of, ok := node.X.(*ast.SelectorExpr); ok && of.Sel.Name == "Flow" {
					if seen++; !slices.Contains(covered, node.Sel.Name) {
						t.Errorf("%s reads Flow.%s, which no digest covers", path, node.Sel.Name)
					}
				}
			case *ast.StructType:
				for _, field := range node.Fields.List {
					kind := types.ExprString(field.Type)
					if strings.Contains(kind, "flow.Class") && (kind != "flow.Class" || len(field.Names) != 1 || field.Names[0].Name != "Class") {
						t.Errorf("%s has the field %v %s; only one named Class is stored by name", path, field.Names, kind)
					}
				}
			}
		}
	}
	if seen == 0 {
		t.Error("the engine's source was not found")
	}
}

func TestGraphsKeepTheirShape(t *testing.T) {
	type node struct {
		Next, same *node
		weights    map[string][]int8
		Call       func()
	}
	s := newSchema(reflect.TypeFor[node]())
	ring := &node{weights: map[string][]int8{"none": nil, "empty": {}, "some": {-1, 2}}}
	ring.Next = ring
	w, err := s.encode(nil, &node{Next: ring, same: ring})
	if err != nil {
		t.Fatal(err)
	}
	var got node
	if err := s.decode(nil, nil, w.data, &got); err != nil || got.Next != got.same || got.Next.Next != got.Next || !reflect.DeepEqual(got.Next.weights, ring.weights) {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := s.encode(nil, &node{Call: func() {}}); err == nil {
		t.Error("a function was encoded")
	}
}

// sample returns a setting, and a store that holds an analysis of each of its functions.
func sample(f *testing.F) (*exec.Setting, *Store) {
	program := irtest.C(f, `int count; void outside(void);
		int get(int *p, int i) { outside(); if (i > 0) p[i] = count; return *p; }
		void *self(void) { count++; return count ? (void *)self : &count; }`)
	setting := &exec.Setting{
		Program: program, Models: make([]*model.Model, len(program.Procs)), Described: func(*ir.Proc) bool { return true },
		Flow: flow.AnalyseProgram(program, func(string) (flow.External, bool) { return flow.External{}, false }, 1),
	}
	setting.OwnedResult = exec.FindOwnedResults(program, setting.Flow)
	store := Open(setting, "")
	for _, name := range []string{"get", "self"} {
		proc := irtest.Proc(f, program, name)
		result, err := exec.Analyse(f.Context(), setting, proc, nil)
		if err != nil {
			f.Fatal(err)
		}
		store.Keep(proc, &Analysis{Result: result}, nil)
	}
	return setting, store
}

func FuzzArchive(f *testing.F) {
	setting, store := sample(f)
	archive := store.ArchiveOf(setting.Program.Procs)
	f.Add(archive[:len(archive)-crc32.Size])
	f.Fuzz(func(t *testing.T, data []byte) {
		store := Open(setting, "", binary.LittleEndian.AppendUint32(slices.Clip(data), crc32.ChecksumIEEE(data)))
		for _, proc := range setting.Program.Procs {
			found := store.Find(proc, func(*ir.Proc) *Analysis { return nil }) != nil
			if intact := slices.Equal(data, archive[:len(archive)-crc32.Size]); intact && found != proc.Defined() {
				t.Errorf("%s: found = %v", proc.Name, found)
			}
		}
	})
}

func FuzzSummary(f *testing.F) {
	_, store := sample(f)
	for _, e := range slices.Concat(store.current...) {
		f.Add(e.Summary)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second summary.Summary
		if store.schema.decode(store.index, store.newSets, data, &first) != nil {
			return
		}
		w, err := store.schema.encode(store.index, &first)
		if err == nil && (store.schema.decode(store.index, store.newSets, w.data, &second) != nil || !reflect.DeepEqual(first, second)) {
			t.Errorf("%+v came back as %+v", first, second)
		}
	})
}
