package triage

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/finding"
)

// call is a frame, without what differs between machines.
type call struct {
	name, file string
	line       int
}

// calls are a stack's innermost in the user's code.
type calls [3]call

func callsOf(s crash.Stack) (c calls) {
	for i, l := range s[:min(len(s), len(c))] {
		c[i] = call{crash.NameOf(l), l.File[strings.LastIndexByte(l.File, '/')+1:], l.Line}
	}
	return c
}

func (c calls) exist() bool { return c[0].name != "" }

// shared counts the names and the lines that are equal.
func (c calls) shared(other calls) (count int) {
	for i := range c {
		if c[i] == other[i] {
			count++
		}
		if c[i].name == other[i].name {
			count++
		}
	}
	return count
}

// signature is what grouping looks at.
type signature struct {
	family                finding.Kind
	use, free, allocation calls
	// detail tells apart the errors of a kind that has many, such as assertions.
	detail, access string
	// build is the same for reports whose lines can be compared, or empty.
	build string
	// isVague says that the tool could not tell what kind of error it is.
	isVague bool
	gravity int
}

func signatureOf(r crash.Report, isOwnRun bool) signature {
	s := signature{family: r.Kind.Family(), use: callsOf(r.Blamed()), allocation: callsOf(r.Allocated.PastWrappers()), access: r.Access}
	if s.family == finding.UseAfterFree {
		s.free = callsOf(r.Freed.PastWrappers())
	}
	if s.isVague = r.Kind == finding.WildAccess && r.Address == nil || r.Kind == finding.RuntimeError && r.Tool != "ubsan"; r.Tool == "ubsan" || !s.use.exist() {
		s.detail = gist(r.What)
	} else if r.Kind == finding.AssertionFailure && strings.Contains(r.What, "'") {
		s.detail = r.What
	}
	for _, l := range slices.Concat(r.Stack, r.Allocated) {
		if s.build == "" && !crash.IsSystemModule(l.Module) {
			s.build = l.BuildID
		}
	}
	if isOwnRun {
		s.build = "own"
	}
	severity, rank := r.Gravity()
	s.gravity = rank - 10*slices.Index(finding.Severities(), severity)
	return s
}

// gist is a message's words without its numbers.
func gist(message string) string {
	return strings.Join(slices.DeleteFunc(strings.Fields(message), func(word string) bool { return strings.ContainsAny(word, "0123456789") }), " ")
}

// fingerprint has no address or line, and so outlasts a build.
func (s signature) fingerprint() string {
	if !s.use.exist() {
		return finding.Digest(string(s.family), s.detail)
	}
	return finding.Digest(string(s.family), s.use[0].name, s.free[0].name)
}

// fullness is higher for a report that tells more.
func (s signature) fullness() (points int) {
	for i, holds := range []bool{s.allocation.exist(), s.use[1].name != "", s.free.exist(), s.use[0].line > 0, !s.isVague} {
		if holds {
			points += 1 << i
		}
	}
	return points
}

// group expects the fullest first, so that a poor report joins a good one and never bridges two.
func group(traces []*trace) (groups [][]*trace) {
	// A function with very many bugs is not searched to its end.
	const mostCompared = 64
	type member struct {
		*trace
		group int
	}
	index := map[string][]member{}
	for _, t := range traces {
		keys, at, best := t.keys(), -1, -1
		for _, key := range keys {
			for _, m := range index[key][max(0, len(index[key])-mostCompared):] {
				if shared := m.use.shared(t.use); shared > best && m.sameBug(t.signature) {
					at, best = m.group, shared
				}
			}
		}
		isNew := at < 0
		if isNew {
			at, groups = len(groups), append(groups, nil)
		}
		if groups[at] = append(groups[at], t); isNew || t.fullness() == groups[at][0].fullness() {
			for _, key := range keys {
				index[key] = append(index[key], member{t, at})
			}
		}
	}
	return groups
}

// keys has one in common with those of any trace of the same bug.
func (s signature) keys() []string {
	all := []string{s.fingerprint()}
	for _, c := range s.use[:2] {
		if c.name != "" {
			all = append(all, c.name, filepath.Join(c.file, strconv.Itoa(c.line)))
		}
	}
	if s.free.exist() {
		all = append(all, "freed in "+s.free[0].name)
	}
	return slices.DeleteFunc(all, func(key string) bool { return key == "0" })
}

func (s signature) sameBug(other signature) bool {
	isOneBuild := s.build != "" && s.build == other.build
	switch {
	case s.detail != "" && other.detail != "" && s.detail != other.detail:
		return false
	case !s.use.exist() || !other.use.exist():
		return s.fingerprint() == other.fingerprint()
	case s.family != other.family && (!s.isVague && !other.isVague || s.family == finding.Leak || other.family == finding.Leak):
		return false
	// One free that comes too early shows at whichever use is next.
	case s.free.exist() && s.free == other.free && s.allocation.exist() && s.allocation[0] == other.allocation[0] && s.free[0].line > 0:
		return true
	case s.free.exist() && other.free.exist() && !s.free.sameSite(other.free, isOneBuild):
		return false
	case s.family.SpansFunction() || s.family == finding.HeapOverflow && s.allocation.exist() && s.allocation[0] == other.allocation[0]:
		return s.use.sameSite(other.use, false)
	}
	// Lines drift between builds, but a read does not become a write.
	return s.use.sameSite(other.use, isOneBuild || s.access != other.access && s.access != "" && other.access != "")
}

// sameSite allows for a call that one of the two has lost, to inlining or as a tail call.
func (c calls) sameSite(other calls, comparesLines bool) bool {
	hasLines := c[0].line > 0 && other[0].line > 0
	switch {
	case c[0].name == other[0].name:
		return !hasLines || c[0].file == other[0].file && c[0].line == other[0].line || !comparesLines
	case hasLines && c[0].file == other[0].file && c[0].line == other[0].line:
		return true
	case comparesLines:
		return false
	}
	lacksFirst := func(short, long calls) bool {
		return short[0].name == long[1].name && (short[0] == long[1] && short[0].line > 0 || short[0].line == 0 && long[0].line > 0 && short[1].name == long[2].name)
	}
	return lacksFirst(c, other) || lacksFirst(other, c)
}
