// Package proof finds which of AddressSanitizer's checks can go without losing any detection.
//
// It reads a module in which ASan has written each check as a call. A check goes if it is sure to pass:
//
//   - objects.go: the access is inside a global, a live local or a new block.
//   - repeats.go: on every path, the same address has passed since anything could have been freed.
//   - loops.go, index.go and merge.go: a cheaper or wider [Test] has shown it. If that test fails, which need not mean an error,
//     the function goes on in a copy that has all its checks.
package proof

import (
	"github.com/memward/memward/internal/flow/scalar"
	"github.com/memward/memward/internal/guard/shadow"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/llvm"
)

// Check is a call that checks an access.
type Check struct {
	ID      int32
	Address ir.Value
	shadow.Access
	// Optional marks a check that may not be run. It shows nothing of others, and is worth no test.
	Optional bool
	// Recovers says that the program goes on after a report, as with -fsanitize-recover.
	Recovers bool
}

// Reason is why a check is not needed.
type Reason string

// The reasons.
const (
	InBounds Reason = "in-bounds"
	Repeated Reason = "repeated"
	Compared Reason = "compared"
	Merged   Reason = "merged"
	Hoisted  Reason = "hoisted"
	Ranged   Reason = "loop-range"
)

// Outcome is what becomes of a check.
type Outcome struct {
	// Reason is empty if the check is needed.
	Reason Reason
	// Note explains, and ends where the place of the instruction About belongs, unless that is negative.
	Note  string
	About int32
}

// Test stands in for some checks.
type Test struct {
	// At is the instruction that the parts run before.
	At    int32
	Parts []llvm.Test
	// Covers holds the checks' ids.
	Covers []int32
	// Speculative marks a test that a correct program may fail often.
	Speculative bool
}

// Plan has an outcome for each check, and the tests that they rest on.
type Plan struct {
	Outcomes []Outcome
	Tests    []Test
}

// Function is what is known of a function, whichever of its checks are optional.
type Function struct {
	*scalar.Function
	module *Module
	// Frequency estimates how often each block runs for one call.
	Frequency []float64
	// epochs names, for each instruction, the stretch before it in which nothing can have been freed.
	epochs []int32
	// ends marks the instructions at which one ends.
	ends []bool
	// rooms is by parameter.
	rooms []room
	frame frame
}

type prover struct {
	*Function
	checks []Check
	Plan
}

// Prove makes a plan for the function's checks, which are in the order of their ids.
func (f *Function) Prove(checks []Check) Plan {
	p := &prover{Function: f, checks: checks, Plan: Plan{Outcomes: make([]Outcome, len(checks))}}
	p.proveInBounds()
	p.proveRepeated()
	p.hoist()
	p.compareIndexes()
	p.merge()
	p.explainRest()
	return p.Plan
}

// open lists the checks that a test could save, each after those that precede it.
func (p *prover) open() (indexes []int) {
	byBlock := make([][]int, len(p.Blocks))
	for i, c := range p.checks {
		if p.Outcomes[i].Reason == "" && !c.Optional {
			byBlock[p.Instrs[c.ID].Block] = append(byBlock[p.Instrs[c.ID].Block], i)
		}
	}
	for _, block := range p.Loops.Order {
		indexes = append(indexes, byBlock[block]...)
	}
	return indexes
}

func (f *Function) frequencyOf(id int32) float64 { return f.Frequency[f.Instrs[id].Block] }

func codeOf(terms []scalar.Term, k int64) *llvm.Code {
	if len(terms) == 0 {
		return llvm.Number(k)
	}
	var total *llvm.Code
	for _, t := range terms {
		term := llvm.Value(t.Value, !t.Unsigned)
		if t.Scale != 1 {
			term = term.Times(t.Scale)
		}
		if total != nil {
			term = total.Add(term)
		}
		total = term
	}
	return total.Plus(k)
}

// between tests that a word lies from lo to hi.
func between(word *llvm.Code, lo, hi int64) *llvm.Code {
	if lo > hi {
		return word.Is(ir.NotEqual, word)
	}
	return word.Plus(-lo).Is(ir.ULessEqual, llvm.Number(hi-lo))
}
