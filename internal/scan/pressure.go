package scan

import (
	"context"
	"runtime"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

const (
	sampleEvery = 5 * time.Millisecond
	// usablePercent of the limit may be live: the rest is the collector's room to work in.
	usablePercent = 75
)

// gauge knows whether the live heap is near a limit.
type gauge struct {
	limit   int64
	pressed atomic.Bool
}

// watchMemory returns a gauge that is kept up to date until ctx ends.
func watchMemory(ctx context.Context, limit int64) *gauge {
	g := &gauge{limit: limit}
	g.relieve()
	go func() {
		for tick := time.Tick(sampleEvery); ; g.sample() {
			select {
			case <-ctx.Done():
				return
			case <-tick:
			}
		}
	}()
	return g
}

func (g *gauge) sample() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	g.pressed.Store(int64(live[0].Value.Uint64()) > g.limit*usablePercent/100)
}

// relieve takes back what is no longer held. After an abandoned analysis, that keeps one large function from costing all the rest.
func (g *gauge) relieve() {
	runtime.GC()
	g.sample()
}
