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
	// compiled has each module's unit.
	compiled []build.Unit
	// targets holds indexes of modules.
	targets [][]int
	skipped []finding.Gap
	// read are the files that went into the modules, as the compiler names them.
	read  []string
	cache *inputCache
}

var errNoModule = errors.New("nothing was analysed: no file could be compiled or read")

func (r *run) gather(plan *build.Plan, results []loaded, cache *inputCache) (*units, error) {
	u := &units{read: cache.paths(), cache: cache}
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
		if unit := plan.Units[i]; unit.Language == build.IR && lacksDebugInformation(result.module) {
			r.Observer.Warn(unit.Name + " has no debug information, so its findings have no lines or names\n  Compile it with -g")
		}
		r.resolvePaths(result.module)
		moduleOf[i] = len(u.modules)
		u.modules, u.compiled = append(u.modules, result.module), append(u.compiled, plan.Units[i])
	}
	if u.modules == nil {
		return nil, errNoModule
	}
	u.targets = renumber(plan.Targets, moduleOf)
	return u, nil
}

// resolvePaths gives each of the user's files one name, since the analyser tells copies of one bug by their place.
func (r *run) resolvePaths(module *ir.Module) {
	for f := range module.Files {
		if file := &module.Files[f]; file.Path != "" && !file.System {
			file.Path = r.sources.realPath(file.Path)
		}
	}
}

// renumber gives the members of link targets new indexes, and drops those that have none.
func renumber(targets [][]int, indexOf map[int]int) (renumbered [][]int) {
	for _, target := range targets {
		var members []int
		for _, old := range target {
			if index, ok := indexOf[old]; ok {
				members = append(members, index)
			}
		}
		renumbered = append(renumbered, members)
	}
	return renumbered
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
