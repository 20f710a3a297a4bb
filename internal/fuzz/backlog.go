package fuzz

import (
	"fmt"
	"slices"
	"time"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/fuzz/diagnose"
	"github.com/memward/memward/internal/fuzz/execute"
)

const confirmShare, leakShare = 0.05, 0.1

// suspect is an input that waits for a costly second look.
type suspect struct {
	diagnose.Case
	// outcome is how it ended the first time.
	outcome execute.Outcome
}

// backlog holds suspects, up to a limit.
type backlog struct{ urgent, other []suspect }

// add gives the suspect that it has made, or nil if there is no room.
func (b *backlog) add(input []byte, outcome execute.Outcome, isUrgent bool) *suspect {
	const mostUrgent, mostOthers = 256, 16
	queue, most := &b.other, mostOthers
	if isUrgent {
		queue, most = &b.urgent, mostUrgent
	}
	if len(*queue) >= most {
		return nil
	}
	*queue = append(*queue, suspect{diagnose.Case{Input: slices.Clone(input)}, outcome})
	return &(*queue)[len(*queue)-1]
}

// take gives the next suspect that a stage's share allows. Those that are not urgent have a fifth of it.
func (b *backlog) take(of *budget, s stage, share float64) (next suspect, ok bool) {
	queue := &b.urgent
	if len(b.urgent) == 0 {
		queue, share = &b.other, share/5
	}
	if len(*queue) == 0 || !of.affords(s, share) {
		return next, false
	}
	next = (*queue)[0]
	*queue = slices.Delete(*queue, 0, 1)
	return next, true
}

// withEarlier counts the suspects that hold earlier inputs.
func (b *backlog) withEarlier() (n int) {
	for _, queue := range [][]suspect{b.urgent, b.other} {
		for _, s := range queue {
			if s.Earlier != nil {
				n++
			}
		}
	}
	return n
}

// setAside takes the executor's latest input, which has run for too long or grown too large.
func (w *worker) setAside(input []byte, r execute.Result) {
	// An edge that ran often is in the loop, and one that is not in the corpus leads to it.
	const often = 32
	seen := w.examiner.Seen()
	telling := slices.DeleteFunc(slices.Clone(r.Features), func(f execute.Feature) bool {
		return w.slowEdges[f.Edge()] || f.Class() < often && seen[f.Edge()] != 0
	})
	s := w.slow.add(input, r.Outcome, len(telling) > 0)
	if s == nil {
		return
	}
	for _, f := range telling {
		w.slowEdges[f.Edge()] = true
	}
	// Earlier inputs take up to 32 MB, so few suspects keep theirs.
	const mostWithEarlier = 3
	holders := w.slow.withEarlier()
	if r.Outcome == execute.TimedOut && (holders == 0 || len(telling) > 0 && holders < mostWithEarlier) {
		s.Earlier = w.examiner.Earlier()
	}
}

func (w *worker) suspectLeak(input []byte, r execute.Result, hasNewEdges bool) {
	if !w.info.FindsLeaks || w.info.CountsBlocks && r.Live <= 0 {
		return
	}
	if isNew := !w.liveCounts[r.Live]; isNew || hasNewEdges || len(w.leaky.other) == 0 {
		if w.leaky.add(input, r.Outcome, isNew || hasNewEdges) != nil {
			w.liveCounts[r.Live] = true
		}
	}
}

// secondLooks confirms a hang and checks for a leak, if their budgets allow.
func (w *worker) secondLooks() error {
	if err := w.polishInPassing(); err != nil {
		return err
	}
	if s, ok := w.slow.take(&w.budget, confirmStage, confirmShare); ok {
		if err := w.confirm(s); err != nil {
			return err
		}
	}
	if s, ok := w.leaky.take(&w.budget, leakStage, leakShare); ok {
		return w.checkForLeaks(s)
	}
	return w.running.Err()
}

// lastLooks gives urgent suspects a little of the overtime.
func (w *worker) lastLooks() (err error) {
	slow, leaky := w.slow.urgent, w.leaky.urgent
	for began := time.Now(); err == nil && len(slow)+len(leaky) > 0 && time.Since(began) < overtime/3; {
		if len(leaky) > 0 && (len(slow) == 0 || time.Since(began) < overtime/6) {
			err, leaky = w.checkForLeaks(leaky[0]), leaky[1:]
		} else {
			err, slow = w.confirm(slow[0]), slow[1:]
		}
	}
	if len(slow)+len(leaky) > 0 {
		w.folder.Log(fmt.Sprintf("there was no time to look at %d slow inputs, and %d that may leak", len(slow), len(leaky)))
	}
	for more := true; more && err == nil; {
		more, err = w.polish()
	}
	return err
}

func (w *worker) checkForLeaks(s suspect) error {
	return w.during(leakStage, func() error {
		_, err := w.examine(s.Case, execute.Leaks)
		return err
	})
}

// confirm gives a suspect the whole time limit: alone, and if it passes, after the inputs that ran before it.
func (w *worker) confirm(s suspect) error {
	return w.during(confirmStage, func() error {
		r, err := w.examine(diagnose.Case{Input: s.Input}, execute.AllFeatures)
		if err != nil || r.Outcome != execute.Normal {
			return err
		}
		if s.outcome == execute.OutOfMemory && w.info.Persistent {
			w.warnOnce("growth", fmt.Sprintf("the harness grows past %d MB over many inputs, and is started again when it does\n"+
				"  It may leak, which any --guard but off finds, or keep something of each input", w.MemoryLimit>>20))
		}
		if _, err = w.keepMutant(s.Input, r); err == nil && len(s.Earlier) > 0 && r.Time < leastPatience {
			_, err = w.examine(s.Case, 0)
		}
		return err
	})
}

// examine runs a case in a fresh process, and records its faults. A new hang must show twice, since a machine can stall.
func (w *worker) examine(c diagnose.Case, want execute.Want) (execute.Result, error) {
	if w.Proved != nil && want&execute.Leaks == 0 {
		// Finding where it hangs would take several runs, for nothing.
		r, err := w.examiner.Alone(c, execute.Options{Want: want, Timeout: w.Timeout})
		if err != nil || r.Outcome != execute.Crashed {
			return r, err
		}
		return r, w.record(c, r, w.examiner.Explain(r))
	}
	r, faults, err := w.examiner.Examine(c, want)
	if err == nil && len(faults) > 0 && faults[0].Report.Kind == finding.Hang && !w.bugs.has(faults[0]) {
		again, err := w.examiner.Alone(c, execute.Options{Want: want & execute.AllFeatures, Timeout: w.Timeout})
		if err != nil || !again.Outcome.Failed() {
			return again, err
		}
	}
	if err != nil {
		return r, err
	}
	return r, w.record(c, r, faults)
}
