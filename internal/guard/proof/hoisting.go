package proof

import (
	"github.com/memward/memward/internal/flow/scalar"
	"github.com/memward/memward/internal/guard/shadow"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/llvm"
)

const (
	// mostIterations keeps a count of iterations times a step from wrapping.
	mostIterations = 1 << 31
	// longestSearch bounds the bytes that are tested for a loop that may end early. Testing all that it could reach
	// might otherwise cost far more than it does.
	longestSearch = 1024
)

// hoisting writes the tests that run before a loop.
type hoisting struct {
	*scalar.Loop
	// at is the instruction that enters the loop, and entries how often it runs.
	at      int32
	entries float64
	exit    scalar.Exit
	counted bool
	// last is an iteration that the loop does not get beyond. It is nil until a test needs it.
	last *llvm.Code
}

func (p *prover) newHoisting(index int32) *hoisting {
	loop := p.Loop(index)
	if loop == nil {
		return nil
	}
	h := &hoisting{Loop: loop, at: p.Blocks[loop.Before].End - 1, entries: p.Frequency[loop.Before]}
	h.exit, h.counted = loop.Exit()
	return h
}

// place is an instruction that shows where the loop is in the source.
func (h *hoisting) place() int32 {
	for id := h.Blocks[h.Header].First; h.Instrs[h.at].Pos.Line == 0 && id < h.Blocks[h.Header].End; id++ {
		if h.Instrs[id].Pos.Line != 0 {
			return id
		}
	}
	return h.at
}

// test shows that a reach is addressable. Those of a point have probes. The program may never use its address,
// so that may be anything.
func (h *hoisting) test(r reach, probes []int64) (parts []llvm.Test) {
	start, length, last := codeOf(r.Start.Terms, r.Start.K), llvm.Number(r.size), llvm.Number(0)
	var provisos []*llvm.Code
	if r.Step != 0 {
		if h.last == nil {
			parts = append(parts, h.count())
		}
		if last = h.last; r.early {
			last = last.Plus(-1)
		}
		stride := max(r.Step, -r.Step)
		if length = last.Times(stride).Plus(r.size); r.Step < 0 {
			start = start.Sub(last.Times(stride))
		}
		if !h.exit.Only {
			provisos = append(provisos, length.Is(ir.ULessEqual, llvm.Number(longestSearch)))
		}
	}
	if provisos = append(provisos, confinedUpTo(r.confined, last)...); provisos != nil {
		parts = append(parts, llvm.Test{Quick: provisos})
	}
	switch {
	case r.Step != 0:
		return append(parts, shadow.Range(start, length, 0))
	case r.table:
		return append(parts, shadow.Range(start, length, r.size))
	}
	window := shadow.NewWindow(probes)
	quick := []*llvm.Code{shadow.Readable(start.Plus(window.Last)), window.Clear(start)}
	return append(parts, llvm.Test{Quick: quick, Slow: shadow.Addressable(start, length)})
}

// count works out the last iteration. Its test shows that the loop's exit is taken there at the latest,
// so nothing rests on the formula.
func (h *hoisting) count() llvm.Test {
	e := h.exit
	narrow := func(word *llvm.Code) *llvm.Code { return word.Narrow(e.Width, e.Signed()) }
	first, limit := narrow(codeOf(e.Counter.Start.Terms, e.Counter.Start.K)), narrow(codeOf(e.Limit.Terms, e.Limit.K))
	distance, stride := limit.Sub(first), e.Counter.Step
	if stride < 0 {
		distance, stride = first.Sub(limit), -stride
	}
	if e.Inclusive() {
		distance = distance.Plus(1)
	}
	h.last = distance.Plus(stride - 1).Over(stride)
	quick := []*llvm.Code{h.last.Is(ir.ULess, llvm.Number(mostIterations))}
	// With a step of one, the counter then equals the limit.
	if stride != 1 || e.Inclusive() {
		quick = append(quick, narrow(first.Add(h.last.Times(e.Counter.Step))).Is(e.Ends(), limit))
	}
	return llvm.Test{Quick: append(quick, confinedUpTo(e.Confined, h.last)...)}
}

// confinedUpTo tests walks at both ends, which covers the iterations between.
func confinedUpTo(confined []scalar.Confined, last *llvm.Code) (tests []*llvm.Code) {
	for _, c := range confined {
		first := codeOf(c.Start.Terms, c.Start.K)
		if len(c.Start.Terms) > 0 || c.Start.K < c.Lo || c.Start.K > c.Hi {
			tests = append(tests, between(first, c.Lo, c.Hi))
		}
		if c.Step != 0 {
			tests = append(tests, between(first.Add(last.Times(c.Step)), c.Lo, c.Hi))
		}
	}
	return tests
}
