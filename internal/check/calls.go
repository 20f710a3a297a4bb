package check

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/memward/memward/internal/atomicfile"
	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/fuzz/diagnose"
	"github.com/memward/memward/internal/fuzz/folder"
	"github.com/memward/memward/internal/scan/driver"
	"github.com/memward/memward/internal/workspace"
)

const (
	// callTool and callCommand are those of a generated call's evidence.
	callTool, callCommand = "confirm", "generated calls"

	mostCalls = 200
	// A run has callTime and callMemory, and all runs for one finding have searchTime.
	callTime, searchTime = time.Second, 10 * time.Second
	callMemory           = 1 << 30
	// A proof must hold so many more times.
	callRepeats = 3
)

// caller proves findings by generated calls.
type caller struct {
	*scanned
	Execution
	assembler *assembler
	causes    causes
	// storing keeps the records of two findings apart.
	storing sync.Mutex
}

// callAll stores the proofs that it finds, and tells by id why there is none of the others.
func (s *scanned) callAll(ctx context.Context, e Execution, findings []finding.Finding, announce func(finding.Finding, string)) (map[string]string, error) {
	a, err := newAssembler(ctx, e.Settings)
	if err != nil {
		return nil, err
	}
	defer a.close()
	c := &caller{scanned: s, Execution: e, assembler: a, causes: newCauses(e.Settings.Root, s)}
	findings, obstacles := provenFirst(finding.Report{Findings: findings}).Findings, map[string]string{}
	var group errgroup.Group
	var done atomic.Int64
	group.SetLimit(e.Settings.Jobs)
	for i, f := range findings {
		group.Go(func() error {
			obstacle := fmt.Errorf("only the gravest %d are tried; run: memward confirm %s", mostCalls, f.ID)
			if i < mostCalls {
				obstacle = c.prove(ctx, f)
			}
			e.Observer.Progress("calling", int(done.Add(1)), len(findings))
			c.storing.Lock()
			defer c.storing.Unlock()
			switch {
			case ctx.Err() != nil:
				return ctx.Err()
			case obstacle == nil:
				announce(f, "by a generated call")
				return nil
			}
			obstacles[f.ID] = causeOf(obstacle)
			// Only a clean run takes an earlier proof back.
			if !errors.Is(obstacle, errRanClean) || !slices.ContainsFunc(f.Evidence, func(e finding.Evidence) bool { return e.Tool == callTool }) {
				return nil
			}
			return forget(ctx, e, func(s sighting) bool { return filepath.Dir(s.Finding.Evidence[0].Driver) == proofDir(e.Settings, f.ID) })
		})
	}
	return obstacles, group.Wait()
}

// attempt is one run of a driver.
type attempt struct {
	input   string
	failing int64
	numbers []int64
}

// attempts starts with the witness. Loops are approximated in it, so small numbers are tried too.
func attempts(call *driver.Call) (all []attempt) {
	const mostFailing = 24
	for _, input := range call.Inputs {
		all = append(all, attempt{input, 0, call.Numbers()})
	}
	for n := int64(1); n <= mostFailing && call.NeedsFailure; n++ {
		all = append(all, attempt{call.Inputs[len(call.Inputs)-1], n, call.Numbers()})
	}
	for _, small := range []int64{1, 2, 3, 4, 0, 5, 8, 16, 64, 256} {
		for i, own := range call.Numbers() {
			if numbers := call.Numbers(); small != own {
				numbers[i] = small
				all = append(all, attempt{call.Inputs[0], 0, numbers})
			}
		}
	}
	return all
}

var errRanClean = errors.New("ran with no error")

// prove gives nil, or why the finding stays suspected.
func (c *caller) prove(ctx context.Context, f finding.Finding) error {
	call := c.callFor(f)
	if call == nil {
		return errors.New("the scan no longer finds it")
	} else if call.Obstacle != nil {
		return call.Obstacle
	}
	if err := checkID(f.ID); err != nil {
		return err
	}
	dir := filepath.Join(c.assembler.scratch, f.ID)
	recipe, include, err := c.recipeFor(call, dir, f.ID)
	if err != nil {
		return err
	}
	if err := errors.Join(os.Mkdir(dir, 0o777), os.WriteFile(recipe.Driver.Source, []byte(call.Source(include, "", 0, call.Numbers())), 0o666)); err != nil {
		return err
	}
	program, err := c.assembler.link(ctx, recipe, dir)
	if err != nil {
		return err
	}
	var first []diagnose.Fault
	for began, rest := time.Now(), attempts(call); len(rest) > 0 && time.Since(began) < searchTime; rest = rest[1:] {
		isSame := func(fault diagnose.Fault) bool { return c.shows(fault, f, recipe.Driver.Source) }
		runs, err := c.run(ctx, program, rest[0], 1)
		if err != nil {
			return err
		}
		if first == nil {
			first = append([]diagnose.Fault{}, runs[0]...)
		}
		if at := slices.IndexFunc(runs[0], isSame); at >= 0 {
			again, err := c.run(ctx, program, rest[0], callRepeats)
			if err != nil || slices.ContainsFunc(again, func(faults []diagnose.Fault) bool { return !slices.ContainsFunc(faults, isSame) }) {
				return errors.Join(err, errors.New("the error does not come every time"))
			}
			return c.keep(ctx, f, call, recipe, include, rest[0], runs[0][at])
		}
	}
	if len(first) == 0 {
		return fmt.Errorf("%s %w", call.Describe(call.Numbers()), errRanClean)
	}
	return fmt.Errorf("%s failed otherwise, with a %s in %s", call.Describe(call.Numbers()), first[0].Report.Kind, functionOf(first[0].Finding()))
}

func functionOf(f finding.Finding) string {
	if f.Location.Function == "" {
		return "unknown code"
	}
	return driver.OwnName(f.Location.Function)
}

func (c *caller) run(ctx context.Context, program string, a attempt, times int) ([][]diagnose.Fault, error) {
	args, input := []string{program, strconv.FormatInt(a.failing, 10)}, program+".input"
	for _, n := range a.numbers {
		args = append(args, strconv.FormatInt(n, 10))
	}
	if err := os.WriteFile(input, []byte(a.input), 0o666); err != nil {
		return nil, err
	}
	return c.assembler.try(ctx, args, input, times, c.Observer)
}

// shows reports whether a driver's fault is the very error of a finding. One in the driver's own objects proves nothing.
func (c *caller) shows(fault diagnose.Fault, f finding.Finding, driverPath string) bool {
	r := fault.Report.WithPaths(realPathOf)
	if len(r.Stack) == 0 || callsNothing(fault) {
		return false
	}
	if f.Kind.Family() == finding.HeapOverflow {
		// A wild access is an overflow that went far.
		isOurs := len(r.Allocated) > 0 && withoutFramesIn(r, driverPath).Allocated == nil
		if isOurs || r.Kind != f.Kind && r.Kind != finding.NegativeSize && r.Kind != finding.WildAccess {
			return false
		}
	}
	return crash.Match(withoutFramesIn(r, driverPath).Finding(), []finding.Finding{f}) == 0
}

// callsNothing holds where a driver has called a function that it was linked without.
func callsNothing(fault diagnose.Fault) bool {
	return len(fault.Report.Stack) > 0 && fault.Report.Stack[0] == finding.Location{}
}

// withoutFramesIn cuts each of a report's stacks where it enters a driver, and takes out the driver's wrappers of allocators.
func withoutFramesIn(r crash.Report, path string) crash.Report {
	for _, stack := range []*crash.Stack{&r.Stack, &r.Allocated, &r.Freed} {
		*stack = slices.DeleteFunc(slices.Clone(*stack), func(frame finding.Location) bool {
			return path != "" && frame.File == path && strings.HasPrefix(frame.Function, "__wrap_")
		})
		at := slices.IndexFunc(*stack, func(frame finding.Location) bool { return path != "" && frame.File == path })
		if at >= 0 && stack.User()[0].File == path {
			*stack = nil
		} else if at >= 0 {
			*stack = (*stack)[:at]
		}
		for i, frame := range *stack {
			(*stack)[i].Function = driver.OwnName(frame.Function)
		}
	}
	return r
}

// keep writes the driver where it lasts, and stores what it has shown.
func (c *caller) keep(ctx context.Context, f finding.Finding, call *driver.Call, recipe recipe, include string, a attempt, fault diagnose.Fault) error {
	c.storing.Lock()
	defer c.storing.Unlock()
	dir, err := makeProofDir(c.Settings, f.ID)
	if err != nil {
		return err
	}
	tried := recipe.Driver.Source
	recipe.Driver.Source = filepath.Join(dir, filepath.Base(tried))
	heading := fmt.Sprintf("Shows the %s at %s:%d, in %s.", f.Kind, filepath.Base(f.Location.File), f.Location.Line, f.Location.Function)
	if err := errors.Join(
		atomicfile.Write(recipe.Driver.Source, []byte(call.Source(include, heading, a.failing, a.numbers))),
		atomicfile.Write(filepath.Join(dir, driverInput), []byte(a.input)),
		atomicfile.WriteAs(filepath.Join(dir, driverScript), c.assembler.script(ctx, recipe), 0o777),
	); err != nil {
		return err
	}
	v, err := c.newVerdict()
	if err != nil {
		return err
	}
	seen := withoutFramesIn(fault.Report.WithPaths(v.sourcePath), tried).Finding()
	evidence := &seen.Evidence[0]
	evidence.Tool, evidence.Driver, evidence.Note = callTool, recipe.Driver.Source, noteOn(call, a)
	evidence.Report = shortened(strings.ReplaceAll(fault.Text, tried, recipe.Driver.Source))
	evidence.Reproduce = folder.ShellWords(pathFrom(c.Dir, filepath.Join(dir, driverScript)))
	v.latest = commandRuns{Key: fmt.Sprintf("%x", workspace.KeyOf(callCommand)), Latest: finding.Run{Command: callCommand, Reports: 1},
		Sightings: []sighting{sightingOf(seen, callCommand, v.files)}}
	v.rerun, v.keepsProofs = c.origin, true
	v.rerun.Recipe = &recipe
	c.causes.addTo(ctx, v)
	_, err = v.conclude(ctx, false)
	return err
}

func noteOn(call *driver.Call, a attempt) string {
	note := "The call was generated: " + call.Describe(a.numbers)
	if a.failing > 0 {
		note += fmt.Sprintf(", in which allocation %d fails", a.failing)
	}
	if call.IsInvented {
		return note + ". Its objects were made from the scan's witness, and real callers may never pass such ones."
	}
	return note + "."
}
