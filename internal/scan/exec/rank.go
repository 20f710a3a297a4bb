package exec

import (
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/scan/trace"
)

// GivesWayTo reports whether r only foretells the error that other shows.
func (r *Report) GivesWayTo(other *Report) bool {
	if !r.Problem.Fallback || r.Problem.Kind == finding.UseAfterReturn {
		return false
	}
	if r.Problem.Kind == finding.HeapOverflow {
		return other.Problem.Kind == finding.HeapOverflow && shareSite(r.Problem.Born, other.Problem.Born)
	}
	return shareSite(r.Problem.Died, other.Problem.Died)
}

// shareSite reports whether two chains, which may be nil, are the same event seen from a function and from a caller.
func shareSite(x, y *trace.Chain) bool {
	passes := func(outer, inner *trace.Chain) bool {
		for outer != nil && outer.Site != inner.Site {
			outer = outer.Inner
		}
		return outer != nil
	}
	return x != nil && y != nil && (passes(x, y) || passes(y, x))
}
