package fuzz

import (
	"slices"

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
