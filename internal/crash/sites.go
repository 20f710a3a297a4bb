package crash

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/memward/memward/internal/finding"
)

// Blamed gives the user's calls from the one that the report is located at.
func (r Report) Blamed() Stack {
	switch {
	case len(r.Stack) == 0:
		return nil
	case r.Kind == finding.StackExhaustion:
		return r.Stack.fromRecursion().user()
	case (r.Kind == finding.Leak || isAllocatorError(r.Kind)) && r.Stack.PastWrappers() != nil:
		return r.Stack.PastWrappers()
	}
	return r.Stack.user()
}

// PastWrappers gives the user's calls of a stack that ends in an allocator, less those such as xmalloc. It is nil
// if the stack ends before any.
func (s Stack) PastWrappers() Stack {
	if !slices.ContainsFunc(s, func(l finding.Location) bool { return !isMachinery(l) && l.Function+l.Module+l.File != "" }) {
		return nil
	}
	own := s.pastAllocator().user()
	return own[max(0, slices.IndexFunc(own, func(l finding.Location) bool { return !wrapperName().MatchString(l.Function) })):]
}

// NameOf is a frame's plain function or, with none, its place.
func NameOf(l finding.Location) string {
	switch {
	case l.Function != "":
		return PlainName(l.Function)
	case l.File != "":
		return fmt.Sprintf("%s:%d", filepath.Base(l.File), l.Line)
	case l.Module != "":
		return fmt.Sprintf("%s+%#x", filepath.Base(l.Module), l.Offset)
	}
	// Only the last digits of a bare address are the same in every run.
	return fmt.Sprintf("0x…%03x", l.Offset%zeroPage)
}

// Title names the error and its functions.
func (r Report) Title() string {
	title, blamed := string(r.Kind), r.Blamed()
	if r.Access != "" {
		title += " " + r.Access
	}
	if blamed == nil {
		return title + ": " + r.message()
	}
	if title += " in " + NameOf(blamed[0]); r.Freed.PastWrappers() != nil && r.Kind.Family() == finding.UseAfterFree {
		title += ", freed in " + NameOf(r.Freed.PastWrappers()[0])
	}
	return title
}

// Gravity is a severity, and a rank within it: the higher, the more an attacker could make of it.
func (r Report) Gravity() (finding.Severity, int) {
	isNull := r.Kind == finding.NullDeref
	rank := map[string]int{"write": 3, "": 2, "read": 1}[r.Access]
	switch family := r.Kind.Family(); {
	case isNull && (r.IsKernel() || r.Access == "write"):
		return finding.Medium, 0
	case isNull:
		return finding.Low, 3
	case family == finding.HeapOverflow && r.Access == "read":
		return finding.Medium, 3
	// A debugger does not say which way, or at what address.
	case r.Kind == finding.WildAccess && r.Address == nil && r.Tool == debuggerTool:
		return finding.Medium, 2
	case r.Kind == finding.Leak:
		return finding.Low, 0
	case r.Kind == finding.WildAccess:
		return finding.High, rank - 1
	}
	severity := r.Kind.Class().Severity
	return severity, cmp.Or(map[finding.Severity]int{finding.High: rank}[severity], 1)
}
