package train

import (
	"errors"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/memward/memward/internal/watch/sites"
)

// search changes one thing at a time, and keeps each change that helps. No window is so long that a verdict takes 30 epochs.
func (t *trainer) search(r *Result) (err error) {
	if len(r.Programs) < 2 {
		return errors.New("a search leaves out one program at a time, and there is only one\n  Put each program's traces in a directory of its own, or give --no-search")
	}
	changes := []func(*Choice){
		func(*Choice) {},
		func(c *Choice) { c.Window = 12 },
		func(c *Choice) { c.Window = 21 },
		func(c *Choice) { c.Drops = [2]uint64{2, 16} },
		func(c *Choice) { c.Drops = [2]uint64{16, math.MaxUint64} },
		func(c *Choice) { c.Mix = Pooled },
		func(c *Choice) { c.Mix = Halved },
	}
	best := -1.0
	for i, change := range changes {
		t.Progress("searching", i, len(changes))
		choice := r.Choice
		change(&choice)
		unseen, err := t.leaveOut(r.Programs, choice)
		if errors.Is(err, errOneSided) && i > 0 {
			continue
		} else if err != nil {
			return err
		}
		score := scoreOf(unseen)
		r.Trials = append(r.Trials, Trial{choice, score})
		// The verdicts are what users see. The model's own precision decides how often their memory is read.
		if merit := 3*score.Verdicts.F1() + score.Alone.F1(); merit > best {
			best, r.Choice, r.unseen = merit, choice, unseen
		}
	}
	r.LeftOut, err = t.compare(t.traces, r.unseen, r.Choice.Window)
	return err
}

// leaveOut judges each program by a model of the others.
func (t *trainer) leaveOut(programs []string, c Choice) ([]*judged, error) {
	if err := eachTrace(t.ctx, t.traces, func(_ int, t *trace) error { t.examplesFor(c.Window); return nil }); err != nil {
		return nil, err
	}
	models := make([]sites.Model, len(programs))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range programs {
		group.Go(func() error {
			e, err := t.examples(only(t.traces, func(t *trace) bool { return t.program != name }), c)
			if err == nil {
				_, models[i], err = t.fit(e, c.Window)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return t.evaluate(t.traces, func(name string) sites.Model { return models[slices.Index(programs, name)] })
}

// Course is a site's probability in each epoch, by a model that had not seen its program.
type Course struct {
	Leaks       bool
	Probability []float32
}

// Courses gives the leaking and the healthy sites of one trace of each program: that with the most of both.
func (r *Result) Courses() (traces []string, courses [][]Course) {
	byTrace, leaks, order := map[*trace][]Course{}, map[*trace]int{}, []*trace(nil)
	for _, s := range r.unseen {
		if s.truth != faint && s.course != nil {
			if byTrace[s.trace] == nil {
				order = append(order, s.trace)
			}
			byTrace[s.trace], leaks[s.trace] = append(byTrace[s.trace], Course{s.truth == leaking, s.course}), leaks[s.trace]+int(s.truth/leaking)
		}
	}
	for _, name := range programsOf(order) {
		chosen := slices.MaxFunc(only(order, func(t *trace) bool { return t.program == name }), func(a, b *trace) int {
			return leaks[a]*(len(byTrace[a])-leaks[a]) - leaks[b]*(len(byTrace[b])-leaks[b])
		})
		traces, courses = append(traces, chosen.path), append(courses, byTrace[chosen])
	}
	return traces, courses
}
