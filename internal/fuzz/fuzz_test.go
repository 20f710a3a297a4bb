package fuzz

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/memward/memward/internal/fuzz/execute"
)

func TestCoverKeepsEveryFeatureAndNoNeedlessInput(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		inputs, all := make([][]execute.Feature, r.IntN(30)), map[execute.Feature]bool{}
		for i := range inputs {
			for _, n := range r.Perm(20)[:r.IntN(8)] {
				inputs[i], all[execute.Feature(n)] = append(inputs[i], execute.Feature(n)), true
			}
		}
		kept, _ := cover(inputs)
		held := map[execute.Feature]int{}
		for _, i := range kept {
			for _, f := range inputs[i] {
				held[f]++
			}
		}
		isNeedless := func(i int) bool {
			return !slices.ContainsFunc(inputs[i], func(f execute.Feature) bool { return held[f] == 1 })
		}
		if len(held) != len(all) || slices.ContainsFunc(kept, isNeedless) {
			t.Fatalf("of %v, kept %v", inputs, kept)
		}
	}
}

func TestMeets(t *testing.T) {
	features := []execute.Feature{0x101, 0x304}
	for duty, want := range map[execute.Feature]bool{0x101: true, 0x300: true, 0x302: false, 0x200: false, 0x400: false} {
		if meets(features, []execute.Feature{duty}) != want {
			t.Errorf("%x: want %v", duty, want)
		}
	}
}

func TestChangedPlaces(t *testing.T) {
	for mutant, want := range map[string]string{"aXcXe": "[1 3]", "abXYcde": "[2 3]", "abde": "[2]", "abc": "[]"} {
		if got := fmt.Sprint(changedPlaces([]byte("abcde"), []byte(mutant))); got != want {
			t.Errorf("%s: got %s, want %s", mutant, got, want)
		}
	}
}

func TestListInputsSkipsWhatIsNoInput(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{
		"long": "12345", "sub/short": "1", ".git/config": "", "new/queue/a": "", "old/state.json": `{"version":1}`, "old/fuzzer_stats": "", "old/queue/b": "12",
		"old/crashes/c": "123", "old/crashes/c.report.txt": "", "old/crashes/c.earlier/0": "", "old/crashes/block_000000.gz": "",
	} {
		if os.MkdirAll(filepath.Dir(name), 0o777) != nil || os.WriteFile(name, []byte(content), 0o666) != nil {
			t.Fatal(name)
		}
	}
	if err := os.Symlink("..", "sub/loop"); err != nil {
		t.Fatal(err)
	}
	if files, err := listInputs([]string{"."}, "new"); fmt.Sprint(files, err) != "[{sub/short 1} {old/queue/b 2} {old/crashes/c 3} {long 5}] <nil>" {
		t.Error(files, err)
	}
}
