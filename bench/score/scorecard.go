package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/memward/memward/bench/suite"
	"github.com/memward/memward/internal/finding"
)

// The lists of cases that can be asked for.
const (
	listMisses   = "misses"
	listAlarms   = "alarms"
	listFailures = "failures"
)

// tally counts results. A good program whose run failed is neither an alarm nor clean.
type tally struct {
	bad, found          int
	good, alarms, clean int
	failed              int
	cpu                 time.Duration
}

// scorecard is how one tool did.
type scorecard struct {
	tool   string
	groups map[string]*tally
	lists  map[string][]string
}

func newScorecard(tool string, cases []suite.Case, runs []run) *scorecard {
	card := &scorecard{tool, map[string]*tally{}, map[string][]string{}}
	for i, c := range cases {
		card.judge(c, runs[i])
	}
	return card
}

func (s *scorecard) group(name string) *tally {
	if s.groups[name] == nil {
		s.groups[name] = &tally{}
	}
	return s.groups[name]
}

func (s *scorecard) note(list, format string, args ...any) {
	s.lists[list] = append(s.lists[list], fmt.Sprintf(format, args...))
}

func groupOf(c suite.Case) string {
	switch {
	case len(c.Marks) > 0:
		return c.Marks[0].Kind
	case c.IsMarked():
		return "unmarked"
	}
	return cmp.Or(c.Group, c.Kinds[0])
}

func (s *scorecard) judge(c suite.Case, r run) {
	t := s.group(groupOf(c))
	t.cpu += r.cpu
	if r.failure != nil {
		t.failed++
		s.note(listFailures, "%s: %v", strings.TrimSpace(c.Name+" "+string(c.Expect)), r.failure)
	}
	counts := func(w warning) bool { return w.matches(c.Kinds, c.Files[0], c.Line) }
	switch c.Expect {
	case suite.Bad:
		s.judgeBug(t, c.Name, slices.ContainsFunc(r.warnings, counts))
	case suite.Good:
		s.judgeSilence(t, c.Name, r, counts)
	default:
		s.judgeMarked(t, c, r)
	}
}

// judgeMarked counts each mark as a bad program, and the rest of the file as a good one.
func (s *scorecard) judgeMarked(t *tally, c suite.Case, r run) {
	fits := func(w warning, m suite.Mark) bool { return w.matches([]string{m.Kind}, c.Files[0], m.Line) }
	for _, m := range c.Marks {
		found := slices.ContainsFunc(r.warnings, func(w warning) bool { return fits(w, m) })
		s.judgeBug(s.group(m.Kind), fmt.Sprintf("%s:%d", c.Name, m.Line), found)
	}
	s.judgeSilence(t, c.Name, r, func(w warning) bool {
		return !slices.ContainsFunc(c.Marks, func(m suite.Mark) bool { return fits(w, m) })
	})
}

func (s *scorecard) judgeBug(t *tally, name string, found bool) {
	t.bad++
	if found {
		t.found++
	} else {
		s.note(listMisses, "%s", name)
	}
}

func (s *scorecard) judgeSilence(t *tally, name string, r run, isAlarm func(warning) bool) {
	t.good++
	switch {
	case slices.ContainsFunc(r.warnings, isAlarm):
		t.alarms++
	case r.failure == nil:
		t.clean++
	}
	for _, w := range r.warnings {
		if isAlarm(w) {
			s.note(listAlarms, "%s: %s:%d: %s: %s", name, filepath.Base(w.places[0].File), w.places[0].Line, w.kind, w.message)
		}
	}
}

// matches reports whether a warning is of one of the kinds and, unless line is 0, mentions the line.
func (w warning) matches(kinds []string, file string, line int) bool {
	isOfKind := slices.ContainsFunc(kinds, func(kind string) bool {
		return kind == string(w.kind) || w.kind == anyOverflow && strings.HasSuffix(kind, string(anyOverflow))
	})
	return isOfKind && (line == 0 || slices.ContainsFunc(w.places, func(place finding.Location) bool {
		// Tools differ in what their paths are relative to.
		return place.Line == line && filepath.Base(place.File) == filepath.Base(file)
	}))
}

func (s *scorecard) total() (sum tally) {
	for _, t := range s.groups {
		sum = tally{
			bad: sum.bad + t.bad, found: sum.found + t.found,
			good: sum.good + t.good, alarms: sum.alarms + t.alarms, clean: sum.clean + t.clean,
			failed: sum.failed + t.failed, cpu: sum.cpu + t.cpu,
		}
	}
	return sum
}
