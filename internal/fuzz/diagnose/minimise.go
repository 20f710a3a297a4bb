package diagnose

import (
	"slices"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/fuzz/execute"
	"github.com/memward/memward/internal/fuzz/shrink"
)

// Shows gives the fault as a case shows it in a fresh process, if it does.
func (x *Examiner) Shows(c Case, fault Fault) (again Fault, shown bool, err error) {
	var want execute.Want
	if fault.Report.Kind == finding.Leak {
		want = execute.Leaks
	}
	_, faults, err := x.Examine(c, want)
	if at := slices.IndexFunc(faults, fault.Is); at >= 0 && err == nil {
		return faults[at], true, nil
	}
	return fault, false, err
}

// Minimise gives the least of a case that it finds, while more holds, to show the same fault, and that fault as it is shown.
// With an error it gives the best so far.
func (x *Examiner) Minimise(c Case, fault Fault, more func() bool) (Case, Fault, error) {
	var err error
	original, isHang := c, fault.Report.Kind == finding.Hang
	test := func(candidate Case) shrink.Verdict {
		if err != nil || !more() {
			return shrink.Stop
		}
		var kept bool
		if isHang {
			var r execute.Result
			r, err = x.Alone(candidate, execute.Options{Timeout: min(x.Timeout, probeTime)})
			kept = r.Outcome == execute.TimedOut
		} else {
			fault, kept, err = x.Shows(candidate, fault)
		}
		if kept {
			return shrink.Kept
		}
		return shrink.Lost
	}
	c.Earlier, _ = shrink.Items(c.Earlier, func(earlier [][]byte) shrink.Verdict { return test(Case{earlier, c.Input}) })
	c.Input = shrink.Bytes(c.Input, func(input []byte) shrink.Verdict { return test(Case{c.Earlier, input}) })
	c.Earlier = slices.Clone(c.Earlier)
	for i := 0; i < len(c.Earlier) && more(); i++ {
		c.Earlier[i] = shrink.Bytes(c.Earlier[i], func(input []byte) shrink.Verdict {
			return test(Case{slices.Concat(c.Earlier[:i], [][]byte{input}, c.Earlier[i+1:]), c.Input})
		})
	}
	if isHang {
		// What passes the probe may be merely slow.
		var hangs bool
		if err == nil {
			fault, hangs, err = x.Shows(c, fault)
		}
		if !hangs {
			c = original
		}
	}
	return c, fault, err
}
