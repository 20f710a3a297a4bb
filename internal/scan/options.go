package scan

import (
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/scan/driver"
)

// Options says how to analyse a program.
type Options struct {
	// Z3 is the path of the solver.
	Z3   string
	Jobs int
	// UncheckedMalloc reports the use of an allocation that may have failed.
	UncheckedMalloc bool
	// Loops is how far loops are followed, from 1 to 3; 0 means 2.
	Loops int
	// Search is the order in which paths are followed: dfs, bfs or mpc, which is the default.
	Search string
	// NoSummaries runs callees in place, to measure what summaries save.
	NoSummaries bool
	// MemoryLimit is the size of the live heap, in bytes, near which analyses are cut short; 0 means none.
	MemoryLimit int64
	// Suspects asks for Result.Suspects.
	Suspects bool
	// Calls asks for Result.Calls and Result.Flow.
	Calls bool
	// Specs names the functions whose inferred conditions are wanted in Result.Specs.
	Specs []string
	// Declared are the user's own allocators and ownership rules.
	Declared []Declaration
	// Archives, unless nil, asks for Result.Archive, and holds those of earlier scans, whose work is then not repeated.
	Archives [][]byte
	// WantsArchive asks for Result.Archive even if nothing was analysed afresh.
	WantsArchive bool
	// Build identifies this program and the solver. Another build's archives are of no use.
	Build string
	// Progress, if set, is called from any goroutine as functions are finished.
	Progress func(done, total int)
}

// Declaration describes a function in place of its body. Arguments count from 1.
type Declaration struct {
	Name string
	// Allocates says that the result is a new block, which the caller owns.
	Allocates bool
	// Size lists the arguments whose product is the block's size; none means unknown.
	Size []int
	// Zeroed says that the block starts as zeros; NeverNull, that allocation cannot fail.
	Zeroed, NeverNull bool
	// Frees is the argument that is released, or 0. With Allocates, the function is like realloc.
	Frees int
	// Family names the functions that belong together; empty means malloc's.
	Family string
	// Takes lists the arguments whose ownership passes to the function, and
	// Borrows those that it neither keeps nor frees.
	Takes, Borrows []int
	NoReturn       bool
}

// Result is what a scan found, and how complete it was. Paths are absolute and ids are empty.
type Result struct {
	Findings []finding.Finding
	// Calls has one for each finding.
	Calls []*driver.Call
	// Flow is what holds of the program on all paths.
	Flow     *flow.Program
	Suspects []finding.Access
	// Verdicts covers every access of the user's code.
	Verdicts finding.Verdicts
	Specs    []finding.Spec
	// Analysed counts the functions that were run, those in CutShort included.
	Analysed int
	// CutShort are the functions in which paths were dropped; Skipped, those that gave no result.
	CutShort, Skipped []Incomplete
	// Blocks counts the basic blocks of all functions, and Reached those that some path ran.
	Blocks, Reached int
	// Queries counts the questions put to Z3.
	Queries int
	// SolverFault is a failure of Z3 itself, which cost the function that asked.
	SolverFault error
	// Squeezed counts the functions that the memory limit cut short.
	Squeezed int
	// Visits counts the times that a block was run and Steps the work done. Symbols is the most expressions that one function made.
	Visits, Steps, Symbols int
	// CoveringVisits is Visits up to the last new block of each function.
	CoveringVisits int
	// Curve is Reached against Steps, in the program's own functions.
	Curve []finding.Reach

	// Archive serves later scans; it is nil if no function was analysed afresh. Fresh counts those that were, and Reused the rest.
	// Nothing else in a Result depends on archives.
	Archive       []byte
	Reused, Fresh int
}

// Incomplete names a function whose analysis was not whole, and why.
type Incomplete struct {
	Location finding.Location
	Reason   string
}
