package expr

import (
	"cmp"
	"slices"
)

// Within returns the test that e lies in the interval.
func (p *Pool) Within(e *Expr, in Interval) *Expr {
	if e.Op == Sum && e.Core != e {
		e, in = e.Core, in.Solve(e.Scale, e.K)
	}
	switch {
	case in.Meet(e.Bounds).Empty(), in.Single() && distinctObjects(e):
		return p.Const(0)
	case in.Covers(e.Bounds):
		return p.Const(1)
	case e.IsTest() && in.Has(1):
		return e
	case e.IsTest():
		return p.Not(e)
	case e.Op == Ite && (e.Args[1].Op == Const || e.Args[2].Op == Const):
		condition := e.Args[0]
		return p.Any(p.All(condition, p.Within(e.Args[1], in)), p.All(p.Not(condition), p.Within(e.Args[2], in)))
	case e.Op == Sum && in == (Interval{}) && e.Bounds.Lo == 0 && e.Has(Block.Flag()):
		if base, _ := p.Split(e); base.From(Block.Flag()) {
			return p.IsZero(base)
		}
	case e.Op == And && e.Args[1].Op == Const:
		// A test of a zero-extended value is a test of the value, where the sign does not come into it.
		mask := e.Args[1].K
		if isLowMask(mask) && (Interval{^(mask >> 1), mask >> 1}).Covers(e.Args[0].Bounds) {
			if in.Hi <= mask>>1 {
				return p.Within(e.Args[0], Interval{max(in.Lo, 0), in.Hi})
			}
			if in.Hi >= mask && in.Lo <= mask>>1 {
				return p.Not(p.Within(e.Args[0], Interval{0, in.Lo - 1}))
			}
		}
	}
	if in.Lo <= e.Bounds.Lo {
		in.Lo = Min
	}
	if in.Hi >= e.Bounds.Hi {
		in.Hi = Max
	}
	return p.node(Within, in.Lo, in.Hi, e)
}

// distinctObjects reports whether e is the distance between two objects that cannot be the same.
func distinctObjects(e *Expr) bool {
	if e.Op != Sum || !e.Has(Objects) {
		return false
	}
	known, owned, callers := 0, 0, 0
	for _, term := range e.Args {
		switch {
		case term.From(Owned):
			known, owned = known+1, owned+1
		case term.From(Objects):
			known++
		case term.From(FromCaller) && term.Pointer:
			callers++
		}
	}
	return known == 2 || owned == 1 && callers == 1
}

// Truth returns the test that e is not zero.
func (p *Pool) Truth(e *Expr) *Expr {
	if e.IsTest() {
		return e
	}
	return p.Not(p.IsZero(e))
}

// IsZero returns the test that e is zero.
func (p *Pool) IsZero(e *Expr) *Expr { return p.Within(e, Interval{}) }

// Negative returns the test that e is less than zero.
func (p *Pool) Negative(e *Expr) *Expr { return p.Within(e, Interval{Min, -1}) }

// Equal returns the test a == b.
func (p *Pool) Equal(a, b *Expr) *Expr {
	if a.Op == Const {
		a, b = b, a
	}
	if b.Op == Const {
		return p.Within(a, Interval{b.K, b.K})
	}
	return p.IsZero(p.Sub(a, b))
}

// Less returns the signed test a < b.
func (p *Pool) Less(a, b *Expr) *Expr {
	switch {
	case b.Is(Min) || a.Is(Max):
		return p.Const(0)
	case b.Op == Const:
		return p.Within(a, Interval{Min, b.K - 1})
	case a.Op == Const:
		return p.Within(b, Interval{a.K + 1, Max})
	}
	return p.Negative(p.Sub(a, b))
}

// Below returns the unsigned test a < b.
func (p *Pool) Below(a, b *Expr) *Expr {
	switch {
	case a == b:
		return p.Const(0)
	case b.Op == Const && b.K >= 0:
		return p.Within(a, Interval{0, b.K - 1})
	case b.Op == Const:
		return p.Not(p.Within(a, Interval{b.K, -1}))
	case a.Op == Const && a.K >= 0:
		return p.Not(p.Within(b, Interval{0, a.K}))
	case a.Op == Const:
		return p.Within(b, Interval{a.K + 1, -1})
	case a.Bounds.Lo >= 0 && b.Bounds.Lo >= 0, a.Has(Objects) && b.Has(Objects):
		return p.Less(a, b)
	}
	return p.node(Below, 0, 0, a, b)
}

// Not returns the test that e is false.
func (p *Pool) Not(e *Expr) *Expr {
	if e.negation == nil {
		e.negation = p.negate(e)
		if e.IsTest() && e.negation.IsTest() && e.negation.negation == nil {
			e.negation.negation = e
		}
	}
	return e.negation
}

func (p *Pool) negate(e *Expr) *Expr {
	switch {
	case e.Op == Within && e.K == Min:
		return p.Within(e.Args[0], Interval{e.K2 + 1, Max})
	case e.Op == Within && e.K2 == Max:
		return p.Within(e.Args[0], Interval{Min, e.K - 1})
	case e.Op == Within:
		return p.node(Outside, e.K, e.K2, e.Args[0])
	case e.Op == Outside:
		return p.node(Within, e.K, e.K2, e.Args[0])
	case e.Op == Below:
		return p.node(AtLeast, 0, 0, e.Args...)
	case e.Op == AtLeast:
		return p.node(Below, 0, 0, e.Args...)
	case e.Op == All || e.Op == Any:
		opposites := make([]*Expr, len(e.Args))
		for i, arg := range e.Args {
			opposites[i] = p.Not(arg)
		}
		return p.connect(All+Any-e.Op, opposites)
	}
	return p.IsZero(e)
}

// All returns the test that every one holds.
func (p *Pool) All(tests ...*Expr) *Expr { return p.connect(All, tests) }

// Any returns the test that at least one holds.
func (p *Pool) Any(tests ...*Expr) *Expr { return p.connect(Any, tests) }

func (p *Pool) connect(op Op, tests []*Expr) *Expr {
	var space [8]*Expr
	parts := space[:0]
	decisive := p.Bool(op == Any)
	for _, test := range tests {
		switch test = p.Truth(test); {
		case test == decisive:
			return decisive
		case test.Op == op:
			parts = append(parts, test.Args...)
		case test.Op != Const:
			parts = append(parts, test)
		}
	}
	slices.SortFunc(parts, func(a, b *Expr) int { return cmp.Compare(a.ID, b.ID) })
	parts = slices.Compact(parts)
	for _, part := range parts {
		if part.negation != nil && slices.Contains(parts, part.negation) {
			return decisive
		}
	}
	switch len(parts) {
	case 0:
		return p.Bool(op == All)
	case 1:
		return parts[0]
	}
	return p.node(op, 0, 0, parts...)
}
