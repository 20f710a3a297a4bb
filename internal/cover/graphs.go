package cover

import (
	"context"
	"fmt"
	"strings"

	"github.com/memward/memward/internal/rewrite"
	"github.com/memward/memward/internal/rewrite/cfg"
	"github.com/memward/memward/internal/rewrite/probe"
)

// Graphs is the whole analysis of one function.
type Graphs struct {
	Function *Function
	Blocks   []cfg.Block
	*probe.Graph
}

// Graphs analyses the function that a user has named.
func (m *Module) Graphs(ctx context.Context, name string) (Graphs, error) {
	found, err := m.find(name)
	if err != nil {
		return Graphs{}, err
	}
	f := found[0]
	if len(found) > 1 {
		var list strings.Builder
		for _, f := range found[:min(len(found), 10)] {
			fmt.Fprintf(&list, "\n    %#x  %s", f.Address, f.Name())
		}
		return Graphs{}, fmt.Errorf("%d functions are called '%s'\n  Give the address of one:%s", len(found), name, &list)
	}
	if f.Problem != "" {
		return Graphs{}, fmt.Errorf("%s has no graphs, since %s", f.Name(), f.Problem)
	}
	plan, err := rewrite.Analyse(ctx, m.File)
	if err != nil {
		return Graphs{}, err
	}
	blocks := plan.PartAt(f.Address).Function().Blocks
	return Graphs{f, blocks, probe.NewGraph(blocks)}, nil
}
