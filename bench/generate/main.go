// Command generate prints a C program of a chosen shape, with bugs at marked lines.
package main

import (
	"context"
	"errors"
	"flag"
	"io"

	"github.com/memward/memward/bench/console"
	"github.com/memward/memward/bench/synth"
)

func main() { console.Main(generate) }

func generate(_ context.Context, args []string, _ string, out io.Writer) error {
	s := synth.Default()
	flags := flag.NewFlagSet("generate [OPTIONS]", flag.ContinueOnError)
	flags.Uint64Var(&s.Seed, "seed", s.Seed, "seed of all choices")
	flags.IntVar(&s.Functions, "functions", s.Functions, "number of functions")
	flags.IntVar(&s.Depth, "depth", s.Depth, "depth of branches")
	flags.IntVar(&s.Aliases, "aliases", s.Aliases, "aliases in each function")
	flags.IntVar(&s.Loops, "loops", s.Loops, "loops in each function")
	flags.IntVar(&s.BugEvery, "bug-every", s.BugEvery, "plant a bug in one function in so many")
	flags.BoolVar(&s.Correct, "correct", false, "print the same program with its bugs corrected")
	if err := console.Parse(flags, args, 0); err != nil {
		return err
	}
	if s.Functions < 1 || min(s.Depth, s.Aliases, s.Loops, s.BugEvery) < 0 {
		return errors.New("give at least one function, and no negative number")
	}
	_, err := io.WriteString(out, synth.Generate(s).Source)
	return err
}
