package expr

// linear is a sum under construction, with its terms in order of ID.
type linear struct {
	k     int64
	terms []*Expr
	coefs []int64
}

func (l linear) plus(e *Expr, coef int64) linear {
	switch e.Op {
	case Const:
		l.k += e.K * coef
	case Sum:
		l.k += e.K * coef
		for i, term := range e.Args {
			l = l.plusTerm(term, e.Coefs[i]*coef)
		}
	default:
		l = l.plusTerm(e, coef)
	}
	return l
}

func (l linear) plusTerm(term *Expr, coef int64) linear {
	at := 0
	for at < len(l.terms) && l.terms[at].ID < term.ID {
		at++
	}
	if at == len(l.terms) || l.terms[at] != term {
		l.terms, l.coefs = append(l.terms, nil), append(l.coefs, 0)
		copy(l.terms[at+1:], l.terms[at:])
		copy(l.coefs[at+1:], l.coefs[at:])
		l.terms[at], l.coefs[at] = term, 0
	}
	l.coefs[at] += coef
	if l.coefs[at] == 0 {
		l.terms = append(l.terms[:at], l.terms[at+1:]...)
		l.coefs = append(l.coefs[:at], l.coefs[at+1:]...)
	}
	return l
}

func (p *Pool) sum(l linear) *Expr {
	switch {
	case len(l.terms) == 0:
		return p.Const(l.k)
	case len(l.terms) == 1 && l.coefs[0] == 1 && l.k == 0:
		return l.terms[0]
	}
	e, added := p.find(Sum, 0, l.k, 0, l.terms, l.coefs)
	if added {
		e.Bounds = Bound(e, bounds)
		p.factor(e)
	}
	return e
}

// factor sets a sum's Core and Scale.
func (p *Pool) factor(e *Expr) {
	scale := int64(0)
	for _, coef := range e.Coefs {
		for coef != 0 {
			scale, coef = coef, scale%coef
		}
	}
	if (scale < 0) != (e.Coefs[0] < 0) {
		scale = -scale
	}
	e.Core, e.Scale = e, scale
	if scale != 1 || e.K != 0 {
		coefs := make([]int64, len(e.Coefs))
		for i, coef := range e.Coefs {
			coefs[i] = coef / scale
		}
		e.Core = p.sum(linear{terms: e.Args, coefs: coefs})
	}
}

// AddScaled returns a + scale × b.
func (p *Pool) AddScaled(a, b *Expr, scale int64) *Expr {
	switch {
	case b.Is(0) || scale == 0:
		return a
	case a.Op == Const && b.Op == Const:
		return p.Const(a.K + scale*b.K)
	}
	var terms [6]*Expr
	var coefs [6]int64
	return p.sum(linear{terms: terms[:0], coefs: coefs[:0]}.plus(a, 1).plus(b, scale))
}

// Add returns a + b.
func (p *Pool) Add(a, b *Expr) *Expr { return p.AddScaled(a, b, 1) }

// Sub returns a - b.
func (p *Pool) Sub(a, b *Expr) *Expr { return p.AddScaled(a, b, -1) }

// Times returns k × a.
func (p *Pool) Times(a *Expr, k int64) *Expr { return p.AddScaled(p.Const(0), a, k) }

// Plus returns a + k.
func (p *Pool) Plus(a *Expr, k int64) *Expr {
	switch {
	case k == 0:
		return a
	case a.Op == Const:
		return p.Const(a.K + k)
	case a.Op == Sum:
		return p.sum(linear{a.K + k, a.Args, a.Coefs})
	}
	return p.sum(linear{k, []*Expr{a}, []int64{1}})
}

// Split takes an address apart. The base is the constant 0 for a constant address.
func (p *Pool) Split(address *Expr) (base, offset *Expr) {
	switch address.Op {
	case Const:
		return p.Const(0), address
	case Sum:
	default:
		return address, p.Const(0)
	}
	best, ties := 0, 0
	for i, term := range address.Args {
		if address.Coefs[i] != 1 {
			continue
		}
		switch rank := baseRank(term); {
		case rank > best:
			base, best, ties = term, rank, 0
		case rank == best:
			ties++
		}
	}
	switch {
	case base == nil || ties > 0:
		return p.Plus(address, -address.K), p.Const(address.K)
	case len(address.Args) == 1:
		return base, p.Const(address.K)
	}
	return base, p.Sub(address, base)
}

// baseRank says how likely a term is to be the base of the address that it is part of.
func baseRank(term *Expr) int {
	switch {
	case term.From(Objects):
		return 3
	case term.Pointer || term.Op == Ite && term.Has(Objects):
		return 2
	case term.Bounds.Hi >= LastAddress:
		return 1
	}
	return 0
}

// Coefficient returns how many times term occurs in the sum e.
func (e *Expr) Coefficient(term *Expr) int64 {
	if e == term {
		return 1
	}
	if e.Op == Sum {
		for i, arg := range e.Args {
			if arg == term {
				return e.Coefs[i]
			}
		}
	}
	return 0
}
