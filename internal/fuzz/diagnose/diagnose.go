// Package diagnose tells why an input failed, whether it does so again, and how little of it is needed.
package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/fuzz/execute"
	"github.com/memward/memward/internal/symbol"
)

const (
	// probeTime stands in for the whole time limit once an input is known to hang.
	probeTime = 40 * time.Millisecond
	// hangSamples is how many more stacks are taken to find the function that loops.
	hangSamples = 5
	// harnessExits is the runtime's function that aborts when a harness calls exit.
	harnessExits = "memward_harness_exits"
)

// Case is an input, with those that its process must run first.
type Case struct {
	Earlier [][]byte
	Input   []byte
}

// Fault is one error that an input leads to.
type Fault struct {
	Report crash.Report
	// Text is the sanitizer's report, with source lines.
	Text     string
	ExitCode int
	finding  finding.Finding
}

// Is reports whether two faults are one bug. Without stacks, only the way they end can tell.
func (f Fault) Is(other Fault) bool {
	return crash.SameBug(f.finding, other.finding) && (len(f.Report.Stack) > 0 || f.finding.Message == other.finding.Message)
}

// Finding describes the fault, with paths as the program's debug information has them.
func (f Fault) Finding() finding.Finding { return f.finding }

// Examiner is an executor, with the limits that inputs are held to.
type Examiner struct {
	execute.Executor
	Symbolizer *symbol.Symbolizer
	// Unnamed may be nil.
	Unnamed     *Unnamed
	Timeout     time.Duration
	MemoryLimit int64
}

// Alone runs a case in a fresh process. The result is the input's, or that of an earlier one which failed.
func (x *Examiner) Alone(c Case, options execute.Options) (execute.Result, error) {
	x.Fresh()
	var batch execute.Batch
	for rest := c.Earlier; len(rest) > 0 || batch.Len() > 0; {
		for ; len(rest) > 0 && !batch.Full(); rest = rest[1:] {
			batch.Add(rest[0])
		}
		results, err := x.Run(&batch, execute.Options{Timeout: x.Timeout})
		if err != nil {
			return execute.Result{}, err
		}
		if last := results[len(results)-1]; last.Outcome.Failed() {
			return last, nil
		}
		batch.Drop(len(results))
	}
	results, err := x.Run(execute.BatchOf(c.Input), options)
	if err != nil {
		return execute.Result{}, err
	}
	return results[0], nil
}

// Examine runs a case in a fresh process, under the whole time limit, and gives its faults.
func (x *Examiner) Examine(c Case, want execute.Want) (execute.Result, []Fault, error) {
	r, err := x.Alone(c, execute.Options{Want: want | execute.Stack, Timeout: x.Timeout})
	switch {
	case err != nil || !r.Outcome.Failed():
		return r, nil, err
	case r.Outcome == execute.Crashed:
		return r, x.Explain(r), nil
	case want&execute.Leaks != 0:
		// Looking for leaks takes time and memory of its own.
		return x.Examine(c, want&^execute.Leaks)
	}
	fault, err := x.locateExcess(c, r)
	return r, []Fault{fault}, err
}

// Explain gives the faults of an input that has crashed: one, or each of its leaks.
func (x *Examiner) Explain(r execute.Result) (faults []Fault) {
	text := x.symbolise(r.Report)
	reports, _ := crash.Read(strings.NewReader(text)) // a string is always readable
	switch {
	case len(reports) == 0 && r.Status.Signaled():
		reports = []crash.Report{{Kind: finding.RuntimeError, What: "the program is stopped by " + unix.SignalName(r.Status.Signal())}}
	case len(reports) == 0:
		reports = []crash.Report{{Kind: finding.RuntimeError, What: "the harness ends its process"}}
	case reports[0].Kind != finding.Leak:
		// The rest is the sanitizer's own abort, or another thread's error.
		if reports = reports[:1]; strings.Contains(text, harnessExits) {
			reports[0].What = "the harness calls exit"
		} else if strings.Contains(text, " __assert_fail ") {
			reports[0].What = "an assertion fails"
		} else if reports[0].Kind == finding.RuntimeError && strings.Contains(text, " __cxa_throw ") {
			reports[0].What = "an exception is not caught"
		}
	case slices.ContainsFunc(reports, func(r crash.Report) bool { return r.Kind == finding.Leak && !r.Indirect }):
		reports = slices.DeleteFunc(reports, func(r crash.Report) bool { return r.Kind != finding.Leak || r.Indirect })
	}
	for _, report := range reports {
		if fault := (Fault{report, text, r.ExitCode(), report.Finding()}); !slices.ContainsFunc(faults, fault.Is) {
			faults = append(faults, fault)
		}
	}
	return faults
}

// locateExcess blames a hang, or growth past the limit, on the innermost function that the program never leaves.
func (x *Examiner) locateExcess(c Case, r execute.Result) (Fault, error) {
	report := crash.Report{Kind: finding.Hang, What: fmt.Sprintf("the program is still in this function after %v", x.Timeout)}
	if r.Outcome == execute.OutOfMemory {
		report = crash.Report{Kind: finding.OutOfMemory, What: fmt.Sprintf("the program grows past %d MB in this function", x.MemoryLimit>>20)}
	}
	text := x.symbolise(r.Report)
	samples := stackIn(text)
	for i := 0; i < hangSamples && samples != nil; i++ {
		sample, err := x.Alone(c, execute.Options{Want: execute.Stack, Timeout: min(x.Timeout, probeTime)})
		if err != nil {
			return Fault{}, err
		}
		if sample.Outcome.Failed() {
			samples = append(samples, stackIn(x.symbolise(sample.Report))...)
		}
	}
	if samples == nil {
		report.What = strings.NewReplacer(" in this function after", " running after", " in this function", "").Replace(report.What)
	} else {
		report.Stack = crash.Common(samples)
		text = "memward stopped the program here, with SIGABRT:\n\n" + text
	}
	return Fault{report, text, r.ExitCode(), report.Finding()}, nil
}

// stackIn gives a report's stack, or none.
func stackIn(text string) []crash.Stack {
	reports, _ := crash.Read(strings.NewReader(text)) // a string is always readable
	if len(reports) == 0 || len(reports[0].Stack) == 0 {
		return nil
	}
	return []crash.Stack{reports[0].Stack}
}
