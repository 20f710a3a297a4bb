package exec

import (
	"slices"

	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/checker"
	"github.com/memward/memward/internal/scan/solver"
	"github.com/memward/memward/internal/scan/trace"
)

// consult notes the functions whose code may be read to decide on a problem: those on its path and its chains.
// Elsewhere, of a callee that is not run, only the instructions that its summary names and their operands may be read.
func (a *analysis) consult(p *checker.Problem, conditions []solver.Condition) {
	note := func(proc *ir.Proc) {
		if proc != nil && proc != a.proc && !slices.Contains(a.result.Consulted, proc) {
			a.result.Consulted = append(a.result.Consulted, proc)
		}
	}
	for _, c := range conditions {
		note(c.Site.Proc)
	}
	for _, chain := range []*trace.Chain{p.At, p.Born, p.Died} {
		for ; chain != nil; chain = chain.Inner {
			note(chain.Proc)
		}
	}
}
