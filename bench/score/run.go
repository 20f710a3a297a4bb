package main

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/memward/memward/bench/suite"
	"github.com/memward/memward/bench/tool"
)

// runAll shares one workspace, so that support files are compiled once.
func (o *options) runAll(ctx context.Context, t tool.Tool, s suite.Suite, workspace string) []tool.Result {
	results := make([]tool.Result, len(s.Cases))
	var group errgroup.Group
	group.SetLimit(o.jobs)
	for i, c := range s.Cases {
		group.Go(func() error {
			ctx, cancel := context.WithTimeoutCause(ctx, o.timeout, fmt.Errorf("timed out after %s", o.timeout))
			defer cancel()
			results[i] = t.Run(ctx, tool.Input{Dir: s.Directory, Files: c.Files, Flags: c.Flags, Support: c.Support, Workspace: workspace})
			return nil
		})
	}
	_ = group.Wait() // failures are in the results
	return results
}
