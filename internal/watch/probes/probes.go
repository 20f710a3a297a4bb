// Package probes is watch's side in the kernel: eBPF programs on a process's own probes, or else on its allocator.
package probes

import (
	"bytes"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/link"
	"github.com/cilium/ebpf/ringbuf"
	"github.com/cilium/ebpf/rlimit"

	"github.com/memward/memward/internal/watch/preload"
	"github.com/memward/memward/internal/watch/process"
)

//go:generate ../../../scripts/bpf bpf/probes.o bpf/probes.c
//go:embed bpf/probes.o
var object []byte

// Kernel is the loaded programs. All that they are attached to goes when this process does, however it ends.
type Kernel struct {
	*ebpf.Collection
	ring   *ringbuf.Reader
	record ringbuf.Record
	tracks Links
	// arguments numbers the descriptions in the map of that name.
	arguments map[[3]argument]uint32
}

// Links is probes that are in place.
type Links []link.Link

// Close removes them all at once, since each waits for the kernel's grace period.
func (links Links) Close() {
	var group sync.WaitGroup
	for _, l := range links {
		group.Go(func() { l.Close() })
	}
	group.Wait()
}

// Load fails with a phrase that says what is lacking.
func Load() (*Kernel, error) {
	k := &Kernel{arguments: map[[3]argument]uint32{}}
	if err := k.load(); err != nil {
		k.Close()
		return nil, explain(err)
	}
	return k, nil
}

func (k *Kernel) load() error {
	spec, err := ebpf.LoadCollectionSpecFromReader(bytes.NewReader(object))
	if err != nil {
		return err
	}
	_ = rlimit.RemoveMemlock() // loading then says what is wrong
	if err := spec.Variables["own_namespace"].Set(process.Self().Namespace("pid")); err != nil {
		return err
	}
	if k.Collection, err = ebpf.NewCollection(spec); err != nil {
		return err
	}
	for _, name := range []string{"exit", "fork"} {
		track, err := link.AttachRawTracepoint(link.RawTracepointOptions{Name: "sched_process_" + name, Program: k.Programs["on_"+name]})
		if err != nil {
			return err
		}
		k.tracks = append(k.tracks, track)
	}
	k.ring, err = ringbuf.NewReader(k.Maps["events"])
	return err
}

func explain(err error) error {
	_, isRejected := errors.AsType[*ebpf.VerifierError](err)
	if errors.Is(err, os.ErrPermission) && !isRejected {
		return errors.New("eBPF is not permitted: it needs root, or CAP_SYS_ADMIN")
	}
	return fmt.Errorf("eBPF does not work here: it needs Linux 5.15, with CONFIG_DEBUG_INFO_BTF and CONFIG_UPROBE_EVENTS (%w)", err)
}

// Close unloads the programs.
func (k *Kernel) Close() {
	if k.tracks.Close(); k.ring != nil {
		k.ring.Close()
	}
	if k.Collection != nil {
		k.Collection.Close()
	}
}

// Watch lets through the events of a process, and of all that it forks from now on.
func (k *Kernel) Watch(id process.ID) { _ = k.Maps["watched"].Put(uint32(id), uint8(1)) } // it holds more than are tracked

// Unwatch leaves those that it has forked.
func (k *Kernel) Unwatch(id process.ID) { _ = k.Maps["watched"].Delete(uint32(id)) } // it may have exited

// Watched lists the processes, some of which may have left their parents.
func (k *Kernel) Watched() (ids []process.ID) {
	var id uint32
	for entries := k.Maps["watched"].Iterate(); entries.Next(&id, new(uint8)); {
		ids = append(ids, process.ID(id))
	}
	return ids
}

// Counts is totals since loading. Traps are calls of an allocator, and Bytes what they asked for, up to an interval each.
type Counts struct{ LostSamples, LostFrees, Traps, Bytes uint64 }

// Counts adds up those of all CPUs.
func (k *Kernel) Counts() (total Counts) {
	var each []Counts
	_ = k.Maps["counts"].Lookup(uint32(0), &each) // an array has all its entries
	for _, c := range each {
		total = Counts{total.LostSamples + c.LostSamples, total.LostFrees + c.LostFrees, total.Traps + c.Traps, total.Bytes + c.Bytes}
	}
	return total
}

// Drain visits events until a deadline, and then all that were there at that time. Their pids are of this namespace.
func (k *Kernel) Drain(deadline time.Time, visit func(preload.Event, preload.Stack)) {
	const stackAt = 64
	k.ring.SetDeadline(deadline)
	for late := 0; late < k.ring.BufferSize() && k.ring.ReadInto(&k.record) == nil; {
		raw := k.record.RawSample
		word := func(i int) uint64 { return binary.LittleEndian.Uint64(raw[8*i:]) }
		e, stack := preload.Event{Kind: preload.Kind(uint32(word(0))), Process: preload.Identity{PID: uint32(word(0) >> 32)}, Address: word(1)}, preload.Stack{}
		if e.Kind == preload.Allocated {
			e.Size, e.Weight, stack = word(2), word(3), preload.Stack{IP: word(4), SP: word(5), BP: word(6), Bytes: raw[stackAt:][:word(7)]}
		}
		if visit(e, stack); time.Now().After(deadline) {
			late += len(raw)
		}
	}
}

// attach puts a program at an offset of a file, for one process or with 0 for all.
func (k *Kernel) attach(links *Links, path, program string, options link.UprobeOptions) error {
	file, err := link.OpenExecutable(path)
	if err != nil {
		return err
	}
	place := file.Uprobe
	if program == "on_return" {
		place = file.Uretprobe
	}
	l, err := place("memward", k.Programs[program], &options)
	if err != nil {
		return explain(err)
	}
	*links = append(*links, l)
	return nil
}
