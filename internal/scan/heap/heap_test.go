package heap

import (
	"bytes"
	"encoding/binary"
	"flag"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/ir/irtest"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/trace"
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

const blockSize = 24

// mirror is a state with two zeroed blocks, and the same blocks as plain bytes.
type mirror struct {
	State
	t *rapid.T
	// unit divides the offset and length of every access.
	unit  int
	bytes [2][blockSize]byte
}

func (m *mirror) address(block, offset int) *expr.Expr {
	return m.Pool.Plus(m.Pool.Address(expr.Block, int64(block), trace.Site{}), int64(offset))
}

func (m *mirror) upTo(limit, step int) int {
	return step * rapid.IntRange(0, limit/step).Draw(m.t, "steps")
}

func (m *mirror) anyPlace(length int) (*expr.Expr, []byte) {
	block, offset := rapid.IntRange(0, 1).Draw(m.t, "block"), m.upTo(blockSize-length, m.unit)
	return m.address(block, offset), m.bytes[block][offset : offset+length]
}

func number(b []byte) int64 {
	return expr.SignExtend(int64(binary.LittleEndian.Uint64(slices.Concat(b, make([]byte, 8)))), 8*int64(len(b)))
}

func (m *mirror) write() {
	width := max(m.unit, rapid.SampledFrom([]int{1, 2, 4, 8}).Draw(m.t, "width"))
	value := rapid.SliceOfN(rapid.SampledFrom([]byte{0, 1, 'a', 0x80, 0xff}), width, width).Draw(m.t, "value")
	switch rapid.SampledFrom([]string{"store", "fill", "copy"}).Draw(m.t, "write") {
	case "store":
		address, b := m.anyPlace(width)
		m.Store(address, m.Pool.Const(number(value)), int64(width), flow.AnyClass)
		copy(b, value)
	case "fill":
		address, b := m.anyPlace(m.upTo(blockSize, width))
		m.Write(address, Span{Kind: Repeated, Length: m.Pool.Const(int64(len(b))), Value: m.Pool.Const(number(value)), Width: int64(width)})
		copy(b, bytes.Repeat(value, len(b)/width))
	case "copy":
		length := m.upTo(blockSize, m.unit)
		to, toBytes := m.anyPlace(length)
		from, fromBytes := m.anyPlace(length)
		m.Copy(to, from, m.Pool.Const(int64(length)))
		copy(toBytes, fromBytes)
	}
}

// forMemories checks a property after each of a few random writes.
func forMemories(t *testing.T, unit int, property func(*mirror)) {
	t.Helper()
	program := irtest.C(t, "void f(void) {}")
	site := trace.Site{Proc: irtest.Proc(t, program, "f")}
	rapid.Check(t, func(t *rapid.T) {
		m := &mirror{State: NewState(&World{Pool: expr.NewPool(), Program: program, Site: site}), t: t, unit: unit}
		for block := range m.bytes {
			m.Create(Region{Base: m.address(block, 0), Size: m.Pool.Const(blockSize), Kind: Heap, Fill: Zero})
		}
		for range rapid.IntRange(1, 6).Draw(t, "writes") {
			m.write()
			// What a fork writes must stay in the fork.
			if rapid.Bool().Draw(t, "fork") {
				(&mirror{State: m.Fork(), t: t, unit: unit}).write()
			}
			property(m)
		}
	})
}

// wantValue lets the heap lose track of a value, but never be wrong about it.
func (m *mirror) wantValue(got *expr.Expr, want int64) (exact bool) {
	if !m.Path.Range(got).Has(want) || got.Op != expr.Const && !got.Has(expr.Imprecise) {
		m.t.Fatalf("got %v in %v, want %d; the blocks hold %x", got, m.Path.Range(got), want, m.bytes)
	}
	return got.Op == expr.Const
}

func TestLoadsAgreeWithBytes(t *testing.T) {
	loads, exact := 0, 0
	forMemories(t, 1, func(m *mirror) {
		for _, size := range []int{1, 2, 4, 8} {
			address, b := m.anyPlace(size)
			if loads++; m.wantValue(m.Load(address, Scalar{Size: int64(size)}), number(b)) {
				exact++
			}
		}
	})
	if exact < loads*3/4 {
		t.Errorf("only %d of %d loads were exact", exact, loads)
	}
}

func TestStringLengthAgreesWithBytes(t *testing.T) {
	for _, width := range []int{1, 4} {
		lengths, exact := 0, 0
		// Wide characters are written whole: one that is pieced together from bytes is measured wrongly.
		forMemories(t, width, func(m *mirror) {
			block, offset := rapid.IntRange(0, 1).Draw(m.t, "block"), m.upTo(blockSize-width, width)
			characters := slices.Collect(slices.Chunk(m.bytes[block][offset:], width))
			want := slices.IndexFunc(characters, func(c []byte) bool { return number(c) == 0 })
			if want < 0 {
				want = len(characters)
			}
			if lengths++; m.wantValue(m.StringLength(m.address(block, offset), int64(width)), int64(want)) {
				exact++
			}
		})
		if exact < lengths*3/4 {
			t.Errorf("only %d of %d lengths were exact at width %d", exact, lengths, width)
		}
	}
}
