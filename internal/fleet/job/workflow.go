package job

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/memward/memward/internal/scan"
)

// The names by which Temporal knows things.
const (
	Workflow = "memward-job"

	PlanActivity, AnalyseActivity, AimActivity = "plan", "analyse", "aim"
	FuzzActivity, TriageActivity               = "fuzz", "triage"

	// StartedSignal has the number of a round that a worker has taken.
	StartedSignal = "started"
	// FoundSignal has the number of a target of which a round has stored a new crash.
	FoundSignal = "found"
	// ProgressMemo holds a Progress, which can be read while no worker is there to answer a query.
	ProgressMemo = "progress"
)

// FuzzQueue is that of rounds. They are long, and summaries and triage must not wait behind them.
func FuzzQueue(queue string) string { return queue + "-fuzz" }

// Order starts the workflow, and carries it on when its history has grown long.
type Order struct {
	// Spec is the key of the job's description.
	Spec       string        `json:"spec"`
	Time       time.Duration `json:"time_ns"`
	Undirected bool          `json:"undirected,omitempty"`
	Progress   Progress      `json:"progress"`
	// Heading is the key of the map that steers the fuzzers.
	Heading string `json:"heading,omitempty"`
}

// Progress is how a job stands.
type Progress struct {
	Project string `json:"project"`
	// Of the Batches, Analysed have ended.
	Batches   int    `json:"batches"`
	Analysed  int    `json:"analysed"`
	IsScanned bool   `json:"scanned"`
	ScanFault string `json:"scan_fault,omitempty"`
	// Began and Ends are those of the fuzzing.
	Began   time.Time `json:"began,omitzero"`
	Ends    time.Time `json:"ends,omitzero"`
	Rounds  int       `json:"rounds"`
	Running int       `json:"running"`
	Targets []Tally   `json:"targets,omitempty"`
}

// Tally is what the rounds on a target have come to.
type Tally struct {
	Name       string `json:"name"`
	Executions int64  `json:"executions"`
	// Edges, EdgesReached and Entries are those of the best round.
	Edges        int `json:"edges"`
	EdgesReached int `json:"edges_reached"`
	Entries      int `json:"entries"`
	// Of the Bugs, Triaged have been through triage.
	Bugs    int `json:"bugs"`
	Triaged int `json:"triaged"`
	// Fault is why the target cannot be fuzzed, and Trouble why the latest round that failed did so.
	Fault   string `json:"fault,omitempty"`
	Trouble string `json:"trouble,omitempty"`
}

// Add takes in a round, whether or not it has ended.
func (t *Tally) Add(round Tally) {
	t.Executions += round.Executions
	t.Edges, t.EdgesReached = max(t.Edges, round.Edges), max(t.EdgesReached, round.EdgesReached)
	t.Entries, t.Bugs, t.Fault = max(t.Entries, round.Entries), max(t.Bugs, round.Bugs), cmp.Or(t.Fault, round.Fault)
}

// Task is what an activity is given: keys and numbers, and never a file.
type Task struct {
	Spec string `json:"spec"`
	// Number is a batch's or a round's.
	Number  int           `json:"number"`
	Target  int           `json:"target"`
	Heading string        `json:"heading,omitempty"`
	Length  time.Duration `json:"length_ns,omitempty"`
	// Ends is by the server's clock.
	Ends time.Time `json:"ends,omitzero"`
}

const (
	// Heartbeat is how often a worker says that it lives, and silence how long it may fail to.
	Heartbeat, silence = time.Second, 12 * time.Second
	// mostAttempts keeps a task that kills its worker from going round the fleet for ever.
	mostAttempts = 10
)

func withLimit(ctx workflow.Context, limit time.Duration) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: limit, HeartbeatTimeout: silence, WaitForCancellation: true,
		RetryPolicy: &temporal.RetryPolicy{MaximumInterval: 10 * time.Second, MaximumAttempts: mostAttempts},
	})
}

// Run is the workflow. It needs no submitter once it has started.
func Run(ctx workflow.Context, o Order) (Progress, error) {
	if !o.Progress.IsScanned {
		o.scan(ctx)
	}
	if len(o.Progress.Targets) > 0 && o.Progress.Began.IsZero() && ctx.Err() == nil {
		// Without a heading, the fuzzers only explore.
		if !o.Undirected && o.Progress.ScanFault == "" {
			_ = workflow.ExecuteActivity(withLimit(ctx, 6*time.Hour), AimActivity, Task{Spec: o.Spec}).Get(ctx, &o.Heading)
		}
		o.Progress.Began = workflow.Now(ctx)
		o.Progress.Ends = o.Progress.Began.Add(o.Time)
	}
	if (&spell{Order: &o}).run(ctx); o.wantsRounds(ctx) {
		return o.Progress, workflow.NewContinueAsNewError(ctx, Workflow, o)
	}
	return o.Progress, ctx.Err()
}

func (o *Order) publish(ctx workflow.Context) {
	_ = workflow.UpsertMemo(ctx, map[string]any{ProgressMemo: o.Progress}) // it is plain data
}

// scan hands out each batch when those that it needs have ended. One that fails is left to the submitter.
func (o *Order) scan(ctx workflow.Context) {
	ctx = withLimit(ctx, 6*time.Hour)
	var batches []scan.Batch
	if err := workflow.ExecuteActivity(ctx, PlanActivity, Task{Spec: o.Spec}).Get(ctx, &batches); err != nil {
		o.Progress.ScanFault = causeOf(err)
	}
	o.Progress.Batches = len(batches)
	hasEnded, isOut, ends := make([]bool, len(batches)), make([]bool, len(batches)), workflow.NewSelector(ctx)
	out := 0
	for {
		for i, batch := range batches {
			if isOut[i] || o.Progress.ScanFault != "" || slices.ContainsFunc(batch.After, func(earlier int) bool { return !hasEnded[earlier] }) {
				continue
			}
			isOut[i], out = true, out+1
			ends.AddFuture(workflow.ExecuteActivity(ctx, AnalyseActivity, Task{Spec: o.Spec, Number: i}), func(f workflow.Future) {
				if err := f.Get(ctx, nil); err != nil {
					o.Progress.ScanFault = causeOf(err)
				}
				hasEnded[i], out = true, out-1
				o.Progress.Analysed++
			})
		}
		if o.Progress.IsScanned = out == 0; o.Progress.IsScanned || o.Progress.Analysed%8 == 0 {
			o.publish(ctx)
		}
		if out == 0 {
			return
		}
		ends.Select(ctx)
	}
}

// causeOf leaves out Temporal's own account of an activity.
func causeOf(err error) string {
	const longest = 2000
	if own, isOwn := errors.AsType[*temporal.ApplicationError](err); isOwn {
		return own.Message()[:min(len(own.Message()), longest)]
	} else if temporal.IsCanceledError(err) {
		return "the job was cancelled"
	}
	return err.Error()
}
