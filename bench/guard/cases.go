package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/memward/memward/bench/console"
	"github.com/memward/memward/bench/suite"
)

// result is what the builds of one form reported, by level. A level is missing if it was not needed.
type result struct {
	form
	reports map[string]report
	failure error
}

func cases(ctx context.Context, args []string, scratch string, out io.Writer) error {
	b := &caseBuilder{scratch: scratch}
	flags := flag.NewFlagSet("guard cases [OPTIONS] SUITE", flag.ContinueOnError)
	b.addFlags(flags)
	flags.StringVar(&b.optimisation, "O", "2", "optimisation `level`")
	sample := flags.Int("sample", 0, "take so many tests, each in its bad and its good form (default all)")
	seed := flags.Uint64("seed", 1, "the sample's seed")
	jobs := flags.Int("jobs", 1, "tests to work on at once")
	filter := regexp.MustCompile("")
	flags.TextVar(filter, "filter", regexp.MustCompile(""), "take the tests whose name matches this `pattern`")
	if err := console.Parse(flags, args, 1); err != nil {
		return err
	}
	s, err := suite.Load(flags.Arg(0))
	if err != nil {
		return err
	}
	s.Cases = slices.DeleteFunc(suite.Filter(s.Cases, filter), func(c suite.Case) bool { return strings.Contains(c.Name, "socket") })
	if *sample > 0 {
		s.Cases = suite.Sample(s.Cases, *sample, *seed)
	}
	if len(s.Cases) == 0 {
		return fmt.Errorf("%s has no such tests", flags.Arg(0))
	}
	triggers, err := readTriggers(s.Directory)
	if err == nil {
		err = b.prepare(ctx, s.Directory)
	}
	if err != nil {
		return err
	}
	results := make([][]result, len(s.Cases))
	var workers errgroup.Group
	workers.SetLimit(max(*jobs, 1))
	for i, c := range s.Cases {
		workers.Go(func() error {
			results[i] = b.try(ctx, c, formsOf(c, triggers))
			return ctx.Err()
		})
	}
	if err := workers.Wait(); err != nil {
		return err
	}
	return summarise(out, slices.Concat(results...), b.levels)
}

// form is a run of a case that has, or has not, a bug.
type form struct {
	name  string
	label suite.Label
	args  []string
}

// formsOf gives a marked file's two: its functions bad and good, with the numbers to call them on.
func formsOf(c suite.Case, triggers map[string]string) []form {
	if !c.IsMarked() {
		return []form{{c.Name, c.Expect, nil}}
	}
	const mostInputs = 16
	var inputs []string
	for n := range mostInputs {
		inputs = append(inputs, strconv.Itoa(n))
	}
	bad := inputs
	if trigger, known := triggers[c.Name]; known {
		bad = []string{trigger}
	}
	return []form{{c.Name, suite.Bad, append([]string{"bad"}, bad...)}, {c.Name, suite.Good, append([]string{"good"}, inputs...)}}
}

// readTriggers reads, by path in the suite, the last column of each triggers.tsv at its top or one folder down.
func readTriggers(dir string) (map[string]string, error) {
	triggers := map[string]string{}
	below, err := fs.Glob(os.DirFS(dir), "*/triggers.tsv")
	if err != nil {
		return nil, err
	}
	for _, path := range append(below, "triggers.tsv") {
		table, err := os.ReadFile(filepath.Join(dir, path))
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return nil, err
		}
		for row := range strings.Lines(string(table)) {
			if cells := strings.Fields(row); len(cells) > 1 {
				triggers[filepath.Join(filepath.Dir(path), cells[0])] = cells[len(cells)-1]
			}
		}
	}
	return triggers, nil
}

// score counts reports: on bad forms, those of them that a compiled check gave, and those that stock ASan does not give.
type score struct{ caught, byChecks, falseAlarms int }

func summarise(out io.Writer, results []result, levels []string) (err error) {
	levels = append([]string{stockLevel}, levels...)
	scores, forms := make([]score, len(levels)), map[suite.Label]int{}
	for _, r := range results {
		if r.failure != nil {
			fmt.Fprintf(out, "failed: %s (%s): %v\n", r.name, r.label, r.failure)
			err = console.ErrFailed
			continue
		}
		forms[r.label]++
		stock := r.reports[stockLevel]
		for i, level := range levels {
			switch got := r.reports[level]; {
			case got.kind != "" && stock.kind == "":
				scores[i].falseAlarms++
				fmt.Fprintf(out, "false alarm: %s, %s (%s): %s\n", level, r.name, r.label, got.kind)
			case got.kind != stock.kind:
				fmt.Fprintf(out, "missed: %s, %s (%s): %s, and got %s\n", level, r.name, r.label, stock.kind, cmp.Or(got.kind, "nothing"))
			case got.kind != "" && r.label == suite.Bad:
				if scores[i].caught++; stock.byCheck {
					scores[i].byChecks++
				}
			}
		}
	}
	rows := "level\tcaught\tshare\tby checks\tshare\tfalse alarms\t\n"
	for i, s := range scores {
		rows += fmt.Sprintf("%s\t%d\t%s\t%d\t%s\t%d\t\n", levels[i], s.caught, console.Percent(s.caught, scores[0].caught),
			s.byChecks, console.Percent(s.byChecks, scores[0].byChecks), s.falseAlarms)
	}
	fmt.Fprintf(out, "%d bad and %d good forms\n%s", forms[suite.Bad], forms[suite.Good], console.Table(rows))
	return err
}
