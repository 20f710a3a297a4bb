package probes

import (
	"errors"
	"math"
	"reflect"
	"runtime"
	"slices"
	"time"

	"github.com/cilium/ebpf/link"

	"github.com/memward/memward/internal/watch/process"
	"github.com/memward/memward/internal/watch/stacks"
)

// AttachAllocator traps every call of some modules' allocating and releasing functions, in one process.
func (k *Kernel) AttachAllocator(modules []*stacks.Module, id process.ID) (links Links, err error) {
	// Releases come first, so that none is missed of a sample that is seen.
	for _, program := range []string{"on_release", "on_return", "on_call"} {
		for _, m := range modules {
			for _, f := range m.Allocators() {
				if (f.Signature == stacks.Releases) == (program == "on_release") && err == nil {
					err = k.attach(&links, m.Source, program, link.UprobeOptions{Address: f.Offset, PID: int(id), Cookie: uint64(f.Signature)})
				}
			}
		}
	}
	if err != nil {
		links.Close()
		return nil, err
	}
	return links, nil
}

// SetInterval sets the mean of bytes between the samples of unprepared processes.
func (k *Kernel) SetInterval(bytes uint64) {
	_ = k.Variables["interval"].Set(min(max(bytes, 1), math.MaxUint32)) // it has that size
}

//go:noinline
func trapped(n uint64) uint64 { return n * n }

// MeasureTrap times a probe on a function of this process.
func (k *Kernel) MeasureTrap() (time.Duration, error) {
	const rounds, calls = 9, 200
	address := uint64(reflect.ValueOf(trapped).Pointer())
	mappings, err := process.Self().Mappings()
	at := slices.IndexFunc(mappings, func(m process.Mapping) bool { return m.Start <= address && address < m.End })
	if at < 0 {
		return 0, errors.Join(errors.New("cannot find memward's own code"), err)
	}
	var links Links
	options := link.UprobeOptions{Address: address - mappings[at].Start + mappings[at].Offset, PID: int(process.Self())}
	if err := k.attach(&links, "/proc/self/exe", "on_release", options); err != nil {
		return 0, err
	}
	defer links.Close()
	var times [rounds]time.Duration
	for i := range times {
		began := time.Now()
		for range calls {
			runtime.KeepAlive(trapped(1))
		}
		times[i] = time.Since(began) / calls
	}
	slices.Sort(times[:])
	return times[rounds/2], nil
}
