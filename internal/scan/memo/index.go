package memo

import (
	"fmt"
	"hash/crc32"
	"math/bits"
	"reflect"
	"slices"
	"strings"

	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/graph"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/exec"
	"github.com/memward/memward/internal/scan/expr"
)

// index holds the names and digests of one program's parts. It is safe for concurrent use.
type index struct {
	*exec.Setting
	procs, statics, classes names
	// settings covers what is the same for all functions.
	settings digest
	// faces covers what can be known of each function without running it or asking for its summary.
	faces []digest
	// globals covers each global, and all that its initial value leads to.
	globals []digest
	units   map[*ir.Unit]*unitIndex
	// sets holds the names of the sets of classes that many calls share.
	sets   map[*flow.Writes]uint64
	bodies []body
	sites  []sites
}

type unitIndex struct {
	// types is indexed by TypeID.
	types []uint64
	// shared covers what any of the unit's functions may read without mentioning it.
	shared digest
}

func newIndex(setting *exec.Setting, salt string) *index {
	program := setting.Program
	x := &index{
		Setting: setting, procs: nameProcs(program), statics: nameStatics(program), classes: nameClasses(setting.Flow),
		units: map[*ir.Unit]*unitIndex{}, sets: map[*flow.Writes]uint64{},
		bodies: make([]body, len(program.Procs)), sites: make([]sites, len(program.Procs)),
	}
	x.settings = x.digestSettings(salt)
	for _, proc := range program.Procs {
		writes := x.Flow.Effects[proc.ID].Writes
		x.sets[writes] = x.setName(writes)
		x.faces = append(x.faces, x.digestFace(proc))
	}
	for _, unit := range program.Units {
		x.units[unit] = &unitIndex{types: digestTypes(unit.Types)}
	}
	x.globals = x.digestGlobals()
	for _, unit := range program.Units {
		x.units[unit].shared = x.digestUnit(unit)
	}
	return x
}

func (x *index) digestSettings(salt string) digest {
	var t text
	t.strings(salt)
	for field, value := range reflect.ValueOf(*x.Setting).Fields() {
		if isScalar(field.Type) {
			t.strings(fmt.Sprint(field.Name, "=", value))
		}
	}
	t.flags(slices.ContainsFunc(x.Program.Statics, func(s *ir.Static) bool { return s.Name == "llvm.global_ctors" }))
	return t.sum()
}

func isScalar(t reflect.Type) bool { return t.Kind() <= reflect.Float64 || t.Kind() == reflect.String }

// role covers what a function's own analysis reads, beside summaries and the callees that it runs.
func (x *index) role(proc *ir.Proc) digest {
	var t text
	t.digests(x.settings, x.body(proc).whole)
	called := slices.ContainsFunc(x.Flow.Callers[proc.ID], func(caller *ir.Proc) bool { return caller != proc })
	t.flags(called, x.Flow.AddressTaken[proc.ID], x.Described(proc))
	return t.sum()
}

func (x *index) digestFace(proc *ir.Proc) digest {
	var t text
	t.words(x.procs.of[proc.ID])
	t.strings(proc.SourceName)
	t.flags(proc.Defined(), proc.Variadic, proc.NoReturn, proc.NoUnwind, proc.Unit.Files[proc.Pos.File].System, x.Flow.Recursive[proc.ID], x.OwnedResult[proc.ID])
	t.ints(int64(proc.Linkage), shape(proc.Result), int64(len(proc.Params)))
	for _, param := range proc.Params {
		t.ints(shape(param.Shape), param.ByValue)
		t.flags(param.Result)
	}
	x.effects(&t, x.Flow.Effects[proc.ID])
	if m := x.Models[proc.ID]; m != nil {
		t.strings(m.Names, m.Uses)
	}
	return t.sum()
}

func shape(s ir.Shape) int64 { return int64(s.Bits)<<3 | int64(s.Class) }

func (x *index) effects(t *text, e flow.Effects) {
	t.words(x.setName(e.Writes))
	t.ints(int64(e.WritesArg), int64(e.KeepsArg), int64(e.KeepsInner), int64(e.ReturnsArg))
	t.flags(e.NoReturn, e.MayThrow, e.Unknown)
}

// setName does not depend on the order of the classes.
func (x *index) setName(writes *flow.Writes) uint64 {
	name, known := x.sets[writes]
	if !known {
		for class := range writes.All() {
			name += expr.Mix(bits.Reverse64(x.classes.of[class]), 0)
		}
	}
	return name
}

func (x *index) digestGlobals() []digest {
	statics := x.Program.Statics
	pointees := make([][]int32, len(statics))
	for id, static := range statics {
		for _, address := range static.Addresses {
			if address.Value.Kind == ir.GlobalAddress {
				pointees[id] = append(pointees[id], int32(static.Unit.Statics[address.Value.Index].ID))
			}
		}
	}
	// Globals that point to each other share a digest, made after those of all that they lead to.
	digests := make([]digest, len(statics))
	components, _ := graph.Components(pointees)
	var t text
	for _, component := range components {
		t = t[:0]
		for _, id := range component {
			x.global(&t, statics[id])
			for _, pointee := range pointees[id] {
				t.digests(digests[pointee])
			}
		}
		sum := t.sum()
		for _, id := range component {
			digests[id] = sum
		}
	}
	return digests
}

func (x *index) global(t *text, static *ir.Static) {
	t.words(x.statics.of[static.ID], x.units[static.Unit].types[static.Type])
	t.strings(static.SourceName, string(static.Bytes))
	t.flags(static.Constant, x.Flow.ReadOnly[static.ID])
	t.ints(int64(static.Linkage), static.Size, static.Unit.PointerSize, int64(len(static.Addresses)))
	for _, address := range static.Addresses {
		t.ints(address.Offset)
		member(t, address.Member)
		if x.value(t, static.Unit, address.Value); address.Value.Kind == ir.FunctionAddress {
			t.digests(x.faces[static.Unit.Procs[address.Value.Index].ID])
		}
	}
}

func (x *index) digestUnit(unit *ir.Unit) digest {
	var t text
	t.strings(unit.Triple)
	t.ints(unit.PointerSize, unit.WideSize)
	for _, static := range unit.Statics {
		// The model of getopt finds optarg and its kin by name.
		if strings.HasPrefix(static.Name, "opt") {
			t.digests(x.globals[static.ID])
		}
	}
	return t.sum()
}

// typeDepth is how far types are followed through members and pointers.
const typeDepth = 4

func digestTypes(types []ir.Type) []uint64 {
	checksum := func(name string) int64 { return int64(crc32.ChecksumIEEE([]byte(name))) }
	own := make([]uint64, max(len(types), 1))
	for id, t := range types {
		own[id] = expr.Mix(expr.Mix(uint64(t.Kind), t.Size), checksum(t.Name))
		if t.Reference {
			own[id]++
		}
		for _, field := range t.Fields {
			own[id] = expr.Mix(expr.Mix(own[id], field.Offset), checksum(field.Name))
		}
	}
	inner, outer := slices.Clone(own), slices.Clone(own)
	for range typeDepth {
		for id, t := range types {
			outer[id] = expr.Mix(own[id], int64(inner[t.Elem]))
			for _, field := range t.Fields {
				outer[id] = expr.Mix(outer[id], int64(inner[field.Type]))
			}
		}
		inner, outer = outer, inner
	}
	return inner
}
