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
	"sync"
	"time"

	"github.com/memward/memward/bench/asan"
	"github.com/memward/memward/bench/console"
	"github.com/memward/memward/bench/tool"
)

// schedule says which trials to run or to tabulate.
type schedule struct {
	lab
	programs    []program
	contestants []string
	trials      int
	limit       time.Duration
}

func readSchedule(flags *flag.FlagSet, args []string) (s schedule, err error) {
	s.contestants = []string{aflName, directedName, undirectedName}
	console.ChoiceFlag(flags, &s.contestants, "contestants", "the contestants", s.contestants)
	flags.IntVar(&s.trials, "trials", 3, "the `number` of trials of each contestant on each program")
	flags.DurationVar(&s.limit, "time", 2*time.Minute, "the `length` of a trial")
	s.lab, s.programs, err = openLab(flags, args)
	return s, err
}

// heats gives the trials that are compared with each other. All first trials come first, so a run that is cut off is balanced.
func (s schedule) heats() (heats [][]entry) {
	for number := range s.trials {
		for _, p := range s.programs {
			var heat []entry
			for _, name := range s.contestants {
				heat = append(heat, entry{p.name, name, number + 1, s.limit})
			}
			heats = append(heats, heat)
		}
	}
	return heats
}

// pending queues the trials that have no result yet.
func (s schedule) pending() (<-chan entry, error) {
	finished, err := s.results()
	entries := slices.Concat(s.heats()...)
	queue := make(chan entry, len(entries))
	defer close(queue)
	for _, e := range entries {
		if _, missing := os.Stat(s.path(programNamed(e.Program), "bin", aflBuild)); missing != nil {
			return nil, fmt.Errorf("%w\n  Run check prepare first", missing)
		}
		if _, done := finished[e]; !done {
			queue <- e
		}
	}
	return queue, err
}

func race(ctx context.Context, args []string, scratch string, out io.Writer) error {
	flags := flag.NewFlagSet("check race [OPTIONS] FOLDER", flag.ContinueOnError)
	memward := tool.Memward()
	flags.StringVar(&memward.Program, "memward", memward.Program, "the `program` to measure")
	cpus := flags.String("cpus", "0", "a `list` of CPUs, each of which runs one trial at a time")
	s, err := readSchedule(flags, args)
	if err != nil {
		return err
	}
	queue, err := s.pending()
	if err := errors.Join(err, tool.Locate(&memward), asan.CanConfine(ctx)); err != nil {
		return err
	}
	var workers sync.WaitGroup
	var reporting sync.Mutex
	var failed error
	for cpu := range strings.SplitSeq(*cpus, ",") {
		workers.Go(func() {
			for e := range queue {
				r, err := trial{e, s.lab, programNamed(e.Program), memward.Program, cpu}.run(ctx, scratch)
				if ctx.Err() != nil {
					return
				}
				reporting.Lock()
				if err == nil {
					err = s.record(r)
				}
				if err != nil {
					failed = console.ErrFailed
					fmt.Fprintf(out, "%v: %v\n", e, err)
				} else {
					fmt.Fprintf(out, "%v: %v\n", e, r.Found)
				}
				reporting.Unlock()
			}
		})
	}
	workers.Wait()
	return errors.Join(s.tabulate(out), failed, ctx.Err())
}
