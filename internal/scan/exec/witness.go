package exec

import (
	"slices"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/scan/checker"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/solver"
	"github.com/memward/memward/internal/scan/summary"
	"github.com/memward/memward/internal/scan/trace"
)

// prove asks the solver for values that bring the problem about, and reports it if there are any.
func (a *activation) prove(s *state, p checker.Problem, cause summary.Cause, provisional bool) bool {
	if provisional && slices.ContainsFunc(a.result.Reports, func(r Report) bool { return r.Cause == cause }) {
		return true
	}
	conditions := s.Path.Conditions()
	a.consult(&p, conditions)
	outcome, model := a.witness(conditions, &p, cause)
	if outcome != solver.Possible {
		return false
	}
	a.settled[cause] = !provisional && !p.Fallback
	report := Report{Problem: p, Cause: cause, Proc: a.analysis.proc, Conditions: conditions, Model: model, Provisional: provisional}
	if p.Unit != 0 && p.Certain(&s.State) && !cancels(&p) && !a.writesAtBound(&p) && s.Path.Flags()&(expr.CallerHeap|expr.Imprecise|expr.External.Flag()) != 0 {
		report.unless = a.occasion
	}
	a.result.Reports = append(a.result.Reports, report)
	return true
}

type attempt struct {
	cause summary.Cause
	at    trace.Site
}

// witness solves a path and its problem, on the terms that code which was not followed changed nothing that was tested.
func (a *activation) witness(conditions []solver.Condition, p *checker.Problem, cause summary.Cause) (solver.Outcome, solver.Model) {
	try := attempt{cause, p.At.Site}
	if a.attempts[try]++; a.attempts[try] > mostAttempts {
		a.cutShort("too many impossible paths to one error")
		return solver.Undecided, nil
	}
	var tests []*expr.Expr
	var unchanged func(stale *expr.Expr)
	unchanged = func(stale *expr.Expr) {
		if same := a.Pool.Equal(stale, stale.Args[0]); !slices.Contains(tests, same) {
			tests = append(tests, same)
			stale.Args[0].Symbols(expr.Stale.Flag(), unchanged)
		}
	}
	for _, c := range conditions {
		if tests = append(tests, c.Exact()); !c.Routine() {
			c.Exact().Symbols(expr.Stale.Flag(), unchanged)
		}
	}
	switch {
	case p.Margin != nil:
		tests = append(tests, a.Pool.Negative(p.Margin))
	case p.Kind != finding.NullDeref && p.Base.Op != expr.Const:
		tests = append(tests, a.Pool.Truth(p.Base))
	}
	if p.Given != nil {
		tests = append(tests, p.Given)
	}
	tests = append(tests, a.textFacts(tests)...)
	a.result.Steps += 10 * len(tests)
	outcome, model, err := a.solve(tests)
	if err != nil {
		panic(abort{err})
	}
	return outcome, model
}

// textFacts ties the lengths of the caller's strings to those of their characters that the tests mention.
func (a *activation) textFacts(tests []*expr.Expr) (facts []*expr.Expr) {
	var symbols []*expr.Expr
	for _, test := range tests {
		test.Symbols(expr.CallerHeap, func(symbol *expr.Expr) {
			if symbol.K == 1 && !slices.Contains(symbols, symbol) {
				symbols = append(symbols, symbol)
			}
		})
	}
	for _, length := range symbols {
		for _, character := range symbols {
			index := a.Pool.Sub(character.Args[0], length.Args[0])
			if length.Origin == expr.Length && character.Origin == expr.Initial && index.Op == expr.Const && index.K >= 0 {
				ends := a.Pool.IsZero(character)
				facts = append(facts, a.Pool.Any(a.Pool.Less(length, index),
					a.Pool.All(a.Pool.Equal(length, index), ends), a.Pool.All(a.Pool.Less(index, length), a.Pool.Not(ends))))
			}
		}
	}
	return facts
}
