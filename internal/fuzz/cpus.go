package fuzz

import (
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/memward/memward/internal/target"
)

// cpus has a CPU for each thread, or is empty if threads are not pinned.
type cpus []int

// cpusFor pins threads only when they fill the machine: otherwise, two runs would crowd on the same CPUs.
func cpusFor(threads int) (c cpus) {
	var allowed unix.CPUSet
	if unix.SchedGetaffinity(0, &allowed) != nil || allowed.Count() != threads {
		return nil
	}
	for cpu := 0; len(c) < threads; cpu++ {
		if allowed.IsSet(cpu) {
			c = append(c, cpu)
		}
	}
	return c
}

// of is -1 for any CPU.
func (c cpus) of(thread int) int {
	if len(c) == 0 {
		return -1
	}
	return c[thread]
}

// join moves the calling goroutine, for the rest of its life, to the CPU of a thread's target. The two take turns,
// so anywhere else it would hold up another target while its own CPU is idle.
func (c cpus) join(thread int) {
	if len(c) < 2 {
		return
	}
	runtime.LockOSThread()
	target.PinThread(c[thread])
}
