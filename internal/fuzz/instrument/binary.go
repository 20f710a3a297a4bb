package instrument

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"maps"
	"slices"

	"github.com/memward/memward/internal/rewrite"
	"github.com/memward/memward/internal/rewrite/probe"
	"github.com/memward/memward/internal/rewrite/x86"
)

//go:generate ../../../scripts/preload runtime/preload.so runtime/shared.h runtime/coverage.c runtime/compare.c runtime/machine_amd64.c runtime/signals.c runtime/server.c runtime/join.c runtime/preload.c
//go:embed runtime/preload.so
var preload string

// Preload is the runtime as a library, for a plain binary.
func Preload() string { return preload }

// Patch gives a plain program or library counters, and finds its tokens.
func Patch(ctx context.Context, path string) (*rewrite.Patched, []Token, error) {
	file, err := rewrite.Open(path)
	if err != nil {
		return nil, nil, err
	}
	plan, err := rewrite.Analyse(ctx, file)
	if err != nil {
		return nil, nil, err
	}
	patched, err := plan.Patch(rewrite.Options{Policy: probe.Any, Counts: true})
	return patched, tokensOfBinary(plan), err
}

func tokensOfBinary(plan *rewrite.Plan) []Token {
	tokens := tokenSet{}
	for _, f := range plan.Functions {
		for _, b := range f.Blocks {
			for _, in := range b.Insts {
				if in.Is(x86.Compares) {
					tokens.addNumber(int64(in.Constant))
				}
			}
		}
	}
	for _, address := range plan.Pointers() {
		content := plan.File.At(address)
		text, _, ends := bytes.Cut(content[:min(len(content), longestToken+1)], []byte{0})
		if ends && !bytes.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
			tokens.addText(Listed, string(text))
		}
	}
	return slices.SortedFunc(maps.Keys(tokens), func(a, b Token) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Text, b.Text)) })
}
