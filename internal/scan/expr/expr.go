// Package expr provides hash-consed, simplified symbolic expressions.
//
// Every value is a 64-bit integer. A narrower one is held sign-extended, so
// sign extension and signed arithmetic cost nothing, and a truth value is 0 or
// 1. Sums are kept in a linear normal form, in which a pointer is its base
// symbol plus an offset. Comparisons become tests of a range. They are
// rearranged as if sums did not wrap at 64 bits, which only matters for values
// within a few steps of 2^63.
//
// Expressions of one Pool are equal exactly when their pointers are. They share their parts, so a few
// operations can make one that is vast as a tree. A pool refuses to, and so any of them may be walked as a tree.
package expr

import "github.com/memward/memward/internal/scan/trace"

// Op is an expression's operation.
type Op uint8

// The operations.
const (
	Const  Op = iota // K
	Symbol           // see Origin
	Sum              // K + Σ Coefs[i] × Args[i]
	Mul
	SDiv
	UDiv
	SRem
	URem
	Shl
	LShr
	AShr
	And
	Or
	Xor
	Wrap    // the low K bits of Args[0], sign-extended
	Ite     // Args[1] if Args[0] holds, else Args[2]
	Lookup  // Table.Values[Args[0] - Table.First]
	Tuple   // the scalars of a struct held in a register
	Within  // K <= Args[0] <= K2
	Outside // the opposite of Within
	Below   // Args[0] < Args[1], unsigned
	AtLeast // the opposite of Below
	All
	Any
)

// Origin says what a symbol stands for.
type Origin uint8

// The origins.
const (
	Param    Origin = iota // parameter K
	Initial                // the K bytes at Args[0] when the function was entered
	Length                 // the length then of the string at Args[0], whose characters have K bytes
	Static                 // the address of global K
	Code                   // the address of function K
	Local                  // the address of a stack object
	Block                  // the address of a heap block; 0 where its allocation failed
	Input                  // a value that the outside world chooses
	Choice                 // which way a library call went
	Counter                // how many more times a loop with K2 exits went round
	External               // the result of code that is not seen
	Havoc                  // a value that the analysis lost track of; it may depend on Args
	Stale                  // a value that was Args[0] before code that may have changed it
)

// Flags is the set of origins of an expression's symbols.
type Flags uint16

// Flag returns the set of one origin.
func (o Origin) Flag() Flags { return 1 << o }

// Sets of origins.
const (
	// CallerHeap and FromCaller are what a caller supplies.
	CallerHeap Flags = 1<<Initial | 1<<Length
	FromCaller Flags = 1<<Param | CallerHeap
	// Owned are the addresses of objects made on the path.
	Owned Flags = 1<<Local | 1<<Block
	// Objects are the addresses of all known objects.
	Objects Flags = Owned | 1<<Static | 1<<Code
	// Imprecise are the values that the analysis does not really know.
	Imprecise Flags = 1<<Havoc | 1<<Stale
	// Steered are the values that the outside world or a loop drives through their range.
	Steered Flags = 1<<Input | 1<<Counter
)

// Expr is an immutable expression.
type Expr struct {
	Op     Op
	Origin Origin
	// Pointer marks a symbol that is known to be an address.
	Pointer bool
	// Constrained is set once any path has a fact about the expression, which spares looking for one in vain.
	Constrained bool
	Flags       Flags
	// Weight is the size of the expression as a tree, capped.
	Weight uint16
	// ID counts up within a pool.
	ID int32
	// Class is the location class that an Initial symbol was read from.
	Class int32
	K, K2 int64
	// Bounds holds on every path.
	Bounds Interval
	Args   []*Expr
	Coefs  []int64
	// Core and Scale give a Sum as Scale × Core + K, with Core in lowest terms.
	Core  *Expr
	Scale int64
	Table *Table
	// Site is where a symbol was made.
	Site trace.Site

	hash     uint64
	negation *Expr
	// extent is the size of the expression as a tree that goes on into its symbols' arguments.
	extent int32
}

// Table is a constant array.
type Table struct {
	First  int64
	Values []int64
}

// Is reports whether e is the constant k.
func (e *Expr) Is(k int64) bool { return e.Op == Const && e.K == k }

// From reports whether e is a symbol with one of the origins.
func (e *Expr) From(origins Flags) bool { return e.Op == Symbol && e.Origin.Flag()&origins != 0 }

// Has reports whether e mentions a symbol with one of the origins.
func (e *Expr) Has(origins Flags) bool { return e.Flags&origins != 0 }

// IsTest reports whether e is a comparison or a combination of them.
func (e *Expr) IsTest() bool { return e.Op >= Within }

// Symbols calls visit for each symbol of e that has one of the origins, perhaps more than once.
// It does not look into the arguments of symbols.
func (e *Expr) Symbols(origins Flags, visit func(*Expr)) {
	switch {
	case !e.Has(origins):
	case e.Op == Symbol:
		visit(e)
	default:
		for _, arg := range e.Args {
			arg.Symbols(origins, visit)
		}
	}
}

// Depth counts the loads from the caller's memory that e is reached through.
func (e *Expr) Depth() int {
	depth := 0
	e.Symbols(CallerHeap, func(s *Expr) { depth = max(depth, 1+s.Args[0].Depth()) })
	return depth
}
