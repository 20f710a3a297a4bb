package expr

import (
	"flag"
	"math"
	"os"
	"testing"

	"pgregory.net/rapid"

	"github.com/memward/memward/internal/scan/trace"
)

// TestMain fixes the seed; flags on the command line still override it.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "2000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// largest bounds operands: the package does not promise to be exact where sums wrap at 64 bits.
const largest = 1 << 31

// sample is an expression and the value that plain Go computed for it.
type sample struct {
	*Expr
	want int64
}

// workshop builds expressions over symbols whose values it has chosen.
type workshop struct {
	*Pool
	t       *rapid.T
	values  map[*Expr]int64
	samples []sample
}

func anyNumber() *rapid.Generator[int64] {
	return rapid.OneOf(rapid.Int64Range(-9, 17), rapid.Int64Range(-largest, largest),
		rapid.SampledFrom([]int64{-128, 127, 128, 255, 256, 65535, -16, math.MaxInt32, math.MinInt32}))
}

func newWorkshop(t *rapid.T) *workshop {
	w := &workshop{Pool: NewPool(), t: t, values: map[*Expr]int64{}}
	for i := range int64(3) {
		value := anyNumber().Draw(t, "value")
		slack := rapid.SampledFrom([]int64{0, 1, 7, 300, largest})
		bounds := Interval{value - slack.Draw(t, "below"), value + slack.Draw(t, "above")}
		if rapid.Bool().Draw(t, "open") {
			bounds = Everything()
		}
		symbol := w.Symbol(Spec{Origin: Param, K: i, Bounds: bounds})
		w.values[symbol] = value
		w.samples = append(w.samples, sample{symbol, value})
	}
	return w
}

func (w *workshop) eval(e *Expr) int64 { return Eval(e, func(s *Expr) int64 { return w.values[s] }) }

func (w *workshop) operand() sample {
	if rapid.IntRange(0, 2).Draw(w.t, "kind") == 0 {
		k := anyNumber().Draw(w.t, "constant")
		return sample{w.Const(k), k}
	}
	return w.samples[len(w.samples)-1-rapid.IntRange(0, len(w.samples)-1).Draw(w.t, "age")]
}

// constructions applies every constructor that is defined for the operands.
func (w *workshop) constructions(a, b, c sample) (names []string, made []sample) {
	add := func(name string, e *Expr, want int64) {
		names, made = append(names, name), append(made, sample{e, want})
	}
	x, y, z := a.want, b.want, c.want
	add("Add", w.Add(a.Expr, b.Expr), x+y)
	add("Sub", w.Sub(a.Expr, b.Expr), x-y)
	add("Plus", w.Plus(a.Expr, y), x+y)
	add("AddScaled", w.AddScaled(a.Expr, b.Expr, z%9), x+y*(z%9))
	add("Mul", w.Binary(Mul, a.Expr, b.Expr), x*y)
	add("And", w.Binary(And, a.Expr, b.Expr), x&y)
	add("Or", w.Binary(Or, a.Expr, b.Expr), x|y)
	add("Xor", w.Binary(Xor, a.Expr, b.Expr), x^y)
	if y != 0 {
		add("SDiv", w.Binary(SDiv, a.Expr, b.Expr), x/y)
		add("SRem", w.Binary(SRem, a.Expr, b.Expr), x%y)
		add("URem", w.Binary(URem, a.Expr, b.Expr), int64(uint64(x)%uint64(y)))
	}
	// A negative sum is an unsigned one that has wrapped.
	if y != 0 && (x >= 0 || a.Op != Sum) {
		add("UDiv", w.Binary(UDiv, a.Expr, b.Expr), int64(uint64(x)/uint64(y)))
	}
	if y >= 0 && y < 32 {
		add("Shl", w.Binary(Shl, a.Expr, b.Expr), x<<y)
		add("AShr", w.Binary(AShr, a.Expr, b.Expr), x>>y)
		add("LShr", w.Binary(LShr, a.Expr, b.Expr), int64(uint64(x)>>y))
	}
	add("Wrap 1", w.Wrap(a.Expr, 1), x&1)
	add("Wrap 8", w.Wrap(a.Expr, 8), int64(int8(x)))
	add("Wrap 32", w.Wrap(a.Expr, 32), int64(int32(x)))
	add("Unsigned 8", w.Unsigned(a.Expr, 8), int64(uint8(x)))
	add("Unsigned 32", w.Unsigned(a.Expr, 32), int64(uint32(x)))
	add("Min", w.Min(a.Expr, b.Expr), int64(min(uint64(x), uint64(y))))
	add("Ite", w.Ite(a.Expr, b.Expr, c.Expr), [2]int64{z, y}[truth(x != 0)])
	add("Lookup", w.Lookup(&Table{Values: []int64{y, z, 5, 5}}, w.Unsigned(a.Expr, 2)), []int64{y, z, 5, 5}[x&3])
	add("Within", w.Within(a.Expr, Interval{y, z}), truth(y <= x && x <= z))
	add("Equal", w.Equal(a.Expr, b.Expr), truth(x == y))
	add("Less", w.Less(a.Expr, b.Expr), truth(x < y))
	add("Below", w.Below(a.Expr, b.Expr), truth(uint64(x) < uint64(y)))
	add("Negative", w.Negative(a.Expr), truth(x < 0))
	add("Truth", w.Truth(a.Expr), truth(x != 0))
	add("Not", w.Not(a.Expr), truth(x == 0))
	add("All", w.All(a.Expr, b.Expr, c.Expr), truth(x != 0 && y != 0 && z != 0))
	add("Any", w.Any(a.Expr, b.Expr, c.Expr), truth(x != 0 || y != 0 || z != 0))
	return names, made
}

// forExpressions checks a property of expressions that are each built on earlier ones.
func forExpressions(t *testing.T, property func(w *workshop, s sample) bool) {
	t.Helper()
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		w := newWorkshop(t)
		for range rapid.IntRange(1, 6).Draw(t, "depth") {
			a, b, c := w.operand(), w.operand(), w.operand()
			names, made := w.constructions(a, b, c)
			for i, s := range made {
				if !property(w, s) {
					t.Fatalf("%s(%v, %v, %v) = %v, bounds %v, which is %d and should be %d, where %v",
						names[i], a.Expr, b.Expr, c.Expr, s.Expr, s.Bounds, w.eval(s.Expr), s.want, w.values)
				}
			}
			if s := made[rapid.Uint().Draw(t, "kept")%uint(len(made))]; (Interval{-largest, largest}).Has(s.want) {
				w.samples = append(w.samples, s)
			}
		}
	})
}

func TestConstructorsAgreeWithGo(t *testing.T) {
	forExpressions(t, func(w *workshop, s sample) bool { return w.eval(s.Expr) == s.want })
}

func TestBoundsHold(t *testing.T) {
	forExpressions(t, func(_ *workshop, s sample) bool { return s.Bounds.Has(s.want) })
}

func TestNotNegates(t *testing.T) {
	forExpressions(t, func(w *workshop, s sample) bool {
		return w.eval(w.Not(s.Expr)) == truth(s.want == 0) && w.eval(w.Not(w.Not(s.Expr))) == truth(s.want != 0)
	})
}

func TestSplitAddsUp(t *testing.T) {
	forExpressions(t, func(w *workshop, s sample) bool {
		base, offset := w.Split(s.Expr)
		return w.Add(base, offset) == s.Expr
	})
}

func TestSplitFindsTheObject(t *testing.T) {
	forExpressions(t, func(w *workshop, s sample) bool {
		object := w.Address(Block, 1, trace.Site{})
		base, offset := w.Split(w.Add(object, s.Expr))
		return base == object && offset == s.Expr
	})
}

func TestReplacingEverySymbolLeavesTheValue(t *testing.T) {
	forExpressions(t, func(w *workshop, s sample) bool {
		e := s.Expr
		for _, symbol := range w.samples[:3] {
			e = w.Replace(e, symbol.Expr, w.Const(symbol.want))
		}
		return e.Is(s.want)
	})
}
