package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// The analysis makes much short-lived garbage. While little memory is live, trade some for fewer collections.
const (
	smallHeap        = 128 << 20
	smallHeapPercent = 400
	largeHeapPercent = 100
)

// tuneCollector sets how far the heap may grow, and looks again after each collection until the heap is large.
func tuneCollector(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	if metrics.Read(live); live[0].Value.Uint64() > smallHeap {
		debug.SetGCPercent(largeHeapPercent)
		return
	}
	debug.SetGCPercent(smallHeapPercent)
	runtime.AddCleanup(new([64]byte), tuneCollector, struct{}{})
}

func tuneForAnalysis() {
	if os.Getenv("GOGC") == "" {
		tuneCollector(struct{}{})
	}
}
