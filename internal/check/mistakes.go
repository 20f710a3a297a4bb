package check

import (
	"fmt"
	"os"
	"slices"

	"github.com/memward/memward/internal/build"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/settings"
)

// spareInputs refuses a report's destination if it is code, or a file that the job reads.
func spareInputs(destination string, s *settings.Settings, inputs []string) error {
	target, err := os.Stat(destination)
	if err != nil || !target.Mode().IsRegular() {
		return nil
	}
	same := func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && os.SameFile(info, target)
	}
	if build.IsCode(destination) || same(s.File) || same(s.Baseline) || slices.ContainsFunc(inputs, same) {
		return fmt.Errorf("--report would overwrite %s, which is one of the project's files\n  Name another file, such as: --report findings.%s",
			destination, s.Format)
	}
	return nil
}

func warnOfMissingBaseline(s *settings.Settings, observer Observer) {
	if s.BaselineGiven && gone(s.Baseline) {
		observer.Warn(fmt.Sprintf("the baseline %s does not exist, so no finding is accepted\n"+
			"  Check the name, or write it with: memward baseline --baseline FILE", s.Baseline))
	}
}

// warnOfIdleExclusions leaves alone the patterns of memward.toml, which serve scans of any part of a project.
func (r *run) warnOfIdleExclusions(plan *build.Plan, u *units) {
	if !r.Settings.ExcludeGiven {
		return
	}
	paths := slices.Concat(plan.Excluded, u.userFiles())
	for _, pattern := range r.Settings.Exclude {
		if one := (build.Request{Exclude: []string{pattern}, Root: r.Settings.ExcludeRoot}); !slices.ContainsFunc(paths, one.Excludes) {
			r.Observer.Warn(fmt.Sprintf("the exclusion '%s' matches no file\n  A pattern with a slash starts from the current directory", pattern))
		}
	}
}

// warnOfDeclarations finds the declarations that do not fit the program.
func (r *run) warnOfDeclarations(program *ir.Program) {
	for _, declared := range r.Settings.Functions {
		last := slices.Max(slices.Concat(declared.Size, declared.Takes, declared.Borrows, []int{declared.Frees}))
		named, fits := false, false
		for _, proc := range program.Procs {
			if proc.Name == declared.Name || proc.SourceName == declared.Name {
				named, fits = true, fits || proc.Variadic || last <= len(proc.Params)
			}
		}
		switch {
		case !named:
			r.Observer.Warn(fmt.Sprintf("memward.toml declares '%s', but the program neither defines nor uses it\n"+
				"  Check the spelling. For a macro, declare the function that it calls", declared.Name))
		case !fits:
			r.Observer.Warn(fmt.Sprintf("memward.toml names argument %d of '%s', which has no such argument\n  Arguments count from 1", last, declared.Name))
		}
	}
}

func lacksDebugInformation(module *ir.Module) bool {
	return slices.ContainsFunc(module.Functions, (*ir.Function).Defined) &&
		!slices.ContainsFunc(module.Functions, func(f *ir.Function) bool { return f.Pos.Line != 0 })
}

// warnedOfBaseline warns as [warnOfMissingBaseline] does, and gives settings with which that is not done again.
func warnedOfBaseline(s *settings.Settings, observer Observer) *settings.Settings {
	warnOfMissingBaseline(s, observer)
	s = new(*s)
	s.BaselineGiven = false
	return s
}
