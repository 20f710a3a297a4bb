package exec

import (
	"slices"

	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
	"github.com/memward/memward/internal/scan/solver"
	"github.com/memward/memward/internal/scan/trace"
)

// state is one path at one point.
type state struct {
	heap.State
	// registers are those of the running activation. A promoted variable that has no value is nil.
	registers []*expr.Expr
	round     *round
	// guessed has a bit, by depth, for each loop whose exit this path could not decide.
	guessed uint64
	// short has one for each loop that it has seen to have a small constant bound.
	short uint64
	// faulted says that the path has had an error.
	faulted bool
	// time counts the events of the path.
	time int32
	// nulls are the places where a pointer was set to null, newest first.
	nulls *note
	// leaving is the last jump that may have been a return statement.
	leaving int32
	// result or thrown are set once the activation has ended.
	result, thrown *expr.Expr
	// caught is the type of the exception that is being handled.
	caught *expr.Expr
}

type note struct {
	at   *trace.Chain
	next *note
}

func (s *state) fork() *state {
	fork := *s
	fork.State, fork.registers = s.Fork(), slices.Clone(s.registers)
	return &fork
}

func (s *state) tick() int32 {
	s.time++
	return s.time
}

// assume narrows the path, and reports whether it may still be taken.
func (s *state) assume(test *expr.Expr, reason solver.Reason) bool {
	return s.Path.Assume(solver.Condition{Test: test, Reason: reason, Time: s.tick()})
}

// admit adds a condition, and reports whether the path may still be taken. A new block that is found to be
// the same as a pointer which was lost track of is held by that pointer.
func (s *state) admit(c solver.Condition) bool {
	if test := c.Test; test.Op == expr.Within && test.K == test.K2 && test.Args[0].Op == expr.Sum && test.Has(expr.Block.Flag()) &&
		test.Has(expr.Imprecise|expr.External.Flag()) {
		s.Expose(test.Args[0], heap.Escaped, nil)
	}
	return s.Path.Assume(c)
}

// split returns the state where the condition holds and the state where it does not. Either may be nil.
func (s *state) split(c solver.Condition) (holds, fails *state) {
	opposite := c
	opposite.Test, opposite.Edge = s.Pool.Not(c.Test), 1
	switch known := s.Path.Range(c.Test); {
	case known.Lo > 0:
		holds = s
	case known.Hi <= 0:
		fails = s
	default:
		holds, fails = s, s.fork()
	}
	if holds != nil && !holds.admit(c) {
		holds = nil
	}
	if fails != nil && !fails.admit(opposite) {
		fails = nil
	}
	return holds, fails
}
