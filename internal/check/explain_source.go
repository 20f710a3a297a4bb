package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/memward/memward/internal/build"
	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/workspace"
)

// mostExplained bounds the files that are compiled for one crash. The rest are searched as text.
const mostExplained = 300

// compile gives nil if nothing compiles.
func (e Explain) compile(ctx context.Context, w *workspace.Workspace, report crash.Report) (*ir.Program, error) {
	onStacks := filesOf(e.Tree, report)
	if onStacks == nil {
		return nil, nil
	}
	quiet := &hushed{Observer: e.Observer}
	r := &run{Job: Job{Settings: e.Settings, Dir: e.Dir, Database: e.Database, Flags: e.Flags, Observer: quiet}, workspace: w, sources: newSources(nil)}
	var plan *build.Plan
	var loaded *units
	var err error
	if r.toolchain, err = build.FindToolchain(ctx, e.Settings.Clang); err == nil {
		if plan, err = e.plan(ctx, r, report, onStacks); err != nil && e.Database != "" {
			return nil, err
		}
	}
	if err == nil {
		loaded, err = r.load(ctx, plan)
	}
	const advice = "Give the build's compile_commands.json with -p, or its flags after --"
	if err != nil {
		e.Observer.Warn(fmt.Sprintf("the source is only searched as text: %s\n  %s", causeOf(quiet.firstOr(err)), advice))
		return nil, ctx.Err()
	}
	if at := slices.IndexFunc(loaded.skipped, func(gap finding.Gap) bool { return slices.Contains(onStacks, gap.File) }); at >= 0 {
		e.Observer.Warn(fmt.Sprintf("%s is only searched as text: %s\n  %s", e.Tree.Relative(loaded.skipped[at].File), loaded.skipped[at].Reason, advice))
	}
	return ir.Link(loaded.modules, loaded.targets), nil
}

// plan takes a compile database, or the commands that a kernel's build keeps, and failing both guesses the flags.
func (e Explain) plan(ctx context.Context, r *run, report crash.Report, onStacks []string) (*build.Plan, error) {
	wanted := onStacks
	if !report.IsKernel() {
		wanted = slices.Concat(onStacks, slices.DeleteFunc(e.Tree.Nearest(onStacks[0], len(e.Tree.Paths)), isHeader))
		wanted = wanted[:min(len(wanted), mostExplained)]
	}
	for _, dir := range []string{e.Tree.Root, filepath.Join(e.Tree.Root, "build")} {
		if r.Database == "" && !gone(filepath.Join(dir, "compile_commands.json")) {
			r.Database = dir
		}
	}
	if r.Database == "" && report.IsKernel() {
		plan := &build.Plan{}
		for _, path := range wanted {
			if unit, isKnown := build.KernelUnit(path, e.kernelFolders(report)); isKnown {
				plan.Units = append(plan.Units, unit)
			}
		}
		return plan, nil
	}
	if r.Database == "" {
		r.Files = slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(wanted), isHeader))))
		r.Flags = slices.Concat(e.Flags, includeFlags(e.Tree.Root, e.Tree.Nearest(onStacks[0], len(e.Tree.Paths))))
	}
	plan, err := build.Load(ctx, r.request())
	if err == nil {
		plan.Targets, plan.Units = nil, slices.DeleteFunc(plan.Units, func(u build.Unit) bool { return !slices.Contains(wanted, r.sources.realPath(u.Source)) })
	}
	return plan, err
}

func (e Explain) kernelFolders(report crash.Report) []string {
	dirs := []string{e.Tree.Root}
	for _, frame := range report.Stack {
		if binary, address := e.Binaries.Locate(frame); binary != nil && frame.Module != crash.KernelImage {
			dirs = append(dirs, binary.Directory(address))
		}
	}
	return append(dirs, filepath.Join("/", e.Binaries.Root, "lib/modules", filepath.Base(report.Kernel), "build"))
}

func isHeader(path string) bool {
	return !slices.Contains([]string{".c", ".cc", ".cp", ".cpp", ".cxx", ".c++"}, strings.ToLower(filepath.Ext(path)))
}

// includeFlags puts the folders of headers after the system's, where they can hide nothing.
func includeFlags(root string, paths []string) []string {
	const most = 100
	flags := []string{"-idirafter", root}
	for _, path := range paths {
		dirs := []string{filepath.Dir(path)}
		if above, _, isPublic := strings.Cut(path[len(root):], "/include/"); isPublic {
			dirs = append(dirs, root+above+"/include")
		}
		for _, dir := range dirs {
			if isHeader(path) && len(flags) < 2*most && !slices.Contains(flags, dir) {
				flags = append(flags, "-idirafter", dir)
			}
		}
	}
	return flags
}

// hushed keeps warnings back: with guessed flags, many files that do not matter fail to compile.
type hushed struct {
	Observer
	once  sync.Once
	first error
}

func (h *hushed) Warn(message string) { h.once.Do(func() { h.first = errors.New(message) }) }

func (h *hushed) firstOr(err error) error { return cmp.Or(h.first, err) }
