package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/memward/memward/internal/baseline"
	"github.com/memward/memward/internal/build"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/fuzz"
	"github.com/memward/memward/internal/fuzz/direct"
	"github.com/memward/memward/internal/fuzz/folder"
	"github.com/memward/memward/internal/mirror"
	"github.com/memward/memward/internal/settings"
	"github.com/memward/memward/internal/workspace"
)

// Loop is the whole job: from source to proven bugs.
//
//	build ─┬─ scan ─────────┐ heading
//	       └─ tests ─ fuzz ─┴────────── root causes ─ generated calls
//
// The job's Command is run in a copy of the tree. Without one, targets and tests run as the user has built them.
type Loop struct {
	Job
	Targets []settings.Target
	// Test is a shell command, or empty.
	Test string
	// Campaign has what all targets share. Its Time is for all together, and counts from the end of the scan.
	Campaign   fuzz.Campaign
	Undirected bool
	Witness    Witness
}

// Witness hears what a check does, from any goroutine.
type Witness interface {
	Began(what string)
	Ended(what string)
	Fuzzing(target string, s folder.Stats)
	// Confirmed is given an input's path, or another way in which the bug was shown.
	Confirmed(f finding.Finding, by string)
}

// loop is a Loop in progress.
type loop struct {
	Loop
	// copy is nil without a build.
	copy  *mirror.Mirror
	paths mirror.Paths
	built mirror.Build
	// scanned is set before heading is known, and is nil if the scan failed.
	scanned *scanned
	heading fuzz.Heading

	mutex  sync.Mutex
	stages []finding.Stage
	// misuse is a NothingRanError, after which finding nothing means nothing.
	misuse error
	// workloads are the tests and campaigns that have run, and reached the places that the latter got to.
	workloads []*verdict
	reached   []finding.Location
}

// Run does each stage that it can, and stores what each finds as it is found. The report has all that is stored, the
// confirmed findings first. It comes with the error too, unless its Schema is 0.
func (job Loop) Run(ctx context.Context) (report finding.Report, err error) {
	l := &loop{Loop: job}
	l.Settings = warnedOfBaseline(l.Settings, l.Observer)
	_, err = baseline.Read(l.Settings.Baseline)
	if err = cmp.Or(err, spareInputs(l.Destination, l.Settings, l.Files)); err != nil {
		return report, err
	}
	var record *build.Record
	if l.Command != "" {
		if l.copy, err = mirror.Open(l.Settings.Root, l.Settings.Workspace); err != nil {
			return report, err
		}
		defer l.copy.Close()
		if record, err = l.build(ctx); record == nil || ctx.Err() != nil {
			return report, cmp.Or(ctx.Err(), err)
		}
	}
	known := make(chan struct{})
	l.heading.Known = known
	var route *direct.Map
	scan := func() {
		defer close(known)
		if l.scan(ctx, record); l.scanned != nil && l.Targets != nil {
			if route = l.scanned.route().AlsoAt(l.paths.Own); !l.Undirected {
				l.heading.Map = route
			}
		}
	}
	if l.Remote == nil {
		go scan()
	}
	l.test(ctx)
	targets := l.prepareTargets(ctx)
	if targets != nil && l.Campaign.Time > 0 {
		l.Witness.Began(fmt.Sprintf("fuzzing will stop %v after the scan has ended", l.Campaign.Time))
	}
	if l.Remote == nil {
		l.fuzzHere(ctx, targets)
	} else {
		// Other machines are given all of the job at once, as its scan starts.
		l.assign(targets)
		go scan()
		l.fuzzSideBySide(ctx, targets, l.Remote.Fuzz)
	}
	<-known
	l.conclude(ctx)
	pursuits := l.pursue(ctx, route)
	return l.finish(ctx, pursuits)
}

// during runs a stage, and takes note of how it went.
func (l *loop) during(ctx context.Context, name string, work func() error) {
	began := time.Now()
	err := work()
	stage := finding.Stage{Name: name, Seconds: time.Since(began).Round(time.Millisecond).Seconds()}
	switch {
	case ctx.Err() != nil:
		stage.Fault = "it was interrupted"
	case err != nil:
		stage.Fault = causeOf(err)
		l.Observer.Warn(name + ": " + err.Error())
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.stages = append(l.stages, stage); errors.As(err, new(NothingRanError)) && ctx.Err() == nil {
		l.misuse = cmp.Or(l.misuse, fmt.Errorf("nothing was found, but a stage could not run: %s: %s", name, stage.Fault))
	}
}

// NothingRanError is the fault of a stage that the user has asked for, and that has not run the program at all.
type NothingRanError struct{ Cause error }

func (e NothingRanError) Error() string { return e.Cause.Error() }

func (l *loop) scan(ctx context.Context, record *build.Record) {
	l.during(ctx, "scan", func() (err error) {
		job, began := l.Job, time.Now()
		if job.Command = ""; l.Targets != nil {
			job.Observer = unhurried{job.Observer}
		}
		r := &run{Job: job, sources: newSources(nil), recorded: record, wantsCalls: true, isCold: l.Fresh, origin: l.rerunIn("")}
		r.sources.mirrored = l.paths
		if l.scanned, err = r.scanAndStore(ctx); err == nil {
			report := l.scanned.without(r.accepted)
			l.Witness.Ended(fmt.Sprintf("scanned in %v: %d suspected", since(began), len(report.Findings)))
		}
		return err
	})
}

func (l *loop) hasScanEnded() bool {
	select {
	case <-l.heading.Known:
		return true
	default:
		return false
	}
}

func since(began time.Time) time.Duration { return time.Since(began).Round(100 * time.Millisecond) }

// unhurried shows no progress, which would be drawn over the fuzzer's.
type unhurried struct{ Observer }

func (unhurried) Progress(string, int, int) {}

func (s *scanned) route() *direct.Map {
	return direct.New(s.program, s.result.Flow, s.Report.Findings, s.result.Verdicts)
}

// newVerdict is for one of the workloads.
func (l *loop) newVerdict(args []string) (*verdict, error) {
	v, err := Execution{Settings: l.Settings, Dir: l.Dir, Args: args, Observer: l.Observer}.newVerdict()
	if err == nil {
		v.files.mirrored = l.paths
	}
	return v, err
}

// conclude stores the workloads once more: with the scan's ids, their proofs, and their root causes.
func (l *loop) conclude(ctx context.Context) {
	if !slices.ContainsFunc(l.workloads, func(v *verdict) bool { return len(v.latest.Sightings) > 0 }) {
		return
	}
	causes := newCauses(l.Settings.Root, l.scanned)
	for _, v := range l.workloads {
		causes.addTo(ctx, v)
		v.keepsProofs = true
		if _, err := v.conclude(ctx, v.isWhole); err != nil {
			l.Observer.Warn(err.Error())
		}
	}
}

// pursue tries a generated call on each finding that is still suspected, and tells by id what has been tried in vain.
func (l *loop) pursue(ctx context.Context, route *direct.Map) map[string]finding.Pursuit {
	if l.scanned == nil {
		return nil
	}
	pursuits := map[string]finding.Pursuit{}
	var progress []finding.Pursuit
	if l.reached != nil {
		progress = route.Pursuits(l.reached)
	}
	for i, f := range l.scanned.Report.Findings {
		if pursuits[f.ID] = (finding.Pursuit{Fuzzer: finding.NotFuzzed}); progress != nil {
			pursuits[f.ID] = progress[i]
		}
	}
	latest, err := Latest(context.WithoutCancel(ctx), l.Settings, l.Observer, "")
	open := slices.DeleteFunc(latest.Findings, func(f finding.Finding) bool {
		_, isScanned := pursuits[f.ID]
		// A generated call is made again, since what it calls may have been mended.
		return !isScanned || slices.ContainsFunc(f.Evidence, func(e finding.Evidence) bool {
			return e.Command != "" && e.Tool != callTool && !e.Flaky && e.Growth == nil
		})
	})
	if len(open) == 0 || ctx.Err() != nil {
		return pursuits
	}
	l.during(ctx, "generated calls", func() error {
		if err != nil {
			return err
		}
		l.Witness.Began(fmt.Sprintf("generating calls for the %d that no run has shown", len(open)))
		obstacles, err := l.scanned.callAll(ctx, Execution{Settings: l.Settings, Dir: l.Dir, Observer: l.Observer}, open, l.Witness.Confirmed)
		for id, obstacle := range obstacles {
			pursuit := pursuits[id]
			pursuit.Call = obstacle
			pursuits[id] = pursuit
		}
		return err
	})
	return pursuits
}

func (l *loop) finish(ctx context.Context, pursuits map[string]finding.Pursuit) (report finding.Report, err error) {
	interruption, ctx := ctx.Err(), context.WithoutCancel(ctx)
	if l.scanned == nil && l.workloads == nil {
		return report, cmp.Or(interruption, errors.New("no stage could be done\n  Mend what the warnings say. To check the tools, run: memward doctor"))
	}
	if l.scanned != nil {
		err = withWorkspace(ctx, l.Settings, l.Observer.Warn, func(w *workspace.Workspace) error {
			return updateScan(ctx, w, func(o *outcome) {
				o.Report.Stats.Stages = l.stages
				o.notePursuits(func(f finding.Finding) (finding.Pursuit, bool) { return pursuits[f.ID], pursuits[f.ID].Fuzzer != "" })
			})
		})
	}
	report, failure := Latest(ctx, l.Settings, l.Observer, l.Destination)
	if errors.Is(failure, errNothingStored) {
		report, failure = emptyOutcome().Report, nil
	}
	if report.Stats.Stages = l.stages; len(report.Findings) == 0 {
		failure = cmp.Or(failure, l.misuse)
		if l.scanned == nil {
			failure = cmp.Or(failure, interruption)
		}
	}
	return provenFirst(report), cmp.Or(err, failure)
}

// provenFirst orders the findings of a check by status, and then by severity.
func provenFirst(r finding.Report) finding.Report {
	statuses := []finding.Status{finding.Confirmed, finding.Predicted, finding.Suspected}
	slices.SortStableFunc(r.Findings, func(a, b finding.Finding) int {
		return cmp.Or(slices.Index(statuses, a.Status)-slices.Index(statuses, b.Status),
			slices.Index(finding.Severities(), a.Severity)-slices.Index(finding.Severities(), b.Severity))
	})
	return r
}
