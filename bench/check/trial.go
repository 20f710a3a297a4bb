package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// trial is an entry, and what it takes to run it.
type trial struct {
	entry
	lab          lab
	program      program
	memward, cpu string
}

func (t trial) folder() string {
	return t.lab.path(t.program, "trials", fmt.Sprintf("%s-%v-%d", t.Contestant, t.Limit, t.Trial))
}

func (t trial) run(ctx context.Context, scratch string) (result, error) {
	scratch, err := os.MkdirTemp(scratch, "judge-")
	if err := errors.Join(err, os.RemoveAll(t.folder()), os.MkdirAll(filepath.Join(t.folder(), "inputs"), 0o755)); err != nil {
		return result{}, err
	}
	card := scorecard{trial: t, judge: newJudge(t.lab, t.program, scratch), verdicts: map[claim]string{}, copies: map[claim]string{}}
	launched, c := time.Now(), t.newContestant()
	running, stop := context.WithCancel(ctx)
	defer stop()
	ended := make(chan error)
	go func() {
		err := runPinned(running, c, t.cpu, t.folder())
		stop()
		ended <- err
	}()
	err = card.follow(running, c)
	if stop(); errors.Is(err, context.Canceled) {
		err = nil // the contestant left while an input was being judged
	}
	if err := errors.Join(err, <-ended, ctx.Err()); err != nil {
		return result{}, err
	}
	r, err := card.total(ctx, c)
	r.BuildSeconds = c.began().Sub(launched).Round(time.Second).Seconds()
	return r, err
}

// scorecard holds the judge's verdicts on the inputs of one trial.
type scorecard struct {
	trial
	judge            judge
	verdicts, copies map[claim]string
}

// follow judges the claims as they come, until the time is up or every bug is found.
func (s scorecard) follow(ctx context.Context, c contestant) error {
	// An input this old is surely written in full.
	const settled = time.Second
	for ticks := time.Tick(settled); ctx.Err() == nil; <-ticks {
		if c.began().IsZero() {
			continue
		}
		elapsed := time.Since(c.began())
		found, err := s.earliest(ctx, c.claims(), min(elapsed-settled, s.Limit))
		if err != nil || len(found) == len(s.program.bugs) || elapsed >= s.Limit {
			return err
		}
	}
	return nil
}

// earliest gives the seconds to each bug, by the claims made within a time.
func (s scorecard) earliest(ctx context.Context, claims []claim, within time.Duration) (map[string]float64, error) {
	found := map[string]float64{}
	for _, c := range claims {
		if c.after > within {
			continue
		}
		verdict, err := s.verdict(ctx, c)
		if err != nil {
			return nil, err
		}
		seconds := float64(max(1, c.after.Milliseconds())) / 1000
		if best, ok := found[verdict]; verdict != noFailure && verdict != otherFailure && (!ok || seconds < best) {
			found[verdict] = seconds
		}
	}
	return found, nil
}

// verdict judges a copy of the input, which stays when the next trial clears the workspace.
func (s scorecard) verdict(ctx context.Context, c claim) (string, error) {
	if verdict, ok := s.verdicts[c]; ok {
		return verdict, nil
	}
	content, err := os.ReadFile(c.path)
	s.copies[c] = filepath.Join(s.folder(), "inputs", fmt.Sprint(len(s.verdicts)))
	if err := errors.Join(err, os.WriteFile(s.copies[c], content, 0o644)); err != nil {
		return "", err
	}
	verdict, err := s.judge.attribute(ctx, s.copies[c])
	if err == nil {
		s.verdicts[c] = verdict
	}
	return verdict, err
}

func (s scorecard) total(ctx context.Context, c contestant) (result, error) {
	found, err := s.earliest(ctx, c.claims(), s.Limit)
	saved, unjudged := s.earliest(ctx, c.leftovers(), s.Limit)
	if err := errors.Join(err, unjudged); err != nil {
		return result{}, err
	}
	r := result{entry: s.entry, Found: found, Verdicts: map[string]int{}}
	for name, seconds := range saved {
		if _, ok := found[name]; !ok {
			found[name], r.Unannounced = seconds, append(r.Unannounced, name)
		}
	}
	for _, verdict := range s.verdicts {
		r.Verdicts[verdict]++
	}
	for _, confirmed := range c.claims() {
		if s.Contestant == aflName || confirmed.after > s.Limit {
			continue
		}
		r.Confirmations++
		if always, err := s.judge.alwaysFails(ctx, s.copies[confirmed]); err != nil {
			return r, err
		} else if always {
			r.Reproduced++
		}
	}
	return r, nil
}
