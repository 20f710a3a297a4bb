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
	// name has no scope, which gcc leaves out of inlined calls.
	name, scope, file string
	line              int
}

// calls are a stack's innermost in the user's code.
type calls [3]call

func callsOf(s crash.Stack) (c calls) {
	for i, l := range s[:min(len(s), len(c))] {
		name, scope := crash.NameOf(l), ""
		if at := strings.LastIndex(name, "::"); at > 0 {
			name, scope = name[at+len("::"):], name[:at]
		}
		c[i] = call{name, scope, l.File[strings.LastIndexByte(l.File, '/')+1:], l.Line}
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
	// fingerprint has no address or line, and so outlasts a build.
	fingerprint string
}

func signatureOf(r crash.Report, isOwnRun bool) signature {
	s := signature{family: r.Kind.Family(), use: callsOf(r.Blamed()), allocation: callsOf(r.Allocated.PastWrappers()), access: r.Access}
	if s.family == finding.UseAfterFree {
		s.free = callsOf(r.Freed.PastWrappers())
	}
	if s.isVague = r.Kind == finding.WildAccess && r.Address == nil || r.Kind == finding.RuntimeError && r.Tool != "ubsan"; r.Tool == "ubsan" || !s.use.exist() {
		s.detail = gist(r.What, r.Tool == "ubsan")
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
	if s.fingerprint = finding.Digest(string(s.family), s.use[0].name, s.free[0].name); !s.use.exist() {
		s.fingerprint = finding.Digest(string(s.family), s.detail)
	}
	severity, rank := r.Gravity()
	s.gravity = rank - 10*slices.Index(finding.Severities(), severity)
	return s
}

// gist is a message's words without its numbers, and without the types that compilers spell each in their own way.
func gist(message string, hasTypes bool) string {
	if hasTypes {
		message, _, _ = strings.Cut(message, "'")
	}
	return strings.Join(slices.DeleteFunc(strings.Fields(message), func(word string) bool { return strings.ContainsAny(word, "0123456789") }), " ")
}

// fullness is higher for a report that tells more.
func (s signature) fullness() (points int) {
	for i, holds := range []bool{s.build != "", s.allocation.exist(), s.use[1].name != "", s.free.exist(), s.use[0].line > 0, !s.isVague} {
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
		var near []member
		for _, key := range keys {
			near = append(near, index[key][max(0, len(index[key])-mostCompared):]...)
		}
		// A report of another build must not join two that are known to differ.
		differs := func(m member) bool {
			return slices.ContainsFunc(near, func(other member) bool {
				return other.group == m.group && other.fingerprint == t.fingerprint && other.isOneBuild(t.signature) && !other.sameBug(t.signature)
			})
		}
		for _, m := range near {
			if shared := m.use.shared(t.use); shared > best && m.sameBug(t.signature) && !differs(m) {
				at, best = m.group, shared
			}
		}
		isNew := at < 0
		if isNew {
			at, groups = len(groups), append(groups, nil)
		}
		if groups[at] = append(groups[at], t); isNew || t.fullness()/2 == groups[at][0].fullness()/2 {
			for _, key := range keys {
				index[key] = append(index[key], member{t, at})
			}
		}
	}
	return groups
}

// keys has one in common with those of any trace of the same bug.
func (s signature) keys() []string {
	all := []string{s.fingerprint}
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

// isOneBuild reports whether lines can be compared. With no build id, a caller further down the file shows that none have moved.
func (s signature) isOneBuild(other signature) bool {
	if s.build != "" && other.build != "" {
		return s.build == other.build
	}
	caller := s.use[1]
	return caller == other.use[1] && caller.file == s.use[0].file && caller.line > max(s.use[0].line, other.use[0].line)
}

// isConstructor holds for a function whose blocks all sorts of callers may lose.
func (c call) isConstructor() bool {
	return slices.ContainsFunc([]string{"new", "create", "make", "init", "grow", "reserve", "dup", "copy", "clone"}, func(word string) bool { return strings.Contains(strings.ToLower(c.name), word) })
}

func (s signature) sameBug(other signature) bool {
	isOneBuild := s.isOneBuild(other)
	switch {
	// UBSan may have several things to say of one line.
	case s.detail != "" && other.detail != "" && s.detail != other.detail && (s.use[0] != other.use[0] || s.use[0].line == 0):
		return false
	case s.family == finding.Leak && s.use[0].isConstructor() && s.use[1].name != other.use[1].name && s.use[1].name != "" && other.use[1].name != "":
		return false
	case !s.use.exist() || !other.use.exist():
		return s.fingerprint == other.fingerprint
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
	case c[0].name == other[0].name && c.isNamesake(other):
		return false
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

// isNamesake reports whether two functions of one name are different ones. A file may also have been renamed.
func (c calls) isNamesake(other calls) bool {
	a, b := c[0], other[0]
	isOtherFile, isOtherCaller := a.file != b.file && a.file != "" && b.file != "", c[1].name != other[1].name && c[1].name != "" && other[1].name != ""
	return !strings.HasSuffix(a.scope, b.scope) && !strings.HasSuffix(b.scope, a.scope) || isOtherFile && (isOtherCaller || a.name == "main") ||
		a.name == "operator()" && a.line != b.line && (isOtherFile || isOtherCaller)
}
