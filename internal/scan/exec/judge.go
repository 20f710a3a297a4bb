package exec

import (
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/scan/checker"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/summary"
	"github.com/memward/memward/internal/scan/trace"
)

// verdict is what to do with a problem.
type verdict uint8

const (
	dismiss     verdict = iota // it rests on what the analysis does not know
	postpone                   // only a caller can tell
	provisional                // report it, unless the callers rule it out
	report
)

// Limits on the work for one function's errors.
const (
	mostAttempts = 6
	mostLatent   = 24
	mostHops     = 4
	// A provisional report stands once it has passed through this many callers.
	provisionalHops = 2
)

// judge decides a problem's fate, and reports whether it is taken to be real. hops counts the callers that it has come through.
func (a *activation) judge(s *state, p checker.Problem, hops int) bool {
	cause := causeOf(&p)
	if a.settled[cause] {
		return true
	}
	if a.withinLibrary(&p) {
		return false
	}
	a.consult(&p, s.Path.Conditions())
	v := a.weigh(s, &p)
	if v >= provisional {
		if !a.prove(s, p, cause, v == provisional) {
			return false
		}
	}
	if v == provisional || v == postpone && hops < mostHops {
		kept := a.keepLatent(s, summary.Latent{Problem: p, Cause: cause, Provisional: v == provisional, Hops: hops})
		if !kept && v == provisional {
			a.uphold(cause)
		}
	}
	return v >= provisional
}

// causeOf names the mistake behind a problem.
func causeOf(p *checker.Problem) summary.Cause {
	cause := summary.Cause{Kind: string(p.Kind)}
	switch p.Kind {
	case finding.Leak, finding.UninitializedRead:
		cause.Origin = p.Born.Apart(p.At).Site
	case finding.UseAfterFree, finding.DoubleFree:
		cause.Origin = p.Died.Apart(p.At).Site
	case finding.UseAfterReturn:
		cause.Origin = p.Born.Last().Site
	case finding.HeapOverflow, finding.StackOverflow, finding.GlobalOverflow:
		cause.Kind = "overflow"
		fallthrough
	default:
		cause.Site, cause.Origin = p.At.Last().Site, p.At.Site
		if p.Born != nil {
			cause.Origin = p.Born.Apart(p.At).Site
		} else if p.Base.Op != expr.Const && !p.Base.From(expr.Static.Flag()) || p.Margin != nil && p.Margin.Op != expr.Const {
			cause.Origin = trace.Site{}
		}
	}
	return cause
}
