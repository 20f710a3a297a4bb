// Package capture follows processes, and turns what their probes and shared memory tell into one stream of events.
package capture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/memward/memward/internal/watch/event"
	"github.com/memward/memward/internal/watch/preload"
	"github.com/memward/memward/internal/watch/probes"
	"github.com/memward/memward/internal/watch/process"
	"github.com/memward/memward/internal/watch/stacks"
)

// The ways in.
const (
	ByProbes       = "eBPF"
	BySharedMemory = "shared memory"
	ByTraps        = "uprobes on the allocator"
)

// Options says what to follow, and how.
type Options struct {
	// PIDs and the members of the directory Cgroup are attached to. With neither, Launched lists the processes.
	PIDs     []process.ID
	Cgroup   string
	Launched func() []process.ID

	Epoch time.Duration
	// Interval is the mean of bytes between samples, or 0 to follow the allocation rate.
	Interval uint64
	// Limit stands in for the cgroup's, and applies to each process's resident memory.
	Limit uint64
	// Traps are removed after TrapFor, or when they take more than MaxOverhead of the time.
	TrapFor     time.Duration
	MaxOverhead float64
	WithoutBPF  bool
	Say, Warn   func(string)
}

// Capture is for one goroutine, but for Post and Borrow.
type Capture struct {
	Options
	// kernel is nil if there is a reason noKernel.
	kernel    *probes.Kernel
	noKernel  error
	counts    probes.Counts
	catalogue *stacks.Catalogue
	cgroups   process.Cgroups
	// runtimes has the probes that serve all processes.
	runtimes map[*stacks.Module]probes.Links
	traps    traps
	// closing counts the probes that are being removed.
	closing sync.WaitGroup

	batch        []event.Event
	epochs       int
	discoveredAt time.Time
	// samples counts those since the start, or since a process was first found that cannot be seen. blind says why not.
	samples uint64
	blind   error
	// said has the reasons that the result is partial, and pending those that wait for the watch to begin.
	said, pending []string
	hasSaidWay    bool
	// retired are closed once nothing is draining them.
	retired []*preload.Segment

	mutex     sync.Mutex
	processes map[process.ID]*tracked
	segments  map[segmentKey]*segment
	posted    []event.Event
}

// Open loads the eBPF programs, if it can.
func Open(o Options) *Capture {
	c := &Capture{Options: o, catalogue: stacks.NewCatalogue(), cgroups: process.MountedCgroups(),
		runtimes: map[*stacks.Module]probes.Links{}, processes: map[process.ID]*tracked{}, segments: map[segmentKey]*segment{}}
	if c.noKernel = errors.New("eBPF is turned off"); !o.WithoutBPF {
		c.kernel, c.noKernel = probes.Load()
	}
	return c
}

// Launch calls start with the variables for a command that preloads a runtime. All that it forks is followed from its first instruction.
func (c *Capture) Launch(runtime string, start func(variable string) error) (way string, err error) {
	file, err := os.Open(runtime)
	if err != nil {
		return "", err
	}
	module, err := c.catalogue.Add(file)
	if err != nil {
		return "", err
	}
	if c.kernel != nil {
		if c.runtimes[module], c.noKernel = c.kernel.AttachProbes(module, 0); c.noKernel != nil {
			c.kernel.Close()
			c.kernel = nil
		}
	}
	shared, err := preload.Create()
	if err != nil {
		return "", err
	}
	c.segments[segmentKey{process.Self().Namespace("ipc"), shared.ID}] = &segment{Segment: shared, isOwn: true}
	c.pace()
	if c.kernel == nil {
		c.listen(shared)
		return BySharedMemory, start(shared.Variable())
	}
	c.kernel.Watch(process.Self())
	defer c.kernel.Unwatch(process.Self())
	return ByProbes, start(shared.Variable())
}

// Attach finds the processes that run already. It fails if none of them can be seen.
func (c *Capture) Attach() (way string, err error) {
	for _, id := range c.PIDs {
		if c.track(id) == nil {
			return "", fmt.Errorf("there is no process %d\n  In a container, memward has to share its pid namespace, or be outside it", id)
		}
	}
	c.discover()
	var ways []string
	for _, known := range []string{ByProbes, BySharedMemory, ByTraps} {
		if slices.ContainsFunc(c.sorted(), func(p *tracked) bool { return p.way == known }) {
			ways = append(ways, known)
		}
	}
	way = strings.Join(ways, " and ")
	if way == "" && (c.blind != nil || len(c.processes) > 0) {
		return "", cmp.Or(c.blind, errors.New("no process can be watched"))
	}
	if way == "" && c.kernel == nil {
		return BySharedMemory, nil
	}
	return cmp.Or(way, ByProbes), nil
}

// Post adds an event to the stream, after all that has happened in the processes so far.
func (c *Capture) Post(e event.Event) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.posted = append(c.posted, e)
}

// Run sends batches of events until the context ends, or there is nothing left to watch. It fails if it has seen no allocation.
func (c *Capture) Run(ctx context.Context, out chan<- []event.Event) error {
	const pollsInEpoch, longestPoll = 10, 50 * time.Millisecond
	began, poll := time.Now(), min(c.Epoch/pollsInEpoch, longestPoll)
	for isLast := false; !isLast; c.batch = nil {
		isLast = ctx.Err() != nil || c.isOver()
		c.mutex.Lock()
		posted := c.posted
		c.posted = nil
		c.mutex.Unlock()
		c.drain(time.Now().Add(poll))
		c.batch = append(c.batch, posted...)
		c.mindTraps()
		if due := int(time.Since(began) / c.Epoch); due > c.epochs {
			c.discover()
			c.measure()
			c.pace()
			// A watcher that was stopped for long does not make up for all of it.
			const mostLate = 4096
			for c.epochs = max(c.epochs, due-mostLate); c.epochs < due; c.epochs++ {
				c.emit(event.Event{Kind: event.Ticked})
			}
		}
		for _, why := range c.pending {
			c.curtail(why)
		}
		for _, s := range c.retired {
			s.Close()
		}
		c.pending, c.retired = nil, nil
		out <- c.batch
	}
	// Nothing minds their cost from here on.
	for _, p := range c.processes {
		c.unequip(p)
	}
	if c.samples == 0 {
		if c.Cgroup != "" && len(c.processes) == 0 {
			return cmp.Or(c.blind, errors.New("saw no allocations, and the cgroup has no processes\n  Start the service, or name another cgroup"))
		}
		return cmp.Or(c.blind, errors.New("saw no allocations, and so can say nothing of leaks\n  Watch it while it has work to do"))
	}
	return nil
}

func (c *Capture) isOver() bool {
	for _, p := range c.processes {
		if p.way != "" {
			return false
		}
	}
	// A cgroup may be empty while its service restarts.
	return c.Launched == nil && (c.Cgroup == "" || c.traps.isSpent)
}

func (c *Capture) emit(e event.Event) { c.batch = append(c.batch, e) }

func (c *Capture) drain(deadline time.Time) {
	var lost event.Detail
	if c.kernel == nil {
		time.Sleep(time.Until(deadline))
	} else {
		c.kernel.Drain(deadline, func(e preload.Event, stack preload.Stack) { c.take(c.track(process.ID(e.Process.PID)), e, stack) })
		counts := c.kernel.Counts()
		lost.Samples, lost.Frees, c.counts = counts.LostSamples-c.counts.LostSamples, counts.LostFrees-c.counts.LostFrees, counts
	}
	for _, s := range c.openSegments() {
		samples, frees := s.Drain(func(e preload.Event, stack preload.Stack) { c.take(c.identified(e.Process), e, stack) })
		lost.Samples, lost.Frees = lost.Samples+samples, lost.Frees+frees
	}
	if lost.Samples+lost.Frees > 0 {
		c.emit(event.Event{Kind: event.Lost, Detail: &lost})
	}
}

// take passes over the events of a process that is gone already.
func (c *Capture) take(p *tracked, e preload.Event, copied preload.Stack) {
	if e.Kind == preload.Allocated {
		c.samples++
	}
	switch {
	case p == nil:
	case e.Kind == preload.Freed:
		c.emit(event.Event{Kind: event.Freed, Process: uint64(p.id), Address: e.Address})
	case e.Kind == preload.Leaked:
		c.emit(event.Event{Kind: event.Leaked, Process: uint64(p.id), Address: e.Address})
	case e.Kind == preload.Allocated:
		stack, isWhole := c.catalogue.Unwind(p.code, copied)
		if !isWhole && p.mayReread(c.Epoch) && c.refresh(p, true) {
			stack, _ = c.catalogue.Unwind(p.code, copied)
		}
		c.emit(event.Event{Kind: event.Allocated, Process: uint64(p.id), Address: e.Address, Size: e.Size, Weight: max(e.Weight, e.Size), Stack: stack})
	}
}

func (c *Capture) measure() {
	const every = 2
	for _, p := range c.sorted() {
		if p.way != "" && c.epochs%every == 0 {
			memory := process.Memory{Used: p.Resident, Limit: c.Limit}
			if c.Limit == 0 {
				memory = c.cgroups.Memory(p.id)
			}
			c.emit(event.Event{Kind: event.Measured, Process: uint64(p.id), Detail: &event.Detail{Used: memory.Used, Limit: memory.Limit}})
		}
	}
}

// samplesInEpoch is what each process aims at. Many share a budget, which bounds the watcher's own work.
func (c *Capture) samplesInEpoch() uint64 {
	const most, fewest, budget = 200, 25, 2000
	return uint64(min(most, max(fewest, budget/max(1, len(c.processes)))))
}

func (c *Capture) pace() {
	for _, s := range c.openSegments() {
		s.Pace(max(1, uint64(float64(c.samplesInEpoch())/c.Epoch.Seconds())), c.Interval)
	}
	c.paceTraps()
}

// Detach leaves the processes as they were.
func (c *Capture) Detach() {
	for _, p := range c.processes {
		c.unequip(p)
	}
	for _, links := range c.runtimes {
		c.closing.Go(links.Close)
	}
	for _, s := range c.openSegments() {
		s.Close()
	}
	if c.kernel != nil {
		c.closing.Go(c.kernel.Close)
	}
	c.closing.Wait()
}

// Close comes after Detach, and after the last look-up of a stack's lines.
func (c *Capture) Close() { c.catalogue.Close() }
