package job

import (
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

const (
	// A round starts by running the corpus, so it must not be short. Inputs spread only between rounds, so it must not be long.
	leastRound, shortRound, longRound = time.Second / 2, 15 * time.Second, 2 * time.Minute
	// spare is how many rounds wait for a worker. Each that is taken is replaced, so the job grows to any fleet without
	// knowing its members, and two jobs share one.
	spare = 2
)

// spell is the fuzzing of one run of the workflow. It ends early when the server says that the history has grown long.
type spell struct {
	*Order
	events workflow.Selector
	// waiting has a way to withdraw each round that no worker has taken, and out counts all activities that have not ended.
	waiting map[int]workflow.CancelFunc
	out     int
	// For each target: whether triage is running, and whether it is due.
	isTriaging, wantsTriage []bool
	// failures counts, by target, the rounds in a row that have failed.
	failures map[int]int
}

// nextTarget takes the targets in turn, and is -1 if none can be fuzzed.
func (o *Order) nextTarget() int {
	var sound []int
	for i, t := range o.Progress.Targets {
		if t.Fault == "" {
			sound = append(sound, i)
		}
	}
	if sound == nil {
		return -1
	}
	return sound[o.Progress.Rounds%len(sound)]
}

func (o *Order) wantsRounds(ctx workflow.Context) bool {
	return ctx.Err() == nil && o.nextTarget() >= 0 && o.Progress.Ends.Sub(workflow.Now(ctx)) > leastRound
}

func (s *spell) run(ctx workflow.Context) {
	targets := len(s.Progress.Targets)
	s.events, s.waiting, s.isTriaging, s.wantsTriage = workflow.NewSelector(ctx), map[int]workflow.CancelFunc{}, make([]bool, targets), make([]bool, targets)
	s.failures = map[int]int{}
	s.events.AddReceive(workflow.GetSignalChannel(ctx, StartedSignal), func(signals workflow.ReceiveChannel, _ bool) {
		var round int
		if signals.Receive(ctx, &round); s.waiting[round] != nil {
			delete(s.waiting, round)
			s.Progress.Running++
		}
	})
	s.events.AddReceive(workflow.GetSignalChannel(ctx, FoundSignal), func(signals workflow.ReceiveChannel, _ bool) {
		var target int
		if signals.Receive(ctx, &target); target >= 0 && target < targets {
			s.wantsTriage[target] = true
		}
	})
	s.work(ctx)
	// A worker may have stored a crash, and died before it could say so.
	for i := range s.wantsTriage {
		s.wantsTriage[i] = true
	}
	s.work(ctx)
}

// work goes on until no more is to be started, and all has ended.
func (s *spell) work(ctx workflow.Context) {
	for {
		isLong := workflow.GetInfo(ctx).GetContinueAsNewSuggested()
		for len(s.waiting) < spare && s.wantsRounds(ctx) && !isLong {
			s.startRound(ctx)
		}
		for _, round := range workflow.DeterministicKeys(s.waiting) {
			if isLong {
				s.waiting[round]()
			}
		}
		for i := range s.wantsTriage {
			if s.wantsTriage[i] && !s.isTriaging[i] && ctx.Err() == nil {
				s.startTriage(ctx, i)
			}
		}
		if s.publish(ctx); s.out == 0 {
			return
		}
		s.events.Select(ctx)
	}
}

func (s *spell) startRound(ctx workflow.Context) {
	// Each target is to have a round, even with one worker.
	length := min(max(s.Time/8, shortRound), longRound, max(s.Time/time.Duration(len(s.Progress.Targets)+1), leastRound))
	task := Task{Spec: s.Spec, Number: s.Progress.Rounds, Target: s.nextTarget(), Heading: s.Heading, Length: length, Ends: s.Progress.Ends}
	ctx, withdraw := workflow.WithCancel(withLimit(ctx, length+time.Hour))
	ctx = workflow.WithScheduleToStartTimeout(workflow.WithTaskQueue(ctx, FuzzQueue(workflow.GetInfo(ctx).TaskQueueName)), task.Ends.Sub(workflow.Now(ctx)))
	s.waiting[task.Number], s.Progress.Rounds, s.out = withdraw, task.Number+1, s.out+1
	s.events.AddFuture(workflow.ExecuteActivity(ctx, FuzzActivity, task), func(f workflow.Future) {
		var round Tally
		err, tally := f.Get(ctx, &round), &s.Progress.Targets[task.Target]
		if s.out--; s.waiting[task.Number] == nil {
			s.Progress.Running--
		}
		delete(s.waiting, task.Number)
		if tally.Add(round); err == nil {
			s.failures[task.Target] = 0
		} else if errors.As(err, new(*temporal.ApplicationError)) || errors.As(err, new(*temporal.PanicError)) {
			// One bad worker must not end a target that others can fuzz.
			if s.failures[task.Target], tally.Trouble = s.failures[task.Target]+1, causeOf(err); s.failures[task.Target] >= spare+s.Progress.Running {
				tally.Fault = tally.Trouble
			}
		}
	})
}

func (s *spell) startTriage(ctx workflow.Context, target int) {
	s.isTriaging[target], s.wantsTriage[target], s.out = true, false, s.out+1
	s.events.AddFuture(workflow.ExecuteActivity(withLimit(ctx, time.Hour), TriageActivity, Task{Spec: s.Spec, Target: target}), func(f workflow.Future) {
		s.isTriaging[target], s.out = false, s.out-1
		// If it fails, the submitter takes the crashes as they were found.
		tally := &s.Progress.Targets[target]
		_ = f.Get(ctx, &tally.Triaged)
		tally.Bugs = max(tally.Bugs, tally.Triaged)
	})
}
