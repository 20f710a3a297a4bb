// Command plots draws how memward's cost and reach depend on the program and on its options.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/memward/memward/bench/console"
	"github.com/memward/memward/bench/synth"
	"github.com/memward/memward/bench/tool"
)

func main() { console.Main(plots) }

// studio is what figures are made with.
type studio struct {
	memward, clang, cppcheck tool.Tool
	shape                    synth.Shape
	program                  string
	juliet                   string
	sample                   int
	scratch                  string
	out                      io.Writer
}

func plots(ctx context.Context, args []string, scratch string, out io.Writer) error {
	s := &studio{memward: tool.Memward(), clang: tool.DefaultClang(), cppcheck: tool.Cppcheck(), shape: synth.Default(), scratch: scratch, out: out}
	tools := []*tool.Tool{&s.memward, &s.clang, &s.cppcheck}
	var names []string
	for _, f := range figures() {
		names = append(names, f.name)
	}
	flags := flag.NewFlagSet("plots [OPTIONS] DIRECTORY", flag.ContinueOnError)
	console.ChoiceFlag(flags, &names, "figures", "figures to draw", names)
	formats := flags.String("format", "svg", "svg, png, or both with a comma")
	flags.Uint64Var(&s.shape.Seed, "seed", 1, "seed of the generator")
	flags.IntVar(&s.shape.Functions, "functions", 10, "functions in a generated program; three figures go up to ten times as many")
	flags.StringVar(&s.program, "program", "", "also compare the searches on this real program: `FOLDER/NAME`")
	flags.StringVar(&s.juliet, "juliet", "", "Juliet's `manifest`")
	flags.IntVar(&s.sample, "sample", 100, "tests of Juliet to run")
	for _, t := range tools {
		t.AddFlags(flags)
	}
	if err := console.Parse(flags, args, 1); err != nil {
		return err
	}
	switch {
	case s.shape.Functions < 1 || s.sample < 1:
		return errors.New("--functions and --sample must be positive")
	case s.juliet == "" && slices.Contains(names, "juliet"):
		return errors.New("give --juliet, or choose other --figures")
	}
	if err := errors.Join(tool.Locate(tools...), os.MkdirAll(flags.Arg(0), 0o755)); err != nil {
		return err
	}
	for _, f := range figures() {
		if !slices.Contains(names, f.name) {
			continue
		}
		charts, err := f.measure(s, ctx)
		for format := range strings.SplitSeq(*formats, ",") {
			if err == nil {
				err = save(flags.Arg(0), f.name, format, charts...)
			}
		}
		if err != nil {
			return fmt.Errorf("figure %s: %w", f.name, err)
		}
	}
	return nil
}
