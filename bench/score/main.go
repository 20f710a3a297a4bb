// Command score runs memward and its peers on a labelled suite, and prints how well each does.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"slices"
	"time"

	"github.com/memward/memward/bench/console"
	"github.com/memward/memward/bench/suite"
	"github.com/memward/memward/bench/tool"
)

type options struct {
	suite        string
	tools        []*tool.Tool
	lists        []string
	filter       *regexp.Regexp
	sample, jobs int
	seed         uint64
	timeout      time.Duration
}

var errFailedRuns = fmt.Errorf("%w; --list failures shows them", console.ErrFailed)

func main() { console.Main(score) }

func parseOptions(args []string) (*options, error) {
	o := &options{}
	flags := flag.NewFlagSet("score [OPTIONS] MANIFEST|FOLDER", flag.ContinueOnError)
	var names []string
	for _, t := range tool.All() {
		names, o.tools = append(names, t.Name), append(o.tools, &t)
		t.AddFlags(flags)
	}
	chosen := []string{"memward"}
	console.ChoiceFlag(flags, &chosen, "tools", "tools to run", names)
	console.ChoiceFlag(flags, &o.lists, "list", "cases to name", []string{listMisses, listAlarms, listFailures})
	flags.Func("filter", "only cases whose name matches this `regexp`", func(text string) (err error) {
		o.filter, err = regexp.Compile(text)
		return err
	})
	flags.IntVar(&o.sample, "sample", 0, "only this many tests, picked by the seed")
	flags.Uint64Var(&o.seed, "seed", 1, "seed of the sample")
	flags.IntVar(&o.jobs, "jobs", runtime.GOMAXPROCS(0), "runs at a time")
	flags.DurationVar(&o.timeout, "timeout", 2*time.Minute, "time after which a run has failed")
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	if flags.NArg() != 1 || o.jobs < 1 || o.sample < 0 {
		return nil, errors.New("give options, with positive numbers, and then one manifest or folder; see --help")
	}
	o.suite = flags.Arg(0)
	o.tools = slices.DeleteFunc(o.tools, func(t *tool.Tool) bool { return !slices.Contains(chosen, t.Name) })
	return o, nil
}

func (o *options) load() (suite.Suite, error) {
	s, err := suite.Load(o.suite)
	if err != nil {
		return s, err
	}
	if o.filter != nil {
		s.Cases = suite.Filter(s.Cases, o.filter)
	}
	if o.sample > 0 {
		s.Cases = suite.Sample(s.Cases, o.sample, o.seed)
	}
	if len(s.Cases) == 0 {
		return s, fmt.Errorf("no case of %s is selected", o.suite)
	}
	return s, nil
}

func score(ctx context.Context, args []string, scratch string, out io.Writer) error {
	o, err := parseOptions(args)
	if err != nil {
		return err
	}
	s, err := o.load()
	if err != nil {
		return err
	}
	if err := tool.Locate(o.tools...); err != nil {
		return err
	}
	var cards []*scorecard
	for _, t := range o.tools {
		runs := o.runAll(ctx, *t, s, scratch)
		if err := ctx.Err(); err != nil {
			return err
		}
		cards = append(cards, newScorecard(t.Name, s.Cases, runs))
	}
	if _, err := io.WriteString(out, formatLists(cards, o.lists)+formatTable(cards)); err != nil {
		return err
	}
	if slices.ContainsFunc(cards, func(card *scorecard) bool { return card.total().failed > 0 }) {
		return errFailedRuns
	}
	return nil
}
