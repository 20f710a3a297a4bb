package fuzz

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/fuzz/execute"
	"github.com/memward/memward/internal/fuzz/folder"
)

// tally is what workers count for the statistics.
type tally struct {
	tokens int
	spent  [stages]atomic.Int64
	// varies says that not all inputs have taken firstPath.
	firstPath atomic.Uint64
	varies    atomic.Bool

	mutex    sync.Mutex
	counted  folder.Stats
	variable map[int]bool
}

func (t *tally) start() { t.counted.Started, t.variable = time.Now(), map[int]bool{} }

func (t *tally) with(change func(s *folder.Stats)) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	change(&t.counted)
}

// stats has in ExecutionsSinceCrash the negative of the executions at the last crash.
func (t *tally) stats() (s folder.Stats) {
	t.with(func(counted *folder.Stats) { s = *counted })
	s.Tokens, s.Comparing, s.Trimming = t.tokens, time.Duration(t.spent[compareStage].Load()), time.Duration(t.spent[trimStage].Load())
	return s
}

func (t *tally) noteFind() {
	t.with(func(s *folder.Stats) { s.LastFind, s.Found = time.Now(), s.Found+1 })
}

func (t *tally) sinceFind() (since time.Duration) {
	t.with(func(s *folder.Stats) { since = min(time.Since(s.LastFind), time.Since(s.Started)) })
	return since
}

func (t *tally) noteTime(took time.Duration) {
	t.with(func(s *folder.Stats) { s.Slowest = max(s.Slowest, took) })
}

func (t *tally) noteBug(kind finding.Kind, executions int64) {
	t.with(func(s *folder.Stats) {
		if kind == finding.Hang {
			s.LastHang = time.Now()
		} else {
			s.LastCrash, s.ExecutionsSinceCrash = time.Now(), -executions
		}
	})
}

// noteVariable takes two runs of one input.
func (t *tally) noteVariable(first, second []execute.Feature) {
	t.with(func(s *folder.Stats) {
		for _, pair := range [][2][]execute.Feature{{first, second}, {second, first}} {
			for _, f := range pair[0] {
				if _, same := slices.BinarySearch(pair[1], f); !same {
					t.variable[f.Edge()] = true
				}
			}
		}
		s.VariableEdges = len(t.variable)
	})
}

func (t *tally) noteVariety(results []execute.Result) {
	if t.varies.Load() {
		return
	}
	t.firstPath.CompareAndSwap(0, results[0].Path)
	if slices.ContainsFunc(results, func(r execute.Result) bool { return r.Path != t.firstPath.Load() && r.Outcome != execute.TimedOut }) {
		t.varies.Store(true)
	}
}
