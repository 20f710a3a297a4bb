package capture

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/memward/memward/internal/watch/event"
	"github.com/memward/memward/internal/watch/process"
	"github.com/memward/memward/internal/watch/stacks"
)

const preloadAdvice = "Start it with: memward watch -- COMMAND, or with LD_PRELOAD=$(memward watch runtime)"

// WhyNotPreloaded is nil if a program would hand its allocations to the preloaded runtime.
func WhyNotPreloaded(program *stacks.Module) error {
	switch {
	case program.IsStatic():
		return errors.New("it is linked statically, and so cannot load the runtime\n  If it has symbols, start it yourself and use: memward watch --pid")
	case program.HidesAllocations():
		return errors.New("it has a malloc of its own, which comes before the runtime's\n  Start it yourself and use: memward watch --pid")
	}
	return nil
}

// equip finds a way into a process, and keeps up with the libraries that it loads.
func (c *Capture) equip(p *tracked, mappings []process.Mapping) {
	modules := p.code.Modules()
	if len(modules) == 0 || p.isGivenUp {
		return
	}
	if p.traps != nil {
		if err := whyNoTraps(modules); err != nil {
			c.end(p)
			c.giveUp(p, err)
		}
		return
	}
	var hindrance error
	if at := slices.IndexFunc(modules, (*stacks.Module).IsProgram); at >= 0 {
		hindrance = WhyNotPreloaded(modules[at])
	}
	err := c.subscribe(p, modules, mappings, hindrance == nil)
	// What is there when the watch begins has had time.
	isSettled := time.Since(p.since) >= settling || c.Launched == nil && c.epochs == 0
	switch {
	case err != nil:
		c.giveUp(p, err)
	case p.way != "" || !isSettled:
	case c.Launched != nil:
		c.giveUp(p, cmp.Or(hindrance, errors.New("it has not loaded the runtime\n  What starts it has to keep LD_PRELOAD, which a set-uid program ignores")))
	default:
		if err := c.trap(p, modules); err != nil {
			c.giveUp(p, err)
		}
	}
}

// subscribe listens to a process that samples for itself.
func (c *Capture) subscribe(p *tracked, modules []*stacks.Module, mappings []process.Mapping, usesRuntime bool) (err error) {
	for _, m := range modules {
		switch {
		case len(m.Probes) == 0 || m.IsRuntime && !usesRuntime:
		case m.IsRuntime && c.kernel == nil:
			err = c.share(p, mappings)
		case c.kernel == nil:
			err = c.noKernel
		case m.IsRuntime:
			// The segment is then only for requests and the pace, and is not missed much.
			_ = c.share(p, mappings)
			if c.runtimes[m] == nil {
				c.runtimes[m], err = c.kernel.AttachProbes(m, 0)
			}
			p.way = ByProbes
		case p.links[m] == nil:
			p.links[m], err = c.kernel.AttachProbes(m, p.id)
			p.way = ByProbes
		}
		if err != nil {
			p.way = ""
			return err
		}
	}
	return nil
}

func (c *Capture) unequip(p *tracked) {
	for _, links := range p.links {
		c.closing.Go(links.Close)
	}
	c.closing.Go(p.traps.Close)
	clear(p.links)
	p.traps, p.way = nil, ""
}

func (c *Capture) giveUp(p *tracked, why error) {
	if state, err := p.id.State(); p.isGivenUp || err != nil || state.Image != p.Image {
		return
	}
	err := fmt.Errorf("cannot see the allocations of %s (process %d): %w", p.Name, p.id, why)
	if p.isGivenUp = true; c.blind == nil {
		c.blind, c.samples = err, 0
	}
	// As the watch begins, this may yet become its error.
	if c.epochs == 0 && c.Launched == nil {
		c.pending = append(c.pending, err.Error())
	} else {
		c.curtail(err.Error())
	}
}

// curtail makes the result partial. A service that keeps starting such processes is not told of each.
func (c *Capture) curtail(why string) {
	const mostSaid = 8
	if !slices.Contains(c.said, why) && len(c.said) < mostSaid {
		c.said = append(c.said, why)
		c.Warn(why)
		c.emit(event.Event{Kind: event.Curtailed, Detail: &event.Detail{Text: strings.SplitN(why, "\n", 2)[0]}})
	}
}
