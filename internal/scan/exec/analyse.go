package exec

import (
	"context"
	"errors"
	"slices"

	"github.com/memward/memward/internal/flow"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan/checker"
	"github.com/memward/memward/internal/scan/expr"
	"github.com/memward/memward/internal/scan/heap"
	"github.com/memward/memward/internal/scan/model"
	"github.com/memward/memward/internal/scan/shape"
	"github.com/memward/memward/internal/scan/solver"
	"github.com/memward/memward/internal/scan/summary"
	"github.com/memward/memward/internal/scan/trace"
)

// Setting is what the analyses of all functions share. They do not change it.
type Setting struct {
	Program *ir.Program
	Flow    *flow.Program
	// Models is indexed by Proc.ID.
	Models   []*model.Model
	Checkers []checker.Checker
	// OwnedResult marks, by Proc.ID, the functions whose result the caller has to free.
	OwnedResult []bool
	// Summary returns the summary of a callee for use in a function, or nil if there is none to be had.
	Summary func(callee, user *ir.Proc) *summary.Summary
	// Described reports whether a function's summary is wanted even if nothing calls it.
	Described func(*ir.Proc) bool
	// UncheckedMalloc counts a failed allocation as a cause of null pointers.
	UncheckedMalloc bool
	// Loops is how far loops are followed, from 1 to 3; 0 means 2.
	Loops int
	// Search names the order in which paths are followed: dfs, bfs or mpc, which is the default.
	Search string
	// NoSummaries runs callees in place, to measure what summaries save.
	NoSummaries bool
	// Pressed, if set, reports whether memory is short, so that the analysis should end early.
	Pressed func() bool
}

// Result is the outcome of analysing one function.
type Result struct {
	Summary *summary.Summary
	Reports []Report
	// Upheld and Refuted are provisional reports of callees that a call here does, or does not, bring about.
	Upheld, Refuted []summary.Cause
	// CutShort says why paths were dropped, if any were.
	CutShort string
	// Reached counts the blocks that some path ran, Visits the times that one was run, and Steps the work done.
	Reached, Visits, Steps int
	// CoveringVisits is what Visits was when the last new block was reached.
	CoveringVisits int
	// ReachedAt is what Steps was as each new block was reached.
	ReachedAt []int32
	// Symbols counts the expressions that were made.
	Symbols int
	// Ran are the callees that were run in place.
	Ran []*ir.Proc
	// Consulted are the other functions whose code may have been read.
	Consulted []*ir.Proc
	// Accesses is indexed by instruction.
	Accesses []Tally
	// Doubts are callees' accesses that a call here could not clear.
	Doubts []*trace.Chain
	// Unchecked are the accesses that were left to this function or its callers, but that the summary had no room for,
	// or whose object is unknown here too.
	Unchecked []*trace.Chain
}

// Tally is what became of one instruction.
type Tally struct {
	Executed int
	// Suspect says that it may go wrong on some path, and Unsure that too little was known of its object to tell.
	Suspect, Unsure bool
}

// Report is an error with the path that leads to it.
type Report struct {
	Problem    checker.Problem
	Cause      summary.Cause
	Proc       *ir.Proc
	Conditions []solver.Condition
	// Model makes the error happen.
	Model solver.Model
	// Provisional says that the function's callers may yet rule it out.
	Provisional bool

	// unless, if set, is an occasion on which every path has to overflow for the report to stand.
	unless occasion
}

// analysis is the work on one function.
type analysis struct {
	*Setting
	*heap.World
	ctx   context.Context
	proc  *ir.Proc
	solve solver.Solver
	// root says that no caller is known.
	root bool
	// unused says that nothing will read the summary.
	unused  bool
	budget  int
	result  Result
	summary summary.Summary
	reached flow.Set
	// settled are the causes that need no more work; attempts counts the solver's tries for each way that one shows.
	settled  map[summary.Cause]bool
	attempts map[attempt]int
	queries  int
	needs    map[needKey]int
	// unchecked holds the ends of result.Unchecked.
	unchecked map[trace.Site]bool
	// passed are the accesses that some path made without being sure to overflow.
	passed map[occasion]bool
	// occasion is that of the access being checked.
	occasion occasion
	// context is reused for every access.
	context checker.Context
	// impure says that a callee may answer differently when asked the same again.
	impure bool
	// scouting says that only a path cover is being followed.
	scouting bool
	// lossy says that the exits found are not all that there are.
	lossy bool
	// thorough says that callees which handle lists are run in place, to find a path to what their shapes suggest.
	thorough bool
	// library is what models did at the function's own calls.
	library map[int32]shape.Callee
}

// The budget of steps: when it is spent, only one path goes on from each point; at its multiple, none.
const (
	baseBudget     = 8_000
	budgetPerInstr = 30
	overdraft      = 3
)

// fewBlocks is the size up to which the full search is sure to afford every path that a cover would have.
const fewBlocks = 24

// MemoryShort is why an analysis is cut short when Setting.Pressed says so.
const MemoryShort = "the memory limit was reached"

// abort unwinds an analysis that cannot go on.
type abort struct{ error }

// Analyse runs a function. z3 is the solver of last resort.
func Analyse(ctx context.Context, setting *Setting, proc *ir.Proc, z3 solver.Solver) (result *Result, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case abort:
			result, err = nil, cause.error
		default:
			panic(cause)
		}
	}()
	a := newAnalysis(ctx, setting, proc, z3)
	a.explore()
	suspicious := a.inferShapes()
	// Copies let go of the rest of the analysis, and with it the pool.
	outcome, sealed := a.result, a.summary
	outcome.Summary, outcome.Reached, outcome.Symbols = &sealed, a.reached.Len(), a.Pool.Len()
	if suspicious && !slices.ContainsFunc(outcome.Reports, aboutLifetime) {
		outcome.lookAgain(ctx, setting, proc, z3)
	}
	return &outcome, nil
}

func newAnalysis(ctx context.Context, setting *Setting, proc *ir.Proc, z3 solver.Solver) *analysis {
	pool := expr.NewPool()
	a := &analysis{
		library: map[int32]shape.Callee{},
		Setting: setting, ctx: ctx, proc: proc,
		World:   &heap.World{Pool: pool, Program: setting.Program, Flow: setting.Flow},
		root:    !hasCaller(setting.Flow, proc),
		budget:  (baseBudget + budgetPerInstr*len(proc.Instrs)) * depthOf(setting.Loops).effort,
		reached: flow.NewSet(len(proc.Blocks)),
		settled: map[summary.Cause]bool{}, attempts: map[attempt]int{},
		needs: map[needKey]int{}, passed: map[occasion]bool{}, unchecked: map[trace.Site]bool{},
	}
	a.unused = a.root && !setting.Flow.AddressTaken[proc.ID] && !setting.Flow.Recursive[proc.ID] && !setting.Described(proc)
	a.AtStart = a.root && isMain(proc) && !hasConstructors(setting.Program)
	a.solve = solver.Slice(solver.Cache(solver.Guess(pool, a.rationed(z3))))
	a.result.Accesses = make([]Tally, len(proc.Instrs))
	return a
}

// explore follows the function's paths, and leaves its reports and summary.
func (a *analysis) explore() {
	top := a.activate(a.proc, nil, nil, 0)
	entry := &state{State: heap.NewState(a.World)}
	a.Begin(trace.Site{Proc: a.proc}, 0)
	top.args = a.parameters(entry)
	if a.Search != "dfs" && a.Search != "bfs" && len(a.proc.Blocks) > fewBlocks {
		a.scout(entry.fork(), top.args)
	}
	a.summarise(top, top.run(entry))
	a.result.Reports = slices.DeleteFunc(a.result.Reports, func(r Report) bool { return a.byChance(&r) })
}

func hasCaller(program *flow.Program, proc *ir.Proc) bool {
	for _, caller := range program.Callers[proc.ID] {
		if caller != proc {
			return true
		}
	}
	return false
}

func isMain(proc *ir.Proc) bool { return proc.Name == "main" && proc.Linkage == ir.Exported }

func hasConstructors(program *ir.Program) bool {
	for _, static := range program.Statics {
		if static.Name == "llvm.global_ctors" {
			return true
		}
	}
	return false
}

// parameters returns a symbol for each parameter, and one more for the variable arguments.
func (a *analysis) parameters(entry *state) []*expr.Expr {
	symbol := func(i int, shape ir.Shape) *expr.Expr {
		spec := expr.Spec{Origin: expr.Param, K: int64(i), Bounds: boundsOf(shape), Pointer: shape.Class == ir.Pointer, Site: a.Site}
		return a.Pool.Symbol(spec)
	}
	var args []*expr.Expr
	for i, param := range a.proc.Params {
		args = append(args, symbol(i, param.Shape))
	}
	if passesArea(a.proc) {
		args = append(args, symbol(len(args), ir.Shape{Class: ir.Pointer, Bits: 64}))
	}
	if a.root && isMain(a.proc) && len(args) > 0 {
		entry.Imply(a.Pool.Less(a.Pool.Const(0), args[0]))
	}
	return args
}

// mostQueries is how often one function may ask Z3.
const mostQueries = 10

func (a *analysis) rationed(z3 solver.Solver) solver.Solver {
	return func(tests []*expr.Expr) (solver.Outcome, solver.Model, error) {
		if a.queries++; a.queries > mostQueries {
			a.cutShort("too many solver queries")
			return solver.Undecided, nil, nil
		}
		outcome, model, err := z3(tests)
		if outcome == solver.Undecided && err == nil {
			a.cutShort("a solver query was too hard")
		}
		return outcome, model, err
	}
}

func (a *analysis) cutShort(reason string) {
	if a.result.CutShort == "" || reason == MemoryShort {
		a.result.CutShort = reason
	}
}

// dropPaths records that some of the function's behaviour will not be seen.
func (a *analysis) dropPaths(reason string) {
	if !a.scouting {
		a.cutShort(reason)
		a.lossy = true
	}
}

func (a *analysis) checkCancelled() {
	if err := a.ctx.Err(); err != nil {
		panic(abort{errors.Join(err, context.Cause(a.ctx))})
	}
}
