package solver

import "github.com/memward/memward/internal/scan/expr"

// Guess tries values that the ranges suggest. Nearly all real paths yield to that, and with small values.
func Guess(pool *expr.Pool, next Solver) Solver {
	return func(tests []*expr.Expr) (Outcome, Model, error) {
		path := NewPath(pool)
		// The second pass sees each choice in the light of all the other tests.
		for range 2 {
			for _, test := range tests {
				if !path.learn(test, ripple) {
					return Impossible, nil, nil
				}
			}
		}
		symbols := symbolsOf(tests)
		for attempt := range guesses {
			if model := guess(path.Fork(), tests, symbols, attempt); model != nil {
				return Possible, model, nil
			}
		}
		return next(tests)
	}
}

const (
	guesses = 3
	// candidates is how many values of one symbol are tried.
	candidates = 20
)

func guess(path Path, tests, symbols []*expr.Expr, attempt int) Model {
	for _, test := range tests {
		if !path.commit(test, attempt) {
			return nil
		}
	}
	model := Model{}
	for _, symbol := range symbols {
		value, found := path.settle(symbol, tests)
		if !found {
			return nil
		}
		model[symbol] = value
	}
	for _, test := range tests {
		if model.Value(test) == 0 {
			return nil
		}
	}
	return model
}

// commit picks one alternative of each choice in the test.
func (p *Path) commit(test *expr.Expr, attempt int) bool {
	switch test.Op {
	case expr.All:
		for _, part := range test.Args {
			if !p.commit(part, attempt) {
				return false
			}
		}
		return true
	case expr.Any:
		for i := range test.Args {
			trial := p.Fork()
			if trial.commit(test.Args[(i+attempt)%len(test.Args)], attempt) {
				*p = trial
				return true
			}
		}
		return false
	default:
		return p.learn(test, ripple)
	}
}

// settle fixes a symbol at a value that no test is known to rule out.
func (p *Path) settle(symbol *expr.Expr, tests []*expr.Expr) (int64, bool) {
	r := p.Range(symbol)
	start := nearestZero(r)
trials:
	for i := range int64(candidates) {
		value := start + i
		switch {
		case i == candidates-1:
			value = start - 1
		case i > candidates/2:
			value = start + 1<<(i-candidates/2+3)
		}
		trial := p.Fork()
		if !r.Has(value) || !trial.narrow(symbol, expr.Interval{Lo: value, Hi: value}, ripple) {
			continue
		}
		for _, test := range tests {
			if trial.contradicts(test) {
				continue trials
			}
		}
		*p = trial
		return value, true
	}
	return 0, false
}

// contradicts reports whether the ranges of the symbols alone make the test false.
func (p *Path) contradicts(test *expr.Expr) bool {
	settled := true
	value := expr.Eval(test, func(symbol *expr.Expr) int64 {
		r := p.factOn(symbol).span
		settled = settled && r.Single()
		return r.Lo
	})
	return settled && value == 0
}
