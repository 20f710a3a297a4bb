// Command rescan measures a scan after one function of a real program was edited, and checks it against a fresh one.
package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/memward/memward/bench/console"
	"github.com/memward/memward/bench/programs"
	"github.com/memward/memward/bench/tool"
)

func main() { console.Main(rescan) }

type benchmark struct {
	memward tool.Tool
	kinds   []string
	seed    uint64
	count   uint
	noCheck bool
	out     io.Writer
}

func rescan(ctx context.Context, args []string, scratch string, out io.Writer) error {
	b := benchmark{memward: tool.Memward(), kinds: slices.Sorted(maps.Keys(statements)), out: out}
	names := []string{"bc"}
	flags := flag.NewFlagSet("rescan [OPTIONS] FOLDER", flag.ContinueOnError)
	console.ChoiceFlag(flags, &names, "programs", "programs to edit", programs.Names(func(programs.Program) bool { return true }))
	console.ChoiceFlag(flags, &b.kinds, "edits", "kinds of edit", b.kinds)
	flags.Uint64Var(&b.seed, "seed", 1, "seed for the choice of functions")
	flags.UintVar(&b.count, "count", 11, "number of functions to edit in each program")
	flags.BoolVar(&b.noCheck, "no-check", false, "leave out the comparison with --fresh, which takes most of the time")
	b.memward.AddFlags(flags)
	if err := console.Parse(flags, args, 1); err != nil {
		return err
	}
	if err := tool.Locate(&b.memward); err != nil {
		return err
	}
	const header = "program\tedit\tfunctions\tempty cache\tno change\tmedian\tmean\tworst\n"
	return programs.Tabulate(ctx, flags.Arg(0), names, out, header, func(name string, tree *programs.Tree) (string, error) {
		return b.measure(ctx, tree, filepath.Join(scratch, name))
	})
}

// measure gives a row for each kind of edit.
func (b benchmark) measure(ctx context.Context, original *programs.Tree, scratch string) (rows string, err error) {
	tree, err := original.Copy(filepath.Join(scratch, "tree"))
	if err != nil {
		return "", err
	}
	chosen, err := b.choose(ctx, tree)
	if err != nil {
		return "", err
	}
	warm := filepath.Join(scratch, "warm")
	cold := tree.Scan(ctx, b.memward, warm)
	unchanged := tree.Scan(ctx, b.memward, warm)
	if err := cmp.Or(cold.Failure, unchanged.Failure); err != nil {
		return "", err
	}
	share := func(cost time.Duration) string {
		return fmt.Sprintf("%.2fs (%.1f%%)", cost.Seconds(), 100*cost.Seconds()/cold.CPU.Seconds())
	}
	for _, kind := range b.kinds {
		var costs []time.Duration
		var total time.Duration
		for _, f := range chosen {
			var cost time.Duration
			if err := f.edited(statements[kind], func() (err error) {
				cost, err = b.scanAgain(ctx, tree, warm)
				return err
			}); err != nil {
				return rows, fmt.Errorf("after a %s edit of %s: %w", kind, f.name, err)
			}
			fmt.Fprintf(b.out, "%s %s %s: %s edit, %s\n", tree.Name, tree.Relative(f.file), f.name, kind, share(cost))
			costs, total = append(costs, cost), total+cost
		}
		slices.Sort(costs)
		rows += fmt.Sprintf("%s\t%s\t%d of %d\t%.1fs\t%s\t%s\t%s\t%s\n", tree.Name, kind, len(costs), cold.Stats.Functions.Analysed,
			cold.CPU.Seconds(), share(unchanged.CPU), share(costs[len(costs)/2]), share(total/time.Duration(len(costs))), share(slices.Max(costs)))
	}
	return rows, nil
}

// choose draws functions with equal chances.
func (b benchmark) choose(ctx context.Context, tree *programs.Tree) (all []function, err error) {
	for _, u := range tree.Units {
		functions, err := functionsOf(ctx, u)
		if err != nil {
			return nil, err
		}
		all = append(all, functions...)
	}
	rand.New(rand.NewPCG(b.seed, 0)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	if all = all[:min(b.count, uint(len(all)))]; len(all) == 0 {
		return nil, errors.New("there is no function to edit")
	}
	return all, nil
}

// scanAgain works in a copy of the workspace, so that no edit gains from another.
func (b benchmark) scanAgain(ctx context.Context, tree *programs.Tree, warm string) (time.Duration, error) {
	workspace := warm + "-copy"
	defer os.RemoveAll(workspace)
	if err := os.CopyFS(workspace, os.DirFS(warm)); err != nil {
		return 0, err
	}
	again := tree.Scan(ctx, b.memward, workspace)
	if again.Failure != nil || b.noCheck {
		return again.CPU, again.Failure
	}
	fresh := tree.Scan(ctx, b.memward.With("--fresh"), workspace)
	if fresh.Failure == nil && !bytes.Equal(again.Report, fresh.Report) {
		return 0, errors.New("the report differs from that of --fresh")
	}
	return again.CPU, fresh.Failure
}
