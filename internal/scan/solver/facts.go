package solver

import (
	"slices"

	"github.com/memward/memward/internal/scan/expr"
)

// fact is the values that an expression can still take.
type fact struct {
	id    int32
	of    *expr.Expr
	span  expr.Interval
	holes *hole
}

// hole is a list of excluded intervals.
type hole struct {
	expr.Interval
	next *hole
}

const (
	// heavy is the weight above which ranges are not recomputed from the leaves.
	heavy = 120
	// ripple is how far a new range is carried on to related expressions.
	ripple = 3
)

func (p *Path) search(e *expr.Expr) (int, bool) {
	low, high := 0, len(p.facts)
	for low < high {
		if middle := (low + high) / 2; p.facts[middle].id < e.ID {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low, low < len(p.facts) && p.facts[low].id == e.ID
}

func (p *Path) record(f fact) {
	f.of.Constrained = true
	if p.shared {
		p.facts, p.shared = append(make([]fact, 0, len(p.facts)+3), p.facts...), false
	}
	if at, found := p.search(f.of); found {
		p.facts[at] = f
	} else {
		p.facts = slices.Insert(p.facts, at, f)
	}
}

func (p *Path) factOn(e *expr.Expr) fact {
	if e.Constrained {
		if at, found := p.search(e); found {
			return p.facts[at]
		}
	}
	return fact{id: e.ID, of: e, span: e.Bounds}
}

// Range returns an interval that holds e on this path.
func (p *Path) Range(e *expr.Expr) expr.Interval {
	if e.Op <= expr.Symbol && !e.Constrained || len(p.facts) == 0 {
		return e.Bounds
	}
	known := p.factOn(e).span
	var derived expr.Interval
	switch {
	case e.Op == expr.Symbol || e.Weight > heavy || known.Single():
		return known
	case e.Op == expr.Sum && e.Core != e:
		derived = p.Range(e.Core).Times(e.Scale).Plus(expr.Interval{Lo: e.K, Hi: e.K})
	case e.IsTest():
		derived = p.testRange(e)
	case e.Op == expr.Ite:
		if chosen := p.Range(e.Args[0]); chosen.Single() {
			derived = p.Range(e.Args[2-chosen.Lo])
		} else {
			derived = expr.Bound(e, p.Range)
		}
	default:
		derived = expr.Bound(e, p.Range)
	}
	if both := known.Meet(derived); !both.Empty() {
		return both
	}
	return known
}

// recorded is Range without a look at the parts of e.
func (p *Path) recorded(e *expr.Expr) expr.Interval {
	if e.Op == expr.Sum && e.Core != e {
		return p.factOn(e.Core).span.Times(e.Scale).Plus(expr.Interval{Lo: e.K, Hi: e.K})
	}
	return p.factOn(e).span
}

func (p *Path) testRange(e *expr.Expr) expr.Interval {
	var holds, fails bool
	switch e.Op {
	case expr.Within, expr.Outside:
		in, have := expr.Interval{Lo: e.K, Hi: e.K2}, p.Range(e.Args[0])
		holds, fails = in.Covers(have), in.Meet(have).Empty()
		for h := p.factOn(e.Args[0]).holes; h != nil && !fails && !holds; h = h.next {
			fails = h.Covers(in.Meet(have))
		}
	case expr.Below, expr.AtLeast:
		a, b := p.Range(e.Args[0]), p.Range(e.Args[1])
		gap := a.Plus(b.Times(-1)).Meet(p.recorded(p.pool.Sub(e.Args[0], e.Args[1])))
		sameSign := a.Lo >= 0 && b.Lo >= 0 || a.Hi < 0 && b.Hi < 0
		holds = sameSign && gap.Hi < 0 || a.Lo >= 0 && b.Hi < 0
		fails = sameSign && gap.Lo >= 0 || a.Hi < 0 && b.Lo >= 0 || gap == expr.Interval{} || b == expr.Interval{}
	default:
		return p.connectiveRange(e)
	}
	if e.Op == expr.Outside || e.Op == expr.AtLeast {
		holds, fails = fails, holds
	}
	switch {
	case holds:
		return expr.Interval{Lo: 1, Hi: 1}
	case fails:
		return expr.Interval{}
	}
	return expr.Interval{Hi: 1}
}

func (p *Path) connectiveRange(e *expr.Expr) expr.Interval {
	decisive, result := int64(0), expr.Interval{Lo: 1, Hi: 1}
	if e.Op == expr.Any {
		decisive, result = 1, expr.Interval{}
	}
	for _, arg := range e.Args {
		r := p.Range(arg)
		if r.Single() && r.Lo == decisive {
			return r
		}
		result = result.Join(r)
	}
	return result
}

// learn adds what the test implies to the facts, and reports whether they still hold together.
func (p *Path) learn(test *expr.Expr, depth int) bool {
	switch test.Op {
	case expr.Const:
		return test.K != 0
	case expr.Within:
		return p.narrow(test.Args[0], expr.Interval{Lo: test.K, Hi: test.K2}, depth)
	case expr.Outside:
		f := p.factOn(test.Args[0])
		f.holes = &hole{expr.Interval{Lo: test.K, Hi: test.K2}, f.holes}
		p.record(f)
		return p.narrow(f.of, expr.Everything(), depth)
	case expr.All:
		for _, part := range test.Args {
			if !p.learn(part, depth) {
				return false
			}
		}
		return true
	}
	if p.Refutes(test) {
		return false
	}
	p.record(fact{id: test.ID, of: test, span: expr.Interval{Lo: 1, Hi: 1}})
	if opposite := p.pool.Not(test); opposite.IsTest() {
		p.record(fact{id: opposite.ID, of: opposite})
	}
	if test.Op == expr.Any {
		return p.learnLastAlternative(test, depth)
	}
	return p.learnUnsigned(test, depth)
}

func (p *Path) learnLastAlternative(test *expr.Expr, depth int) bool {
	var open *expr.Expr
	for _, part := range test.Args {
		if !p.Refutes(part) {
			if open != nil {
				return true
			}
			open = part
		}
	}
	return open != nil && p.learn(open, depth)
}

// learnUnsigned takes sizes to be below 2^63 unless the outside world chooses them.
// That leaves out paths on which a size has wrapped; it never invents one.
func (p *Path) learnUnsigned(test *expr.Expr, depth int) bool {
	small, large, gap := test.Args[0], test.Args[1], int64(1)
	if test.Op == expr.AtLeast {
		small, large, gap = large, small, 0
	}
	if r := p.Range(large); r.Hi < 0 || r.Lo < 0 && large.Has(expr.Input.Flag()) {
		return true
	}
	natural := expr.Interval{Hi: expr.Max}
	if p.Range(small).Hi < 0 {
		return p.narrow(large, expr.Interval{Lo: expr.Min, Hi: -1}, depth)
	}
	return p.narrow(small, natural, depth) && p.narrow(large, natural, depth) &&
		p.narrow(p.pool.Sub(large, small), expr.Interval{Lo: gap, Hi: expr.Max}, depth)
}

// narrow confines e to an interval.
func (p *Path) narrow(e *expr.Expr, in expr.Interval, depth int) bool {
	if e.Op == expr.Sum && e.Core != e {
		e, in = e.Core, in.Solve(e.Scale, e.K)
	}
	f, before := p.factOn(e), p.Range(e)
	f.span = trim(before.Meet(in), f.holes)
	switch {
	case f.span.Empty():
		return false
	case f.span == before:
		return true
	case e.IsTest() && f.span.Lo == 1:
		return p.learn(e, depth)
	case e.IsTest():
		return p.learn(p.pool.Not(e), depth)
	}
	p.record(f)
	return depth == 0 || p.narrowParts(e, f.span, depth-1) && p.narrowRelated(e, depth-1)
}

func trim(span expr.Interval, holes *hole) expr.Interval {
	for h := holes; h != nil && !span.Empty(); {
		switch {
		case h.Covers(span):
			return expr.Interval{Lo: 1}
		case h.Has(span.Lo):
			span.Lo, h = h.Hi+1, holes
		case h.Has(span.Hi):
			span.Hi, h = h.Lo-1, holes
		default:
			h = h.next
		}
	}
	return span
}

// narrowParts carries the range of an expression down to its arguments.
func (p *Path) narrowParts(e *expr.Expr, span expr.Interval, depth int) bool {
	switch {
	case e.Op == expr.Sum && len(e.Args) <= 4:
		for i, term := range e.Args {
			rest := span
			for j, other := range e.Args {
				if j != i {
					rest = rest.Plus(p.Range(other).Times(-e.Coefs[j]))
				}
			}
			if !p.narrow(term, rest.Solve(e.Coefs[i], 0), depth) {
				return false
			}
		}
	case e.Op == expr.Ite && span.Meet(p.Range(e.Args[1])).Empty():
		return p.learn(p.pool.Not(e.Args[0]), depth) && p.narrow(e.Args[2], span, depth)
	case e.Op == expr.Ite && span.Meet(p.Range(e.Args[2])).Empty():
		return p.learn(e.Args[0], depth) && p.narrow(e.Args[1], span, depth)
	}
	return true
}

// narrowRelated revisits the known sums that e is a term of.
func (p *Path) narrowRelated(e *expr.Expr, depth int) bool {
	for i := 0; i < len(p.facts); i++ {
		if f := p.facts[i]; f.id > e.ID && f.of.Op == expr.Sum && f.of.Coefficient(e) != 0 {
			span := trim(f.span.Meet(expr.Bound(f.of, p.Range)), f.holes)
			if span.Empty() || !p.narrowParts(f.of, span, depth) {
				return false
			}
		}
	}
	return true
}

// joinFacts returns what holds on both paths.
func joinFacts(a, b *Path) []fact {
	joined := make([]fact, 0, min(len(a.facts), len(b.facts))+3)
	rest := b.facts
	for _, f := range a.facts {
		for len(rest) > 0 && rest[0].id < f.id {
			rest = rest[1:]
		}
		if len(rest) == 0 || rest[0].id != f.id {
			continue
		}
		other := rest[0]
		f.span = f.span.Join(other.span)
		if f.holes != other.holes {
			f.holes = commonHoles(f.holes, other)
		}
		if f.holes != nil || !f.span.Covers(f.of.Bounds) {
			joined = append(joined, f)
		}
	}
	return joined
}

func commonHoles(holes *hole, other fact) *hole {
	var common *hole
	for h := holes; h != nil; h = h.next {
		if trim(other.span.Meet(h.Interval), other.holes).Empty() {
			common = &hole{h.Interval, common}
		}
	}
	return common
}
