package preload

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// These mirror runtime/shared.h.
const (
	magic                                         = 0x313048435441574d
	eventCount, stackCount, stackBytes, textBytes = 1 << 15, 512, 16384, 1 << 18
	// SegmentSize tells a segment from a program's own.
	SegmentSize = uint64(unsafe.Sizeof(layout{}))
)

// Identity is a process's number in its own namespace, with that namespace's inode or else 0.
type Identity struct{ PID, Namespace uint32 }

// Kind is what has happened to a block.
type Kind uint32

// The kinds. Only the dropping runtime tells of Leaked blocks.
const (
	Allocated Kind = iota + 1
	Freed
	Leaked
)

// Event is an entry of the ring.
type Event struct {
	Process               Identity
	Address, Size, Weight uint64
	Kind                  Kind
	stack                 uint32
}

// Stack is a thread's registers, and a copy of the top of its stack.
type Stack struct {
	IP, SP, BP uint64
	Bytes      []byte
}

type layout struct {
	magic, token                                    uint64
	heartbeat, rate, interval                       atomic.Uint64
	isListening, head, tail, lostSamples, lostFrees atomic.Uint64
	requestState                                    atomic.Uint32
	requestKind                                     uint32
	asked                                           Identity
	argument                                        uint64
	text                                            [textBytes]byte
	events                                          [eventCount]struct {
		ticket atomic.Uint64
		Event
	}
	stacks [stackCount]struct {
		isTaken    atomic.Uint32
		length     uint32
		ip, sp, bp uint64
		bytes      [stackBytes]byte
	}
}

// Segment is the memory that a process, and those that it forks, share with one watcher. Nothing read from it is trusted.
type Segment struct {
	ID     int
	shared *layout
	memory []byte
	detach func([]byte) error
	// stalledSince is when the next event was first found half written.
	stalledSince time.Time
}

// ErrTaken means that another watcher has a segment.
var ErrTaken = errors.New("another memward watch has it")

// Create makes a segment for a command that is about to start.
func Create() (*Segment, error) {
	id, err := unix.SysvShmGet(unix.IPC_PRIVATE, int(SegmentSize), 0o600)
	if err != nil {
		return nil, fmt.Errorf("cannot make shared memory: %w", err)
	}
	memory, err := unix.SysvShmAttach(id, 0, 0)
	_, _ = unix.SysvShmCtl(id, unix.IPC_RMID, nil) // it is our own
	if err != nil {
		return nil, fmt.Errorf("cannot use shared memory: %w", err)
	}
	shared := (*layout)(unsafe.Pointer(&memory[0]))
	shared.magic, shared.token = magic, rand.Uint64()
	return claim(id, memory, unix.SysvShmDetach)
}

// Attach opens a segment of this IPC namespace.
func Attach(id int) (*Segment, error) {
	memory, err := unix.SysvShmAttach(id, 0, 0)
	if err != nil {
		return nil, err
	}
	return claim(id, memory, unix.SysvShmDetach)
}

// Map opens a segment by its entry in map_files, which reaches into any namespace.
func Map(id int, path string) (*Segment, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	memory, err := unix.Mmap(int(file.Fd()), 0, int(SegmentSize), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	return claim(id, memory, unix.Munmap)
}

func claim(id int, memory []byte, detach func([]byte) error) (*Segment, error) {
	const silence = 2 * time.Second
	s := &Segment{ID: id, shared: (*layout)(unsafe.Pointer(&memory[0])), memory: memory, detach: detach}
	if uint64(len(memory)) < SegmentSize || s.shared.magic != magic {
		return nil, errors.Join(errors.New("its runtime is from another version of memward"), detach(memory))
	}
	// A watcher that was killed has left its last beat.
	if beat := s.shared.heartbeat.Load(); time.Since(time.Unix(0, int64(beat))) < silence {
		if time.Sleep(silence); s.shared.heartbeat.Load() != beat {
			return nil, errors.Join(ErrTaken, detach(memory))
		}
	}
	s.shared.isListening.Store(0)
	s.shared.requestState.Store(idle)
	s.Drain(func(Event, Stack) {})
	return s, nil
}

// Variable makes a command use the segment.
func (s *Segment) Variable() string {
	return fmt.Sprintf("MEMWARD_WATCH_SEGMENT=%d:%x", s.ID, s.shared.token)
}

// Listen has events come by the ring.
func (s *Segment) Listen() { s.shared.isListening.Store(1) }

// Pace sets the samples a second that each process aims at, or else a fixed interval in bytes.
func (s *Segment) Pace(rate, interval uint64) {
	s.shared.rate.Store(rate)
	s.shared.interval.Store(interval)
}

// Drain visits the events that are waiting, and counts those that have been lost since the last time.
func (s *Segment) Drain(visit func(Event, Stack)) (lostSamples, lostFrees uint64) {
	shared := s.shared
	shared.heartbeat.Store(uint64(time.Now().UnixNano()))
	tail := shared.tail.Load()
	for end := tail + min(shared.head.Load()-tail, eventCount); tail < end; tail++ {
		slot := &shared.events[tail%eventCount]
		if slot.ticket.Load() == tail+1 {
			s.deliver(slot.Event, visit)
		} else if s.isAbandoned() {
			lostFrees++
		} else {
			break
		}
		s.stalledSince = time.Time{}
		shared.tail.Store(tail + 1)
	}
	return shared.lostSamples.Swap(0), lostFrees + shared.lostFrees.Swap(0)
}

// isAbandoned keeps a writer that was killed halfway from blocking the ring.
func (s *Segment) isAbandoned() bool {
	if s.stalledSince.IsZero() {
		s.stalledSince = time.Now()
	}
	return time.Since(s.stalledSince) > time.Second
}

func (s *Segment) deliver(e Event, visit func(Event, Stack)) {
	if e.Kind != Allocated {
		visit(e, Stack{})
		return
	}
	stack := &s.shared.stacks[e.stack%stackCount]
	visit(e, Stack{stack.ip, stack.sp, stack.bp, stack.bytes[:min(stack.length, stackBytes)]})
	stack.isTaken.Store(0)
}

// Close leaves the processes as if no one had watched.
func (s *Segment) Close() {
	s.shared.isListening.Store(0)
	s.Pace(0, 0)
	s.shared.heartbeat.Store(0)
	_ = s.detach(s.memory) // it is attached
}
