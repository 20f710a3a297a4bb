// Command speed compares the cost of a cold memward scan of real programs with that of clang's analyser.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"path/filepath"

	"github.com/memward/memward/bench/console"
	"github.com/memward/memward/bench/programs"
	"github.com/memward/memward/bench/tool"
)

func main() { console.Main(speed) }

type benchmark struct {
	memward, clang   tool.Tool
	noClang, threads bool
}

func speed(ctx context.Context, args []string, scratch string, out io.Writer) error {
	b := benchmark{memward: tool.Memward(), clang: tool.DefaultClang()}
	names := []string{"cjson", "bzip2", "bc"}
	flags := flag.NewFlagSet("speed [OPTIONS] FOLDER", flag.ContinueOnError)
	console.ChoiceFlag(flags, &names, "programs", "programs to analyse", programs.Names(func(programs.Program) bool { return true }))
	flags.BoolVar(&b.noClang, "no-clang", false, "leave out clang's analyser, which takes most of the time")
	flags.BoolVar(&b.threads, "threads", false, "also compare the elapsed time on one thread and on two")
	b.memward.AddFlags(flags)
	b.clang.AddFlags(flags)
	if err := console.Parse(flags, args, 1); err != nil {
		return err
	}
	if err := tool.Locate(&b.memward, &b.clang); err != nil {
		return err
	}
	const header = "program\tfiles\tfunctions\tblocks\treached\tfindings\tCPU\tpeak\tclang's CPU\tclang's peak\tratio\ttwo threads\n"
	return programs.Tabulate(ctx, flags.Arg(0), names, out, header, func(name string, tree *programs.Tree) (string, error) {
		return b.measure(ctx, tree, filepath.Join(scratch, name))
	})
}

// measure gives a ratio only if both runs were complete.
func (b benchmark) measure(ctx context.Context, tree *programs.Tree, workspace string) (row string, err error) {
	ours := tree.Scan(ctx, b.memward, workspace)
	err = ours.Failure
	peer, ratio, gain := "-\t-", "-", "-"
	if !b.noClang {
		var inputs []tool.Input
		for _, u := range tree.Units {
			inputs = append(inputs, u.Input())
		}
		theirs := b.clang.Run(ctx, inputs...)
		peer = cost(theirs)
		if err = errors.Join(err, theirs.Failure); err == nil {
			ratio = fmt.Sprintf("%.2fx", theirs.CPU.Seconds()/ours.CPU.Seconds())
		}
	}
	if b.threads {
		one := tree.Scan(ctx, b.memward.With("--jobs", "1"), workspace+"-1")
		two := tree.Scan(ctx, b.memward.With("--jobs", "2"), workspace+"-2")
		if err = errors.Join(err, one.Failure, two.Failure); err == nil {
			gain = fmt.Sprintf("%.2fx (%.1fs, %.1fs)", one.Wall.Seconds()/two.Wall.Seconds(), one.Wall.Seconds(), two.Wall.Seconds())
		}
	}
	s := ours.Stats
	return fmt.Sprintf("%s\t%d\t%d\t%d\t%s\t%d\t%s\t%s\t%s\t%s\n", tree.Name, s.Files.Analysed, s.Functions.Analysed,
		s.Blocks, console.Percent(s.BlocksReached, s.Blocks), len(ours.Warnings), cost(ours), peer, ratio, gain), err
}

func cost(r tool.Result) string { return fmt.Sprintf("%.1fs\t%.0f MB", r.CPU.Seconds(), r.PeakMB) }
