// Command score runs memward and its peers on a labelled suite, and prints how well each does.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/google/shlex"

	"github.com/memward/memward/bench/suite"
)

type options struct {
	suite        string
	tools, lists []string
	filter       *regexp.Regexp
	sample, jobs int
	seed         uint64
	timeout      time.Duration
	programs     map[string]*string // by tool
	memwardFlags []string
}

var errFailedRuns = errors.New("some runs failed; --list failures shows them")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := score(ctx, os.Args[1:], os.Stdout)
	stop()
	if err == nil || errors.Is(err, flag.ErrHelp) {
		return
	}
	fmt.Fprintln(os.Stderr, "score:", err)
	if errors.Is(err, errFailedRuns) {
		os.Exit(1)
	}
	os.Exit(2)
}

func parseOptions(args []string) (*options, error) {
	o := &options{tools: []string{"memward"}, programs: map[string]*string{}}
	flags := flag.NewFlagSet("score [OPTIONS] MANIFEST|FOLDER", flag.ContinueOnError)
	var names []string
	for _, t := range tools() {
		names = append(names, t.name)
		o.programs[t.name] = flags.String(t.name, t.program, "the `program` to run as "+t.name)
	}
	choiceFlag(flags, &o.tools, "tools", "tools to run (default memward)", names)
	choiceFlag(flags, &o.lists, "list", "cases to name", []string{listMisses, listAlarms, listFailures})
	flags.Func("filter", "only cases whose name matches this `regexp`", func(text string) (err error) {
		o.filter, err = regexp.Compile(text)
		return err
	})
	flags.Func("memward-flags", "more `flags` for memward scan", func(text string) (err error) {
		o.memwardFlags, err = shlex.Split(text)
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
	return o, nil
}

// choiceFlag defines a flag that takes some of the choices, or all.
func choiceFlag(flags *flag.FlagSet, into *[]string, name, usage string, choices []string) {
	allowed := strings.Join(choices, ",") + " or all"
	flags.Func(name, usage+": a `list` from "+allowed, func(text string) error {
		if *into = choices; text != "all" {
			*into = strings.Split(text, ",")
		}
		if slices.ContainsFunc(*into, func(word string) bool { return !slices.Contains(choices, word) }) {
			return errors.New("choose from " + allowed)
		}
		return nil
	})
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

func score(ctx context.Context, args []string, out io.Writer) (err error) {
	o, err := parseOptions(args)
	if err != nil {
		return err
	}
	s, err := o.load()
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "memward-score-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()

	runners, err := newRunners(o, s.Directory, scratch)
	if err != nil {
		return err
	}
	var cards []*scorecard
	for _, r := range runners {
		runs := r.runAll(ctx, s.Cases)
		if err := ctx.Err(); err != nil {
			return err
		}
		cards = append(cards, newScorecard(r.tool.name, s.Cases, runs))
	}
	if _, err := io.WriteString(out, formatLists(cards, o.lists)+formatTable(cards)); err != nil {
		return err
	}
	if slices.ContainsFunc(cards, func(card *scorecard) bool { return card.total().failed > 0 }) {
		return errFailedRuns
	}
	return nil
}
