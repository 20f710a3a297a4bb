package solver

import (
	"cmp"
	"slices"

	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/trace"
)

// Reason says how a condition came to be on a path.
type Reason uint8

// The reasons.
const (
	Tested   Reason = iota // a branch of the function itself
	LoopTest               // a branch that can leave a loop
	Callee                 // the way that a called function went
	Implied                // what must hold for the program to have come this far
)

// Condition is a test that holds on a path.
type Condition struct {
	Test   *expr.Expr
	Reason Reason
	// Counts marks a condition that bears on how often a loop went round.
	Counts bool
	// Whole, if not nil, is the real test, which was too large to carry about: Test then only stands in for it.
	Whole *expr.Expr
	// Counter is that of the loop which a LoopTest can leave, once the loop is in closed form.
	Counter *expr.Expr
	// Site is the branch, if there is one, and Edge the successor taken; or a call, and its result.
	Site trace.Site
	Edge int32
	Time int32
}

// Exact returns all that is known of the condition.
func (c Condition) Exact() *expr.Expr { return cmp.Or(c.Whole, c.Test) }

// heaviestWhole is the weight above which even the real test is given up.
const heaviestWhole = 1200

// link is a node in the tree of conditions that all paths of a function share.
type link struct {
	Condition
	parent *link
	depth  int
	// flags, length and weight sum up the conditions from the root to here; flags and length leave out the implied.
	flags          expr.Flags
	length, weight int
}

// Path is the conditions under which execution has come to a point. Copy it only by Fork.
type Path struct {
	pool   *expr.Pool
	last   *link
	facts  []fact
	shared bool
}

// NewPath returns the path without conditions.
func NewPath(pool *expr.Pool) Path { return Path{pool: pool, last: &link{}} }

// Fork returns an independent copy.
func (p *Path) Fork() Path {
	p.shared = true
	return *p
}

// Flags returns the origins of the values that the path was chosen by.
func (p *Path) Flags() expr.Flags { return p.last.flags }

// FlagsSince returns the origins of the values in the conditions that the path has gained over an earlier one.
func (p *Path) FlagsSince(earlier *Path) (flags expr.Flags) {
	for _, c := range p.Since(earlier) {
		if c.Reason != Implied && !isNotNull(c.Test) {
			flags |= c.Test.Flags
		}
	}
	return flags
}

// Len counts the conditions that the path was chosen by.
func (p *Path) Len() int { return p.last.length }

// Weight is the total size of the conditions.
func (p *Path) Weight() int { return p.last.weight }

// Proves reports whether the test is known to hold.
func (p *Path) Proves(test *expr.Expr) bool { return p.Range(test).Lo > 0 }

// Refutes reports whether the test is known to fail.
func (p *Path) Refutes(test *expr.Expr) bool { return p.Range(test).Hi <= 0 }

// IsZero reports whether e is known to be zero.
func (p *Path) IsZero(e *expr.Expr) bool { return p.Range(e) == expr.Interval{} }

// Simplify returns a constant where e has one value, and the chosen side of a settled choice.
func (p *Path) Simplify(e *expr.Expr) *expr.Expr {
	if e.Op == expr.Const || e.Op == expr.Tuple {
		return e
	}
	if r := p.Range(e); r.Single() {
		return p.pool.Const(r.Lo)
	}
	if e.Op == expr.Ite {
		if r := p.Range(e.Args[0]); r.Single() {
			return p.Simplify(e.Args[2-r.Lo])
		}
	}
	return e
}

// Assume adds a condition, and reports whether the path may still be taken.
func (p *Path) Assume(c Condition) bool {
	known := p.Range(c.Test)
	if known.Single() && (known.Lo == 0 || c.Counter == nil) {
		return known.Lo != 0
	}
	p.push(c)
	return p.learn(c.Test, ripple)
}

// Confine records a range that follows from the conditions, but that the facts would not show.
func (p *Path) Confine(e *expr.Expr, in expr.Interval) {
	if e.Op != expr.Const && !in.Covers(e.Bounds) {
		p.narrow(e, in, 0)
	}
}

// Note is Confine for a test of one value.
func (p *Path) Note(test *expr.Expr) {
	if test.Op == expr.Within || test.Op == expr.Outside {
		p.learn(test, 0)
	}
}

func (p *Path) push(c Condition) {
	next := &link{Condition: c, parent: p.last, depth: p.last.depth + 1,
		flags: p.last.flags, length: p.last.length, weight: p.last.weight}
	if !c.Routine() {
		next.weight += int(c.Test.Weight)
	}
	if c.Reason != Implied {
		next.length++
		if !isNotNull(c.Test) || c.Test.Has(expr.Imprecise) {
			next.flags |= c.Test.Flags
		}
	}
	p.last = next
}

// isNotNull recognises the test that a pointer is valid, which is the usual state of things.
func isNotNull(test *expr.Expr) bool {
	if test.Op == expr.Within {
		return test.K == 1 && test.K2 == expr.Max && test.Args[0].From(expr.Block.Flag())
	}
	return test.Op == expr.Outside && test.K == 0 && test.K2 == 0 && test.Args[0].Pointer && test.Args[0].Op == expr.Symbol
}

// Routine reports whether the condition only says that a pointer which was used is valid.
func (c Condition) Routine() bool { return c.Reason == Implied && isNotNull(c.Test) }

// Conditions returns the conditions, oldest first.
func (p *Path) Conditions() []Condition { return p.since(0) }

// Since returns the conditions that the path has gained since it parted from another.
func (p *Path) Since(other *Path) []Condition { return p.since(Shared(p, other)) }

func (p *Path) since(depth int) []Condition {
	conditions := make([]Condition, p.last.depth-depth)
	for l := p.last; l.depth > depth; l = l.parent {
		conditions[l.depth-depth-1] = l.Condition
	}
	return conditions
}

// Latest returns the newest condition, which has no Test on an empty path.
func (p *Path) Latest() Condition { return p.last.Condition }

// Shared counts the conditions that two paths had before they parted.
func Shared(a, b *Path) int { return ancestor(a.last, b.last).depth }

func ancestor(a, b *link) *link {
	for a != b {
		if a.depth > b.depth {
			a = a.parent
		} else {
			b = b.parent
		}
	}
	return a
}

// Join returns the path that is either a or b, and a test that picks a.
// Where the condition would weigh more than limit it is replaced by the result of vague.
func Join(a, b *Path, limit int, vague func(dropped *expr.Expr) *expr.Expr) (joined Path, isA *expr.Expr) {
	pool, common := a.pool, ancestor(a.last, b.last)
	onlyA, onlyB := a.since(common.depth), b.since(common.depth)
	joined = Path{pool: pool, last: common, facts: joinFacts(a, b)}
	// What both went on to assume holds either way.
	onlyA = slices.DeleteFunc(onlyA, func(c Condition) bool {
		at := slices.IndexFunc(onlyB, func(other Condition) bool { return other.Test == c.Test })
		if at >= 0 {
			joined.push(c)
			onlyB = slices.Delete(onlyB, at, at+1)
		}
		return at >= 0
	})
	isA = conjunction(pool, onlyA, standIn)
	either := Condition{Test: pool.Any(isA, conjunction(pool, onlyB, standIn)), Reason: Implied}
	if len(onlyA) > 0 && len(onlyB) > 0 && pool.Not(onlyA[0].Test) == onlyB[0].Test {
		isA = onlyA[0].Test
	}
	inexact := int(either.Test.Weight) > limit
	for _, c := range slices.Concat(onlyA, onlyB) {
		either.Reason, either.Counts, inexact = min(either.Reason, c.Reason), either.Counts || c.Counts, inexact || c.Whole != nil
	}
	if inexact {
		if whole := pool.Any(conjunction(pool, onlyA, Condition.Exact), conjunction(pool, onlyB, Condition.Exact)); whole.Weight <= heaviestWhole {
			either.Whole = whole
		}
	}
	if int(either.Test.Weight) > limit {
		either.Test = vague(either.Test)
	}
	if either.Test.Op != expr.Const {
		joined.push(either)
	}
	return joined, isA
}

func standIn(c Condition) *expr.Expr { return c.Test }

// conjunction leaves out that pointers in use are valid: that would keep the two sides of a branch from cancelling.
func conjunction(pool *expr.Pool, conditions []Condition, test func(Condition) *expr.Expr) *expr.Expr {
	tests := make([]*expr.Expr, 0, len(conditions))
	for _, c := range conditions {
		if !c.Routine() {
			tests = append(tests, test(c))
		}
	}
	return pool.All(tests...)
}

// Related returns the conditions that share symbols with e, directly or through one another.
// A value that the analysis lost track of counts as sharing those that it was computed from.
func Related(conditions []Condition, e *expr.Expr) []Condition {
	groups := newGroups()
	home := groups.unite(nil, e, true)
	members := make([]*expr.Expr, len(conditions))
	for i, c := range conditions {
		members[i] = groups.unite(c.Counter, c.Test, true)
	}
	var related []Condition
	for i, c := range conditions {
		if members[i] != nil && groups.root(members[i]) == groups.root(home) {
			related = append(related, c)
		}
	}
	return related
}
