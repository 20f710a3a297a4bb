package scan

import (
	"context"
	"fmt"
	"slices"

	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/exec"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/memo"
	"github.com/memward/memward/internal/scan/solver"
	"github.com/memward/memward/internal/scan/summary"
)

// analyse runs a task's function once, unless an earlier scan did the very same work.
func (s *scanner) analyse(ctx context.Context, t *task, z3 solver.Solver) (a *memo.Analysis, err error) {
	defer func() {
		switch cause := recover(); cause {
		case nil:
		case expr.ErrTooLarge:
			a, err = nil, expr.ErrTooLarge
		default:
			a, err = nil, fmt.Errorf("internal fault: %v", cause)
		}
	}()
	source := func(callee *ir.Proc) *memo.Analysis { return s.analysisOf(ctx, callee, t, z3) }
	if s.store != nil {
		a = s.store.Find(t.proc, source)
	}
	if a == nil {
		t.fresh = true
		if a, err = s.execute(ctx, t, source, z3); err != nil {
			return nil, err
		}
		if s.store != nil {
			s.store.Keep(t.proc, a, source)
		}
	}
	t.queries += a.Queries
	return a, nil
}

// execute runs a function, and notes what the run drew on.
func (s *scanner) execute(ctx context.Context, t *task, source memo.Source, z3 solver.Solver) (a *memo.Analysis, err error) {
	a = &memo.Analysis{}
	setting := s.Setting
	setting.Summary = func(callee, _ *ir.Proc) *summary.Summary {
		if !slices.Contains(a.Asked, callee) {
			a.Asked = append(a.Asked, callee)
		}
		return source(callee).Summary()
	}
	if s.memory != nil {
		setting.Pressed = func() bool {
			a.Chance = a.Chance || s.memory.pressed.Load()
			return a.Chance
		}
	}
	a.Result, err = exec.Analyse(ctx, &setting, t.proc, func(tests []*expr.Expr) (solver.Outcome, solver.Model, error) {
		a.Queries++
		outcome, model, err := z3(tests)
		if err != nil {
			t.solverFault = err
		}
		return outcome, model, err
	})
	if err == nil && a.Chance && a.Result.Steps > 0 {
		s.memory.relieve()
	}
	return a, err
}
