package finding

import "slices"

// Schema is the version of a Report's JSON form. Fields may be added to it, never changed.
const Schema = 1

// Report is the outcome of one job.
type Report struct {
	Schema   int       `json:"schema"`
	Findings []Finding `json:"findings"`
	// Suspects is nil unless it was asked for.
	Suspects []Access `json:"suspects,omitzero"`
	Specs    []Spec   `json:"specs,omitzero"`
	Stats    Stats    `json:"stats"`
}

// Stats says how complete a job was.
type Stats struct {
	Files         FileStats     `json:"files"`
	Functions     FunctionStats `json:"functions"`
	Blocks        int           `json:"blocks"`
	BlocksReached int           `json:"blocks_reached"`
	SolverQueries int           `json:"solver_queries"`
	// BlockVisits and Steps measure the work done; LiveSymbols is the most expressions that one function needed.
	BlockVisits int `json:"block_visits"`
	// CoveringVisits is BlockVisits up to the last new block of each function.
	CoveringVisits int `json:"covering_visits"`
	Steps          int `json:"steps"`
	LiveSymbols    int `json:"live_symbols"`
	// CoverageCurve is nil unless it was asked for.
	CoverageCurve []Reach `json:"coverage_curve,omitempty"`
	// Suppressed counts the findings hidden by ignore comments, and Baselined those in the baseline.
	Suppressed int `json:"suppressed"`
	Baselined  int `json:"baselined"`
	// Preexisting counts those that --diff hid because the merge base has them too.
	Preexisting int `json:"preexisting,omitempty"`
	// Doubted counts the findings and suspects that review --hide has left out.
	Doubted int `json:"doubted,omitempty"`

	SkippedFiles      []Gap `json:"skipped_files,omitempty"`
	SkippedFunctions  []Gap `json:"skipped_functions,omitempty"`
	CutShortFunctions []Gap `json:"cut_short_functions,omitempty"`

	// Runs are the commands whose sanitizer reports were read, the latest first.
	Runs []Run `json:"runs,omitempty"`
	// Stages are those of a check, in the order in which they ended.
	Stages []Stage `json:"stages,omitempty"`
}

// Run is the latest run of a command.
type Run struct {
	Command  string `json:"command"`
	ExitCode int    `json:"exit_code"`
	// Reports counts errors and leaks before they were grouped.
	Reports int `json:"reports"`
	// Fuzzing is set if the command was given inputs by fuzz.
	Fuzzing *Fuzzing `json:"fuzzing,omitempty"`
	// Watching is set if it was watched.
	Watching *Watching `json:"watching,omitempty"`
	// Triaging is set if it is a batch of reports or inputs.
	Triaging *Triaging `json:"triaging,omitempty"`
}

// Fuzzing says how much of a program was tried. The edges are 0 for a replay of files.
type Fuzzing struct {
	Executions   int64 `json:"executions"`
	Edges        int   `json:"edges"`
	EdgesReached int   `json:"edges_reached"`
	// Folder is the fuzzer's output folder.
	Folder string `json:"folder,omitempty"`
}

// Reach is the blocks that were reached within some steps.
type Reach struct {
	Steps  int `json:"steps"`
	Blocks int `json:"blocks"`
}

// FileStats counts translation units.
type FileStats struct {
	Analysed int `json:"analysed"`
	Skipped  int `json:"skipped"`
}

// FunctionStats counts functions. Those cut short are among those analysed.
type FunctionStats struct {
	Analysed int `json:"analysed"`
	Skipped  int `json:"skipped"`
	CutShort int `json:"cut_short"`
	// OutOfMemory counts those of CutShort that the memory limit stopped.
	OutOfMemory int `json:"out_of_memory,omitempty"`
}

// Gap is a file or function that was not analysed in full, and why.
type Gap struct {
	Location
	Reason string `json:"reason"`
}

// WithPaths returns a copy of the report in which every file's path is renamed.
func (r Report) WithPaths(rename func(string) string) Report {
	movePath := func(path *string) {
		if *path != "" {
			*path = rename(*path)
		}
	}
	move := func(l *Location) {
		movePath(&l.File)
		movePath(&l.Module)
	}
	r.Findings = edited(r.Findings, func(f *Finding) {
		move(&f.Location)
		f.moveExplanation(move)
		f.Review = f.Review.moved(move)
		if f.Pursuit != nil {
			f.Pursuit = new(*f.Pursuit)
			move(&f.Pursuit.Nearest)
		}
		f.Trace = edited(f.Trace, func(s *Step) { move(&s.Location) })
		f.Evidence = edited(f.Evidence, func(e *Evidence) {
			e.Trace = edited(e.Trace, func(s *Step) { move(&s.Location) })
			movePath(&e.Input)
			movePath(&e.Driver)
			if e.Crash != nil {
				e.Crash = new(*e.Crash)
				e.Crash.Sources = edited(e.Crash.Sources, move)
			}
			if e.Growth != nil && e.Growth.Profile != "" {
				e.Growth = new(*e.Growth)
				e.Growth.Profile = rename(e.Growth.Profile)
			}
		})
	})
	r.Stats.Runs = edited(r.Stats.Runs, func(run *Run) {
		if run.Fuzzing != nil {
			run.Fuzzing = new(*run.Fuzzing)
			movePath(&run.Fuzzing.Folder)
		}
		if run.Watching != nil {
			run.Watching = new(*run.Watching)
			run.Watching.Growing = edited(run.Watching.Growing, func(s *GrowingSite) { move(&s.Location) })
		}
	})
	r.Specs = edited(r.Specs, func(s *Spec) { move(&s.Location) })
	r.Suspects = edited(r.Suspects, func(a *Access) {
		move(&a.Location)
		a.Review = a.Review.moved(move)
		a.Stacks = edited(a.Stacks, func(stack *[]Location) { *stack = edited(*stack, move) })
	})
	for _, gaps := range []*[]Gap{&r.Stats.SkippedFiles, &r.Stats.SkippedFunctions, &r.Stats.CutShortFunctions} {
		*gaps = edited(*gaps, func(g *Gap) { move(&g.Location) })
	}
	return r
}

func edited[T any](items []T, edit func(*T)) []T {
	items = slices.Clone(items)
	for i := range items {
		edit(&items[i])
	}
	return items
}
