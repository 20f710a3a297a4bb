package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

const (
	// usualGrace is how long an interrupted job has to end by itself.
	usualGrace = 3 * time.Second
	// cleanUp is the time given to ending children and removing temporary files, which cancelling sets off.
	cleanUp = 200 * time.Millisecond
)

// interruptible returns a context that ends on Ctrl-C or SIGTERM. If the job then does not end,
// the process does, after a grace period or a second signal.
func interruptible(console *console, grace time.Duration) context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		cancel()
		time.Sleep(cleanUp)
		// timeout and the like signal both the process and its group, which is one request.
		for len(signals) > 0 {
			<-signals
		}
		select {
		case <-signals:
		case <-time.After(grace):
		}
		console.fail("interrupted")
		os.Exit(exitFailed)
	}()
	return ctx
}
