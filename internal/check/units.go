package check

import (
	"errors"
	"path/filepath"
	"strings"

	"github.com/memward/memward/internal/build"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/ir"
)

// units is the part of a plan that can be analysed, and the rest.
type units struct {
	modules []*ir.Module
	// targets holds indexes of modules.
	targets [][]int
	skipped []finding.Gap
}

func (r *run) gather(plan *build.Plan, results []loaded) (*units, error) {
	u := &units{}
	skip := func(path, reason string) {
		if !filepath.IsAbs(path) {
			path = filepath.Join(r.Dir, path)
		}
		u.skipped = append(u.skipped, finding.Gap{Location: finding.Location{File: path}, Reason: reason})
	}
	for _, missing := range plan.Skipped {
		skip(missing.Name, missing.Reason)
	}
	moduleOf := map[int]int{}
	for i, result := range results {
		if result.fault != nil {
			r.Observer.Warn(result.fault.Error())
			skip(plan.Units[i].Source, causeOf(result.fault))
			continue
		}
		moduleOf[i] = len(u.modules)
		u.modules = append(u.modules, result.module)
	}
	if u.modules == nil {
		return nil, errors.New("nothing was analysed: no file could be compiled or read")
	}
	for _, target := range plan.Targets {
		var members []int
		for _, unit := range target {
			if module, ok := moduleOf[unit]; ok {
				members = append(members, module)
			}
		}
		u.targets = append(u.targets, members)
	}
	return u, nil
}

// causeOf is a fault without its advice.
func causeOf(fault error) string {
	if compile, ok := errors.AsType[*build.CompileError](fault); ok {
		return compile.Cause
	}
	cause, _, _ := strings.Cut(fault.Error(), "\n")
	return cause
}

// userFiles lists the sources and the project's own headers, with repeats.
func (u *units) userFiles() []string {
	var paths []string
	for _, module := range u.modules {
		paths = append(paths, module.Source)
		for _, file := range module.Files {
			if file.Path != "" && !file.System {
				paths = append(paths, file.Path)
			}
		}
	}
	return paths
}
