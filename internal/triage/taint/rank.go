package taint

import (
	"cmp"
	"math"
	"slices"

	"github.com/memward/memward/internal/finding"
)

func byScore(a, b *step) int { return cmp.Compare(b.score, a.score) }

// gather lets a function's other suspicious lines add a little to its best one.
func (t *tracer) gather() {
	best, seconds, isCounted := map[[2]string]*step{}, map[*step]float64{}, map[line]bool{}
	for _, s := range slices.SortedStableFunc(slices.Values(t.steps), byScore) {
		function := [2]string{s.File, s.Function}
		if first := best[function]; first == nil {
			best[function] = s
		} else if !isCounted[line{s.File, s.Line}] && s.Line != first.Line {
			seconds[first] += 0.15 * s.score
		}
		isCounted[line{s.File, s.Line}] = true
	}
	for s, more := range seconds {
		s.score += min(more, s.score/2)
	}
}

// rank gives the best cause of each function, and the tree without the branches that lead to none of those.
func (t *tracer) rank() (steps []finding.TaintStep, causes []finding.Cause) {
	const mostCauses = 8
	ids := map[*step]int{nil: 0}
	var keep func(s *step) int
	keep = func(s *step) int {
		if _, isKept := ids[s]; !isKept {
			parent := keep(s.parent)
			steps = append(steps, finding.TaintStep{
				ID: len(steps) + 1, Parent: parent, FileName: s.File, VariableName: s.variable, Line: s.Line, Column: s.Column,
				CurrentFunction: s.Function, Explain: s.text, Abandoned: s.abandoned,
			})
			ids[s] = len(steps)
		}
		return ids[s]
	}
	t.gather()
	for _, s := range slices.SortedStableFunc(slices.Values(t.steps), byScore) {
		isRepeat := slices.ContainsFunc(causes, func(c finding.Cause) bool { return c.Function == s.Function && c.File == s.File })
		if s.score > 0 && s.Line > 0 && len(causes) < mostCauses && !isRepeat {
			id := keep(s)
			steps[id-1].End = true
			place := finding.Location{File: s.File, Line: s.Line, Column: s.Column, Function: s.Function}
			causes = append(causes, finding.Cause{Location: place, Reason: s.reason, Fix: s.fix, Score: math.Ceil(s.score*1000) / 1000, Step: id})
		}
	}
	for _, s := range t.steps {
		if s.abandoned != "" && s.parent != nil && s.parent.parent == nil {
			keep(s)
		}
	}
	return steps, causes
}
