// Command reality checks memward's findings on random programs against ASan, which runs them on every input.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"slices"

	"github.com/memward/memward/bench/console"
	"github.com/memward/memward/bench/tool"
)

func main() { console.Main(reality) }

type checker struct {
	bench
	out          io.Writer
	minimise     bool
	verdicts     map[verdict]int
	buggy, found int
	missed       []uint64
}

func reality(ctx context.Context, args []string, scratch string, out io.Writer) (err error) {
	c := checker{out: out, verdicts: map[verdict]int{}}
	memward := tool.Memward()
	flags := flag.NewFlagSet("reality [OPTIONS]", flag.ContinueOnError)
	first := flags.Uint64("seed", 1, "seed of the first program")
	count := flags.Uint64("count", 20, "number of programs")
	length := flags.Int("length", 8, "statements in a program, not counting nested ones")
	show := flags.Bool("print", false, "print each program")
	flags.BoolVar(&c.minimise, "minimise", false, "shrink and print each program that shows a fault")
	memward.AddFlags(flags)
	if err := console.Parse(flags, args, 0); err != nil {
		return err
	}
	if err := tool.Locate(&memward); err != nil {
		return err
	}
	if c.bench, err = newBench(ctx, memward, scratch); err != nil {
		return err
	}
	for seed := *first; seed < *first+*count; seed++ {
		body := randomProgram(seed, *length)
		if *show {
			fmt.Fprint(out, sourceOf(body))
		}
		if err := c.check(ctx, seed, body); err != nil {
			return fmt.Errorf("seed %d: %w", seed, err)
		}
	}
	fmt.Fprintf(out, "%d programs; %d have bugs, and memward found one in %d; seeds missed: %v\n", *count, c.buggy, c.found, c.missed)
	fmt.Fprintf(out, "findings: %d confirmed, %d undecided, %d false alarms, %d with a bad witness\n",
		c.verdicts[confirmed], c.verdicts[undecided], c.verdicts[falseAlarm], c.verdicts[badWitness])
	if c.verdicts[falseAlarm]+c.verdicts[badWitness] > 0 {
		return console.ErrFailed
	}
	return nil
}

func (c *checker) check(ctx context.Context, seed uint64, body []statement) error {
	warnings, err := c.scan(ctx, sourceOf(body))
	if err != nil {
		return err
	}
	runs, err := c.runAll(ctx)
	if err != nil {
		return err
	}
	found, shrink := false, c.minimise
	for _, w := range warnings {
		v := judge(w, runs)
		c.verdicts[v]++
		found = found || v == confirmed || v == badWitness
		if v == falseAlarm || v == badWitness {
			fmt.Fprintf(c.out, "seed %d: %s: %s %v\n", seed, v, w, w.Witness)
			if shrink {
				c.shrink(ctx, body, w, v)
				shrink = false
			}
		}
	}
	if slices.ContainsFunc(runs, func(r run) bool { return len(r.errors) > 0 }) {
		c.buggy++
		if found {
			c.found++
		} else {
			c.missed = append(c.missed, seed)
		}
	}
	return nil
}

// shrink prints a small program on which a finding of the same kind gets the same verdict.
func (c *checker) shrink(ctx context.Context, body []statement, fault tool.Warning, v verdict) {
	body = reduce(body, func(smaller []statement) bool {
		warnings, err := c.scan(ctx, sourceOf(smaller))
		warnings = slices.DeleteFunc(warnings, func(w tool.Warning) bool { return w.Kind != fault.Kind })
		if err != nil || len(warnings) == 0 {
			return false
		}
		runs, err := c.runAll(ctx)
		i := slices.IndexFunc(warnings, func(w tool.Warning) bool { return judge(w, runs) == v })
		if err != nil || i < 0 {
			return false
		}
		fault = warnings[i]
		return true
	})
	fmt.Fprintf(c.out, "%s  // %s %v\n", format(body, "  "), fault, fault.Witness)
}
