package cover

import (
	"cmp"
	"context"
	"slices"

	"github.com/memward/memward/internal/graph"
	"github.com/memward/memward/internal/rewrite/probe"
)

// Status is what is known of a block.
type Status uint8

// The statuses.
const (
	Unknown Status = iota
	Uncovered
	Covered
)

// Coverage is what some dumps say of a module.
type Coverage struct {
	*Module
	// Statuses has one for each block.
	Statuses []Status
	Dumps    int
	// IsLowerBound says that a dump is of the policy all, so that blocks which have run may look uncovered.
	IsLowerBound bool
	// Stale are the dumps of other builds that were passed over, though they have the name of this one's.
	Stale []string
}

// Read merges the dumps at or under some paths.
func (m *Module) Read(ctx context.Context, paths []string) (*Coverage, error) {
	dumps, stale, err := m.findDumps(paths)
	if err != nil {
		return nil, err
	}
	c := &Coverage{Module: m, Statuses: make([]Status, len(m.Blocks)), Dumps: len(dumps), Stale: stale}
	var merged probe.Area
	for _, path := range dumps {
		area, err := readDump(path)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if c.IsLowerBound = c.IsLowerBound || area.Policy == probe.All; !slices.Equal(area.Addresses, merged.Addresses) {
			c.add(merged)
			merged = area
		}
		for i, counter := range area.Counters {
			merged.Counters[i] = min(merged.Counters[i], counter)
		}
	}
	c.add(merged)
	c.settle()
	return c, nil
}

// add marks the blocks of the probes that have run, and all that dominate them.
func (c *Coverage) add(area probe.Area) {
	for i, address := range area.Addresses {
		block, exists := c.blockWith(address)
		if !exists {
			continue
		}
		status := Uncovered
		if area.Counters[i] != probe.Idle {
			status = Covered
		}
		for ; block != graph.None && c.Statuses[block] < status; block = c.Blocks[block].Dominator {
			c.Statuses[block] = status
		}
	}
}

// settle makes a function unknown as a whole. Every block dominates a probe, unless the dump comes from an analysis
// that did not patch its function.
func (c *Coverage) settle() {
	for _, f := range c.Functions {
		isKnown := f.Problem == "" && slices.ContainsFunc(f.Blocks, func(block int32) bool { return c.Statuses[block] != Unknown })
		for _, block := range f.Blocks {
			if c.Statuses[block] = max(c.Statuses[block], Uncovered); !isKnown {
				c.Statuses[block] = Unknown
			}
		}
	}
}

// Ratio is how many of some things are covered.
type Ratio struct{ Covered, All int }

// Tally counts the blocks whose status is known, and their instructions.
type Tally struct{ Blocks, Instructions Ratio }

func (t *Tally) add(b Block, status Status) {
	if status != Unknown {
		t.Blocks.All, t.Instructions.All = t.Blocks.All+1, t.Instructions.All+int(b.Instructions)
	}
	if status == Covered {
		t.Blocks.Covered, t.Instructions.Covered = t.Blocks.Covered+1, t.Instructions.Covered+int(b.Instructions)
	}
}

// Of tallies a function.
func (c *Coverage) Of(f *Function) (t Tally) {
	for _, block := range f.Blocks {
		t.add(c.Blocks[block], c.Statuses[block])
	}
	return t
}

// WhyUnknown is empty for a function whose coverage is known.
func (c *Coverage) WhyUnknown(f *Function) string {
	if len(f.Blocks) > 0 && c.Statuses[f.Blocks[0]] == Unknown {
		return cmp.Or(f.Problem, "the file that wrote the dumps has no probe in it")
	}
	return f.Problem
}

// Summary is the totals of a module.
type Summary struct {
	Tally
	Functions                       Ratio
	UnknownFunctions, UnknownBlocks int
}

// Summary tallies all functions.
func (c *Coverage) Summary() (s Summary) {
	for i := range c.Functions {
		f, before := &c.Functions[i], s.Blocks.Covered
		if c.WhyUnknown(f) != "" {
			s.UnknownFunctions, s.UnknownBlocks = s.UnknownFunctions+1, s.UnknownBlocks+len(f.Blocks)
			continue
		}
		for _, block := range f.Blocks {
			s.add(c.Blocks[block], c.Statuses[block])
		}
		if s.Functions.All++; s.Blocks.Covered > before {
			s.Functions.Covered++
		}
	}
	return s
}

// Gain is the blocks of a function that one run reached and another did not.
type Gain struct {
	Function *Function
	Blocks   []int32
}

// Beyond lists what c has covered, and other has not.
func (c *Coverage) Beyond(other *Coverage) (gains []Gain) {
	for i := range c.Functions {
		gain := Gain{Function: &c.Functions[i]}
		for _, block := range gain.Function.Blocks {
			if c.Statuses[block] == Covered && other.Statuses[block] == Uncovered {
				gain.Blocks = append(gain.Blocks, block)
			}
		}
		if gain.Blocks != nil {
			gains = append(gains, gain)
		}
	}
	return gains
}
