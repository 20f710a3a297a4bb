package scalar

import (
	"flag"
	"math/bits"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/memward/memward/internal/graph"
	"github.com/memward/memward/internal/ir"
)

// TestMain fixes the seed; flags on the command line still override it.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// moment is the state of a run at the end of a block.
type moment struct {
	*rapid.T
	*interpreter
	f     *Function
	block int32
	// iterations is by loop.
	iterations []int64
}

// values lists what the block has computed or used.
func (m moment) values() (values []ir.Value) {
	for id := m.Blocks[m.block].First; id < m.Blocks[m.block].End-1; id++ {
		in := m.Instrs[id]
		if values = append(values, ir.Value{Kind: ir.Result, Index: id, Shape: in.Shape}); in.Op != ir.Phi {
			values = append(values, in.Args...)
		}
	}
	return slices.DeleteFunc(values, func(v ir.Value) bool { return v.Kind == ir.FunctionAddress })
}

// atEveryMoment checks a property in runs of random functions. It says how many claims it has checked.
func atEveryMoment(t *testing.T, property func(moment) (claims int)) {
	t.Helper()
	claims := 0
	rapid.Check(t, func(t *rapid.T) {
		code := drawFunction(t)
		f := Analyse(intrinsics(), code, nil)
		for range 6 {
			m := moment{T: t, interpreter: &interpreter{Function: code}, f: f, iterations: make([]int64, len(f.Loops.Loops))}
			for _, param := range code.Params {
				m.arguments = append(m.arguments, drawNumber(t, param.Shape.Bits))
			}
			m.run(60, func(from, block int32) {
				if loop := f.Loops.LoopOf[block]; f.isHeader(block) {
					if m.iterations[loop]++; !f.Loops.Contains(loop, from) {
						m.iterations[loop] = 0
					}
				}
				m.block = block
				claims += property(m)
			})
		}
	})
	if claims < 1000 {
		t.Errorf("only %d claims were checked", claims)
	}
}

func TestRangesHoldTheirValues(t *testing.T) {
	atEveryMoment(t, func(m moment) (claims int) {
		for _, v := range m.values() {
			r, n := m.f.RangeAt(v, m.block), m.value(v)
			if n < r.Lo || n > r.Hi || bits.TrailingZeros64(uint64(n)) < r.Zeros {
				m.Fatalf("in block %d, %+v is %d, outside %+v\n%+v", m.block, v, n, r, m.Instrs)
			}
			if v.Kind == ir.Result && r != Any(v.Shape.Bits) {
				claims++
			}
		}
		return claims
	})
}

func TestSumsEqualTheirValues(t *testing.T) {
	atEveryMoment(t, func(m moment) (claims int) {
		fails := func(p Proviso) bool { return m.total(p.Terms, 0) < p.Lo || m.total(p.Terms, 0) > p.Hi }
		for _, v := range m.values() {
			for _, hopeful := range []bool{false, true} {
				s, known := m.f.sum(v, hopeful)
				if !known || hopeful && slices.ContainsFunc(s.Provided, fails) {
					continue
				}
				total := m.total(s.Terms, s.K)
				if r := m.f.Bound(s.Terms, s.K, m.block); signed(total, v.Shape.Bits) != m.value(v) || total < r.Lo || total > r.Hi {
					m.Fatalf("%+v is %d, but its sum %+v is %d, bounded by %+v\n%+v", v, m.value(v), s, total, r, m.Instrs)
				}
				claims += len(s.Provided)
			}
		}
		return claims
	})
}

// position is a walk's in an iteration, and whether all that is confined has stayed so until then.
func (m moment) position(walk Walk, confined []Confined, iteration int64) (int64, bool) {
	at := func(w Walk, k int64) int64 { return m.total(w.Start.Terms, w.Start.K) + k*w.Step }
	return at(walk, iteration), !slices.ContainsFunc(confined, func(c Confined) bool {
		first, last := at(c.Walk, 0), at(c.Walk, iteration)
		return min(first, last) < c.Lo || max(first, last) > c.Hi
	})
}

func TestWalksFollowTheirValues(t *testing.T) {
	atEveryMoment(t, func(m moment) (claims int) {
		for loop := m.f.Loops.LoopOf[m.block]; loop != graph.None; loop = m.f.Loops.Loops[loop].Parent {
			for _, v := range m.values() {
				walk, confined, found := m.f.Loop(loop).Follow(v)
				n, applies := m.position(walk, confined, m.iterations[loop])
				if found && applies && signed(n, v.Shape.Bits) != m.value(v) {
					m.Fatalf("in iteration %d, %+v is %d, but its walk %+v is at %d\n%+v", m.iterations[loop], v, m.value(v), walk, n, m.Instrs)
				}
				if found && applies && walk.Step != 0 {
					claims++
				}
			}
		}
		return claims
	})
}

func TestExitsHoldInEveryIterationThatPassesThem(t *testing.T) {
	atEveryMoment(t, func(m moment) int {
		loop := m.f.Loops.LoopOf[m.block]
		if loop == graph.None {
			return 0
		}
		exit, found := m.f.Loop(loop).Exit()
		if !found || m.block != exit.Passed {
			return 0
		}
		counter, applies := m.position(exit.Counter, exit.Confined, m.iterations[loop])
		if applies && !holds(signed(counter, exit.Width), exit.Predicate, signed(m.total(exit.Limit.Terms, exit.Limit.K), exit.Width)) {
			m.Fatalf("iteration %d passed %+v with the counter at %d\n%+v", m.iterations[loop], exit, counter, m.Instrs)
		}
		return 1
	})
}
