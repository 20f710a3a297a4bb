package watch

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/watch/alarm"
	"github.com/memward/memward/internal/watch/capture"
	"github.com/memward/memward/internal/watch/event"
	"github.com/memward/memward/internal/watch/preload"
	"github.com/memward/memward/internal/watch/process"
	"github.com/memward/memward/internal/watch/sites"
)

// responder does what follows a verdict, one at a time and apart from the judge.
type responder struct {
	*session
	capture   *capture.Capture
	stop      func()
	jobs      chan job
	confirmed chan event.Event
	// told has the ids of the findings that have raised an alarm. Several sites may be one leak.
	told []string
}

// job is a new verdict, which is the outcome's leak number at, and the heap at that moment.
type job struct {
	Outcome
	at   int
	heap []sites.Holding
}

// take is for the judge's goroutine.
func (r *responder) take(v *sites.Verdict) {
	r.profiles[v.Site] = filepath.Join(r.Dir, profileName(v.Site))
	r.jobs <- job{r.account(), slices.Index(r.judge.Verdicts, v), r.judge.Heap(v.Process)}
}

// run goes on after the context has ended, but then asks the process nothing.
func (r *responder) run(ctx context.Context) {
	confirmed := map[uint64]bool{}
	for j := range r.jobs {
		outcome := r.name(j.Outcome)
		for i := range outcome.Leaks {
			outcome.Leaks[i].IsConfirmed = confirmed[outcome.Leaks[i].Site]
		}
		leak := &outcome.Leaks[j.at]
		if err := r.saveProfile(leak.Profile, j.heap); err != nil {
			r.Warn(fmt.Sprintf("cannot save the heap profile: %v", err))
		}
		f, counts := r.Found(*leak, outcome)
		if leak.IsConfirmed = r.confirm(ctx, *leak); leak.IsConfirmed {
			confirmed[leak.Site] = true
			r.confirmed <- event.Event{Kind: event.Confirmed, Detail: &event.Detail{Site: leak.Site}}
			f, counts = r.Found(*leak, outcome)
		}
		if counts && !slices.Contains(r.told, f.ID) {
			r.told = append(r.told, f.ID)
			r.raise(ctx, f, *leak)
		}
		if counts && r.StopOnLeak {
			r.stop()
		}
	}
}

// confirm asks LeakSanitizer, if the program has it.
func (r *responder) confirm(ctx context.Context, leak Leak) bool {
	const patience = 30 * time.Second
	// The copy of the process writes to every block, and so takes as much memory again.
	id := process.ID(leak.Process)
	if state, err := id.State(); err != nil || leak.IsReferenced || process.MountedCgroups().Memory(id).Left() < 2*state.Resident {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var text string
	err := r.capture.Borrow(id, true, func(s *preload.Segment, who preload.Identity) (err error) {
		text, err = s.CheckLeaks(ctx, who)
		return err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		r.Warn("LeakSanitizer gave no answer, so the leak stays predicted")
	}
	reports, _ := crash.Read(strings.NewReader(text)) // a string is always readable
	return slices.ContainsFunc(reports, leak.isIn)
}

// isIn goes by the line that is blamed or, where LeakSanitizer has no symbolizer, by the innermost calls.
func (l Leak) isIn(report crash.Report) bool {
	blamed, matched := l.Finding(filepath.Clean).Location, 0
	innermost := l.Stack.Frames[:min(2, len(l.Stack.Frames))]
	for _, call := range report.Stack {
		if call.File != "" && call.Line == blamed.Line && (filepath.Clean(call.File) == blamed.File || strings.HasSuffix(blamed.File, "/"+filepath.Clean(call.File))) {
			return true
		}
		if slices.ContainsFunc(innermost, func(f event.Frame) bool { return f.Module.Path == call.Module && call.Offset-f.Offset <= 1 }) {
			matched++
		}
	}
	return matched >= len(innermost)
}

func (r *responder) raise(ctx context.Context, f finding.Finding, leak Leak) {
	growth := leak.Growth()
	notice := alarm.NewNotice(f, growth)
	if r.Signal != 0 {
		if err := r.signal(ctx, leak); err != nil {
			r.Warn(fmt.Sprintf("%s was not sent to process %d: %v", unix.SignalName(r.Signal), leak.Process, err))
		}
	}
	// The signal may have ended the service, and so the watch.
	ctx = context.WithoutCancel(ctx)
	if r.OnLeak != "" {
		if err := alarm.Run(ctx, r.OnLeak, notice, growth); err != nil {
			r.Warn(fmt.Sprintf("the command of --on-leak failed: %v", err))
		}
	}
	if r.Webhook != "" {
		if err := alarm.Post(ctx, r.Webhook, notice); err != nil {
			r.Warn(fmt.Sprintf("the webhook failed: %v", err))
		}
	}
}

func (r *responder) signal(ctx context.Context, leak Leak) error {
	const patience = 10 * time.Second
	if ctx.Err() != nil {
		return errors.New("the watch has ended")
	}
	id, path := process.ID(leak.Process), filepath.Join(r.Dir, snapshotName(leak.Site, leak.Process))
	if !alarm.Stops(r.Signal) {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		if r.capture.Borrow(id, false, func(s *preload.Segment, who preload.Identity) error { return s.ArmSignal(ctx, who, r.Signal, path) }) == nil {
			r.Say(fmt.Sprintf("process %d is to save its stack as %s", id, path))
		}
	}
	if state, err := id.State(); err != nil || state.Name != leak.Name {
		return errors.New("it has ended")
	}
	return alarm.Send(id, r.Signal)
}
