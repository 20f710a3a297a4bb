package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/memward/memward/bench/console"
	"github.com/memward/memward/internal/guard"
)

// The builds that are timed, of which the first three are the peers.
const (
	plain = iota
	floor
	stock
)

type costing struct {
	choice
	levels  []string
	budget  string
	rounds  int
	reuse   bool
	noCount bool
}

// measured is a build's CPU seconds: to make it, and the median for the work.
type measured struct {
	variant
	making, running float64
	stats           guard.Stats
}

func cost(ctx context.Context, args []string, _ string, out io.Writer) error {
	c := costing{levels: []string{"sound", "guided"}}
	flags := flag.NewFlagSet("guard cost [OPTIONS] FOLDER BUILDS", flag.ContinueOnError)
	c.addFlags(flags, func(s subject) bool { return s.measure != "" })
	console.ChoiceFlag(flags, &c.levels, "levels", "levels to measure; unprofiled is guided with no profile", []string{"sound", "guided", "unprofiled"})
	flags.StringVar(&c.budget, "budget", "", "give the guided build a `budget`, such as 10%")
	flags.IntVar(&c.rounds, "rounds", 5, "times that each build is run, in turn with the others")
	flags.BoolVar(&c.reuse, "reuse", false, "keep clang's builds from an earlier run, and leave out build times")
	flags.BoolVar(&c.noCount, "no-count", false, "leave out the builds that count executed checks")
	if err := console.Parse(flags, args, 2); err != nil {
		return err
	}
	rows := "program\tlevel\tplain\tfloor\tASan\tours\tcost removed\tchecks removed\ttests added\tsites freed\tbuild time\t\n"
	means := make([]float64, len(c.levels))
	for _, name := range c.names {
		s, err := c.open(ctx, flags.Arg(0), name, flags.Arg(1))
		if err != nil {
			return err
		}
		builds, err := c.measure(ctx, s)
		if err != nil {
			return err
		}
		for i, ours := range builds[stock+1:] {
			removed, total := (builds[stock].running-ours.running)/(builds[stock].running-builds[floor].running), ours.stats.Total
			means[i] += removed / float64(len(c.names))
			row := fmt.Sprintf("%s\t%s\t%.2fs\t%.2fs\t%.2fs\t%.2fs\t%.0f%%\t%s\t%s\t%s\t%s\t\n", name, ours.name,
				builds[plain].running, builds[floor].running, builds[stock].running, ours.running, math.Floor(100*removed),
				console.Percent(int(total.Reached-total.Checked), int(total.Reached)), console.Percent(int(ours.stats.Tests), int(total.Reached)),
				console.Percent(total.Sites-ours.stats.AlwaysChecked(), total.Sites), ratio(ours.making, builds[stock].making))
			fmt.Fprint(os.Stderr, row)
			rows += row
		}
	}
	for i, level := range c.levels {
		rows += fmt.Sprintf("mean\t%s\t\t\t\t\t%.0f%%\t\n", level, math.Floor(100*means[i]))
	}
	_, err := io.WriteString(out, console.Table(rows))
	return err
}

func ratio(a, b float64) string {
	if b == 0 {
		return "-"
	}
	return fmt.Sprintf("%.2fx", a/b)
}

func (c *costing) measure(ctx context.Context, s *site) (builds []*measured, err error) {
	variants, err := c.variants(ctx, s)
	if err != nil {
		return nil, err
	}
	for i, v := range variants {
		m := &measured{variant: v}
		if _, absent := os.Stat(filepath.Join(v.objects(), "prog")); i > stock || !c.reuse || absent != nil {
			usage, err := v.make(ctx)
			if err != nil {
				return nil, err
			}
			m.making = usage.CPU.Seconds()
		}
		if builds = append(builds, m); i > stock {
			if m.stats, err = c.count(ctx, v); err != nil {
				return nil, err
			}
		}
	}
	return builds, c.race(ctx, builds)
}

func (c *costing) variants(ctx context.Context, s *site) (variants []variant, err error) {
	variants = []variant{
		s.stock("plain"),
		s.stock("floor", "-fsanitize=address", "-mllvm", "-asan-instrument-reads=0", "-mllvm", "-asan-instrument-writes=0"),
		s.stock("asan", "-fsanitize=address"),
	}
	for _, level := range c.levels {
		flags := []string{"--guard=sound"}
		if level != "sound" {
			flags, err = []string{"--guard=guided"}, s.scan(ctx, c.memward)
		}
		if level == "guided" && err == nil {
			flags, err = s.profiled(ctx, c.budget)
		}
		if err != nil {
			return nil, err
		}
		variants = append(variants, s.guarded(level, flags...))
	}
	return variants, nil
}

// count gives a build's sites, and from a twin that counts, the checks that it runs.
func (c *costing) count(ctx context.Context, v variant) (stats guard.Stats, err error) {
	args := "$OBJ/prog"
	if !c.noCount {
		v.name, v.compiler = v.name+"-counted", append(slices.Clip(v.compiler), "--guard-count")
		if _, err := v.make(ctx); err != nil {
			return stats, err
		}
		if _, err := v.script(ctx, v.measure); err != nil {
			return stats, err
		}
		args += " --guard-profile " + v.profile()
	}
	return v.stats(ctx, args)
}

// race runs the builds in turn, so that a slow spell of the machine hits them all.
func (c *costing) race(ctx context.Context, builds []*measured) error {
	times, expected := make([][]float64, len(builds)), ""
	for range max(c.rounds, 1) {
		for i, m := range builds {
			out, err := m.script(ctx, m.measure)
			if err != nil {
				return err
			}
			if i == plain {
				expected = string(out.Stdout)
			}
			if string(out.Stdout) != expected || expected == "" {
				return fmt.Errorf("%s, built as %s, printed %q in place of %q", m.subject.name, m.name, out.Stdout, expected)
			}
			times[i] = append(times[i], out.CPU.Seconds())
		}
	}
	for i, m := range builds {
		slices.Sort(times[i])
		m.running = times[i][len(times[i])/2]
	}
	return nil
}
