package exec

import (
	"slices"

	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
	"github.com/memward/memward/internal/scan/model"
	"github.com/memward/memward/internal/scan/solver"
	"github.com/memward/memward/internal/scan/summary"
	"github.com/memward/memward/internal/scan/trace"
)

// application is the use of a summary at one call on one path.
type application struct {
	summary *summary.Summary
	// peek binds what is only checked, and read what the caller's state goes on to depend on.
	peek, read *summary.Binding
	site       *trace.Chain
}

// inside turns a place in the callee, which may be nil, into one in the caller.
func (c *application) inside(place *trace.Chain) *trace.Chain {
	if place == nil {
		return nil
	}
	chain := c.site.Then(place)
	chain.Time += place.Time
	return chain
}

// condition translates one of the callee's conditions.
func (c *application) condition(b *summary.Binding, condition solver.Condition) solver.Condition {
	if condition.Test = b.Bind(condition.Test); condition.Counter != nil {
		condition.Counter = b.Bind(condition.Counter)
	}
	if condition.Reason == solver.Tested {
		condition.Reason = solver.Callee
	}
	condition.Time += c.site.Time
	return condition
}

// apply uses a callee's summary, and returns the states after the call.
func (a *activation) apply(s *state, callee *ir.Proc, known *summary.Summary, given []*expr.Expr) []*state {
	args, name := a.arguments(s, callee, given), a.Name()
	if a.impure = a.impure || !known.Pure; known.Pure {
		name = expr.Mix(s.Question(args...), int64(callee.ID))
	}
	call := &application{summary: known, site: a.here(s, -1)}
	if len(known.Needs)+len(known.Latent) > 0 {
		call.peek = summary.NewBinding(known, &s.State, args, name)
		call.peek.Peek = true
		a.wakeLatent(s, call)
		goesOn := a.meetNeeds(s, call)
		if a.result.Steps += call.peek.Work / 2; !goesOn {
			return nil
		}
	}
	call.read = summary.NewBinding(known, &s.State, args, name)
	cases, assumed := a.fitting(s, call)
	a.summary.Stops = a.summary.Stops || known.Stops
	a.result.Steps += call.read.Work / 2
	s.time += known.Duration
	effects := a.World.Flow.Effects[callee.ID]
	if len(cases) == 0 {
		a.endArea(s, callee, args)
		// A callee with no case that fits is as good as unknown, unless its own tests lead to an exit instead.
		if len(known.Cases) == 0 && !known.Outline || len(known.Cases) > 0 && known.Stops && !assumed {
			return nil
		}
		if a.analysis.proc != callee && known.Coarse && a.worthRunning(s, callee, nil, given) {
			return a.runCallee(s, callee, given)
		}
		return a.opaque(s, effects, given, expr.Havoc)
	}
	var after []*state
	var reasons []expr.Flags
	for i, c := range cases {
		next := s
		if i < len(cases)-1 || copiesFromCaller(c) {
			next = s.fork()
		}
		before := next.Path.Fork()
		if !slices.ContainsFunc(c.Guard, func(condition solver.Condition) bool { return !next.admit(condition) }) {
			reasons = append(reasons, next.Path.FlagsSince(&before))
			if testsPointer(c.Guard, &before) {
				reasons[len(reasons)-1] |= expr.CallerHeap
			}
			if known.Outline {
				a.suffer(next, effects, given)
			}
			a.enact(next, s, call, c)
			if shape := a.Site.Instr().Shape; known.Pure && c.Result == nil && c.Thrown == nil && shape.Class == ir.Int {
				next.result = a.Answer(name, expr.Havoc, boundsOf(shape), args)
			}
			a.endArea(next, callee, args)
			after = append(after, next)
		}
	}
	for i, next := range after {
		a.distrust(next, callee, given, call.site.Time, after, reasons[i])
	}
	return after
}

// fitting returns, in the caller's terms, the cases that the path does not rule out.
// assumed says that one fell only to an assumption of the analysis.
func (a *activation) fitting(s *state, call *application) (cases []summary.Case, assumed bool) {
cases:
	for _, c := range call.summary.Cases {
		guard := make(summary.Guard, 0, len(c.Guard))
		for _, condition := range c.Guard {
			condition = call.condition(call.read, condition)
			if s.Path.Refutes(condition.Test) {
				assumed = assumed || condition.Reason == solver.Implied
				continue cases
			}
			condition.Site = trace.Site{}
			guard = append(guard, condition)
		}
		c.Guard = nil
		c = c.Map(call.read.Bind)
		c.Guard = guard
		if n := len(guard); n > 0 && c.Result != nil && c.Result.Op == expr.Const && int64(int32(c.Result.K)) == c.Result.K {
			guard[n-1].Site, guard[n-1].Edge = a.Site, int32(c.Result.K)
		}
		cases = append(cases, c)
	}
	return cases, assumed
}

func copiesFromCaller(c summary.Case) bool {
	return slices.ContainsFunc(c.Regions, func(r *heap.Region) bool {
		return slices.ContainsFunc(r.Spans, func(span *heap.Span) bool { return span.Kind == heap.Copied })
	})
}

// testsPointer reports whether a case is for a null argument that the caller is not known to pass.
func testsPointer(guard summary.Guard, path *solver.Path) bool {
	return slices.ContainsFunc(guard, func(c solver.Condition) bool {
		return c.Test.Op == expr.Within && c.Test.Args[0].Pointer && c.Test.Args[0].From(expr.Param.Flag()|expr.External.Flag()) && !path.Proves(c.Test)
	})
}

// enact does to the caller's memory what a case says. before is the state at the call.
func (a *activation) enact(s, before *state, call *application, c summary.Case) {
	for _, image := range c.Regions {
		if !image.Owned() {
			s.Expose(image.Base, image.Exposure, c.Clobbered)
		}
	}
	s.Clobber(c.Clobbered)
	for _, image := range c.Regions {
		if image.Owned() {
			made := *image
			made.Cells, made.Spans, made.Exposure = nil, nil, 0
			// An outline leaves out the tests that keep a size above zero.
			if call.summary.Outline && made.Size != nil && s.Path.Range(made.Size).Hi <= 0 {
				made.Size = nil
			}
			made.Born, made.Died = call.inside(image.Born), call.inside(image.Died)
			s.Create(made)
		}
	}
	for _, image := range c.Regions {
		if r, _ := s.Locate(image.Base); r.Kind != heap.Nowhere && !r.Dead() {
			s.Overlay(image.Base, image, &before.State)
		}
	}
	for _, image := range c.Regions {
		switch r, _ := s.Locate(image.Base); {
		case image.Owned():
			s.Expose(image.Base, image.Exposure&^heap.Wiped, nil)
		case image.Dead() && !r.Dead() && (r.Kind == heap.Heap || r.Kind == heap.Foreign):
			freed := s.Release(image.Base, call.inside(image.Died))
			freed.Doubtful, freed.Reported = image.Doubtful, freed.Reported || image.Reported
		}
	}
	s.result, s.thrown, s.faulted = c.Result, c.Thrown, s.faulted || c.Faulted
	if c.Result != nil && c.Result.Is(0) && a.Site.Instr().Shape.Class == ir.Pointer {
		s.nulls = &note{a.here(s, -1), s.nulls}
	}
	a.result.Steps += len(c.Regions)
}

// twins returns the other ways that a call ended which the caller cannot tell from s by the result.
func (a *activation) twins(s *state, ways []*state) []*state {
	blind := s.result == nil || !a.resultUsed()
	return slices.DeleteFunc(slices.Clone(ways), func(way *state) bool {
		same := blind || way.result == s.result || way.result != nil && way.result.Op != expr.Const && s.result.Op != expr.Const
		return way == s || !same || way.thrown != s.thrown
	})
}

// distrust handles a call that went one way for reasons which the caller can neither see nor test, such as a
// reference count. The caller knows better which way it goes: a release that only some ways make is doubtful,
// and an argument that the callee sometimes keeps counts as kept.
func (a *activation) distrust(s *state, callee *ir.Proc, args []*expr.Expr, since int32, ways []*state, reasons expr.Flags) {
	const lost = expr.Imprecise | 1<<expr.Counter
	if len(ways) < 2 || reasons&(lost|expr.CallerHeap|expr.Block.Flag()) == 0 {
		return
	}
	// A library's layers pass their cases on as they are, for the user's call to judge.
	if reasons&lost == 0 && model.InLibrary(a.proc) {
		return
	}
	twins := a.twins(s, ways)
	if len(twins) == 0 && reasons&lost == 0 {
		return
	}
	for _, r := range slices.Clone(s.Regions()) {
		spared := func(way *state) bool { other := way.Region(r.Base); return !other.Dead() && !way.IsNull(other) }
		// What was lost track of after a release did not decide it.
		decides := func(c solver.Condition) bool { return c.Time <= r.Died.Time && c.Test.Has(lost) }
		if r.Dead() && r.Kind != heap.Stack && r.Died.Time >= since && slices.ContainsFunc(twins, spared) && (reasons&lost != 0 || !model.Outgrown(r)) &&
			(reasons&(expr.CallerHeap|expr.Block.Flag()) != 0 || slices.ContainsFunc(s.Path.Conditions(), decides)) {
			s.Edit(r.Base).Doubtful = true
		}
		freed := func(way *state) bool { return way.Region(r.Base).Dead() }
		if s.Owes(r.Base) && slices.ContainsFunc(twins, freed) {
			s.Expose(r.Base, heap.Escaped, nil)
		}
	}
	keeps := func(way *state) bool {
		return way.result != nil && way.result.From(expr.Block.Flag()) && !way.IsNull(way.Region(way.result)) &&
			(!way.Owes(way.result) || way.Held(way.result))
	}
	if s.Owes(s.result) && slices.ContainsFunc(ways, keeps) {
		s.Expose(s.result, heap.Escaped, nil)
	}
	for i, arg := range args {
		s.Expose(arg, exposure(a.World.Flow.Effects[callee.ID], i)&^heap.Wiped, nil)
	}
}
