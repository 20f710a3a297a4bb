package check

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/memward/memward/internal/build"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/guard"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan"
	"github.com/memward/memward/internal/workspace"
)

// storedVerdicts is what the latest scan says of each access, and what that rests on.
type storedVerdicts struct {
	Verdicts finding.Verdicts
	// Recipes holds how each source was compiled, and Inputs every file that was read. A verdict may depend on any of them.
	Recipes map[string][]string
	Inputs  map[string]inputState
}

type inputState struct {
	Size     int64
	Modified time.Time
	Hash     string
}

// verdictsKey leaves behind the verdicts of another memward, which this one may have corrected.
func verdictsKey() workspace.Key { return workspace.KeyOf("verdicts 1", ownIdentity()) }

// recipeOf is what a unit's flags say, with paths as they are from anywhere.
func recipeOf(unit build.Unit) string {
	if len(unit.Flags) == 0 {
		return string(unit.Language)
	}
	return fmt.Sprintf("%s %q %q", unit.Language, realPathOf(unit.Dir), unit.Flags)
}

func realPathOf(path string) string { return newSources(nil).realPath(path) }

// storeVerdicts leaves a scan's verdicts for guided builds.
func (r *run) storeVerdicts(ctx context.Context, plan *build.Plan, u *units, verdicts finding.Verdicts) {
	stored := storedVerdicts{verdicts, map[string][]string{}, map[string]inputState{}}
	for _, unit := range plan.Units {
		source := r.sources.realPath(unit.Source)
		stored.Recipes[source] = append(stored.Recipes[source], recipeOf(unit))
	}
	for _, path := range u.read {
		state := inputState{Hash: u.cache.hash(path)}
		// A file that changed after it was hashed is known by its content alone.
		if info, err := os.Stat(path); err == nil && info.ModTime().Before(u.cache.started) {
			state.Size, state.Modified = info.Size(), info.ModTime()
		}
		stored.Inputs[path] = state
	}
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(stored)
	if err == nil {
		err = r.workspace.Put(ctx, verdictsKey(), data.Bytes())
	}
	r.warnOfCache(ctx, err)
}

// recallVerdicts returns the stored verdicts if they are about this very unit, and nothing that the scan read has changed.
func recallVerdicts(ctx context.Context, dir string, unit build.Unit) finding.Verdicts {
	var stored storedVerdicts
	if gob.NewDecoder(bytes.NewReader(workspace.Peek(ctx, dir, verdictsKey()))).Decode(&stored) != nil ||
		!slices.Contains(stored.Recipes[realPathOf(unit.Source)], recipeOf(unit)) {
		return nil
	}
	files := &inputCache{}
	for path, state := range stored.Inputs {
		info, err := os.Stat(path)
		if untouched := err == nil && info.Size() == state.Size && info.ModTime().Equal(state.Modified); !untouched && files.hash(path) != state.Hash {
			return nil
		}
	}
	return stored.Verdicts
}

// verdictsFor gives the verdicts on a source's accesses: the latest scan's, or else those of a scan of this file alone.
func (c *compilation) verdictsFor(ctx context.Context, source string) (guard.Verdicts, error) {
	var verdicts finding.Verdicts
	if unit, isFile := build.UnitOf(c.Dir, c.asScanned(), source); isFile {
		if verdicts = recallVerdicts(ctx, c.Settings.Workspace, unit); verdicts == nil {
			var err error
			if verdicts, err = c.scanAlone(ctx, unit); err != nil {
				return nil, fmt.Errorf("--guard=guided cannot scan %s: %w", source, err)
			}
		}
	}
	return byRealPath{verdicts, newSources(nil)}, nil
}

// byRealPath answers for files however the compiler has named them.
type byRealPath struct {
	verdicts finding.Verdicts
	files    *sources
}

func (v byRealPath) Of(chain []finding.Location) finding.Verdict {
	for i := range chain {
		chain[i].File = v.files.realPath(chain[i].File)
	}
	return v.verdicts.Of(chain)
}

func (v byRealPath) SuspectBetween(file string, first, last int) bool {
	return v.verdicts.SuspectBetween(v.files.realPath(file), first, last)
}

// asScanned is the command as a scan of the build would have seen it.
func (c *compilation) asScanned() []string {
	if c.CXX {
		return append([]string{"c++"}, c.Args...)
	}
	return append([]string{"cc"}, c.Args...)
}

func (c *compilation) scanAlone(ctx context.Context, unit build.Unit) (finding.Verdicts, error) {
	r := &run{Job: Job{Settings: c.Settings}, sources: newSources(nil)}
	var err error
	if r.z3, err = build.FindZ3(c.Settings.Z3); err != nil {
		return nil, err
	}
	bitcode := filepath.Join(c.scratch, "scanned.bc")
	// Code that compiles only when it is optimised is left unexplored.
	if _, err := build.NewCompiler(c.toolchain).Compile(ctx, unit, bitcode); err != nil {
		return nil, ctx.Err()
	}
	module, err := c.library.Read(bitcode)
	if err != nil {
		return nil, err
	}
	r.resolvePaths(module)
	options := r.options()
	options.Jobs, options.Progress = 1, nil // the build decides how many compilers run at once
	result, err := scan.Run(ctx, ir.Link([]*ir.Module{module}, nil), options)
	if err != nil {
		return nil, err
	}
	return result.Verdicts, nil
}
