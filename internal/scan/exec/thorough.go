package exec

import (
	"cmp"
	"context"
	"slices"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/solver"
)

// aboutLifetime reports whether an error is of a kind that the shape analysis can suspect.
func aboutLifetime(r Report) bool {
	return r.Problem.Kind == finding.Leak || r.Problem.Kind == finding.UseAfterFree || r.Problem.Kind == finding.DoubleFree
}

// lookAgain analyses a function with its list helpers run in place, and takes the errors that it was run for.
func (r *Result) lookAgain(ctx context.Context, setting *Setting, proc *ir.Proc, z3 solver.Solver) {
	a := newAnalysis(ctx, setting, proc, z3)
	a.thorough = true
	defer func() {
		// Deep runs can outgrow the pool, which is no reason to lose the first result.
		switch cause := recover(); cause {
		case nil:
		case expr.ErrTooLarge:
			r.CutShort = cmp.Or(r.CutShort, expr.ErrTooLarge.Error())
		default:
			panic(cause)
		}
		r.Steps += a.result.Steps
		r.Ran, r.Consulted = union(r.Ran, a.result.Ran), union(r.Consulted, a.result.Consulted)
	}()
	a.explore()
	r.Reports = append(r.Reports, slices.DeleteFunc(a.result.Reports, func(r Report) bool { return r.Provisional || !aboutLifetime(r) })...)
}

func union(procs, more []*ir.Proc) []*ir.Proc {
	for _, proc := range more {
		if !slices.Contains(procs, proc) {
			procs = append(procs, proc)
		}
	}
	return procs
}
