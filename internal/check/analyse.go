package check

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan"
)

func (r *run) options() scan.Options {
	options := scan.Options{
		Z3: r.z3, Jobs: r.Settings.Jobs, UncheckedMalloc: r.Settings.UncheckedMalloc, Suspects: r.Suspects, Specs: r.Specs, Calls: r.wantsCalls,
		Loops: r.Settings.Loops, Search: r.Settings.Search, NoSummaries: r.NoSummaries, MemoryLimit: r.Settings.MemoryLimit,
		Progress: func(done, total int) { r.Observer.Progress("analysing", done, total) },
	}
	for _, function := range r.Settings.Functions {
		options.Declared = append(options.Declared, scan.Declaration(function))
	}
	return options
}

func (r *run) analyse(ctx context.Context, program *ir.Program, u *units) (*scan.Result, error) {
	r.warnOfDeclarations(program)
	result, err := r.runAnalyser(ctx, program, u, workTree)
	switch {
	case err != nil:
		return nil, err
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case result.Analysed > 0:
		r.warnOfLosses(result)
		return result, r.checkSpecs(result)
	case len(result.Skipped) > 0:
		first := result.Skipped[0]
		return nil, fmt.Errorf("nothing was analysed: every function was skipped, first '%s': %s\n  Check the tools with: memward doctor",
			first.Location.Function, first.Reason)
	}
	return nil, errors.New("nothing was analysed: the files define no function\n  Check the file names, and the -D flags that the code needs")
}

// warnOfLosses speaks of the gaps that the user can close.
func (r *run) warnOfLosses(result *scan.Result) {
	if result.SolverFault != nil {
		r.Observer.Warn(fmt.Sprintf("functions were skipped because %s does not work: %v\n"+
			"  Install Z3 with 'sudo apt install z3' or name it with --z3, then check it with: memward doctor", r.z3, result.SolverFault))
	}
	if result.Squeezed > 0 {
		r.Observer.Warn(fmt.Sprintf("the memory limit cut short %d of %d functions\n  Raise --memory-limit, or lower --jobs", result.Squeezed, result.Analysed))
	}
}

func (r *run) checkSpecs(result *scan.Result) error {
	for _, name := range r.Specs {
		if !slices.ContainsFunc(result.Specs, func(s finding.Spec) bool { return s.Location.Function == name }) {
			return fmt.Errorf("--specs: no function '%s' was analysed\n  Give its name as in the source, and in C++ with its class and namespace", name)
		}
	}
	return nil
}
