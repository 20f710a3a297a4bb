package exec

import (
	"slices"

	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/checker"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/model"
	"github.com/memward/memward/internal/scan/shape"
	"github.com/memward/memward/internal/scan/solver"
	"github.com/memward/memward/internal/scan/summary"
	"github.com/memward/memward/internal/scan/trace"
)

// machine lets a model act on the paths of one call.
type machine struct {
	*activation
	calls  []*model.Call
	states []*state
}

// callAccess is what calling through a pointer needs of it.
func callAccess(pool *expr.Pool) checker.Access { return checker.Access{Length: pool.Const(1)} }

func (a *activation) callModel(s *state, m *model.Model, args []*expr.Expr) []*state {
	run := &machine{activation: a, states: []*state{s}}
	run.calls = []*model.Call{{State: &s.State, Machine: run, Args: args, Caught: s.caught}}
	m.Run(run.calls[0])
	a.result.Steps += 2 * len(args)
	var after []*state
	for i, c := range run.calls {
		if c.Stopped {
			a.summary.Stops = true
			continue
		}
		s := run.states[i]
		s.result, s.thrown, s.caught = c.Result, c.Thrown, c.Caught
		a.noteAllocation(s, c.Result)
		switch shape := a.Site.Instr().Shape; {
		case shape.Class == ir.Void || c.Thrown != nil:
		case c.Result == nil:
			s.result = a.unknown(shape, expr.External, args...)
		case c.Result.Is(0) && shape.Class == ir.Pointer:
			s.nulls = &note{a.here(s, -1), s.nulls}
		}
		after = append(after, s)
	}
	return after
}

func (m *machine) state(c *model.Call) *state {
	for i, call := range m.calls {
		if call == c {
			return m.states[i]
		}
	}
	panic("a model used a call that it was not given")
}

// Access implements model.Machine.
func (m *machine) Access(c *model.Call, argument int, offset *expr.Expr, access checker.Access, optional bool) {
	c.Stopped = !m.access(m.state(c), argument+1, m.Pool.Add(c.Args[argument], offset), access, optional)
}

// Free implements model.Machine.
func (m *machine) Free(c *model.Call, argument int, family string) {
	m.noteLibraryCall(func(callee *shape.Callee) { callee.Frees = argument + 1 })
	r, offset := c.Locate(c.Args[argument])
	m.check(m.state(c), r, &summary.Need{Base: r.Base, Offset: offset, Family: family}, argument+1)
}

// Fork implements model.Machine.
func (m *machine) Fork(c *model.Call) *model.Call {
	s, fork := m.state(c).fork(), *c
	fork.State = &s.State
	m.calls, m.states = append(m.calls, &fork), append(m.states, s)
	return &fork
}

// Assume implements model.Machine.
func (m *machine) Assume(c *model.Call, test *expr.Expr) {
	s := m.state(c)
	c.Stopped = !s.Path.Assume(solver.Condition{Test: test, Reason: solver.Callee, Time: s.tick()}) || c.Stopped
}

// Here implements model.Machine.
func (m *machine) Here(c *model.Call, argument int) *trace.Chain {
	if argument >= 0 {
		argument++
	}
	return m.here(m.state(c), argument)
}

// MemberSize implements model.Machine.
func (m *machine) MemberSize(argument int) int64 {
	operands := m.Site.Instr().Args
	if argument+1 >= len(operands) {
		return 0
	}
	for v := operands[argument+1]; v.Kind == ir.Result && m.proc.Instrs[v.Index].Op == ir.Offset; {
		in := &m.proc.Instrs[v.Index]
		switch {
		case in.Member != nil && in.Member.Inside == 0 && (!in.Member.Last || in.Member.Elements < 0):
			return in.Member.Size
		case in.Size != 0 || len(in.Scales) > 0:
			return 0
		}
		v = in.Args[0]
	}
	return 0
}

// Coarse implements model.Machine.
func (m *machine) Coarse() { m.summary.Coarse = true }

// Shared implements model.Machine.
func (m *machine) Shared(c *model.Call, block *expr.Expr) bool {
	s, holders := m.state(c), 0
	count := func(value *expr.Expr) {
		if value != nil && value.Has(block.Flags) {
			if base, _ := m.Pool.Split(value); base == block {
				holders++
			}
		}
	}
	for _, value := range s.registers[:m.body.Shared] {
		count(value)
	}
	// The other registers may be left over from an earlier expression.
	for _, later := range m.proc.Instrs[m.Site.Index+1 : m.proc.Blocks[m.Site.Instr().Block].End] {
		for _, v := range later.Args {
			if v.Kind == ir.Result && v.Index < m.Site.Index && m.body.Slot[v.Index] >= m.body.Shared {
				count(s.registers[m.body.Slot[v.Index]])
			}
		}
	}
	for running := m.activation; running != nil; running = running.caller {
		for _, value := range slices.Concat(running.args, running.held) {
			count(value)
		}
	}
	for _, r := range s.Regions() {
		for _, cell := range r.Cells {
			if !cell.Stale {
				count(cell.Value)
			}
		}
	}
	return holders > 1
}

// Variadic implements model.Machine.
func (m *machine) Variadic() *expr.Expr {
	if passesArea(m.proc) && len(m.args) > len(m.proc.Params) {
		return m.args[len(m.proc.Params)]
	}
	return nil
}
