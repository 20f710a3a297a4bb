package exec

import (
	"slices"

	"github.com/memward/memward/internal/scan/checker"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
	"github.com/memward/memward/internal/scan/solver"
	"github.com/memward/memward/internal/scan/summary"
)

func (a *activation) keepLatent(s *state, latent summary.Latent) bool {
	same := 0
	for _, other := range a.summary.Latent {
		if other.Cause == latent.Cause {
			same++
		}
	}
	limit := mostLatent
	if latent.Provisional {
		limit *= 2
	}
	if same >= mostAttempts || len(a.summary.Latent) >= limit || s.Path.Weight() > 2*heaviestGuard {
		return false
	}
	latent.Guard = summary.GuardOf(&s.Path)
	a.summary.Latent = append(a.summary.Latent, latent)
	return true
}

func (a *activation) uphold(cause summary.Cause) {
	a.settled[cause] = true
	a.result.Upheld = append(a.result.Upheld, cause)
}

// wakeLatent judges a callee's latent errors in the light of this call.
func (a *activation) wakeLatent(s *state, call *application) {
	a.occasion = occasion{}
	for _, latent := range call.summary.Latent {
		// These would be dismissed whatever the call passes.
		hopeless := !latent.Provisional && (latent.Problem.Guarded || latent.Problem.Strict && latent.Problem.Margin == nil) &&
			s.Path.Flags()&expr.Imprecise != 0
		if hopeless || a.settled[latent.Cause] {
			continue
		}
		var p checker.Problem
		probe := a.under(s, call, latent.Guard)
		if probe != nil {
			p = latent.Problem.Map(call.peek.Bind)
		}
		if probe == nil || p.Margin != nil && probe.Path.Range(p.Margin).Lo >= 0 {
			if latent.Provisional {
				a.refute(latent.Cause)
			}
			continue
		}
		p.At, p.Born, p.Died = call.inside(p.At), call.inside(p.Born), call.inside(p.Died)
		r, _ := probe.Locate(p.Base)
		if p.Base = r.Base; p.Unit != 0 && latent.Problem.Base.From(expr.FromCaller) && r.Kind != heap.Foreign {
			if p.Kind = checker.OverflowKind(r); latent.Provisional {
				a.prove(probe, p, latent.Cause, false)
			}
		}
		if latent.Provisional {
			a.carry(probe, p, latent)
		} else if !lostTrack(s, probe) {
			p.Guarded = p.Guarded || p.Margin != nil && (probe.Path.FlagsSince(&s.Path)|p.Margin.Flags)&expr.CallerHeap != 0
			a.judge(probe, p, latent.Hops+1)
		}
	}
}

// carry passes a provisional report on to the callers, or settles it here.
func (a *activation) carry(s *state, p checker.Problem, latent summary.Latent) {
	latent.Problem, latent.Hops = p, latent.Hops+1
	open := s.Path.Flags()&expr.FromCaller != 0 || p.Margin != nil && p.Margin.Has(expr.FromCaller)
	if open && !a.root && latent.Hops < provisionalHops && a.keepLatent(s, latent) {
		return
	}
	switch outcome, _ := a.witness(s.Path.Conditions(), &p, latent.Cause); outcome {
	case solver.Possible:
		a.uphold(latent.Cause)
	case solver.Impossible:
		a.refute(latent.Cause)
	default:
	}
}

// refute notes that a call does not bring a provisional report about.
func (a *activation) refute(cause summary.Cause) {
	if !slices.Contains(a.result.Refuted, cause) {
		a.result.Refuted = append(a.result.Refuted, cause)
	}
}
