package exec

import (
	"math"
	"slices"

	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/search"
	"github.com/memward/memward/internal/scan/solver"
)

// round is one iteration of a loop, within one iteration of each loop around it.
// The round without a loop is the rest of the function.
type round struct {
	loop      *flow.Loop
	iteration int32
	outer     *round
	rank      []int32
	name      uint64
	inner     map[roundKey]*round
	points    map[int32]*search.Point[*state]
}

type roundKey struct {
	loop      *flow.Loop
	iteration int32
}

// closed is the iteration that stands for all those that were not run one by one. A loop that tests at
// its end is run once more after that, since only then does its test say anything of its counter.
const (
	closed      = math.MaxInt32 - 1
	afterClosed = math.MaxInt32
)

// depth says how often a loop is run before it is closed.
type depth struct {
	// guessed is for a loop whose exits depend on what is not known.
	guessed int32
	// known is for one that has gone a known way so far, while that takes no more than knownSteps.
	known      int32
	knownSteps int
	// closedForms says that induction variables are solved, and not forgotten like the rest.
	closedForms bool
	// effort multiplies a function's budget.
	effort int
}

func depthOf(level int) depth {
	switch level {
	case 1:
		return depth{guessed: 2, known: 4, knownSteps: 1000, effort: 1}
	case 3:
		return depth{guessed: 5, known: 130, knownSteps: 20_000, closedForms: true, effort: 4}
	}
	return depth{guessed: 2, known: 17, knownSteps: 2500, closedForms: true, effort: 1}
}

// thoroughRounds gives a list a first node, a last one, and one between them.
const thoroughRounds = 4

// A loop larger than largeLoop, or deeper than deepLoop, is run once.
const (
	largeLoop = 200
	deepLoop  = 2
)

func (r *round) bit() uint64 { return 1 << min(r.loop.Depth, 63) }

func (a *activation) roundOf(outer *round, loop *flow.Loop, iteration int32) *round {
	key := roundKey{loop, iteration}
	if outer.inner[key] == nil {
		if outer.inner == nil {
			outer.inner = map[roundKey]*round{}
		}
		outer.inner[key] = &round{
			loop: loop, iteration: iteration, outer: outer,
			rank: append(slices.Clip(outer.rank), a.body.Order[loop.Header], iteration),
			name: expr.Mix(expr.Mix(outer.name, int64(loop.Header)), int64(iteration)),
		}
	}
	return outer.inner[key]
}

func (a *activation) point(r *round, block int32) *search.Point[*state] {
	if r.points[block] == nil {
		if r.points == nil {
			r.points = map[int32]*search.Point[*state]{}
		}
		r.points[block] = &search.Point[*state]{Rank: append(slices.Clip(r.rank), a.body.Order[block]), Block: block}
	}
	return r.points[block]
}

// leaves returns the outermost round that a jump to the block would leave, or nil.
func (a *activation) leaves(r *round, to int32) (left *round) {
	for ; r.loop != nil && !r.loop.Contains(a.body.LoopOf[to]); r = r.outer {
		left = r
	}
	return left
}

// advance moves a state into the round of the block that it jumps to, and reports whether it goes on.
func (a *activation) advance(s *state, to int32) bool {
	if left := a.leaves(s.round, to); left != nil {
		if left.iteration == 0 && s.Path.Latest().Counts && s.Path.Latest().Test.Has(expr.CallerHeap|expr.Imprecise) && s.OwesAny() {
			a.handOver(s, left.loop)
		}
		s.round = left.outer
	}
	if r := s.round; r.loop != nil && r.loop.Header == to {
		a.collect(s, a.here(s, -1))
		if r.iteration == afterClosed || r.iteration == closed && (s.Path.Latest().Counter == nil || s.Path.Latest().Site != a.Site) {
			return false
		}
		s.round = a.roundOf(r.outer, r.loop, r.iteration+1)
		return true
	}
	a.enter(s, a.body.LoopOf[to])
	return true
}

func (a *activation) enter(s *state, loop *flow.Loop) {
	if loop != s.round.loop {
		a.enter(s, loop.Parent)
		s.round = a.roundOf(s.round, loop, 0)
		s.guessed, s.short = s.guessed&^s.round.bit(), s.short&^s.round.bit()
	}
}

// closeLoop is called with the states at a loop's header. Once the loop has been run often enough
// it widens them, sends them to the closed round, and reports that it did.
func (a *activation) closeLoop(states []*state) bool {
	r := states[0].round
	if r.iteration == 0 || r.iteration >= closed {
		return false
	}
	depth := depthOf(a.Loops)
	rounds := depth.guessed
	switch known := !slices.ContainsFunc(states, func(s *state) bool { return s.guessed&^s.short&r.bit() != 0 }); {
	case a.result.Steps > a.budget || a.scouting:
		rounds = 1
	case known && int(r.iteration)*r.loop.Size*len(states) < depth.knownSteps>>(2*min(r.loop.Depth-1, 4)):
		rounds = depth.known
	case len(states) <= 2 && a.result.Steps < a.budget/4 && a.mayOutgrow(states[0], r.loop):
		rounds = depth.known
	case r.loop.Size > largeLoop*depth.effort || r.loop.Depth > deepLoop || a.result.Steps > a.budget/2:
		rounds = 1
	}
	// Two nodes are the fewest that tell freeing a list from freeing its head.
	if rounds == depth.guessed && r.loop.Depth == 1 && slices.ContainsFunc(states, func(s *state) bool { return s.OwesChain() }) {
		rounds++
		a.summary.Builds = true
	}
	if a.thorough && rounds > 1 {
		rounds = max(rounds, thoroughRounds)
	}
	if r.iteration < rounds {
		return false
	}
	a.summary.Coarse = true
	for _, s := range a.reduce(states, a.allowance()) {
		s.round = a.roundOf(r.outer, r.loop, closed)
		a.Begin(a.Site, expr.Mix(s.round.name, -1))
		if s.guessed&r.bit() == 0 && s.OwesChain() {
			a.searcher.Add(a.point(s.round, r.loop.Header), a.keepChain(s.fork()))
		}
		// Why the iterations that are skipped did not leave by the other exits is not known.
		if r.loop.Exits > 1 && s.guessed&r.bit() != 0 && s.Path.Flags()&expr.FromCaller != 0 {
			s.assume(a.Pool.Truth(a.Fresh(expr.Havoc, expr.Signed(1))), solver.Callee)
		}
		if a.drivenByInput(s, r.loop) {
			for range r.loop.Exits {
				s.Path.Assume(solver.Condition{Test: a.Pool.Const(1), Reason: solver.Implied, Counter: a.counter(s.round)})
			}
		}
		a.widen(s)
		a.searcher.Add(a.point(s.round, r.loop.Header), s)
	}
	return true
}

// mayOutgrow reports whether a loop may move a block that a variable outside it points into, as pushing onto a
// vector does once the capacity is reached. That iteration is worth getting to.
func (a *activation) mayOutgrow(s *state, loop *flow.Loop) bool {
	if s.Path.Flags()&(expr.CallerHeap|expr.Imprecise) != 0 {
		return false
	}
	borrowed := false
	for slot := range a.body.LiveIn[loop.Header].All() {
		if value := s.registers[slot]; s.Owes(value) && !slices.Contains(loop.Assigned, a.body.Owner[slot]) {
			base, _ := a.Pool.Split(value)
			borrowed = borrowed || s.Held(base) || slices.ContainsFunc(loop.Assigned, func(variable int32) bool {
				return a.body.Slot[variable] >= 0 && s.registers[a.body.Slot[variable]] == base
			})
		}
	}
	return borrowed && slices.ContainsFunc(loop.Stores, func(id int32) bool {
		if op := a.proc.Instrs[id].Op; op != ir.Call && op != ir.Invoke {
			return false
		}
		effects := a.World.Flow.CallEffects(a.proc, id)
		return effects.KeepsArg|effects.KeepsInner != 0
	})
}

// counter returns the symbol for how many times a closed loop has gone round since it was closed.
func (a *activation) counter(r *round) *expr.Expr {
	return a.Pool.Symbol(expr.Spec{Origin: expr.Counter, K: int64(r.name), K2: int64(r.loop.Exits), Bounds: expr.Interval{Hi: expr.LongestText}, Site: a.Site})
}
