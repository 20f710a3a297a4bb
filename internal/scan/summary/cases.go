package summary

import (
	"slices"

	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
	"github.com/memward/memward/internal/scan/solver"
)

// Exit is a state in which a function ends, its own frame gone.
type Exit struct {
	*heap.State
	Result, Thrown *expr.Expr
	Faulted        bool
}

// GuardOf returns what a caller needs to know of a path.
func GuardOf(path *solver.Path) Guard {
	return slices.DeleteFunc(path.Conditions(), solver.Condition.Routine)
}

// Case describes the exit for callers.
func (e Exit) Case() Case {
	// What was stored through a pointer that a caller cannot name is out of sight.
	for _, r := range slices.Clone(e.Regions()) {
		if !r.Owned() && !nameable(r) {
			r.Values(func(value *expr.Expr) { e.Expose(value, heap.Escaped, nil) })
		}
	}
	c := Case{Guard: GuardOf(&e.Path), Result: e.Result, Thrown: e.Thrown, Clobbered: e.Clobbered, Faulted: e.Faulted}
	for _, r := range e.Regions() {
		if r.Owned() || nameable(r) && r.Changed() {
			c.Regions = append(c.Regions, r)
		}
	}
	return c
}

func nameable(r *heap.Region) bool {
	return r.Kind != heap.Nowhere && heap.CallerKnows(r.Base) && (r.Kind != heap.Global || r.Base.K >= 0)
}

// Weight estimates the work of applying the case.
func (c Case) Weight() int {
	weight := c.Guard.Weight()
	for _, r := range c.Regions {
		weight += 2 + len(r.Cells) + 4*len(r.Spans)
		r.Values(func(value *expr.Expr) { weight += int(value.Weight) })
	}
	return weight
}

// Frees reports whether the case releases the caller's block at base.
func (c Case) Frees(base *expr.Expr) bool {
	return slices.ContainsFunc(c.Regions, func(r *heap.Region) bool { return r.Base == base && r.Dead() })
}

// Outline sums up normal exits that are too many, or not all known, as one case. It keeps what they agree on
// and callers care most about: a new block that is returned, and the caller's blocks that are released.
// complete says that there are no other exits.
func Outline(exits []Exit, complete bool) Case {
	first := exits[0]
	c := Case{}
	for _, e := range exits {
		for _, r := range e.Regions() {
			if r.Kind == heap.Foreign && r.Dead() && nameable(r) && !c.Frees(r.Base) && alwaysFreed(exits, r.Base) {
				c.Regions = append(c.Regions, &heap.Region{Base: r.Base, Died: r.Died, Doubtful: r.Doubtful})
			}
		}
	}
	if complete {
		c.Guard = onArguments(exits)
	}
	if first.Result == nil || first.Result.Op == expr.Tuple {
		return c
	}
	if block := returnedBlock(exits); block != nil {
		c.Result, c.Regions = block.Base, append(c.Regions, block)
	} else if complete {
		c.Result = commonResult(exits)
	}
	return c
}

// onArguments returns what the scalar arguments must be for the function to return.
func onArguments(exits []Exit) Guard {
	pool := exits[0].Pool
	var ways []*expr.Expr
	for _, e := range exits {
		var tests []*expr.Expr
		for _, c := range e.Path.Conditions() {
			if c.Reason != solver.Implied && c.Test.Flags == expr.Param.Flag() && c.Test.Weight <= 4 && !c.Test.Args[0].Pointer {
				tests = append(tests, c.Test)
			}
		}
		ways = append(ways, pool.All(tests...))
	}
	if test := pool.Any(ways...); test.Op != expr.Const && test.Weight <= 24 {
		return Guard{{Test: test, Reason: solver.Callee}}
	}
	return nil
}

func alwaysFreed(exits []Exit, base *expr.Expr) bool {
	for _, e := range exits {
		// A block that hangs off a null pointer is not there to be freed.
		missing := e.Path.IsZero(base)
		for owner := base; owner.From(expr.Initial.Flag()) && !missing; {
			owner, _ = e.Pool.Split(owner.Args[0])
			missing = e.Path.IsZero(owner)
		}
		if !missing && !e.Region(base).Dead() {
			return false
		}
	}
	return true
}

// returnedBlock describes the result if it is always null or a new block that nothing else holds.
func returnedBlock(exits []Exit) *heap.Region {
	var block *heap.Region
	for _, e := range exits {
		if e.Result == nil {
			return nil
		}
		if e.Path.IsZero(e.Result) {
			continue
		}
		r := e.Region(e.Result)
		if r.Kind != heap.Heap || r.Dead() || r.Exposure&heap.Escaped != 0 || e.Held(r.Base) {
			return nil
		}
		if block == nil {
			block = &heap.Region{Kind: heap.Heap, Size: r.Size, Family: r.Family, Born: r.Born}
			block.Base = e.Pool.Symbol(expr.Spec{Origin: expr.Block, K: int64(e.Name()), Bounds: expr.Interval{Hi: expr.LastAddress}, Pointer: true, Site: r.Base.Site})
		}
		if block.Size != r.Size || r.Size != nil && r.Size.Has(^expr.Param.Flag()) {
			block.Size = nil
		}
		if block.Family != r.Family {
			block.Family = ""
		}
	}
	return block
}

// commonResult returns the result if it is always the same, else a value in the range of all of them.
func commonResult(exits []Exit) *expr.Expr {
	first := exits[0]
	same, bounds := heap.CallerKnows(first.Result), first.Path.Range(first.Result)
	for _, e := range exits[1:] {
		if e.Result == nil {
			return nil
		}
		same, bounds = same && e.Result == first.Result, bounds.Join(e.Path.Range(e.Result))
	}
	switch {
	case same:
		return first.Result
	case bounds.Hi >= expr.LastAddress:
		return nil
	}
	var sources []*expr.Expr
	for _, e := range exits {
		sources = append(sources, e.Result)
		for _, c := range e.Path.Conditions() {
			sources = append(sources, c.Test)
		}
	}
	return first.Fresh(expr.Havoc, bounds, sources...)
}
