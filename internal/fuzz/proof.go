package fuzz

import (
	"slices"
	"time"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/fuzz/diagnose"
)

// steadyRuns is how often in a row a proof must show its fault.
const steadyRuns = 4

// isPassedOver holds, in a search for proofs, for what is an error only by the fuzzer's own limits.
func (c *campaign) isPassedOver(fault diagnose.Fault) bool {
	return c.Proved != nil && slices.Contains([]finding.Kind{finding.Hang, finding.OutOfMemory, finding.BadAllocation}, fault.Report.Kind)
}

// isSteady starts the program anew for each run, as a user would: a fork server's children all have the same addresses.
func (w *worker) isSteady(c diagnose.Case, fault diagnose.Fault) (steady bool, err error) {
	x := w.examiner
	if c.Earlier == nil {
		x = w.subject.examiner(w.subject.program.Plain(w.targets))
	}
	steady = true
	for i := 0; i < steadyRuns && steady && err == nil; i++ {
		_, steady, err = x.Shows(c, fault)
	}
	return steady, err
}

// prove marks a fault's bug as proved, and tells of it, if the case shows it every time.
func (w *worker) prove(c diagnose.Case, fault diagnose.Fault) (isProved bool, err error) {
	if w.Proved == nil {
		return false, nil
	}
	if isProved, err = w.isSteady(c, fault); isProved {
		w.Proved(w.bugs.update(fault, func(b *Bug) { b.IsProved = true }))
	}
	return isProved, err
}

// rough is a proved bug whose input waits to be minimised.
type rough struct {
	Bug
	diagnose.Case
}

// mostRough is how many may wait. Any more stay as they are.
const mostRough = 64

func (c *campaign) postpone(bug Bug, whole diagnose.Case) {
	if c.LeavesRough {
		return
	}
	select {
	case c.rough <- rough{bug, diagnose.Case{Input: slices.Clone(whole.Input)}}:
	default:
	}
}

// polish minimises the next input that waits, and is false if there is none.
func (w *worker) polish() (wasWaiting bool, err error) {
	select {
	case next := <-w.rough:
		began := time.Now()
		if err = w.minimise(next.Bug, next.Case); err == nil {
			w.tell(next.Fault)
		}
		w.polishing += time.Since(began)
		return true, err
	default:
		return false, nil
	}
}

// polishInPassing takes at most a twentieth of the time. The rest waits for the end.
func (w *worker) polishInPassing() (err error) {
	if len(w.rough) > 0 && 20*(w.polishing+minimiseTime) < time.Since(w.began) {
		_, err = w.polish()
	}
	return err
}
