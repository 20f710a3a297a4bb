package fuzz

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/fuzz/diagnose"
	"github.com/memward/memward/internal/fuzz/execute"
	"github.com/memward/memward/internal/fuzz/folder"
)

const (
	// minimiseTime is what a new bug gets. fuzz tmin can go on from there.
	minimiseTime = 2 * time.Second
	// reruns is how often a fault may fail to come back before it is called flaky.
	reruns = 3

	notRerun     = "It was not run again: the fuzzer was stopped."
	notMinimised = "Its input has not been minimised yet."
	unsteady     = "It does not come back every time. It may depend on timing or on addresses."
	flaky        = "It did not come back in a fresh process. It may depend on timing, on addresses, or on files that earlier inputs left."
)

// crashed deals with an input whose process has just died.
func (w *worker) crashed(input []byte, r execute.Result) error {
	if r.Report == "" && r.Status.Signal() == syscall.SIGKILL {
		// That is more likely the kernel, short of memory, than the input.
		w.slow.add(input, r.Outcome, true)
		return nil
	}
	faults := w.examiner.Explain(r)
	if w.wasReused && !w.bugs.has(faults[0]) && !w.isPassedOver(faults[0]) {
		var err error
		if r, err = w.bearOut(input); err != nil || r.Outcome != execute.Crashed {
			return err
		}
		faults = w.examiner.Explain(r)
	}
	return w.record(diagnose.Case{Input: input}, r, faults)
}

// record counts and keeps the faults of the executor's latest input.
func (w *worker) record(c diagnose.Case, r execute.Result, faults []diagnose.Fault) (err error) {
	for i := 0; i < len(faults) && err == nil; i++ {
		fault := faults[i]
		if w.isPassedOver(fault) {
			continue
		}
		bug, isNew := w.bugs.enter(fault, func() string { return w.folder.NameBug(fault.Report.Kind) })
		if isNew {
			w.tally.noteBug(fault.Report.Kind, w.executions())
		}
		if fault.Report.Kind != finding.Hang {
			err = w.folder.Pack(bug.Path, c.Input, fault.ExitCode, r.Path)
		}
		// Another input may show every time what the first did not.
		if isDue := (bug.Note == flaky || bug.Note == unsteady) && bug.Count&(bug.Count-1) == 0; err == nil && (isNew || isDue) {
			began := time.Now()
			err = w.investigate(Bug{Fault: fault, Path: bug.Path}, c, isNew)
			w.excused += time.Since(began)
		}
	}
	return err
}

// investigate saves a bug's input at once, and again when it has been run in a fresh process and minimised.
func (w *worker) investigate(bug Bug, c diagnose.Case, isNew bool) error {
	earlier := w.examiner.Earlier()
	if err := w.save(bug, notRerun, c, ""); err != nil {
		return err
	}
	shown, err := w.reproduces(c, bug.Fault)
	if !shown && err == nil && len(earlier) > 0 {
		c.Earlier = earlier
		shown, err = w.reproduces(c, bug.Fault)
	}
	if err != nil {
		return err
	}
	var isProved bool
	if shown {
		isProved, err = w.prove(c, bug.Fault)
	}
	switch {
	case err != nil:
	case !shown:
		err = w.save(bug, flaky, c, "")
	case w.Proved != nil && !isProved:
		err = w.save(bug, unsteady, c, "")
	case isProved && c.Earlier == nil:
		// The next bug may be as near as this one was, so minimising can wait.
		err = w.save(bug, notMinimised, c, "")
		w.postpone(bug, c)
	default:
		err = w.minimise(bug, c)
	}
	if err == nil && (isNew || isProved) {
		w.tell(bug.Fault)
	}
	return err
}

// minimise saves the least of a case that it finds in its time.
func (w *worker) minimise(bug Bug, whole diagnose.Case) error {
	// Without the earlier inputs being few, they cannot be kept.
	began, allowed := time.Now(), minimiseTime*time.Duration(1+4*min(1, len(whole.Earlier)))
	c, fault, err := w.examiner.Minimise(whole, bug.Fault, func() bool { return time.Since(began) < allowed })
	if w.Proved != nil {
		if steady, _ := w.isSteady(c, fault); !steady { // being stopped is as good a reason to keep the whole
			c, fault = whole, bug.Fault
		}
	}
	bug.Fault = fault
	output := w.outputOf(c, fault)
	w.warnIfRefused(output)
	note := lastWords(fault, output)
	if len(c.Earlier) > 0 {
		note = earlierNote(bug.Path, c)
		err = cmp.Or(w.folder.SaveEarlier(bug.Path, c.Earlier), err)
	}
	return cmp.Or(w.save(bug, note, c, output), err)
}

// lastWords quotes a program that has ended itself, as it does for an assertion or an exception.
func lastWords(fault diagnose.Fault, output string) string {
	const mostLines, longest = 2, 300
	lines := strings.Split(strings.TrimSpace(output), "\n")
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasSuffix(line, ":DEADLYSIGNAL") })
	text := strings.Join(strings.Fields(strings.Join(lines[max(0, len(lines)-mostLines):], " ")), " ")
	if fault.Report.Kind != finding.RuntimeError || text == "" {
		return ""
	}
	return "Its last output: " + strings.ToValidUTF8(text[:min(len(text), longest)], "\uFFFD")
}

func earlierNote(path string, c diagnose.Case) string {
	return fmt.Sprintf("It needs earlier inputs in the same process: the %d in %s, which memward fuzz run replays first.",
		len(c.Earlier), filepath.Base(path)+folder.EarlierSuffix)
}

func (w *worker) reproduces(c diagnose.Case, fault diagnose.Fault) (shown bool, err error) {
	// All but a crash were found in a fresh process.
	if slices.Contains([]finding.Kind{finding.Hang, finding.OutOfMemory, finding.Leak}, fault.Report.Kind) {
		return true, nil
	}
	for i := 0; i < reruns && !shown && err == nil; i++ {
		_, shown, err = w.examiner.Shows(c, fault)
	}
	return shown, err
}

// outputOf gives what the program prints as it crashes, such as a failed assertion. Under the fuzzer that is thrown away.
func (w *worker) outputOf(c diagnose.Case, fault diagnose.Fault) string {
	if c.Earlier != nil || fault.Report.Kind == finding.Hang || fault.Report.Kind == finding.OutOfMemory {
		return ""
	}
	results, err := w.subject.program.Plain(w.targets).Run(execute.BatchOf(c.Input), execute.Options{Timeout: w.Timeout})
	if err != nil {
		return ""
	}
	return results[0].Output
}

func (w *worker) save(bug Bug, note string, c diagnose.Case, output string) error {
	w.bugs.update(bug.Fault, func(b *Bug) { b.Fault, b.Note = bug.Fault, note })
	parts := []string{
		fmt.Sprintf("%s: %s\nexit code: %d", bug.Report.Kind, bug.Finding().Message, bug.ExitCode),
		"To see it again: " + folder.ShellWords(slices.Concat([]string{"memward", "fuzz", "run", bug.Path, "--"}, w.Args)...), note,
	}
	if output = strings.TrimSpace(output); output != "" {
		parts = append(parts, "The end of the program's error output:\n"+output)
	}
	parts = slices.DeleteFunc(append(parts, strings.TrimSpace(bug.Text)), func(part string) bool { return part == "" })
	return w.folder.SaveBug(bug.Path, c.Input, strings.Join(parts, "\n\n")+"\n")
}

func (c *campaign) tell(fault diagnose.Fault) {
	bug := c.bugs.update(fault, func(*Bug) {})
	c.folder.Log(fmt.Sprintf("%s: %s", bug.Path, bug.Finding().Message))
	if len(fault.Report.Stack) == 0 && c.info.Modules == nil {
		c.warnOnce("no stack", "the target gives no stacks, so its failures are told apart only by how they end\n"+
			"  Build it with AFL_USE_ASAN=1, or with: memward cc --fuzz")
	}
	c.bugs.telling.Lock()
	defer c.bugs.telling.Unlock()
	// Resuming is seen through, so that no saved bug goes missing from the outcome.
	if c.Found(bug, c.outcome()) {
		if c.isEnough.Store(true); c.resumed.Load() {
			c.stop()
		}
	}
}

// recall runs the input of a bug that an earlier run saved. It is a bug of this run only if it still fails.
func (w *worker) recall(path string) error {
	c, err := ReadCase(path)
	var faults []diagnose.Fault
	for i := 0; i < reruns && faults == nil && err == nil; i++ {
		_, faults, err = w.examiner.Examine(c, leakCheck(w.examiner))
	}
	if faults == nil && err == nil {
		w.warn(path + " no longer fails\n  If the program and its options are the same, its bug is fixed. Keep it as a regression test, or remove it")
	}
	for _, fault := range slices.DeleteFunc(faults, w.isPassedOver) {
		// It is entered only with its verdict, so that a stop in between takes no earlier proof back.
		bug := Bug{Fault: fault, Path: path, Count: max(1, w.folder.Before.Counts[filepath.Base(path)])}
		if w.Proved != nil && err == nil {
			if bug.IsProved, err = w.isSteady(c, fault); err != nil {
				return err
			}
		}
		if c.Earlier != nil {
			bug.Note = earlierNote(path, c)
		} else if w.Proved != nil && !bug.IsProved {
			bug.Note = unsteady
		}
		if !w.bugs.recall(bug) {
			continue
		}
		if bug.IsProved {
			w.Proved(bug)
			if report, _ := os.ReadFile(path + folder.ReportSuffix); c.Earlier == nil && isUnfinished(string(report)) {
				w.postpone(bug, c)
			}
		}
		w.tell(fault)
	}
	return err
}

// isUnfinished tells from a saved report that its run was stopped before the input was minimised.
func isUnfinished(report string) bool {
	return strings.Contains(report, notMinimised) || strings.Contains(report, notRerun)
}
