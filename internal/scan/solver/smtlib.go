package solver

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/memward/memward/internal/scan/expr"
)

// widest bounds the symbols that a solver may choose, so that it does not answer by wrapping a sum at 64 bits.
const widest = 1 << 48

// script is an SMT-LIB query. Its names count up from zero, so that equal queries have equal text.
type script struct {
	text    strings.Builder
	names   map[*expr.Expr]string
	symbols []*expr.Expr
	allowed expr.Interval
}

func newScript(tests []*expr.Expr) *script {
	s := &script{names: map[*expr.Expr]string{}, allowed: expr.Interval{Lo: -widest, Hi: widest}}
	if slices.ContainsFunc(tests, asksForWide) {
		s.allowed = expr.Everything()
	}
	for _, test := range tests {
		fmt.Fprintf(&s.text, "(assert %s)\n", s.truth(test))
	}
	return s
}

// asksForWide reports whether a test wants a value to equal one beyond the usual bound.
func asksForWide(e *expr.Expr) bool {
	if e.Op == expr.All || e.Op == expr.Any {
		return slices.ContainsFunc(e.Args, asksForWide)
	}
	return e.Op == expr.Within && e.K == e.K2 && (e.K > widest || e.K < -widest)
}

func literal(k int64) string { return fmt.Sprintf("#x%016x", uint64(k)) }

func (s *script) truth(e *expr.Expr) string {
	if e.IsTest() {
		return s.name(e)
	}
	return "(distinct " + s.number(e) + " " + literal(0) + ")"
}

func (s *script) number(e *expr.Expr) string {
	switch {
	case e.Op == expr.Const:
		return literal(e.K)
	case e.IsTest():
		return "(ite " + s.name(e) + " " + literal(1) + " " + literal(0) + ")"
	}
	return s.name(e)
}

func (s *script) name(e *expr.Expr) string {
	if name, found := s.names[e]; found {
		return name
	}
	if e.Op == expr.Symbol {
		name := "s" + strconv.Itoa(len(s.symbols))
		s.names[e], s.symbols = name, append(s.symbols, e)
		fmt.Fprintf(&s.text, "(declare-const %s (_ BitVec 64))\n(assert %s)\n",
			name, between(name, e.Bounds.Meet(s.allowed)))
		return name
	}
	sort, term := "(_ BitVec 64)", s.term(e)
	if e.IsTest() {
		sort = "Bool"
	}
	name := "e" + strconv.Itoa(len(s.names))
	s.names[e] = name
	fmt.Fprintf(&s.text, "(define-fun %s () %s %s)\n", name, sort, term)
	return name
}

func between(value string, in expr.Interval) string {
	return fmt.Sprintf("(and (bvsle %s %s) (bvsle %s %s))", literal(in.Lo), value, value, literal(in.Hi))
}

func (s *script) term(e *expr.Expr) string {
	switch e.Op {
	case expr.Sum:
		term := "(bvadd " + literal(e.K)
		for i, arg := range e.Args {
			term += " (bvmul " + literal(e.Coefs[i]) + " " + s.number(arg) + ")"
		}
		return term + ")"
	case expr.Wrap:
		return fmt.Sprintf("((_ sign_extend %d) ((_ extract %d 0) %s))", 64-e.K, e.K-1, s.number(e.Args[0]))
	case expr.Ite:
		return "(ite " + s.truth(e.Args[0]) + " " + s.number(e.Args[1]) + " " + s.number(e.Args[2]) + ")"
	case expr.Lookup:
		return lookup(e.Table, s.number(e.Args[0]))
	case expr.Tuple:
		return literal(0)
	case expr.Within:
		return between(s.number(e.Args[0]), expr.Interval{Lo: e.K, Hi: e.K2})
	case expr.Outside:
		return "(not " + between(s.number(e.Args[0]), expr.Interval{Lo: e.K, Hi: e.K2}) + ")"
	default:
		operand := s.number
		if e.Op == expr.All || e.Op == expr.Any {
			operand = s.truth
		}
		term := "(" + [...]string{
			expr.Mul: "bvmul", expr.SDiv: "bvsdiv", expr.UDiv: "bvudiv", expr.SRem: "bvsrem", expr.URem: "bvurem",
			expr.Shl: "bvshl", expr.LShr: "bvlshr", expr.AShr: "bvashr", expr.And: "bvand", expr.Or: "bvor",
			expr.Xor: "bvxor", expr.Below: "bvult", expr.AtLeast: "bvuge", expr.All: "and", expr.Any: "or",
		}[e.Op]
		for _, arg := range e.Args {
			term += " " + operand(arg)
		}
		return term + ")"
	}
}

// lookup spells a table as one choice for each run of equal entries.
func lookup(table *expr.Table, index string) string {
	var term strings.Builder
	runs, last := 0, len(table.Values)-1
	for i, value := range table.Values[:last] {
		if value != table.Values[i+1] {
			fmt.Fprintf(&term, "(ite (bvsle %s %s) %s ", index, literal(table.First+int64(i)), literal(value))
			runs++
		}
	}
	return term.String() + literal(table.Values[last]) + strings.Repeat(")", runs)
}

// parseValues reads the answer to get-value.
func parseValues(answer string, symbols []*expr.Expr) (Model, error) {
	model := Model{}
	for _, match := range regexp.MustCompile(`\(s(\d+) #x([0-9a-f]{16})\)`).FindAllStringSubmatch(answer, -1) {
		index, err := strconv.Atoi(match[1])
		if err != nil || index >= len(symbols) {
			return nil, fmt.Errorf("z3 gave a value for the unknown symbol s%s", match[1])
		}
		value, _ := strconv.ParseUint(match[2], 16, 64) // the pattern admits nothing else
		model[symbols[index]] = int64(value)
	}
	if len(model) != len(symbols) {
		return nil, fmt.Errorf("z3 gave %d values for %d symbols", len(model), len(symbols))
	}
	return model, nil
}
