// Package summary describes what a function needs and does, so that its callers need not run it.
//
// A summary speaks in the function's own terms: its parameters, and symbols for
// what memory held on entry. Bind translates those into a caller's terms by
// reading the caller's memory. Where that memory is itself the caller's caller's,
// the read makes up new entry symbols: what is missing joins the caller's own
// precondition. Whatever the summary does not mention is framed off untouched.
package summary

import (
	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/scan/checker"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
	"github.com/memward/memward/internal/scan/shape"
	"github.com/memward/memward/internal/scan/solver"
	"github.com/memward/memward/internal/scan/trace"
)

// Summary is immutable once made.
type Summary struct {
	// Cases are the ways in which the function can end.
	Cases []Case
	// Needs are its accesses to the caller's memory, which only a caller can check.
	Needs []Need
	// Latent are its errors that happen for some callers only.
	Latent []Latent
	// Lists, if not nil, says what the function does to linked lists of any length.
	Lists *shape.Summary
	// Outline says that the cases leave out most of what the function does to memory.
	Outline bool
	// Builds says that a loop in the function links new blocks together.
	Builds bool
	// Pure says that the function only reads, so that asked the same again it answers the same.
	Pure bool
	// Stops says that on some paths the function ends the program, or jumps out of its callers.
	Stops bool
	// Coarse says that running the function with known arguments would tell more.
	Coarse bool
	// Duration is how many times its events have among them, for ordering traces.
	Duration int32
	// Exprs is one more than the highest ID of the summary's expressions.
	Exprs int
}

// Guard is the conditions under which something happens.
type Guard []solver.Condition

// Case is one way in which a function ends.
type Case struct {
	Guard Guard
	// Result is nil for no value. Thrown, if not nil, is the type of the exception that the function ends by.
	Result, Thrown *expr.Expr
	// Regions are the objects that it made and the changes to its caller's.
	Regions   []*heap.Region
	Clobbered *flow.Writes
	// Faulted says that the path had an error, after which its leaks mean nothing.
	Faulted bool
}

// Need is an access to, or the release of, memory that the caller supplies.
type Need struct {
	Guard        Guard
	Base, Offset *expr.Expr
	// Access has no Length for a release, which is by Family.
	Access checker.Access
	Family string
	// Optional allows the base to be null.
	Optional bool
	// After are the caller's blocks that were released before, any of which may be the same as Base.
	After []*heap.Region
	At    *trace.Chain
}

// Latent is an error that a caller may bring about or rule out.
type Latent struct {
	Guard   Guard
	Problem checker.Problem
	// Provisional says that the error has been reported, and stands unless the callers rule it out.
	Provisional bool
	Cause       Cause
	// Hops counts the callers that it has passed through.
	Hops int
}

// Cause identifies a bug, whatever the path to it.
type Cause struct {
	Kind         string
	Site, Origin trace.Site
}

// Weight is the total size of the guard's tests.
func (g Guard) Weight() (weight int) {
	for _, c := range g {
		weight += int(c.Test.Weight)
	}
	return weight
}

// Map returns the guard with each expression rewritten by f.
func (g Guard) Map(f func(*expr.Expr) *expr.Expr) Guard {
	mapped := make(Guard, len(g))
	for i, c := range g {
		if c.Test, c.Whole = f(c.Test), nil; c.Counter != nil {
			c.Counter = f(c.Counter)
		}
		mapped[i] = c
	}
	return mapped
}

// Map returns the case with each expression rewritten by f.
func (c Case) Map(f func(*expr.Expr) *expr.Expr) Case {
	c.Guard = c.Guard.Map(f)
	if c.Result != nil {
		c.Result = f(c.Result)
	}
	if c.Thrown != nil {
		c.Thrown = f(c.Thrown)
	}
	c.Regions = mapRegions(c.Regions, f)
	return c
}

func mapRegions(regions []*heap.Region, f func(*expr.Expr) *expr.Expr) []*heap.Region {
	mapped := make([]*heap.Region, len(regions))
	for i, r := range regions {
		mapped[i] = r.Map(f)
	}
	return mapped
}

// Seal moves the summary's expressions to a pool of their own, so that the rest of the analysis can be
// let go and Bind can index them.
func (s *Summary) Seal() {
	pool, moved, names := expr.NewPool(), map[*expr.Expr]*expr.Expr{}, renaming{}
	var move func(*expr.Expr) *expr.Expr
	move = func(e *expr.Expr) *expr.Expr {
		if moved[e] != nil {
			return moved[e]
		}
		if e.Op == expr.Symbol {
			spec := e.Spec()
			spec.K, spec.Args = names.of(e), expr.Map(spec.Args, move)
			moved[e] = pool.Symbol(spec)
		} else {
			moved[e] = pool.Rebuild(e, move)
		}
		return moved[e]
	}
	for i, c := range s.Cases {
		s.Cases[i] = c.Map(move)
	}
	for i := range s.Needs {
		n := &s.Needs[i]
		n.Guard, n.Base, n.Offset = n.Guard.Map(move), move(n.Base), move(n.Offset)
		n.Access, n.After = n.Access.Map(move), mapRegions(n.After, move)
	}
	for i := range s.Latent {
		l := &s.Latent[i]
		l.Guard, l.Problem = l.Guard.Map(move), l.Problem.Map(move)
	}
	s.Exprs = pool.Len()
	s.rankTimes()
}
