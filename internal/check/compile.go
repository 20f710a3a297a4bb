package check

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/memward/memward/internal/build"
	"github.com/memward/memward/internal/fuzz/instrument"
	"github.com/memward/memward/internal/guard"
	"github.com/memward/memward/internal/llvm"
	"github.com/memward/memward/internal/mirror"
	"github.com/memward/memward/internal/settings"
)

// Compilation is a run of the compiler, with the guard.
type Compilation struct {
	Settings *settings.Settings
	Dir      string
	CXX      bool
	// Args are clang's.
	Args []string
	// Colour says that clang, run on its own, would colour its messages.
	Colour bool
	// StandsIn says that the arguments were meant for another compiler.
	StandsIn bool
	Observer Observer
}

// compilation is a Compilation in progress.
type compilation struct {
	Compilation
	toolchain build.Toolchain
	// command is the driver with all its arguments.
	command []string
	scratch string
	library *llvm.Library
	options guard.Options
}

// Compile does what clang's driver would, and gives its exit code. Where there is nothing to guard, it does nothing,
// and gives the command that should take this process's place.
func Compile(ctx context.Context, job Compilation) (code int, instead []string, err error) {
	c := &compilation{Compilation: job}
	if c.toolchain, err = build.FindToolchain(ctx, job.Settings.Clang); err != nil {
		return 0, nil, err
	}
	if paths := mirror.Inherited(); job.StandsIn || paths.Copy != "" {
		c.StandsIn, c.Args = true, build.AsStandIn(job.Args, job.Dir, paths.Root, paths.Copy)
	}
	c.command = c.commandLine()
	if !job.Settings.Guard.Fuzz && !c.StandsIn && (!job.Settings.Guard.Edits() || !build.MayCompile(job.Args)) {
		return 0, c.command, nil
	}
	scratch, remove, err := makeScratch(ctx)
	if err != nil {
		return 0, nil, err
	}
	defer remove()
	c.scratch = scratch
	args := c.command[1:]
	if job.Colour {
		args = slices.Concat([]string{"-fcolor-diagnostics"}, args)
	}
	steps, messages, ok := build.Steps(ctx, c.command[0], args, scratch)
	for !ok && c.StandsIn {
		fewer := build.WithoutRefused(ctx, c.command[0], args)
		if len(fewer) == len(args) {
			break
		}
		args, c.command = fewer, append(c.command[:1:1], fewer...)
		steps, messages, ok = build.Steps(ctx, c.command[0], args, scratch)
	}
	links := slices.IndexFunc(steps, build.Step.Links)
	addsRuntime := job.Settings.Guard.Fuzz && links >= 0
	if addsRuntime {
		runtime, err := c.fuzzRuntime(ctx, slices.Contains(steps[links], "-shared"))
		if err != nil {
			return 0, nil, err
		}
		steps, messages, ok = build.Steps(ctx, c.command[0], slices.Concat(args, runtime), scratch)
	}
	if !ok || !addsRuntime && !slices.ContainsFunc(steps, c.edits) {
		return 0, c.command, ctx.Err()
	}
	if err := c.prepare(ctx); err != nil {
		return 0, nil, err
	}
	if build.RecordsItself(job.Args) {
		_ = exec.CommandContext(ctx, c.command[0], c.command[1:]...).Run() // any fault recurs below, with its message
	}
	fmt.Fprint(os.Stderr, messages)
	code, err = c.runAll(ctx, steps)
	return code, nil, err
}

func (c *compilation) guards(step build.Step) bool {
	return c.Settings.Guard.Edits() && step.AddsChecks()
}

func (c *compilation) edits(step build.Step) bool {
	return c.guards(step) || c.Settings.Guard.Fuzz && step.Optimises()
}

// fuzzRuntime gives the arguments that end a link.
func (c *compilation) fuzzRuntime(ctx context.Context, library bool) ([]string, error) {
	object, err := c.toolchain.RuntimeObject(ctx, instrument.Runtime(library), c.scratch)
	return []string{"-Xlinker", object, instrument.Exports, "-Wl,--push-state,--as-needed,-ldl,--pop-state"}, err
}

// commandLine puts our flags first, so that the user's own win. Fuzzing needs its own to win.
func (c *compilation) commandLine() []string {
	command := []string{c.toolchain.Clang}
	if c.CXX {
		command = append(command, "--driver-mode=g++")
	}
	quietly := func(flags ...string) []string {
		return slices.Concat([]string{"--start-no-unused-arguments"}, flags, []string{"--end-no-unused-arguments"})
	}
	chosen, args := c.Settings.Guard, c.Args
	if chosen.Level != settings.GuardOff {
		command = append(command, quietly("-fsanitize=address", "-gline-tables-only")...)
	} else if chosen.Fuzz {
		command = append(command, quietly("-gline-tables-only")...)
	}
	if chosen.Fuzz && chosen.Level != settings.GuardOff {
		// Bugs are told apart by where their blocks were allocated and freed, which ASan finds by frame pointers.
		command = append(command, quietly("-fno-omit-frame-pointer")...)
	}
	if chosen.EmitLLVM {
		command = append(command, "-S", "-emit-llvm")
		args = slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "-c" })
	}
	if chosen.Fuzz {
		args = slices.Concat(args, quietly(instrument.Flags()...))
	}
	// What a program does only to be fuzzed, such as skipping checksums, could show a bug that it does not have.
	if chosen.Fuzz && !c.StandsIn {
		command = append(command, quietly(instrument.Macro)...)
	}
	return append(command, args...)
}

func (c *compilation) prepare(ctx context.Context) (err error) {
	chosen := c.Settings.Guard
	c.options = guard.Options{Budget: chosen.Budget, Count: chosen.Count, Warn: c.Observer.Warn, HasFailed: hasFailed(ctx, c.Settings)}
	if chosen.Profile != "" {
		// A counting build may be the one that first writes it.
		if c.options.Profile, err = readProfile(chosen.Profile); err != nil && (!chosen.Count || !errors.Is(err, fs.ErrNotExist)) {
			return err
		}
	}
	if c.options.Runtime, err = c.toolchain.RuntimeIR(ctx, guard.Runtime); err != nil {
		return err
	}
	c.library, err = llvm.Open(c.toolchain.LibLLVM)
	return err
}

// runAll, like the driver, goes on to the other sources after one has failed, but leaves out what needs its result.
func (c *compilation) runAll(ctx context.Context, steps []build.Step) (code int, err error) {
	var missing []string
	for number, step := range steps {
		status := 1
		if !slices.ContainsFunc(step, func(word string) bool { return slices.Contains(missing, word) }) {
			if slices.Contains(c.Args, "-v") || slices.Contains(c.Args, "--verbose") {
				fmt.Fprintln(os.Stderr, step)
			}
			if c.edits(step) {
				status, err = c.runEdited(ctx, step, filepath.Join(c.scratch, strconv.Itoa(number)+".bc"))
			} else {
				status, err = runStep(ctx, step, os.Stderr)
			}
			// An old result must not pass for this one. It may be a device, such as /dev/null.
			if info, absent := os.Stat(step.Output()); (status != 0 || err != nil) && absent == nil && info.Mode().IsRegular() {
				os.Remove(step.Output())
			}
		}
		if err != nil {
			return 0, err
		}
		if status != 0 {
			code, missing = cmp.Or(code, status), append(missing, step.Output())
		}
	}
	return code, nil
}

func readProfile(path string) (*guard.Profile, error) {
	const advice = "Build with --guard-count and run the program, which writes memward.profile. Name it by its absolute path"
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the profile: %w\n  %s", err, advice)
	}
	defer file.Close()
	profile, err := guard.ReadProfile(bufio.NewReader(file))
	if err != nil {
		return nil, fmt.Errorf("cannot read the profile %s: %w\n  %s", path, err, advice)
	}
	return profile, nil
}
