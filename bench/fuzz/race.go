package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/memward/memward/bench/console"
)

// race is the flags that the measurements share.
type race struct {
	lab
	scratch string
	trials  int
	time    time.Duration
	cpu     int
	seeds   string
	options string
}

func newRace(flags *flag.FlagSet, args []string, scratch string) (r race, err error) {
	flags.IntVar(&r.trials, "trials", 3, "take the median of so many `trials`")
	flags.DurationVar(&r.time, "time", time.Minute, "the `length` of a trial")
	flags.IntVar(&r.cpu, "cpu", 0, "the `CPU` to run on")
	flags.StringVar(&r.seeds, "seeds", "raw", "the `seeds`: raw, cmin or tmin")
	flags.StringVar(&r.options, "options", "", "more `flags` for memward fuzz")
	r.scratch = scratch
	r.lab, err = openLab(flags, args)
	return r, err
}

// compare has the fuzzers take turns, so that a change in the machine's speed hits them alike.
func (r race) compare(ctx context.Context, t target, fuzzers ...fuzzer) (results [][]trial, err error) {
	results = make([][]trial, len(fuzzers))
	for number := range r.trials {
		for i, f := range fuzzers {
			result, err := r.trial(ctx, t, f, number+1)
			if err != nil {
				return nil, fmt.Errorf("%s on %s: %w", f.name, t.name, err)
			}
			results[i] = append(results[i], result)
		}
	}
	return results, nil
}

// spread is the median, the least and the most of some figure.
type spread struct{ median, least, most float64 }

func (s spread) String() string { return fmt.Sprintf("%.0f (%.0f-%.0f)", s.median, s.least, s.most) }

func spreadOf(trials []trial, figure func(trial) float64) spread {
	var values []float64
	for _, t := range trials {
		values = append(values, figure(t))
	}
	slices.Sort(values)
	return spread{(values[len(values)/2] + values[(len(values)-1)/2]) / 2, values[0], values[len(values)-1]}
}

func edgesOf(t trial) float64 { return float64(t.edges) }

func rateOf(t trial) float64 { return t.executions / t.cpu.Seconds() }

// edges measures reach beside AFL++ with cmplog.
func edges(ctx context.Context, args []string, scratch string, out io.Writer) error {
	flags := flag.NewFlagSet("fuzz edges [OPTIONS] FOLDER", flag.ContinueOnError)
	names := []string{"cjson", "lua", "xmllint", "readelf", "c++filt"}
	console.ChoiceFlag(flags, &names, "targets", "the targets", targetNames())
	alone := flags.Bool("alone", false, "leave out AFL++, to compare options")
	r, err := newRace(flags, args, scratch)
	if err != nil {
		return err
	}
	fuzzers := []fuzzer{memward(1), aflPlusPlus(true)}
	if *alone {
		fuzzers = fuzzers[:1]
	}
	rows, gain := "target\tfuzzer\tedges\texecutions per CPU-second\t\n", 0.0
	for _, name := range names {
		results, err := r.compare(ctx, targetNamed(name), fuzzers...)
		if err != nil {
			return err
		}
		for i, f := range fuzzers {
			rows += fmt.Sprintf("%s\t%s\t%v\t%v\t\n", name, f.name, spreadOf(results[i], edgesOf), spreadOf(results[i], rateOf))
		}
		gain += (spreadOf(results[0], edgesOf).median/spreadOf(results[len(results)-1], edgesOf).median - 1) / float64(len(names))
	}
	if fmt.Fprint(out, console.Table(rows)); !*alone {
		fmt.Fprintf(out, "memward reaches %+.1f%% edges on average\n", 100*gain)
	}
	return nil
}

// speed measures executions per CPU-second on a harness and on a program.
func speed(ctx context.Context, args []string, scratch string, out io.Writer) error {
	r, err := newRace(flag.NewFlagSet("fuzz speed [OPTIONS] FOLDER", flag.ContinueOnError), args, scratch)
	if err != nil {
		return err
	}
	rows := "target\tfuzzer\texecutions per CPU-second\tmemward's are\tedges\t\n"
	for _, heat := range []struct {
		target  string
		fuzzers []fuzzer
	}{
		{"cjson", []fuzzer{memward(1), libFuzzer(), aflPlusPlus(false)}},
		{"cjson-file", []fuzzer{memward(1), aflPlusPlus(false)}},
	} {
		results, err := r.compare(ctx, targetNamed(heat.target), heat.fuzzers...)
		if err != nil {
			return err
		}
		for i, f := range heat.fuzzers {
			rate := spreadOf(results[i], rateOf)
			rows += fmt.Sprintf("%s\t%s\t%v\t%.2fx\t%v\t\n", heat.target, f.name, rate, spreadOf(results[0], rateOf).median/rate.median, spreadOf(results[i], edgesOf))
		}
	}
	fmt.Fprint(out, console.Table(rows))
	return nil
}

// threads measures two threads on two CPUs against one on one.
func threads(ctx context.Context, args []string, scratch string, out io.Writer) error {
	flags := flag.NewFlagSet("fuzz threads [OPTIONS] FOLDER", flag.ContinueOnError)
	names := []string{"cjson", "cjson-file"}
	console.ChoiceFlag(flags, &names, "targets", "the targets", targetNames())
	r, err := newRace(flags, args, scratch)
	if err != nil {
		return err
	}
	rows := []string{"target\texecutions a second, one thread\ttwo threads\tratio\t"}
	for _, name := range names {
		results, err := r.compare(ctx, targetNamed(name), memward(1), memward(2))
		if err != nil {
			return err
		}
		perSecond := func(t trial) float64 { return t.executions / t.wall.Seconds() }
		one, two := spreadOf(results[0], perSecond), spreadOf(results[1], perSecond)
		rows = append(rows, fmt.Sprintf("%s\t%v\t%v\t%.2fx\t", name, one, two, two.median/one.median))
	}
	fmt.Fprint(out, console.Table(strings.Join(rows, "\n")+"\n"))
	return nil
}

// binaryOnly measures a plain build, which memward patches, against one made for fuzzing.
func binaryOnly(ctx context.Context, args []string, scratch string, out io.Writer) error {
	flags := flag.NewFlagSet("fuzz binary [OPTIONS] FOLDER", flag.ContinueOnError)
	names := []string{"cjson-file", "lua", "xmllint", "mujs"}
	console.ChoiceFlag(flags, &names, "targets", "the targets", targetNames())
	r, err := newRace(flags, args, scratch)
	if err != nil {
		return err
	}
	rows := "target\texecutions per CPU-second, --fuzz\tplain\tratio\tedges, --fuzz\tplain\t\n"
	for _, name := range names {
		results, err := r.compare(ctx, targetNamed(name), memward(1), memwardOn("plain", 1))
		if err != nil {
			return err
		}
		built, plain := spreadOf(results[0], rateOf), spreadOf(results[1], rateOf)
		rows += fmt.Sprintf("%s\t%v\t%v\t%.0f%%\t%v\t%v\t\n", name, built, plain, 100*plain.median/built.median, spreadOf(results[0], edgesOf), spreadOf(results[1], edgesOf))
	}
	fmt.Fprint(out, console.Table(rows))
	return nil
}
