package fleet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/memward/memward/internal/fleet/job"
	"github.com/memward/memward/internal/fleet/store"
)

// StopTime is the most that a worker takes to store what it has found, when it is stopped. Kubernetes allows 30 s.
const StopTime = 25 * time.Second

// Worker takes the tasks of any job on its queue: one round of fuzzing, and one other task, at a time.
type Worker struct {
	Client client.Client
	Store  *store.Store
	Queue  string
	Jobs   int
	// Z3 is the solver's path, and Identity as in a job's description.
	Z3, Identity string
	Log          func(message string)

	dir string
	// analysis is that of the latest job, until idle drops it.
	analysing sync.Mutex
	analysis  *analysis
	idle      *time.Timer
	sites     sites
}

// Run works until the context ends. What it is doing then is handed back, after what it has found is stored.
func (w *Worker) Run(ctx context.Context) (err error) {
	if w.dir, err = os.MkdirTemp("", "memward-worker-"); err != nil {
		return fmt.Errorf("cannot make a temporary directory: %w\n  Set TMPDIR to a writable directory", err)
	}
	defer os.RemoveAll(w.dir)
	failed := make(chan error, 2)
	options := worker.Options{
		MaxConcurrentActivityExecutionSize: 1, MaxConcurrentActivityTaskPollers: 1, MaxHeartbeatThrottleInterval: 2 * job.Heartbeat,
		BackgroundActivityContext: ctx, WorkerStopTimeout: StopTime, OnFatalError: func(err error) { failed <- err },
		// The workflow shares its CPU with the analyser.
		DeadlockDetectionTimeout: 8 * time.Second,
	}
	brief := worker.New(w.Client, w.Queue, options)
	brief.RegisterWorkflowWithOptions(job.Run, workflow.RegisterOptions{Name: job.Workflow})
	register(w, brief, job.PlanActivity, holding(w, w.plan))
	register(w, brief, job.AnalyseActivity, holding(w, w.analyse))
	register(w, brief, job.AimActivity, holding(w, w.aim))
	register(w, brief, job.TriageActivity, w.triage)
	options.DisableWorkflowWorker = true
	long := worker.New(w.Client, job.FuzzQueue(w.Queue), options)
	register(w, long, job.FuzzActivity, w.fuzz)
	if err := errors.Join(brief.Start(), long.Start()); err != nil {
		return fmt.Errorf("cannot take work from Temporal: %w\n  Check --namespace", err)
	}
	w.Log(fmt.Sprintf("taking work from the queue %s (threads: %d)", w.Queue, w.Jobs))
	select {
	case <-ctx.Done():
	case err = <-failed:
	}
	var stopping sync.WaitGroup
	stopping.Go(brief.Stop)
	stopping.Go(long.Stop)
	stopping.Wait()
	return err
}

// task is a job.Task with what it names.
type task struct {
	job.Task
	id   string
	spec job.Spec
	// progress goes out with each heartbeat.
	progress *atomic.Pointer[job.Tally]
}

// register gives an activity its job's description, a heartbeat, and a line in the log.
func register[T any](w *Worker, on worker.Worker, name string, do func(context.Context, task) (T, error)) {
	var specs sync.Map
	on.RegisterActivityWithOptions(func(ctx context.Context, given job.Task) (result T, err error) {
		t, began := task{Task: given, id: activity.GetInfo(ctx).WorkflowExecution.ID, progress: &atomic.Pointer[job.Tally]{}}, time.Now()
		defer beat(context.WithoutCancel(ctx), t.progress)()
		read, written, requests := w.Store.Read.Load(), w.Store.Written.Load(), w.Store.Requests.Load()
		if known, isKnown := specs.Load(given.Spec); isKnown {
			t.spec = known.(job.Spec)
		} else if t.spec, err = w.describe(ctx, given.Spec); err == nil {
			specs.Clear()
			specs.Store(given.Spec, t.spec)
		}
		if err == nil {
			result, err = do(ctx, t)
		}
		if err == nil {
			w.Log(fmt.Sprintf("%s: %s %d took %v; %d requests read %d bytes and wrote %d", t.id, name, t.Number, time.Since(began).Round(time.Millisecond),
				w.Store.Requests.Load()-requests, w.Store.Read.Load()-read, w.Store.Written.Load()-written))
			return result, nil
		}
		if w.Log(fmt.Sprintf("%s: %s %d: %v", t.id, name, t.Number, err)); ctx.Err() != nil {
			return result, ctx.Err()
		}
		// What is hopeless here may work on another machine. The SDK does not log a benign error once more.
		return result, temporal.NewApplicationErrorWithOptions(err.Error(), "", temporal.ApplicationErrorOptions{Category: temporal.ApplicationErrorCategoryBenign,
			NonRetryable: errors.As(err, new(hopelessError)) && activity.GetInfo(ctx).Attempt >= hopefulAttempts})
	}, activity.RegisterOptions{Name: name})
}

// beat goes on after the task is cancelled, while its finds are being stored.
func beat(ctx context.Context, progress *atomic.Pointer[job.Tally]) (stop func()) {
	done := make(chan struct{})
	go func() {
		for ticks := time.Tick(job.Heartbeat); ; {
			select {
			case <-done:
				return
			case <-ticks:
				activity.RecordHeartbeat(ctx, progress.Load())
			}
		}
	}()
	return func() { close(done) }
}

// hopefulAttempts is how often a task is tried that fails for a reason which will not pass.
const hopefulAttempts = 3

type hopelessError struct{ error }

func hopeless(err error) error {
	if err == nil {
		return nil
	}
	return hopelessError{err}
}

func (w *Worker) describe(ctx context.Context, key string) (spec job.Spec, err error) {
	data, err := w.Store.Get(ctx, key)
	if store.IsLost(err) {
		return spec, hopeless(fmt.Errorf("a worker's --bucket is not the submitter's, or has lost a file: %w", err))
	} else if err != nil {
		return spec, err
	}
	if spec, err = job.Parse(data); err == nil && spec.Identity != w.Identity {
		err = fmt.Errorf("a worker has %s, and the submitter %s\n  Give all machines the same memward-fleet and Z3, or each kind its own --queue", w.Identity, spec.Identity)
	}
	return spec, hopeless(err)
}

// fetch fails for good if a file is lost.
func (w *Worker) fetch(ctx context.Context, keys []string, visit func(i int, data []byte) error) error {
	err := w.Store.GetAll(ctx, keys, nil, visit)
	if store.IsLost(err) {
		return hopeless(fmt.Errorf("%w\n  Submit the job again", err))
	}
	return err
}

func (w *Worker) warn(err error) { w.Log("warning: " + err.Error()) }
