package capture

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/memward/memward/internal/watch/event"
	"github.com/memward/memward/internal/watch/preload"
	"github.com/memward/memward/internal/watch/probes"
	"github.com/memward/memward/internal/watch/process"
	"github.com/memward/memward/internal/watch/stacks"
)

const (
	mostProcesses = 4096
	// settling is how long a new process has to load its libraries, or to exec, before it counts as unprepared.
	settling = time.Second
	// rereadEvery is how many epochs may pass before a library with probes is noticed.
	rereadEvery = 5
)

// tracked is a process between two execs.
type tracked struct {
	id process.ID
	process.State
	identity      preload.Identity
	code          stacks.Code
	since, readAt time.Time
	rereads       int

	// way is empty while it cannot be seen. isGivenUp says that the user has been told.
	way         string
	isGivenUp   bool
	links       map[*stacks.Module]probes.Links
	traps       probes.Links
	segment     *segment
	isSanitized bool
}

// mayReread bounds the cost of code that is in no module, such as a JIT's.
func (p *tracked) mayReread(epoch time.Duration) bool {
	const atOnce = 16
	p.rereads++
	return p.rereads <= atOnce || time.Since(p.readAt) > epoch/2
}

func (c *Capture) sorted() []*tracked {
	return slices.SortedFunc(maps.Values(c.processes), func(a, b *tracked) int { return cmp.Compare(a.id, b.id) })
}

// track gives nil for a process that is gone.
func (c *Capture) track(id process.ID) *tracked {
	if p := c.processes[id]; p != nil || id == process.Self() {
		return p
	}
	state, err := id.State()
	if err != nil || state.HasExited {
		return nil
	}
	if len(c.processes) >= mostProcesses {
		c.curtail(fmt.Sprintf("there are more than %d processes, and the rest are not watched", mostProcesses))
		return nil
	}
	p := &tracked{id: id}
	c.mutex.Lock()
	c.processes[id] = p
	c.mutex.Unlock()
	if c.kernel != nil {
		c.kernel.Watch(id)
	}
	c.start(p, state)
	c.readCode(p)
	return p
}

func (c *Capture) start(p *tracked, state process.State) {
	c.mutex.Lock()
	*p = tracked{id: p.id, State: state, identity: preload.Identity{PID: p.id.OwnPID(), Namespace: p.id.Namespace("pid")}, since: time.Now(), links: map[*stacks.Module]probes.Links{}}
	c.mutex.Unlock()
	c.emit(event.Event{Kind: event.Started, Process: uint64(p.id), Detail: &event.Detail{Text: state.Name}})
}

func (c *Capture) end(p *tracked) {
	c.unequip(p)
	c.emit(event.Event{Kind: event.Ended, Process: uint64(p.id)})
}

// refresh notices an exit or an exec, and reports whether the process lives.
func (c *Capture) refresh(p *tracked, readsCode bool) bool {
	state, err := p.id.State()
	if err != nil || state.HasExited || state.Born != p.Born {
		c.end(p)
		c.mutex.Lock()
		defer c.mutex.Unlock()
		delete(c.processes, p.id)
		return false
	}
	if state.Image != p.Image {
		c.end(p)
		c.start(p, state)
	}
	if p.State = state; readsCode || p.readAt.IsZero() {
		c.readCode(p)
	}
	return true
}

func (c *Capture) readCode(p *tracked) {
	p.readAt = time.Now()
	mappings, err := p.id.Mappings()
	if errors.Is(err, fs.ErrPermission) && p.way == "" {
		c.giveUp(p, errors.New("its memory may not be read\n  Run memward as its user, or with CAP_SYS_PTRACE"))
	} else if err == nil && len(mappings) > 0 {
		if p.code = c.catalogue.Read(p.id, mappings); c.catalogue.IsFull() {
			c.curtail("there are too many programs and libraries, and the latest are not unwound")
		}
		c.equip(p, mappings)
	}
}

// discover follows forks and exits.
func (c *Capture) discover() {
	c.discoveredAt = time.Now()
	var waiting []process.ID
	for _, p := range c.sorted() {
		if c.refresh(p, p.way == "" && !p.isGivenUp || time.Since(p.readAt) > rereadEvery*c.Epoch) {
			waiting = append(waiting, p.id)
		}
	}
	switch {
	case c.Launched != nil:
		waiting = append(waiting, c.Launched()...)
	case c.Cgroup != "":
		waiting = append(waiting, process.Members(c.Cgroup)...)
	}
	if c.kernel != nil {
		waiting = append(waiting, c.kernel.Watched()...)
	}
	for seen := map[process.ID]bool{}; len(waiting) > 0; waiting = waiting[1:] {
		// The kernel tells of forks, but not of those from before the watch.
		if id := waiting[0]; !seen[id] {
			isNew := c.processes[id] == nil || c.epochs == 0
			if seen[id] = true; c.track(id) != nil && (isNew || c.kernel == nil) {
				waiting = append(waiting, id.Children()...)
			}
		}
	}
	c.closeUnusedSegments()
	var inUse []stacks.Code
	for _, p := range c.processes {
		inUse = append(inUse, p.code)
	}
	c.catalogue.Trim(inUse)
}

// identified gives the process that has written to a segment, or nil.
func (c *Capture) identified(writer preload.Identity) *tracked {
	is := func(p *tracked) bool {
		return p != nil && p.identity.PID == writer.PID && (p.identity.Namespace == writer.Namespace || p.identity.Namespace == 0 || writer.Namespace == 0)
	}
	if p := c.processes[process.ID(writer.PID)]; is(p) {
		return p
	}
	for {
		for _, p := range c.processes {
			if is(p) {
				return p
			}
		}
		const patience = 50 * time.Millisecond
		if time.Since(c.discoveredAt) < patience {
			return nil
		}
		c.discover()
		c.discoveredAt = time.Now()
	}
}
