package solver

import (
	"encoding/binary"
	"maps"

	"github.com/memward/memward/internal/scan/expr"
)

// Outcome is a solver's answer.
type Outcome uint8

// The outcomes.
const (
	Undecided Outcome = iota
	Possible
	Impossible
)

// Model gives symbols values.
type Model map[*expr.Expr]int64

// Value computes e. A symbol that the model leaves free takes its value nearest to zero.
func (m Model) Value(e *expr.Expr) int64 {
	return expr.Eval(e, func(symbol *expr.Expr) int64 {
		if value, found := m[symbol]; found {
			return value
		}
		return nearestZero(symbol.Bounds)
	})
}

func nearestZero(r expr.Interval) int64 { return min(max(0, r.Lo), r.Hi) }

// Solver decides whether tests can hold together, and gives values for which they do.
type Solver func(tests []*expr.Expr) (Outcome, Model, error)

// Slice solves the groups of tests that share no symbol one by one.
func Slice(next Solver) Solver {
	return func(tests []*expr.Expr) (Outcome, Model, error) {
		groups := newGroups()
		members := make([]*expr.Expr, len(tests))
		for i, test := range tests {
			members[i] = groups.unite(nil, test, false)
		}
		var order []*expr.Expr
		slices := map[*expr.Expr][]*expr.Expr{}
		for i, test := range tests {
			root := groups.root(members[i])
			if slices[root] == nil {
				order = append(order, root)
			}
			slices[root] = append(slices[root], test)
		}
		whole := Model{}
		for _, root := range order {
			outcome, model, err := next(slices[root])
			if outcome != Possible || err != nil {
				return outcome, nil, err
			}
			maps.Copy(whole, model)
		}
		return Possible, whole, nil
	}
}

// Cache remembers answers. All tests must be of one pool.
func Cache(next Solver) Solver {
	type answer struct {
		outcome Outcome
		model   Model
	}
	answers := map[string]answer{}
	return func(tests []*expr.Expr) (Outcome, Model, error) {
		var key []byte
		for _, test := range tests {
			key = binary.AppendUvarint(key, uint64(test.ID))
		}
		if known, found := answers[string(key)]; found {
			return known.outcome, known.model, nil
		}
		outcome, model, err := next(tests)
		if err == nil {
			answers[string(key)] = answer{outcome, model}
		}
		return outcome, model, err
	}
}

// groups is a union-find structure over symbols.
type groups map[*expr.Expr]*expr.Expr

func newGroups() groups { return groups{} }

func (g groups) root(symbol *expr.Expr) *expr.Expr {
	for g[symbol] != nil {
		if above := g[g[symbol]]; above != nil {
			g[symbol] = above
		}
		symbol = g[symbol]
	}
	return symbol
}

// unite puts the symbols of e into member's group, and returns a member of it.
func (g groups) unite(member, e *expr.Expr, sources bool) *expr.Expr {
	e.Symbols(^expr.Flags(0), func(symbol *expr.Expr) {
		if member == nil {
			member = symbol
		} else if a, b := g.root(member), g.root(symbol); a != b {
			g[b] = a
		}
		if sources && symbol.From(expr.Imprecise|expr.External.Flag()) {
			for _, source := range symbol.Args {
				g.unite(member, source, sources)
			}
		}
	})
	return member
}

// symbolsOf lists the symbols of the tests in order of appearance.
func symbolsOf(tests []*expr.Expr) []*expr.Expr {
	var symbols []*expr.Expr
	seen := map[*expr.Expr]bool{}
	for _, test := range tests {
		test.Symbols(^expr.Flags(0), func(symbol *expr.Expr) {
			if !seen[symbol] {
				seen[symbol] = true
				symbols = append(symbols, symbol)
			}
		})
	}
	return symbols
}
