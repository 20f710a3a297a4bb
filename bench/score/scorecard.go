package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/memward/memward/bench/suite"
	"github.com/memward/memward/bench/tool"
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

func newScorecard(name string, cases []suite.Case, runs []tool.Result) *scorecard {
	card := &scorecard{name, map[string]*tally{}, map[string][]string{}}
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

func (s *scorecard) judge(c suite.Case, r tool.Result) {
	t := s.group(groupOf(c))
	t.cpu += r.CPU
	if r.Failure != nil {
		t.failed++
		s.note(listFailures, "%s: %v", strings.TrimSpace(c.Name+" "+string(c.Expect)), r.Failure)
	}
	counts := func(w tool.Warning) bool { return matches(w, c.Kinds, c.Files[0], c.Line) }
	switch c.Expect {
	case suite.Bad:
		s.judgeBug(t, c.Name, slices.ContainsFunc(r.Warnings, counts))
	case suite.Good:
		s.judgeSilence(t, c.Name, r, counts)
	default:
		s.judgeMarked(t, c, r)
	}
}

// judgeMarked counts each mark as a bad program, and the rest of the file as a good one.
func (s *scorecard) judgeMarked(t *tally, c suite.Case, r tool.Result) {
	fits := func(w tool.Warning, m suite.Mark) bool { return matches(w, []string{m.Kind}, c.Files[0], m.Line) }
	for _, m := range c.Marks {
		found := slices.ContainsFunc(r.Warnings, func(w tool.Warning) bool { return fits(w, m) })
		s.judgeBug(s.group(m.Kind), fmt.Sprintf("%s:%d", c.Name, m.Line), found)
	}
	s.judgeSilence(t, c.Name, r, func(w tool.Warning) bool {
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

func (s *scorecard) judgeSilence(t *tally, name string, r tool.Result, isAlarm func(tool.Warning) bool) {
	t.good++
	switch {
	case slices.ContainsFunc(r.Warnings, isAlarm):
		t.alarms++
	case r.Failure == nil:
		t.clean++
	}
	for _, w := range r.Warnings {
		if isAlarm(w) {
			s.note(listAlarms, "%s: %s", name, w)
		}
	}
}

// matches reports whether a warning is of one of the kinds and, unless line is 0, mentions the line.
func matches(w tool.Warning, kinds []string, file string, line int) bool {
	isOfKind := slices.ContainsFunc(kinds, func(kind string) bool {
		return kind == string(w.Kind) || w.Kind == tool.AnyOverflow && strings.HasSuffix(kind, string(tool.AnyOverflow))
	})
	return isOfKind && (line == 0 || w.Mentions(file, line))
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
