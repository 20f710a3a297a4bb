package fuzz

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/memward/memward/internal/atomicfile"
	"github.com/memward/memward/internal/fuzz/diagnose"
	"github.com/memward/memward/internal/fuzz/execute"
)

// Selection is what MinimiseCorpus made of some files.
type Selection struct{ Read, Kept, Edges int }

// MinimiseCorpus copies to an empty folder a few of the files that together have the features of all.
func MinimiseCorpus(ctx context.Context, t Target, paths []string, output string, progress func(done, total int)) (Selection, error) {
	if present, _ := os.ReadDir(output); len(present) > 0 {
		return Selection{}, fmt.Errorf("%s is not empty\n  Choose a new folder with -o", output)
	}
	s, err := t.open()
	if err != nil {
		return Selection{}, err
	}
	defer s.close()
	files, err := listInputs(paths, output)
	if err != nil {
		return Selection{}, err
	}
	features, err := s.featuresOf(ctx, files, progress)
	if err != nil {
		return Selection{}, err
	}
	kept, edges := cover(features)
	if len(kept) == 0 {
		return Selection{}, fmt.Errorf("%s holds no input that runs to its end\n  Name a folder of inputs with -s", strings.Join(paths, ", "))
	}
	if err := os.MkdirAll(output, 0o777); err != nil {
		return Selection{}, err
	}
	taken := map[string]bool{}
	for _, i := range kept {
		name := filepath.Base(files[i].path)
		for taken[name] {
			name = fmt.Sprintf("%d-%s", i, name)
		}
		taken[name] = true
		input, err := os.ReadFile(files[i].path)
		if err == nil {
			err = atomicfile.Write(filepath.Join(output, name), input)
		}
		if err != nil {
			return Selection{}, err
		}
	}
	return Selection{len(files), len(kept), edges}, nil
}

// featuresOf gives none for a file that fails.
func (s *subject) featuresOf(ctx context.Context, files []file, progress func(done, total int)) ([][]execute.Feature, error) {
	features, done := make([][]execute.Feature, len(files)), 0
	var mutex sync.Mutex
	err := s.examineAll(ctx, files, s.start, func(x *diagnose.Examiner, i int, c diagnose.Case) error {
		r, err := x.Alone(diagnose.Case{Input: c.Input}, execute.Options{Want: execute.AllFeatures, Timeout: s.Timeout})
		if r.Outcome == execute.Normal {
			features[i] = r.Features
		} else if r.Outcome.Failed() {
			s.Warn(fmt.Sprintf("%s %s, and is left out", files[i].path, describeOutcome(r.Outcome)))
		}
		mutex.Lock()
		defer mutex.Unlock()
		done++
		progress(done, len(files))
		return err
	})
	return features, err
}

func describeOutcome(o execute.Outcome) string {
	return map[execute.Outcome]string{execute.Crashed: "crashes", execute.TimedOut: "hangs", execute.OutOfMemory: "runs out of memory"}[o]
}

// cover takes, from the rarest feature on, the first input that has it. It then drops those that later ones made needless.
func cover(inputs [][]execute.Feature) (kept []int, edges int) {
	first, holders := map[execute.Feature]int{}, map[execute.Feature]int{}
	for i, features := range slices.Backward(inputs) {
		for _, f := range features {
			first[f] = i
			holders[f]++
		}
	}
	held, reached := map[execute.Feature]int{}, map[int]bool{}
	for _, f := range slices.SortedFunc(maps.Keys(first), func(a, b execute.Feature) int { return cmp.Or(holders[a]-holders[b], cmp.Compare(a, b)) }) {
		if reached[f.Edge()] = true; held[f] == 0 {
			kept = append(kept, first[f])
			for _, f := range inputs[first[f]] {
				held[f]++
			}
		}
	}
	slices.Sort(kept)
	for at, i := range slices.Backward(kept) {
		if !slices.ContainsFunc(inputs[i], func(f execute.Feature) bool { return held[f] == 1 }) {
			for _, f := range inputs[i] {
				held[f]--
			}
			kept = slices.Delete(kept, at, at+1)
		}
	}
	return kept, len(reached)
}
