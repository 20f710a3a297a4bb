package expr

// Rebuild returns e's operation applied to other arguments, simplified. e may be of another pool,
// and may not be a symbol.
func (p *Pool) Rebuild(e *Expr, arg func(*Expr) *Expr) *Expr {
	switch e.Op {
	case Const:
		return p.Const(e.K)
	case Sum:
		var terms [6]*Expr
		var coefs [6]int64
		total := linear{e.K, terms[:0], coefs[:0]}
		for i, term := range e.Args {
			total = total.plus(arg(term), e.Coefs[i])
		}
		return p.sum(total)
	case Wrap:
		return p.Wrap(arg(e.Args[0]), e.K)
	case Ite:
		return p.Ite(arg(e.Args[0]), arg(e.Args[1]), arg(e.Args[2]))
	case Lookup:
		return p.Lookup(e.Table, arg(e.Args[0]))
	case Within:
		return p.Within(arg(e.Args[0]), Interval{e.K, e.K2})
	case Outside:
		return p.Not(p.Within(arg(e.Args[0]), Interval{e.K, e.K2}))
	case Below:
		return p.Below(arg(e.Args[0]), arg(e.Args[1]))
	case AtLeast:
		return p.Not(p.Below(arg(e.Args[0]), arg(e.Args[1])))
	case Tuple:
		return p.Tuple(Map(e.Args, arg)...)
	case All, Any:
		return p.connect(e.Op, Map(e.Args, arg))
	default:
		return p.Binary(e.Op, arg(e.Args[0]), arg(e.Args[1]))
	}
}

// Map applies f to each expression.
func Map(list []*Expr, f func(*Expr) *Expr) []*Expr {
	if len(list) == 0 {
		return nil
	}
	mapped := make([]*Expr, len(list))
	for i, e := range list {
		mapped[i] = f(e)
	}
	return mapped
}

// Replace returns e with a symbol replaced by a value.
func (p *Pool) Replace(e, symbol, value *Expr) *Expr {
	switch {
	case e == symbol:
		return value
	case e.Op == Symbol || !e.Has(symbol.Flags):
		return e
	}
	return p.Rebuild(e, func(arg *Expr) *Expr { return p.Replace(arg, symbol, value) })
}

// Eval computes e, given a value for each symbol.
func Eval(e *Expr, value func(symbol *Expr) int64) int64 {
	arg := func(i int) int64 { return Eval(e.Args[i], value) }
	switch e.Op {
	case Const:
		return e.K
	case Symbol:
		return value(e)
	case Sum:
		total := e.K
		for i, coef := range e.Coefs {
			total += coef * arg(i)
		}
		return total
	case Wrap:
		return SignExtend(arg(0), e.K)
	case Ite:
		return arg(2 - int(arg(0)))
	case Lookup:
		return e.Table.At(arg(0))
	case Tuple:
		return 0
	case Within, Outside:
		return truth(Interval{e.K, e.K2}.Has(arg(0)) == (e.Op == Within))
	case Below, AtLeast:
		return truth((uint64(arg(0)) < uint64(arg(1))) == (e.Op == Below))
	case All, Any:
		decisive := truth(e.Op == Any)
		for i := range e.Args {
			if arg(i) == decisive {
				return decisive
			}
		}
		return 1 - decisive
	default:
		return fold(e.Op, arg(0), arg(1))
	}
}

func truth(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}
