package crash

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/memward/memward/internal/finding"
)

// mostCalls is how many of a stack's frames a trace shows: the innermost.
const mostCalls = 24

// Findings gives a confirmed finding, with one piece of evidence, for each distinct trace in the reports.
// Several may be the [SameBug]: they stay apart because a scan may know them to be different.
func Findings(reports []Report) (found []finding.Finding) {
	leaksDirectly := map[string]bool{}
	for _, r := range reports {
		if r.Kind == finding.Leak && !r.Indirect {
			leaksDirectly[r.Process] = true
		}
	}
	indexOf := map[string]int{}
	for _, r := range reports {
		// What a leaked block points to is lost by the same bug. A leaked cycle has no direct leak.
		if r.Indirect && leaksDirectly[r.Process] {
			continue
		}
		f := r.Finding()
		key := string(f.Kind)
		for _, step := range f.Trace {
			key += fmt.Sprint(step.Location)
		}
		if at, seen := indexOf[key]; seen {
			found[at].Evidence[0].Count += f.Evidence[0].Count
			found[at].Evidence[0].Bytes += f.Evidence[0].Bytes
		} else {
			indexOf[key], found = len(found), append(found, f)
		}
	}
	return found
}

// Finding is the report as a confirmed finding, with one piece of evidence.
func (r Report) Finding() finding.Finding {
	if r.Kind == finding.StackExhaustion {
		r.Stack = r.Stack.fromRecursion()
	}
	class, trace := r.Kind.Class(), r.trace()
	f := finding.Finding{
		Kind: r.Kind, CWE: r.weakness(class), Severity: class.Severity, Status: finding.Confirmed, Message: r.message(), Trace: trace,
	}
	f.Evidence = []finding.Evidence{{Tool: r.Tool, Count: max(r.Blocks, 1), Bytes: r.Bytes, Message: f.Message, Trace: trace}}
	switch {
	case len(r.Stack) == 0:
	case r.Kind == finding.Leak:
		f.Location, _ = outsideWrappers(trace, finding.Allocated)
	case isAllocatorError(r.Kind):
		f.Location, _ = outsideWrappers(trace, finding.Failed)
	default:
		f.Location = trace[len(trace)-1].Location
	}
	return f
}

func isAllocatorError(kind finding.Kind) bool {
	return slices.Contains([]finding.Kind{finding.DoubleFree, finding.InvalidFree, finding.MismatchedFree, finding.BadAllocation}, kind)
}

func (r Report) weakness(class finding.Class) int {
	const underwrite, overread, underread = 124, 125, 127
	cwe := 0
	switch {
	case r.Underflow && r.Access == "write":
		cwe = underwrite
	case r.Underflow:
		cwe = underread
	case r.Access == "read":
		cwe = overread
	}
	if slices.Contains(class.CWEs, cwe) {
		return cwe
	}
	return class.CWEs[0]
}

func (r Report) message() string {
	object := ""
	if r.Object != "" {
		object = ", " + r.Object
	}
	return cmp.Or(strings.NewReplacer("{access}", r.access(), "{object}", object).Replace(r.What), r.Heading)
}

func (r Report) access() string {
	if r.Size > 0 {
		return r.Access + " of " + byteCount(r.Size)
	}
	return cmp.Or(r.Access, "access")
}

// trace tells the object's life in order. The calls that a moment shares with the one before are told once.
func (r Report) trace() (steps []finding.Step) {
	var previous Stack
	tell := func(stack Stack, event finding.Event, message string) {
		if len(stack) == 0 {
			return
		}
		own := stack.user()
		if at := slices.Index(stack, own[0]); at > 0 && stack[at-1].Function != "" {
			message += " in " + strings.NewReplacer("___interceptor_", "", "__interceptor_", "", "__asan_", "").Replace(stack[at-1].Function)
		}
		path := slices.Clone(own[:min(len(own), mostCalls)])
		slices.Reverse(path)
		shared := 0
		for shared < min(len(path), len(previous))-1 && path[shared] == previous[shared] {
			shared++
		}
		for i := shared; i < len(path)-1; i++ {
			steps = append(steps, finding.Step{Location: path[i], Event: finding.Called, Message: "calls " + cmp.Or(path[i+1].Function, "a function")})
		}
		steps, previous = append(steps, finding.Step{Location: own[0], Event: event, Message: message}), path
	}
	if r.Kind == finding.Leak {
		tell(r.Stack.pastAllocator(), finding.Allocated, "allocated")
		return steps
	}
	if len(r.Owner) > 0 && r.Variable != "" {
		declaration := r.Owner[0]
		if declaration.File != "" {
			declaration.Line, declaration.Column = cmp.Or(r.VariableLine, declaration.Line), 0
		}
		tell(Stack{declaration}, finding.Declared, "'"+r.Variable+"' is declared")
	}
	if len(r.Others) > 0 && (r.Kind == finding.DataRace || r.Kind == finding.Deadlock) {
		tell(r.Others[0], finding.Assigned, map[bool]string{true: "the other access", false: "the other order"}[r.Kind == finding.DataRace])
	}
	tell(r.Allocated.pastAllocator(), finding.Allocated, "allocated")
	tell(r.Freed.pastAllocator(), finding.Freed, "released")
	switch {
	case isAllocatorError(r.Kind):
		tell(r.Stack.pastAllocator(), finding.Failed, "fails")
	case r.Access != "":
		tell(r.Stack, finding.Failed, r.access())
	case r.Kind == finding.Hang:
		tell(r.Stack, finding.Failed, "is still running")
	default:
		tell(r.Stack, finding.Failed, "fails")
	}
	return steps
}

// pastAllocator drops the first frame of a stack that starts in the allocator, if it has no name to be known by.
func (s Stack) pastAllocator() Stack {
	if len(s) > 1 && s[0].Function == "" {
		return s[1:]
	}
	return s
}

func byteCount(n int64) string {
	if n == 1 {
		return "1 byte"
	}
	return fmt.Sprintf("%d bytes", n)
}
