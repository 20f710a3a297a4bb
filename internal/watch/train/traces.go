package train

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/memward/memward/internal/watch/event"
	"github.com/memward/memward/internal/watch/sites"
)

const (
	// A site counts as leaking once it has lost so many samples, from so many epochs, over so long. With less it is
	// faint, as is one that loses blocks only at start-up: an alarm there is not false, and to miss it is no fault.
	fewestLost, fewestLostEpochs, shortestLeak = 10, 4, 20
	// A window is an example of a leak if so many of its samples have been lost by its end.
	fewestLostInWindow = 4
	// Frees that are dropped in the last epochs are of what the program kept until it exited.
	exitEpochs = 5
)

// trace is a labelled run.
type trace struct {
	event.Header
	// program is the name of its directory.
	path, program string
	events        []event.Event
	lost          map[siteID][]loss
	// examples are by the window's length.
	examples map[int]examples
}

type siteID struct{ process, key uint64 }

// loss has the epochs in which a sample was allocated and lost.
type loss struct{ born, lost int }

// eachTrace works on several at once.
func eachTrace(ctx context.Context, traces []*trace, job func(i int, t *trace) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, t := range traces {
		group.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return job(i, t)
		})
	}
	return group.Wait()
}

func readTraces(ctx context.Context, paths []string) (traces []*trace, err error) {
	for _, root := range paths {
		if info, err := os.Stat(root); err == nil && info.IsDir() {
			root += "/"
		}
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && (path == root || strings.EqualFold(filepath.Ext(path), ".trace")) {
				full, _ := filepath.Abs(path) // the current directory is known
				traces = append(traces, &trace{path: path, program: filepath.Base(filepath.Dir(full)), examples: map[int]examples{}})
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("cannot read the traces: %w", err)
		}
	}
	if traces == nil {
		return nil, errors.New("there is no .trace file there\n  Make some with: memward watch record -o traces/PROGRAM/NAME.trace --drop-frees 16 -- COMMAND")
	}
	return traces, eachTrace(ctx, traces, func(_ int, t *trace) error {
		if err := t.read(); err != nil {
			return fmt.Errorf("%s %w\n  Leave it out, or record it again", t.path, err)
		}
		t.label()
		return nil
	})
}

func (t *trace) read() error {
	file, err := os.Open(t.path)
	if err != nil {
		return fmt.Errorf("cannot be read: %w", errors.Unwrap(err))
	}
	defer file.Close()
	reader, err := event.NewReader(file)
	for err == nil {
		var e event.Event
		if e, err = reader.Next(); err == nil {
			t.events = append(t.events, e)
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	t.Header, t.events = reader.Header, slices.Clip(t.events)
	return nil
}

func (t *trace) label() {
	type sample struct {
		site uint64
		born int
	}
	live, epoch := map[[2]uint64]sample{}, 0
	t.lost = map[siteID][]loss{}
	for _, e := range t.events {
		switch key := [2]uint64{e.Process, e.Address}; e.Kind {
		case event.Ticked:
			epoch++
		case event.Allocated:
			live[key] = sample{e.Stack.Site, epoch}
		case event.Freed:
			delete(live, key)
		case event.Leaked:
			if s, isLive := live[key]; isLive {
				id, when := siteID{e.Process, s.site}, epoch
				if t.DropOneIn == 0 {
					when = s.born // LeakSanitizer does not tell
				}
				t.lost[id] = append(t.lost[id], loss{s.born, when})
			}
		}
	}
	for id, losses := range t.lost {
		if t.lost[id] = slices.DeleteFunc(losses, func(l loss) bool { return l.lost >= epoch-exitEpochs }); len(t.lost[id]) == 0 {
			delete(t.lost, id)
		}
	}
}

// truth is what a site really does, in any process.
type truth uint8

const (
	healthy truth = iota
	faint
	leaking
)

func (t *trace) truths() map[uint64]truth {
	truths := map[uint64]truth{}
	for id, losses := range t.lost {
		var epochs []int
		for _, l := range losses {
			epochs = append(epochs, l.born)
		}
		slices.Sort(epochs)
		epochs = slices.Compact(epochs)
		if truths[id.key] = max(truths[id.key], faint); len(losses) >= fewestLost && len(epochs) >= fewestLostEpochs && epochs[len(epochs)-1]-epochs[0] >= shortestLeak {
			truths[id.key] = leaking
		}
	}
	return truths
}

// judge gives the trace to a model, as a watch would.
func (t *trace) judge(m sites.Model, observe func(j *sites.Judge, s *sites.Site, scale int, f *sites.Features)) *sites.Judge {
	j := sites.NewJudge(m, t.Epoch)
	j.Observe = func(s *sites.Site, scale int, f *sites.Features) { observe(j, s, scale, f) }
	for _, e := range t.events {
		j.Apply(e)
	}
	return j
}

// examplesFor leaves out the windows of a leaking site that show too little of it.
func (t *trace) examplesFor(window int) examples {
	e, isKnown := t.examples[window]
	if isKnown {
		return e
	}
	t.judge(sites.Model{Window: window, Predict: func(*sites.Features) float64 { return 0 }}, func(j *sites.Judge, s *sites.Site, scale int, f *sites.Features) {
		losses, count := t.lost[siteID{s.Process.ID, s.Key}], 0
		for _, l := range losses {
			if l.born > j.Epochs-window*sites.EpochsInStep(scale) && l.lost <= j.Epochs {
				if count++; count == fewestLostInWindow {
					break
				}
			}
		}
		if len(losses) == 0 || count == fewestLostInWindow {
			e.features, e.labels = append(e.features, *f), append(e.labels, float32(min(count, 1)))
		}
	})
	t.examples[window] = e
	return e
}
