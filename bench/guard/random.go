package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/memward/memward/bench/console"
	"github.com/memward/memward/bench/guard/accesses"
	"github.com/memward/memward/bench/tool"
	"github.com/memward/memward/internal/guard"
)

// comparing runs random programs as stock ASan and the guard build them.
type comparing struct {
	compiler
	dir           string
	cases, inputs int
	out           io.Writer
	// sites counts a sound build's by reason, and endings stock ASan's runs by their kind of report.
	sites, endings map[string]int
	differences    int
}

func random(ctx context.Context, args []string, scratch string, out io.Writer) error {
	c := &comparing{out: out, sites: map[string]int{}, endings: map[string]int{}}
	flags := flag.NewFlagSet("guard random [OPTIONS]", flag.ContinueOnError)
	c.addFlags(flags)
	first := flags.Uint64("seed", 1, "the first program's seed")
	count := flags.Uint64("count", 10, "programs to generate")
	flags.IntVar(&c.cases, "cases", 60, "independent functions in a program")
	flags.IntVar(&c.inputs, "inputs", 16, "inputs for each function")
	flags.StringVar(&c.dir, "keep", scratch, "leave the programs in this `directory`")
	err := console.Parse(flags, args, 0)
	if err == nil {
		err = c.prepare(ctx)
	}
	for i := uint64(0); i < *count && err == nil; i++ {
		if err = c.compare(ctx, *first+i); err != nil {
			err = fmt.Errorf("seed %d: %w", *first+i, err)
		}
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%s\n%s\n%d differences\n", tally("reason\tsites", c.sites), tally("stock ASan\truns", c.endings), c.differences)
	if c.differences > 0 {
		return console.ErrFailed
	}
	return nil
}

func tally(heading string, counts map[string]int) string {
	rows := heading + "\t\n"
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		rows += fmt.Sprintf("%s\t%d\t\n", name, counts[name])
	}
	return console.Table(rows)
}

func (c *comparing) prepare(ctx context.Context) (err error) {
	if c.cases < 1 || c.inputs < 1 || c.cases > mostTrials/c.inputs {
		return fmt.Errorf("--cases times --inputs must be from 1 to %d", mostTrials)
	}
	if c.dir, err = filepath.Abs(c.dir); err != nil {
		return err
	}
	if err := errors.Join(c.locate(ctx), os.MkdirAll(c.dir, 0o755)); err != nil {
		return err
	}
	return c.compileUnchecked(ctx, filepath.Join(c.dir, "harness.o"), accesses.Harness)
}

func (c *comparing) compare(ctx context.Context, seed uint64) error {
	optimisation, cxx := []string{"-O2", "-O2", "-O1", "-O3", "-O2", "-O1", "-O3", "-O0"}[seed%8], seed%3 == 0
	source := fmt.Sprintf("seed%d.c", seed)
	if cxx {
		source += "pp"
	}
	if err := os.WriteFile(filepath.Join(c.dir, source), []byte(accesses.Program(seed, c.cases, cxx)), 0o600); err != nil {
		return err
	}
	var expected []ending
	for _, level := range append([]string{stockLevel}, c.levels...) {
		program := filepath.Join(c.dir, fmt.Sprintf("seed%d-%s", seed, level))
		if err := c.compile(ctx, c.dir, level, program+".o", optimisation, "-fno-strict-aliasing", source); err != nil {
			return err
		}
		if err := c.link(ctx, program, cxx, program+".o", filepath.Join(c.dir, "harness.o")); err != nil {
			return err
		}
		// A guided build may miss an error, and then do anything.
		wanted := func(trial int) bool { return level != "guided" || expected[trial].kind() == "ok" }
		endings, err := runTrials(ctx, program, c.cases, c.inputs, wanted)
		if err != nil {
			return err
		}
		if level == stockLevel {
			expected = endings
		}
		for trial, got := range endings {
			if level == stockLevel {
				c.endings[got.kind()]++
			} else if wanted(trial) && got != expected[trial] {
				c.differences++
				fmt.Fprintf(c.out, "%s %s, case%d, input %d: stock ASan: %v; %s: %v\n", source, optimisation, trial/c.inputs, trial%c.inputs, expected[trial], level, got)
			}
		}
		if level == "sound" {
			if err := c.countSites(ctx, program); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *comparing) countSites(ctx context.Context, program string) error {
	out, err := tool.Shell{Dir: c.dir}.Must(ctx, c.memward.Program, "guard", "stats", "--format", "json", program)
	if err != nil {
		return err
	}
	var result struct{ Stats guard.Stats }
	err = json.Unmarshal(out.Stdout, &result)
	for _, row := range result.Stats.Rows {
		c.sites[row.Reason] += row.Sites
	}
	return err
}
