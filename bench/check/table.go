package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/memward/memward/bench/console"
)

func table(_ context.Context, args []string, _ string, out io.Writer) error {
	s, err := readSchedule(flag.NewFlagSet("check table [OPTIONS] FOLDER", flag.ContinueOnError), args)
	if err != nil {
		return err
	}
	return s.tabulate(out)
}

// standing is all that one contestant did.
type standing struct {
	// times has the seconds of each trial at each bug. A miss is infinite.
	times                                          map[string][]float64
	unannounced, others, confirmations, reproduced int
}

func (s *standing) add(r result) {
	for i := range programNamed(r.Program).bugs {
		seconds, ok := r.Found[bugName(i)]
		if !ok {
			seconds = math.Inf(1)
		}
		row := r.Program + " " + bugName(i)
		s.times[row] = append(s.times[row], seconds)
	}
	s.unannounced += len(r.Unannounced)
	s.others += r.Verdicts[otherFailure]
	s.confirmations += r.Confirmations
	s.reproduced += r.Reproduced
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

func isMiss(seconds float64) bool { return math.IsInf(seconds, 1) }

func hits(times []float64) int { return len(slices.DeleteFunc(slices.Clone(times), isMiss)) }

// totals counts a miss as the limit.
func (s *standing) totals(limit float64) (found, distinct int, seconds []float64) {
	for _, times := range s.times {
		found, distinct = found+hits(times), distinct+min(1, hits(times))
		for _, t := range times {
			seconds = append(seconds, min(t, limit))
		}
	}
	return found, distinct, seconds
}

// ratioTo is the median ratio of the median times, on the bugs for which both have one.
func (s *standing) ratioTo(peer *standing) string {
	var ratios []float64
	for row, times := range s.times {
		if ours, theirs := median(times), median(peer.times[row]); !isMiss(ours) && !isMiss(theirs) {
			ratios = append(ratios, ours/theirs)
		}
	}
	if len(ratios) == 0 {
		return "-"
	}
	return fmt.Sprintf("%s on %d", ratio(median(ratios)), len(ratios))
}

// ratio rounds up, so that a target is never met by rounding.
func ratio(value float64) string { return fmt.Sprintf("%.3fx", math.Ceil(1000*value)/1000) }

// tabulate counts only the heats that every contestant has finished.
func (s schedule) tabulate(out io.Writer) error {
	results, err := s.results()
	if err != nil {
		return err
	}
	standings := map[string]*standing{}
	for _, name := range s.contestants {
		standings[name] = &standing{times: map[string][]float64{}}
	}
	complete := slices.DeleteFunc(s.heats(), func(heat []entry) bool {
		return slices.ContainsFunc(heat, func(e entry) bool { return results[e].entry != e })
	})
	for _, e := range slices.Concat(complete...) {
		standings[e.Contestant].add(results[e])
	}
	fmt.Fprintf(out, "%d of %d heats of %v are complete\n", len(complete), len(s.heats()), s.limit)
	if len(complete) > 0 {
		fmt.Fprintf(out, "\nMedian seconds (trials that found it):\n%s\n%s", s.bugTable(standings), s.contestantTable(standings))
	}
	return nil
}

func (s schedule) bugTable(standings map[string]*standing) string {
	rows := "bug\t" + strings.Join(s.contestants, "\t") + "\t\n"
	for _, p := range s.programs {
		for i := range p.bugs {
			row := p.name + " " + bugName(i)
			if standings[s.contestants[0]].times[row] == nil {
				continue
			}
			rows += row + "\t"
			for _, name := range s.contestants {
				times := standings[name].times[row]
				cell := fmt.Sprintf("%.1f", median(times))
				if isMiss(median(times)) {
					cell = "censored"
				}
				rows += fmt.Sprintf("%s (%d/%d)\t", cell, hits(times), len(times))
			}
			rows += "\n"
		}
	}
	return console.Table(rows)
}

func (s schedule) contestantTable(standings map[string]*standing) string {
	rows := "contestant\tconfirmed\tdistinct\tmedian seconds\tto AFL++'s\tper shared bug\tunannounced\tother crashes\treproduce\t\n"
	for _, name := range s.contestants {
		own := standings[name]
		found, distinct, seconds := own.totals(s.limit.Seconds())
		overall, shared, reproduce := "-", "-", "-"
		if peer := standings[aflName]; peer != nil && peer != own {
			_, _, theirs := peer.totals(s.limit.Seconds())
			overall, shared = ratio(median(seconds)/median(theirs)), own.ratioTo(peer)
		}
		if name != aflName {
			reproduce = fmt.Sprintf("%d/%d", own.reproduced, own.confirmations)
		}
		rows += fmt.Sprintf("%s\t%d/%d\t%d/%d\t%.1f\t%s\t%s\t%d\t%d\t%s\t\n",
			name, found, len(seconds), distinct, len(own.times), median(seconds), overall, shared, own.unannounced, own.others, reproduce)
	}
	return console.Table(rows)
}
