package main

import (
	"bytes"
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/memward/memward/bench/console"
	"github.com/memward/memward/bench/tool"
)

// workload runs Debian's own builds. Each of files is patched, and script finds them first on its paths.
type workload struct {
	name          string
	files         []string
	setup, script string
}

func costWorkloads() []workload {
	const libraries = "/usr/lib/x86_64-linux-gnu/"
	return []workload{
		{name: "perl", files: []string{"/usr/bin/perl"}, script: "perl $WORKLOADS/work.pl"},
		{name: "python3", files: []string{"/usr/bin/python3"}, script: "PYTHONHASHSEED=1 PYTHONHOME=/usr python3 $WORKLOADS/work.py"},
		{name: "bzip2", files: []string{"/usr/bin/bzip2", libraries + "libbz2.so.1.0"},
			setup: "cat /usr/include/*.h /usr/include/linux/*.h /usr/bin/perl >text", script: "bzip2 -9 <text >$$.bz2; cksum <$$.bz2; bzip2 -d <$$.bz2 | cksum; rm $$.bz2"},
		{name: "lua", files: []string{"/usr/bin/lua5.4"}, script: "lua5.4 $WORKLOADS/work.lua"},
		{name: "sqlite3", files: []string{"/usr/bin/sqlite3", libraries + "libsqlite3.so.0"}, script: "sqlite3 <$WORKLOADS/work.sql"},
		{name: "throws", files: []string{"throws"}, setup: "g++ -O2 -s $WORKLOADS/throws.cpp -o throws", script: "throws"},
		{name: "libxml2", files: []string{libraries + "libxml2.so.2"}, setup: "awk -f $WORKLOADS/catalogue.awk >shop.xml",
			script: `for option in '--valid --noent --format' --c14n '--stream --valid' '--html --nowarning'; do /usr/bin/xmllint $option shop.xml 2>&1 | cksum; done
				/usr/bin/xmllint --xpath 'sum(//book[contains(title, "7") and not(note)]/price)' shop.xml`},
	}
}

// cost measures the slow-down of patched programs, and the time that patching and reporting take.
func cost(ctx context.Context, args []string, scratch string, out io.Writer) error {
	flags := flag.NewFlagSet("cover cost [OPTIONS]", flag.ContinueOnError)
	var names []string
	for _, w := range costWorkloads() {
		names = append(names, w.name)
	}
	console.ChoiceFlag(flags, &names, "programs", "the programs", names)
	rounds := flags.Int("rounds", 9, "take the median of so many `runs`")
	policy := flags.String("policy", "any", "the `policy`")
	l, err := openLab(flags, args, 0, scratch)
	if err != nil {
		return err
	}
	rows, logarithms := "program\toriginal\tpatched\tslow-down\tpatching\treport as JSON\t\n", 0.0
	for _, w := range costWorkloads() {
		if !slices.Contains(names, w.name) {
			continue
		}
		c, err := l.measureCost(ctx, w, *policy, *rounds)
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		logarithms += math.Log(c.ratio)
		rows += fmt.Sprintf("%s\t%.2f s\t%.2f s\t%.1f%%\t%.2f s\t%.2f s\t\n", w.name, c.original, c.patched, 100*(c.ratio-1), c.patching, c.report)
	}
	fmt.Fprintf(out, "%sgeometric mean: %.1f%%\n", console.Table(rows), 100*(math.Exp(logarithms/float64(len(names)))-1))
	return nil
}

// costs are in seconds. ratio is the median of those of the pairs of runs.
type costs struct{ original, patched, ratio, patching, report float64 }

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[len(values)/2] + values[(len(values)-1)/2]) / 2
}

func (l lab) measureCost(ctx context.Context, w workload, policy string, rounds int) (c costs, err error) {
	// The names are as long as each other, so that the stack is laid out alike.
	original, patched, dumps := l.path("original", w.name), l.path("modified", w.name), l.path("dumps", w.name)
	if err := l.Script(ctx, w.setup+"\nmkdir -p "+original+"; cp "+strings.Join(w.files, " ")+" "+original); err != nil {
		return c, err
	}
	for _, file := range w.files {
		made, err := l.Must(ctx, l.memward, "cover", "patch", "-p", policy, "-i", file, "-o", filepath.Join(patched, filepath.Base(file)))
		if c.patching += made.Wall.Seconds(); err != nil {
			return c, err
		}
	}
	runtime, err := l.Must(ctx, l.memward, "cover", "runtime")
	if err != nil {
		return c, err
	}
	from := func(dir string) lab { return l.with("PATH="+dir+":"+os.Getenv("PATH"), "LD_LIBRARY_PATH="+dir) }
	labs := []lab{from(original), from(patched).with("LD_PRELOAD="+strings.TrimSpace(string(runtime.Stdout)), "BCOV_OPTIONS=coverage_dir="+dumps)}
	var before, after, ratios []float64
	for round := range rounds {
		if err := os.RemoveAll(dumps); err != nil {
			return c, err
		}
		// They take turns on one CPU, a few milliseconds each, so that a change in the machine's speed hits them alike.
		var runs [2]tool.Output
		var both errgroup.Group
		for i, l := range labs {
			both.Go(func() (err error) {
				runs[i], err = l.Execute(ctx, "taskset", "-c", "0", "sh", "-c", w.script)
				return err
			})
		}
		if err := cmp.Or(both.Wait(), sameOutcome(runs[0], runs[1])); err != nil {
			return c, err
		}
		before, after = append(before, runs[0].CPU.Seconds()), append(after, runs[1].CPU.Seconds())
		ratios = append(ratios, after[round]/before[round])
	}
	c.original, c.patched, c.ratio = median(before), median(after), median(ratios)
	var reporting time.Duration
	for _, file := range w.files {
		report, err := l.Must(ctx, l.memward, "cover", "report", "-i", file, "-d", dumps, "--format", "json")
		if reporting += report.Wall; err != nil {
			return c, err
		}
	}
	c.report = reporting.Seconds()
	return c, nil
}

func sameOutcome(original, patched tool.Output) error {
	if len(original.Stdout) == 0 {
		return fmt.Errorf("the original printed nothing: %w", original.Failure())
	}
	if original.ExitCode != patched.ExitCode || !bytes.Equal(original.Stdout, patched.Stdout) || !bytes.Equal(original.Stderr, patched.Stderr) {
		return fmt.Errorf("%w: the patched file behaves differently, with %w", console.ErrFailed, patched.Failure())
	}
	return nil
}
