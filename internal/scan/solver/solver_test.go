package solver

import (
	"flag"
	"os"
	"testing"

	"pgregory.net/rapid"

	"github.com/memward/memward/internal/scan/expr"
)

// TestMain fixes the seed; flags on the command line still override it.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "3000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// puzzle makes tests about a few symbols, and knows values for them.
type puzzle struct {
	*expr.Pool
	t       *rapid.T
	symbols []*expr.Expr
	secret  Model
}

func anyNumber() *rapid.Generator[int64] {
	return rapid.OneOf(rapid.Int64Range(-4, 9), rapid.Int64Range(-128, 127))
}

func newPuzzle(t *rapid.T) *puzzle {
	p := &puzzle{Pool: expr.NewPool(), t: t, secret: Model{}}
	for i, width := range []int64{8, 32, 64} {
		// A path takes other values to be below 2^63 when they are compared as unsigned.
		symbol := p.Symbol(expr.Spec{Origin: expr.Input, K: int64(i), Bounds: expr.Signed(width)})
		p.symbols, p.secret[symbol] = append(p.symbols, symbol), anyNumber().Draw(t, "value")
	}
	return p
}

func (p *puzzle) number(depth int) *expr.Expr {
	if depth == 0 {
		if rapid.IntRange(0, 2).Draw(p.t, "leaf") == 0 {
			return p.Const(anyNumber().Draw(p.t, "constant"))
		}
		return rapid.SampledFrom(p.symbols).Draw(p.t, "symbol")
	}
	a, small := p.number(depth-1), rapid.Int64Range(1, 8).Draw(p.t, "small")
	switch rapid.IntRange(0, 8).Draw(p.t, "operation") {
	case 0:
		return p.AddScaled(a, p.number(depth-1), small-4)
	case 1:
		return p.Binary(rapid.SampledFrom([]expr.Op{expr.Mul, expr.And, expr.Or, expr.Xor}).Draw(p.t, "op"), a, p.number(0))
	case 2:
		return p.Binary(rapid.SampledFrom([]expr.Op{expr.SDiv, expr.SRem, expr.Shl, expr.AShr}).Draw(p.t, "op"), a, p.Const(small))
	case 3:
		return p.Binary(rapid.SampledFrom([]expr.Op{expr.UDiv, expr.URem, expr.LShr}).Draw(p.t, "op"), p.Unsigned(a, 32), p.Const(small))
	case 4:
		return p.Wrap(a, small)
	case 5:
		return p.Unsigned(a, 8)
	case 6:
		return p.Ite(p.test(depth-1), a, p.number(0))
	case 7:
		return p.Lookup(&expr.Table{First: 1, Values: []int64{small, 3, 3, -7}}, p.Plus(p.Unsigned(a, 2), 1))
	}
	return a
}

func (p *puzzle) test(depth int) *expr.Expr {
	switch kind := rapid.IntRange(0, 5).Draw(p.t, "test"); {
	case kind == 0:
		return p.Equal(p.number(depth), p.number(0))
	case kind == 1:
		return p.Below(p.number(depth), p.number(0))
	case kind == 2 && depth > 0:
		return p.Any(p.test(depth-1), p.Not(p.test(depth-1)))
	}
	return p.Less(p.number(depth), p.number(0))
}

// truths returns tests that the secret satisfies.
func (p *puzzle) truths() (tests []*expr.Expr) {
	for range rapid.IntRange(1, 6).Draw(p.t, "tests") {
		test := p.test(rapid.IntRange(0, 2).Draw(p.t, "depth"))
		if p.secret.Value(test) == 0 {
			test = p.Not(test)
		}
		tests = append(tests, test)
	}
	return tests
}

func (p *puzzle) assumeTruths(path *Path) {
	for _, test := range p.truths() {
		if !path.Assume(Condition{Test: test}) {
			p.t.Fatalf("the path refutes %v, but %v satisfies it", test, p.secret)
		}
	}
}

// wantAdmitted checks that nothing that the path knows is untrue of the secret.
func (p *puzzle) wantAdmitted(path *Path) {
	probes := append([]*expr.Expr{p.number(2), p.test(1)}, p.symbols...)
	for _, c := range path.Conditions() {
		if p.secret.Value(c.Test) == 0 {
			p.t.Fatalf("the condition %v is false of %v", c.Test, p.secret)
		}
		probes = append(probes, c.Test.Args...)
	}
	for _, e := range probes {
		if r := path.Range(e); !r.Has(p.secret.Value(e)) {
			p.t.Fatalf("the range of %v is %v, but it is %d for %v", e, r, p.secret.Value(e), p.secret)
		}
	}
}

// wantSolved accepts Undecided, which any stage may answer, and reports whether there was a model.
func (p *puzzle) wantSolved(solve Solver, tests []*expr.Expr) bool {
	outcome, model, err := solve(tests)
	if err != nil || outcome == Impossible {
		p.t.Fatalf("outcome %d, error %v for %v, which %v satisfies", outcome, err, tests, p.secret)
	}
	for _, test := range tests {
		if outcome == Possible && model.Value(test) == 0 {
			p.t.Fatalf("the model %v does not satisfy %v", model, test)
		}
	}
	return outcome == Possible
}

func TestPathAdmitsWhatSatisfiesIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := newPuzzle(t)
		path := NewPath(p.Pool)
		p.assumeTruths(&path)
		// Whatever a fork learns must stay in the fork.
		fork := path.Fork()
		fork.Assume(Condition{Test: p.Not(p.truths()[0])})
		p.wantAdmitted(&path)
	})
}

func TestJoinAdmitsBothSides(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := newPuzzle(t)
		taken := NewPath(p.Pool)
		p.assumeTruths(&taken)
		other, branch := taken.Fork(), p.truths()[0]
		if !taken.Assume(Condition{Test: branch}) {
			t.Fatalf("the path refutes %v", branch)
		}
		if !other.Assume(Condition{Test: p.Not(branch)}) {
			return
		}
		if trial := other.Fork(); trial.Assume(Condition{Test: p.test(1)}) {
			other = trial
		}
		p.assumeTruths(&taken)
		limit := rapid.SampledFrom([]int{0, 1000}).Draw(t, "limit")
		for want, sides := range [][2]*Path{{&other, &taken}, {&taken, &other}} {
			joined, isFirst := Join(sides[0], sides[1], limit, func(*expr.Expr) *expr.Expr { return p.Const(1) })
			p.wantAdmitted(&joined)
			if p.secret.Value(isFirst) != int64(want) {
				t.Fatalf("%v picks the wrong side for %v", isFirst, p.secret)
			}
		}
	})
}

func TestGuessesSatisfyTheTests(t *testing.T) {
	undecided := func([]*expr.Expr) (Outcome, Model, error) { return Undecided, nil, nil }
	asked, solved := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		p := newPuzzle(t)
		if asked++; p.wantSolved(Slice(Cache(Guess(p.Pool, undecided))), p.truths()) {
			solved++
		}
	})
	if solved < asked/2 {
		t.Errorf("only %d of %d were guessed", solved, asked)
	}
}

// withZ3 checks a property on fewer puzzles than usual, since each costs milliseconds.
func withZ3(t *testing.T, property func(*puzzle, Solver)) {
	t.Helper()
	checks := flag.Lookup("rapid.checks").Value
	defer func(usual string) { _ = checks.Set(usual) }(checks.String())
	if err := checks.Set("60"); err != nil {
		t.Fatal(err)
	}
	z3 := Z3{Path: "z3"}
	defer z3.Close()
	solve := z3.Solver(t.Context())
	rapid.Check(t, func(t *rapid.T) { property(newPuzzle(t), solve) })
}

func TestZ3ModelsSatisfyTheTests(t *testing.T) {
	withZ3(t, func(p *puzzle, solve Solver) { p.wantSolved(solve, p.truths()) })
}

func TestSMTLIBAgreesWithEval(t *testing.T) {
	withZ3(t, func(p *puzzle, solve Solver) {
		// Any operands will do here, zero divisors and wide shifts too.
		op := expr.Op(rapid.IntRange(int(expr.Mul), int(expr.Xor)).Draw(p.t, "op"))
		for _, e := range []*expr.Expr{p.number(3), p.test(2), p.Binary(op, p.symbols[1], p.symbols[2])} {
			// The result is a symbol of its own, so that no simplification stands between e and Z3.
			result := p.Symbol(expr.Spec{Origin: expr.External, Bounds: expr.Everything()})
			tests := []*expr.Expr{p.Equal(result, p.Wrap(e, 48))}
			for _, symbol := range p.symbols {
				tests = append(tests, p.Equal(symbol, p.Const(p.secret[symbol])))
			}
			outcome, model, err := solve(tests)
			if want := expr.SignExtend(p.secret.Value(e), 48); err != nil || outcome != Possible || model[result] != want {
				p.t.Fatalf("%v for %v: outcome %d, error %v, value %d, want %d", e, p.secret, outcome, err, model[result], want)
			}
		}
	})
}

func TestZ3RefutesAfterARestart(t *testing.T) {
	pool := expr.NewPool()
	x := pool.Symbol(expr.Spec{Origin: expr.Param, Bounds: expr.Signed(8)})
	z3 := Z3{Path: "z3"}
	defer z3.Close()
	solve := z3.Solver(t.Context())
	tests := []*expr.Expr{pool.Equal(pool.Binary(expr.Mul, x, x), pool.Const(2))}
	for range 2 {
		if outcome, _, err := solve(tests); outcome != Impossible || err != nil {
			t.Fatalf("outcome %d, error %v", outcome, err)
		}
		if err := z3.process.Process.Kill(); err != nil {
			t.Fatal(err)
		}
		if _, _, err := solve(tests); err == nil {
			t.Fatal("a dead solver answered")
		}
	}
}

func FuzzParseValues(f *testing.F) {
	f.Add("((s0 #x0000000000000001)\n (s1 #xffffffffffffffff))\n")
	f.Add("((s0 #x0000000000000001) (s0 #x0000000000000002))")
	f.Add("((s0 #x0000000000000001) (s99999999999999999999 #x0000000000000002))")
	f.Add(`(error "model is not available")`)
	symbols := []*expr.Expr{{}, {}}
	f.Fuzz(func(t *testing.T, answer string) {
		model, err := parseValues(answer, symbols)
		for _, symbol := range symbols {
			if _, found := model[symbol]; found == (err != nil) {
				t.Fatalf("the model %v came with the error %v", model, err)
			}
		}
	})
}
