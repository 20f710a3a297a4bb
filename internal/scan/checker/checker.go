// Package checker holds the rules that say what a memory error is.
//
// A checker sees events and raises problems. It knows nothing of how paths are
// chosen or whether the event comes from a callee's summary, and it does not
// decide whether a problem is real enough to report.
package checker

import (
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
	"github.com/memward/memward/internal/scan/trace"
)

// Checker is one rule. It sets the handlers for the events that it cares about.
type Checker struct {
	Name, Doc string
	OnAccess  func(*Context, Access)
	OnFree    func(c *Context, family string)
	// OnLoss sees a live block to which no pointer is left.
	OnLoss func(*Context)
	// OnReturn sees a pointer that a function returns, after its frame is gone.
	OnReturn func(*Context)
	// OnAssign sees a new block that is given to a pointer declared to point to a type.
	OnAssign func(c *Context, unit *ir.Module, pointee ir.TypeID)
}

// All returns the checkers. For one event, the first that is certain of a problem silences the rest.
func All(uncheckedMalloc bool) []Checker {
	all := []Checker{nullDeref(), useAfterFree(), useAfterReturn(), doubleFree(), invalidFree(), mismatchedFree(),
		overflow(), memberOverflow(), shortBlock(), uninitializedRead(), leak()}
	if uncheckedMalloc {
		all = append(all, uncheckedAllocation())
	}
	return all
}

// Access is a read or write of memory.
type Access struct {
	Length *expr.Expr
	Write  bool
	// Unit is the size of the elements that are accessed.
	Unit int64
	// Consumed says that what is read is used, and not merely copied.
	Consumed bool
	// InMember, if not nil, is the offset within the array member, of MemberSize bytes, that the pointer was taken from.
	InMember   *expr.Expr
	MemberSize int64
}

// Context is the state in which an event happens, and the place in memory that it concerns.
type Context struct {
	*heap.State
	Region   *heap.Region
	Offset   *expr.Expr
	Problems []Problem
}

// Problem is an error that a path may have.
type Problem struct {
	Kind finding.Kind
	// CWE is set where it is more exact than the kind's own.
	CWE int
	// Text is the message. It may hold {pointer}, {object}, {releaser}, {here} and {0}, {1}… for Values.
	Text   string
	Values []*expr.Expr
	// Margin, if not nil, is negative exactly when the error happens.
	Margin *expr.Expr
	// Given, if not nil, is a further test that has to hold.
	Given *expr.Expr
	// Unit, if not 0, is the size of one element: a test that lets Margin go that far and no further is off by one.
	Unit int64
	// Write says that the access that overflows is a write.
	Write bool
	// Strict marks an error that is usually ruled out by what the analysis cannot see.
	// It is reported only on paths that depend on nothing of that sort.
	Strict bool
	// Guarded marks an error in a callee that a test of memory there may prevent. It is reported as a Strict one is.
	Guarded bool
	// Fatal says that the program does not get past the error.
	Fatal bool
	// Fallback marks a problem that gives way to any access that goes wrong because of it.
	Fallback bool
	// Base and Size, which may be nil, are those of the region concerned.
	Base, Size *expr.Expr
	// At is where the error happens; Born and Died are the region's.
	At, Born, Died *trace.Chain
}

// Raise adds a problem with the context's region, unless its margin is known to hold.
func (c *Context) Raise(p Problem) {
	if p.Margin != nil && c.Path.Range(p.Margin).Lo >= 0 {
		return
	}
	p.Base, p.Size, p.Born, p.Died = c.Region.Base, c.Region.Size, c.Region.Born, c.Region.Died
	c.Problems = append(c.Problems, p)
}

// Certain reports whether the error happens whenever the state's path is taken.
func (p *Problem) Certain(s *heap.State) bool {
	return p.Margin == nil || s.Path.Range(p.Margin).Hi < 0
}

// Map returns the problem with each expression rewritten by f.
func (p Problem) Map(f func(*expr.Expr) *expr.Expr) Problem {
	p.Values, p.Base = expr.Map(p.Values, f), f(p.Base)
	if p.Margin != nil {
		p.Margin = f(p.Margin)
	}
	if p.Given != nil {
		p.Given = f(p.Given)
	}
	if p.Size != nil {
		p.Size = f(p.Size)
	}
	return p
}

// Map returns the access with each expression rewritten by f.
func (a Access) Map(f func(*expr.Expr) *expr.Expr) Access {
	if a.Length != nil {
		a.Length = f(a.Length)
	}
	if a.InMember != nil {
		a.InMember = f(a.InMember)
	}
	return a
}

func (a Access) verb() string {
	if a.Write {
		return "write"
	}
	return "read"
}

// Run shows an event to each checker in turn.
func (c *Context) Run(checkers []Checker, show func(*Checker)) {
	for i := 0; i < len(checkers) && !c.Region.Reported; i++ {
		show(&checkers[i])
		if n := len(c.Problems); n > 0 && c.Problems[n-1].Certain(c.State) {
			return
		}
	}
}
