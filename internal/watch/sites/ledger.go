// Package sites keeps the account of each allocation site, and judges it.
//
// Events become live blocks, and counts for each epoch. A site has a window of those at several scales of time, so that
// one model finds a leak of seconds and one of hours. A site that the model suspects has its survivors looked for in the
// process's memory, and only that leads to a verdict. Nothing here reads a clock or a process: the same events give the
// same verdicts.
package sites

import (
	"cmp"
	"slices"

	"github.com/memward/memward/internal/watch/event"
)

// These bound the memory. A sample that does not fit is counted as lost.
const (
	mostBlocks     = 1 << 17
	mostSites      = 1 << 12
	mostSiteStacks = 8
)

// Scales is how many windows a site has. Each one's steps are four times as long as those of the one before.
const Scales = 5

// EpochsInStep gives the length of a scale's steps.
func EpochsInStep(scale int) int { return 1 << (2 * scale) }

// Process is a watched process, since its last exec.
type Process struct {
	ID   uint64
	Name string
	// Used and Limit are its memory's, or 0.
	Used, Limit uint64
	// rise is what Used gained at the last look.
	rise uint64

	// since is the epoch from which all its frees have been seen.
	since  int
	blocks map[uint64]block
	sites  []*Site
	byKey  map[uint64]*Site
}

type block struct {
	size, weight uint64
	site         *Site
	born         int32
	// stack is an index into the site's.
	stack          uint8
	isUnreferenced bool
}

// Site is the blocks of one process that have the same innermost calls.
type Site struct {
	Key     uint64
	Process *Process
	// LiveBytes is an estimate, from Samples.
	LiveBytes uint64
	Samples   int

	// stacks are the first that were seen. The first of all has only the calls that they share.
	stacks []*event.Stack
	// steps has each scale's window, as a ring.
	steps    []step
	activeAt int
	opinion
}

// Stack is the calls that make the site.
func (s *Site) Stack() *event.Stack { return s.stacks[0] }

// Totals counts what has been seen.
type Totals struct {
	Epochs, Processes               int
	Samples, LostSamples, LostFrees uint64
}

type ledger struct {
	Totals
	// window is the number of steps in each.
	window                int
	processes             []*Process
	blockCount, siteCount int
	// crowdedAt is one more than the epoch in which room for sites last ran out.
	crowdedAt int
	// lastEnded tells an exec from a new process.
	lastEnded uint64
}

func (l *ledger) find(id uint64) (at int, exists bool) {
	return slices.BinarySearchFunc(l.processes, id, func(p *Process, id uint64) int { return cmp.Compare(p.ID, id) })
}

func (l *ledger) process(id uint64) *Process {
	if at, exists := l.find(id); exists {
		return l.processes[at]
	}
	return nil
}

func (l *ledger) start(id uint64, name string) {
	l.end(id)
	at, _ := l.find(id)
	l.processes = slices.Insert(l.processes, at, &Process{ID: id, Name: name, since: l.Epochs, blocks: map[uint64]block{}, byKey: map[uint64]*Site{}})
	if id != l.lastEnded {
		l.Processes++
	}
}

func (l *ledger) end(id uint64) {
	if at, exists := l.find(id); exists {
		l.forget(l.processes[at])
		l.processes, l.lastEnded = slices.Delete(l.processes, at, at+1), id
	}
}

// forget starts a process's account again.
func (l *ledger) forget(p *Process) {
	l.blockCount, l.siteCount = l.blockCount-len(p.blocks), l.siteCount-len(p.sites)
	p.blocks, p.byKey, p.sites, p.since = map[uint64]block{}, map[uint64]*Site{}, nil, l.Epochs
}

func (l *ledger) allocate(p *Process, e event.Event) {
	// The address would not be given out again unless it had been freed, in some way that was not seen.
	l.free(p, e.Address)
	l.Samples++
	site := p.byKey[e.Stack.Site]
	if l.blockCount >= mostBlocks || site == nil && l.siteCount >= mostSites && !l.evict(0) || len(e.Stack.Frames) == 0 {
		l.LostSamples++
		return
	}
	if site == nil {
		shared := event.NewStack(e.Stack.Frames[:min(len(e.Stack.Frames), event.SiteCalls)])
		site = &Site{Key: e.Stack.Site, Process: p, stacks: []*event.Stack{shared}, steps: make([]step, Scales*l.window)}
		p.byKey[site.Key], p.sites = site, append(p.sites, site)
		l.siteCount++
	}
	p.blocks[e.Address] = block{size: e.Size, weight: e.Weight, site: site, born: int32(l.Epochs), stack: site.number(e.Stack)}
	l.blockCount, site.Samples, site.LiveBytes, site.activeAt = l.blockCount+1, site.Samples+1, site.LiveBytes+e.Weight, l.Epochs
	for scale := range Scales {
		s := l.stepOf(site, scale, l.Epochs)
		s.allocated, s.survivors, s.survivorBytes = s.allocated+1, s.survivors+1, s.survivorBytes+float32(e.Weight)
	}
}

func (s *Site) number(stack *event.Stack) uint8 {
	if at := slices.IndexFunc(s.stacks, func(known *event.Stack) bool { return known.Key == stack.Key }); at >= 0 || len(s.stacks) > mostSiteStacks {
		return uint8(max(at, 0))
	}
	s.stacks = append(s.stacks, stack)
	return uint8(len(s.stacks) - 1)
}

func (l *ledger) free(p *Process, address uint64) {
	b, isLive := p.blocks[address]
	if !isLive {
		return
	}
	delete(p.blocks, address)
	site, born := b.site, int(b.born)
	l.blockCount, site.Samples, site.LiveBytes, site.activeAt = l.blockCount-1, site.Samples-1, site.LiveBytes-b.weight, l.Epochs
	if b.isUnreferenced {
		site.refuted++
	}
	for scale := range Scales {
		age := l.Epochs/EpochsInStep(scale) - born/EpochsInStep(scale)
		now := l.stepOf(site, scale, l.Epochs)
		now.freed, now.longestLife = now.freed+1, max(now.longestLife, float32(age))
		if age < l.window {
			then := l.stepOf(site, scale, born)
			then.survivors, then.survivorBytes = then.survivors-1, then.survivorBytes-float32(b.weight)
		}
	}
}

func (l *ledger) stepOf(s *Site, scale, epoch int) *step {
	return &s.steps[scale*l.window+epoch>>(2*scale)%l.window]
}

// evict drops the sites that have had no live block for so many epochs, and reports whether there were any.
// With 0 it is an emergency, and is tried once in an epoch.
func (l *ledger) evict(idleFor int) bool {
	if idleFor == 0 && l.crowdedAt == l.Epochs+1 {
		return false
	} else if idleFor == 0 {
		l.crowdedAt = l.Epochs + 1
	}
	before := l.siteCount
	for _, p := range l.processes {
		p.sites = slices.DeleteFunc(p.sites, func(s *Site) bool {
			isIdle := s.Samples == 0 && l.Epochs-s.activeAt >= idleFor
			if isIdle {
				delete(p.byKey, s.Key)
				l.siteCount--
			}
			return isIdle
		})
	}
	return l.siteCount < before
}

// closeEpoch visits each window whose latest step ends now, if the process was watched through all of it.
func (l *ledger) closeEpoch(visit func(s *Site, scale int, w Window)) {
	w := make(Window, l.window)
	for scale := 0; scale < Scales && (l.Epochs+1)%EpochsInStep(scale) == 0; scale++ {
		for _, p := range l.processes {
			isWhole := l.Epochs+1-p.since >= l.window*EpochsInStep(scale)
			for _, s := range p.sites {
				ring, oldest := s.steps[scale*l.window:][:l.window], (l.Epochs+1)/EpochsInStep(scale)%l.window
				if l.stepOf(s, scale, l.Epochs).liveBytes = float32(s.LiveBytes); isWhole {
					copy(w[copy(w, ring[oldest:]):], ring[:oldest])
					visit(s, scale, w)
				}
				ring[oldest] = step{}
			}
		}
	}
	l.Epochs++
	l.evict(4 * l.window)
}
