package capture

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/memward/memward/internal/watch/stacks"
)

// traps is the account of the uprobes on unprepared processes' allocators.
type traps struct {
	// cost is the time of one.
	cost time.Duration
	// first is when the first was set, and last when the cost was last looked at.
	first, last     reading
	pacedAt         uint64
	elapsed, spent  time.Duration
	isSpent, isTold bool
}

type reading struct {
	time  time.Time
	traps uint64
	cpu   float64
}

func whyNoTraps(modules []*stacks.Module) error {
	for _, m := range modules {
		if why := m.WhyNoReturnProbes(); why != "" {
			return fmt.Errorf("%s, and a probe on malloc's return could crash it\n  %s", why, preloadAdvice)
		}
	}
	return nil
}

func (c *Capture) trap(p *tracked, modules []*stacks.Module) (err error) {
	if err := whyNoTraps(modules); err != nil {
		return err
	}
	switch {
	case c.kernel == nil:
		return fmt.Errorf("it has no probes of its own, and %w\n  %s", c.noKernel, preloadAdvice)
	case !slices.ContainsFunc(modules, func(m *stacks.Module) bool { return m.Allocators() != nil }):
		return errors.New("it has no symbol for malloc\n  Use a build that is linked dynamically, or not stripped")
	case c.traps.isSpent:
		p.isGivenUp = true
		return nil
	case c.traps.cost == 0:
		if c.traps.cost, err = c.kernel.MeasureTrap(); err != nil {
			return err
		}
		c.paceTraps()
		c.traps.first = reading{time: time.Now()}
	}
	if p.traps, err = c.kernel.AttachAllocator(modules, p.id); err == nil {
		if p.way, c.traps.last.cpu = ByTraps, c.traps.last.cpu+p.CPU; c.traps.last.time.IsZero() {
			c.traps.last = c.readTraps()
		}
		if stacks.HidesNew(modules) {
			c.pending = append(c.pending, p.Name+" has an operator new that does not call malloc, and a probe there could turn bad_alloc into an abort\n  "+preloadAdvice)
		}
	}
	return err
}

func (c *Capture) readTraps() reading {
	r := reading{time: time.Now(), traps: c.kernel.Counts().Traps}
	for _, p := range c.processes {
		if state, err := p.id.State(); p.traps != nil && err == nil {
			r.cpu += state.CPU
		}
	}
	return r
}

// mindTraps removes them all when they cost too much, or have had their time. The cost is a share of the elapsed time or,
// where several CPUs are busy, of theirs.
func (c *Capture) mindTraps() {
	const every = 500 * time.Millisecond
	t := &c.traps
	if t.cost == 0 || t.isSpent || time.Since(t.last.time) < every {
		return
	}
	now := c.readTraps()
	spent, elapsed := time.Duration(now.traps-t.last.traps)*t.cost, max(now.time.Sub(t.last.time), time.Duration((now.cpu-t.last.cpu)*float64(time.Second)))
	t.last, t.spent, t.elapsed = now, t.spent+spent, t.elapsed+elapsed
	switch share := min(1, float64(spent)/float64(elapsed)); {
	case share > c.MaxOverhead:
		c.curtail(fmt.Sprintf("detached, since the uprobes took %.1f%% of the time, and --max-overhead is %.3g%%\n  %s", 100*share, 100*c.MaxOverhead, preloadAdvice))
	case time.Since(t.first.time) > c.TrapFor:
		c.Say(fmt.Sprintf("the uprobes have had their %v. For longer, give --time", c.TrapFor))
	default:
		if !t.isTold && t.elapsed > 3*time.Second {
			t.isTold = true
			c.Say(fmt.Sprintf("the uprobes take %.1f%% of the time, at %.1f µs each", 100*c.Overhead(), t.cost.Seconds()*1e6))
		}
		return
	}
	t.isSpent = true
	// From here on frees go unseen, so the blocks are forgotten first.
	for _, p := range c.sorted() {
		if p.traps != nil {
			c.end(p)
			p.isGivenUp = true
		}
	}
}

// Overhead is the share of the time that traps have taken.
func (c *Capture) Overhead() float64 {
	return min(1, float64(c.traps.spent)/float64(max(c.traps.elapsed, 1)))
}

func (c *Capture) paceTraps() {
	const least = 1 << 10
	switch {
	case c.traps.cost == 0:
	case c.Interval != 0:
		c.kernel.SetInterval(c.Interval)
	case !c.traps.first.time.IsZero():
		c.kernel.SetInterval(max(least, (c.counts.Bytes-c.traps.pacedAt)/c.samplesInEpoch()))
		c.traps.pacedAt = c.counts.Bytes
	}
}
