package crash

import (
	"slices"

	"github.com/memward/memward/internal/finding"
)

// SameBug reports whether two findings of runs are one bug: errors of one family at one line, after the same free.
func SameBug(a, b finding.Finding) bool {
	if a.Kind.Family() != b.Kind.Family() || a.Fingerprint != b.Fingerprint && a.Fingerprint != "" && b.Fingerprint != "" {
		return false
	}
	if a.Kind.SpansFunction() && a.Location.Function != "" {
		return a.Location.File == b.Location.File && a.Location.Function == b.Location.Function
	}
	// A frame with no name may be the sanitizer's memcpy, which many bugs share.
	if a.Location.File == "" && a.Location.Function == "" && !sameLine(lastCall(a), lastCall(b)) {
		return false
	}
	return sameLine(a.Location, b.Location) && sameFree(a, b)
}

func lastCall(f finding.Finding) finding.Location {
	for _, step := range slices.Backward(f.Trace) {
		if step.Event == finding.Called {
			return step.Location
		}
	}
	return finding.Location{}
}

// Match returns the index of the scan's finding that a run's confirms, or -1.
// Of those that differ only in their callers, it takes the one whose trace agrees best.
func Match(seen finding.Finding, scanned []finding.Finding) int {
	best, mostShared := -1, -1
	for i, candidate := range scanned {
		if !confirms(seen, candidate) {
			continue
		}
		shared := 0
		for _, step := range seen.Trace {
			if passes(candidate.Trace, step.Location) {
				shared++
			}
		}
		if shared > mostShared {
			best, mostShared = i, shared
		}
	}
	return best
}

// confirms allows for the scan's knowing wrappers by what they do: it may blame a caller further out.
func confirms(seen, scanned finding.Finding) bool {
	if seen.Kind.Family() != scanned.Kind.Family() || !passes(seen.Trace, scanned.Location) {
		return false
	}
	if seen.Kind == finding.Leak {
		allocation, known := outsideWrappers(scanned.Trace, finding.Allocated)
		return !known || passes(seen.Trace, allocation)
	}
	sameEnd := len(scanned.Trace) > 0 && sameLine(seen.Trace[len(seen.Trace)-1].Location, scanned.Trace[len(scanned.Trace)-1].Location)
	return (sameEnd || sameLine(seen.Location, scanned.Location)) && sameFree(seen, scanned)
}

// FreedAt returns where a finding's block was freed, outside wrappers.
func FreedAt(f finding.Finding) (place finding.Location, known bool) {
	return outsideWrappers(f.Trace, finding.Freed)
}

// sameFree holds too if a free is unknown, as in a report that was cut off.
func sameFree(a, b finding.Finding) bool {
	first, firstKnown := FreedAt(a)
	second, secondKnown := FreedAt(b)
	return !firstKnown || !secondKnown || sameLine(first, second)
}

func passes(trace []finding.Step, place finding.Location) bool {
	return slices.ContainsFunc(trace, func(step finding.Step) bool { return sameLine(step.Location, place) })
}

func sameLine(a, b finding.Location) bool {
	return a.File == b.File && a.Line == b.Line && a.Module == b.Module && a.Offset == b.Offset && (a.Line > 0 || a.Function == b.Function)
}
