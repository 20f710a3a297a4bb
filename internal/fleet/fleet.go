// Package fleet runs a check on many machines.
//
//	submitter ─ build, modules ─▶ bucket ◀─ workers: summaries ─ heading ─ rounds ─ triage
//	    ▲ checks and stores ◀──────┘              ▲
//	    └────────── starts, watches ─▶ Temporal ──┘
//
// Temporal schedules and retries, and carries only keys. A [Submitter] takes nothing on trust: it scans again with the
// workers' summaries as its cache, and runs their crashes again. So its report is that of a local run.
package fleet

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"
)

// DefaultQueue is the task queue of a fleet that is given no other.
const DefaultQueue = "memward"

// Server says where Temporal is. What it leaves empty comes from the SDK's variables and file, as do TLS and keys.
type Server struct{ Address, Namespace string }

func (s Server) options() (client.Options, error) {
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return options, fmt.Errorf("cannot read Temporal's settings: %w", err)
	}
	if s.Address != "" {
		options.HostPort = s.Address
	}
	if s.Namespace != "" {
		options.Namespace = s.Namespace
	}
	return options, nil
}

// IsNamed reports whether anything names a server.
func (s Server) IsNamed() bool {
	options, err := s.options()
	return err != nil || options.HostPort != ""
}

// Dial waits so long for a server that is starting. Later, the client outlasts its restarts. The SDK's warnings go to a logger.
func (s Server) Dial(ctx context.Context, patience time.Duration, logger *slog.Logger) (client.Client, error) {
	options, err := s.options()
	if err != nil {
		return nil, err
	}
	options.Logger = log.NewStructuredLogger(logger)
	c, err := client.DialContext(ctx, options)
	for began := time.Now(); err != nil && ctx.Err() == nil && time.Since(began) < patience; {
		time.Sleep(250 * time.Millisecond)
		c, err = client.DialContext(ctx, options)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot reach Temporal: %w\n  Check --temporal. To try it on one machine, run: temporal server start-dev", err)
	}
	return c, nil
}
