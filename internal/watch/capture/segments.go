package capture

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/memward/memward/internal/watch/preload"
	"github.com/memward/memward/internal/watch/process"
	"github.com/memward/memward/internal/watch/stacks"
)

// segmentKey is a segment's IPC namespace and its id there.
type segmentKey struct {
	namespace uint32
	id        int
}

type segment struct {
	// Segment is nil if it could not be opened, for the reason err.
	*preload.Segment
	err error
	// isOwn says that this process made it, for a command and all that that starts.
	isOwn    bool
	borrowed sync.Mutex
}

func (c *Capture) openSegments() (open []*segment) {
	for _, s := range c.segments {
		if s.Segment != nil {
			open = append(open, s)
		}
	}
	return open
}

// share opens the segment of a process's runtime. That has none until its constructor has run.
func (c *Capture) share(p *tracked, mappings []process.Mapping) error {
	const page = 4096
	at := slices.IndexFunc(mappings, func(m process.Mapping) bool { return m.IsSegment() && m.End-m.Start-preload.SegmentSize < page })
	if at < 0 || p.segment != nil {
		return nil
	}
	key := segmentKey{p.id.Namespace("ipc"), int(mappings[at].File.Inode)}
	s := c.segments[key]
	if s == nil {
		if s = new(segment); key.namespace == process.Self().Namespace("ipc") {
			s.Segment, s.err = preload.Attach(key.id)
		} else {
			s.Segment, s.err = preload.Map(key.id, p.id.MappedPath(mappings[at]))
		}
		if c.segments[key] = s; s.err == nil && c.kernel == nil {
			c.listen(s.Segment)
		}
	}
	isSanitized := slices.ContainsFunc(p.code.Modules(), (*stacks.Module).IsSanitized)
	c.mutex.Lock()
	p.segment, p.isSanitized = s, isSanitized
	c.mutex.Unlock()
	if s.err != nil {
		return fmt.Errorf("%w, and its shared memory cannot be used: %w\n  Without eBPF, one watcher at a time has to run as its user, in its IPC namespace", c.noKernel, s.err)
	}
	if c.kernel == nil {
		p.way = BySharedMemory
	}
	return nil
}

func (c *Capture) listen(s *preload.Segment) {
	if s.Listen(); !c.hasSaidWay && !c.WithoutBPF {
		c.hasSaidWay = true
		c.Say(fmt.Sprintf("%v. Events come over shared memory instead", c.noKernel))
	}
}

func (c *Capture) closeUnusedSegments() {
	isUsed := map[*segment]bool{}
	for _, p := range c.processes {
		isUsed[p.segment] = true
	}
	for key, s := range c.segments {
		if !isUsed[s] && !s.isOwn && s.borrowed.TryLock() {
			if delete(c.segments, key); s.Segment != nil {
				c.retired = append(c.retired, s.Segment)
			}
		}
	}
}

// Borrow lends a process's segment to one other goroutine, to make a request of its runtime, or of its sanitizer.
func (c *Capture) Borrow(id process.ID, needsSanitizer bool, use func(*preload.Segment, preload.Identity) error) error {
	c.mutex.Lock()
	p := c.processes[id]
	if p == nil || p.segment == nil || p.segment.Segment == nil || needsSanitizer && !p.isSanitized || !p.segment.borrowed.TryLock() {
		c.mutex.Unlock()
		return ErrNoRuntime
	}
	s, identity := p.segment, p.identity
	c.mutex.Unlock()
	defer s.borrowed.Unlock()
	return use(s.Segment, identity)
}

// ErrNoRuntime means that a process cannot be asked anything.
var ErrNoRuntime = errors.New("the process has no runtime of memward's that can be reached")
