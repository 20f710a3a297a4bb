package scalar

import (
	"slices"

	"github.com/memward/memward/internal/graph"
	"github.com/memward/memward/internal/ir"
)

// Loop is a loop that is entered from one block, through its header alone.
type Loop struct {
	*Function
	Index, Header int32
	// Before is the block that enters it.
	Before  int32
	latches []int32
}

// Walk is Start + Step × k in a loop's iteration k, counted from 0. Start's terms do not change in the loop.
type Walk struct {
	Start Sum
	Step  int64
}

// Confined says that a walk stays from Lo to Hi.
type Confined struct {
	Walk
	Lo, Hi int64
}

// longestStep keeps a step times a count of iterations far from wrapping.
const longestStep = 1 << 20

// Loop returns the loop with an index in Loops, or nil if it has several ways in.
func (f *Function) Loop(index int32) *Loop {
	header := f.Loops.Loops[index].Header
	l := &Loop{Function: f, Index: index, Header: header, Before: f.Dominators.Parent[header]}
	for _, pred := range f.Blocks[header].Preds {
		if f.Dominators.Dominates(header, pred) {
			l.latches = append(l.latches, pred)
		} else if pred != l.Before {
			return nil
		}
	}
	return l
}

// Fixed reports whether a term has one value throughout the loop, which is known before it.
func (l *Loop) Fixed(t Term) bool {
	return t.Value.Kind != ir.Result || l.Precedes(t.Value.Index, l.Blocks[l.Before].End-1)
}

// EveryIteration reports whether the loop cannot go round without running a block.
func (l *Loop) EveryIteration(block int32) bool {
	return !slices.ContainsFunc(l.latches, func(latch int32) bool { return !l.Dominators.Dominates(block, latch) })
}

// Follow writes a value as a walk, which is right in the iterations up to which all that is confined stays so.
func (l *Loop) Follow(v ir.Value) (Walk, []Confined, bool) {
	for _, hopeful := range [...]bool{false, true} {
		var confined []Confined
		s, known := l.sum(v, hopeful)
		walk, ok := l.follow(s.Terms, s.K, &confined)
		for _, p := range s.Provided {
			inner, follows := l.follow(p.Terms, 0, &confined)
			confined, ok = append(confined, Confined{inner, p.Lo, p.Hi}), ok && follows
		}
		if known && ok {
			return walk, confined, true
		}
	}
	return Walk{}, nil, false
}

func (l *Loop) follow(terms []Term, k int64, confined *[]Confined) (Walk, bool) {
	total := Walk{Start: Sum{K: k}}
	for _, t := range terms {
		if l.Fixed(t) {
			total.Start = total.Start.Plus(Sum{Terms: []Term{t}}, 1)
			continue
		}
		counter, ok := l.counter(t.Value)
		if !ok {
			return total, false
		}
		if width := t.Value.Shape.Bits; width < 64 {
			all := Any(width)
			if t.Unsigned {
				all = all.unsigned(width)
			}
			*confined = append(*confined, Confined{counter, all.Lo, all.Hi})
		}
		total = Walk{total.Start.Plus(counter.Start, t.Scale), total.Step + counter.Step*t.Scale}
	}
	return total, total.Step >= -longestStep && total.Step <= longestStep
}

// counter recognises a phi of the header to which each iteration adds the same constant.
func (l *Loop) counter(v ir.Value) (walk Walk, ok bool) {
	phi := &l.Instrs[v.Index]
	if phi.Op != ir.Phi || phi.Block != l.Header || v.Shape.Bits < 32 {
		return walk, false
	}
	for i, from := range phi.Incoming {
		s, known := l.Sum(phi.Args[i])
		step := s.Plus(leaf(v, false), -1)
		switch {
		case !known:
			return walk, false
		case from == l.Before:
			walk.Start = s
		case len(step.Terms) > 0 || step.K == 0 || walk.Step != 0 && step.K != walk.Step:
			return walk, false
		default:
			walk.Step = step.K
		}
	}
	return walk, walk.Step >= -longestStep && walk.Step <= longestStep && !slices.ContainsFunc(walk.Start.Terms, func(t Term) bool { return !l.Fixed(t) })
}

// Exit is a test, made in every iteration, that has to hold for the loop to go on: Counter Predicate Limit, in Width bits.
type Exit struct {
	Counter   Walk
	Predicate ir.Predicate
	Limit     Sum
	Width     int32
	Confined  []Confined
	// Passed is the block that only passing the test leads to, or graph.None.
	Passed int32
	// Only says that the loop has no other way out.
	Only bool
}

// Exit finds a test that bounds the loop's iterations.
func (l *Loop) Exit() (exit Exit, found bool) {
	ways := 0
	for _, index := range l.Loops.Loops[l.Index].Nodes {
		successors := l.Blocks[index].Succs
		stays := slices.IndexFunc(successors, func(to int32) bool { return l.Loops.Contains(l.Index, to) })
		if !slices.ContainsFunc(successors, l.leavesFor) {
			continue
		}
		if ways++; len(successors) != 2 || l.Loops.LoopOf[index] != l.Index || !l.EveryIteration(index) {
			continue
		}
		sides := 0
		l.onEdge(index, successors[stays], func(c comparison) {
			if sides++; !found {
				if exit, found = l.bounding(c); found && len(l.Blocks[successors[stays]].Preds) == 1 {
					exit.Passed = successors[stays]
				}
			}
		})
		ways += max(sides/2-1, 0) // each comparison comes from both sides
	}
	exit.Only = ways == 1
	return exit, found
}

// leavesFor reports whether a block is outside the loop, and not one that ends the program.
func (l *Loop) leavesFor(block int32) bool {
	return !l.Loops.Contains(l.Index, block) && l.Instrs[l.Blocks[block].End-1].Op != ir.Unreachable
}

func (l *Loop) bounding(c comparison) (Exit, bool) {
	exit := Exit{Predicate: c.predicate, Width: c.value.Shape.Bits, Passed: graph.None}
	limit, known := l.Sum(c.other)
	if exit.Limit = limit; !known || slices.ContainsFunc(limit.Terms, func(t Term) bool { return !l.Fixed(t) }) {
		return exit, false
	}
	exit.Counter, exit.Confined, known = l.Follow(c.value)
	p, step := withSign(c.predicate), exit.Counter.Step
	return exit, known && (p == ir.NotEqual && step != 0 ||
		(p == ir.Less || p == ir.LessEqual) && step > 0 || (p == ir.Greater || p == ir.GreaterEqual) && step < 0)
}

// Ends is the relation of counter to limit that ends the loop.
func (e Exit) Ends() ir.Predicate { return negated(e.Predicate) }

// Signed reports whether the test reads its operands as signed.
func (e Exit) Signed() bool { return e.Predicate < ir.ULess }

// Inclusive reports whether the loop goes on when the counter equals the limit.
func (e Exit) Inclusive() bool {
	return withSign(e.Predicate) == ir.LessEqual || withSign(e.Predicate) == ir.GreaterEqual
}
