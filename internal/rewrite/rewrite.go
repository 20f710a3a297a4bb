// Package rewrite adds probes to a linked x86-64 program or shared library.
//
// A function's trampoline is a copy of all its instructions, with the probes among them. A detour at each of its doors
// leads there, and direct calls and jump tables go there at once. A probe so costs one store, where a detour for each
// would cost two jumps as well.
//
// Nothing else in the original changes, and the addresses of functions and data stay what they were. The copies get
// their own unwinding tables and symbols.
package rewrite

import (
	"context"
	"fmt"
	"slices"

	"github.com/memward/memward/internal/rewrite/cfg"
	"github.com/memward/memward/internal/rewrite/elfimage"
	"github.com/memward/memward/internal/rewrite/probe"
	"github.com/memward/memward/internal/rewrite/x86"
)

// Open reads a file that has not been patched.
func Open(path string) (*elfimage.File, error) {
	file, err := elfimage.Open(path)
	if err == nil && file.Segment(probe.SegmentType) != nil {
		return nil, fmt.Errorf("%s is already patched\n  Name the original that it was made from", path)
	}
	return file, err
}

// Plan is a program whose functions have a Problem unless they can be patched.
type Plan struct {
	*cfg.Program
	detours []detour
}

// Analyse finds a file's functions, and room for their detours.
func Analyse(ctx context.Context, file *elfimage.File) (*Plan, error) {
	if err := checkRuntime(file); err != nil {
		return nil, err
	}
	zydis, err := x86.Open()
	if err != nil {
		return nil, err
	}
	program, err := cfg.Analyse(ctx, file, zydis)
	if err != nil {
		return nil, err
	}
	return &Plan{program, placeDetours(program, zydis.Decoder())}, nil
}

// checkRuntime refuses the languages whose garbage collectors find their way by return addresses.
func checkRuntime(file *elfimage.File) error {
	isGo := file.Section(".go.buildinfo") != nil || file.Section(".note.go.buildid") != nil || file.Section(".gopclntab") != nil
	isOCaml := slices.ContainsFunc(file.Functions(), func(s elfimage.Symbol) bool { return s.Name == "caml_program" || s.Name == "caml_call_gc" })
	switch {
	case isGo:
		return fmt.Errorf("%s is written in Go, whose runtime cannot follow code that has moved\n  Build it with: go build -cover", file.Path)
	case isOCaml:
		return fmt.Errorf("%s is written in OCaml, whose runtime cannot follow code that has moved\n  Use OCaml's own coverage tools", file.Path)
	}
	return nil
}
