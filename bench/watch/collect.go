package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/memward/memward/bench/console"
	"github.com/memward/memward/bench/tool"
	"github.com/memward/memward/internal/watch/event"
)

// An epoch of a tenth of a second has as many samples as one of a second, so a run stands for ten times as long.
const epoch, step = 100 * time.Millisecond, 10 * time.Millisecond

// collect records each program in each scenario: unmodified under LeakSanitizer, and with frees dropped. It keeps what is there.
func collect(ctx context.Context, args []string, scratch string, out io.Writer) error {
	flags := flag.NewFlagSet("watch collect [OPTIONS] FOLDER", flag.ContinueOnError)
	var names []string
	for _, p := range programs() {
		names = append(names, p.name)
	}
	console.ChoiceFlag(flags, &names, "programs", "the programs", names)
	epochs, jobs, seed := flags.Int("epochs", 120, "the `length` of a run"), flags.Int("jobs", 6, "so many `runs` at once"), flags.Int("seed", 0, "choose sites from this `number` on")
	l, err := openLab(flags, args, 1, scratch)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(*jobs)
	for i, oneIn := range []int{0, 0, 0, 0, 1, 1, 1, 1, 4, 4, 4, 4, 16, 16, 16, 16, 64, 64, 256, 256} {
		for _, p := range slices.DeleteFunc(programs(), func(p program) bool { return !slices.Contains(names, p.name) }) {
			s, labels := scenarios()[(i+i/4)%4], fmt.Sprintf("--drop-frees %d --seed %d", oneIn, *seed+i)
			if oneIn == 0 {
				labels = "--ask-lsan"
			}
			path, _ := filepath.Abs(filepath.Join(flags.Arg(0), p.name, fmt.Sprintf("%s-%d-%d.trace", s.name, oneIn, *seed+i))) // the current directory is known
			group.Go(func() error {
				if _, err := os.Stat(path); err == nil {
					return nil
				}
				fmt.Fprintln(out, "recording", path)
				if err := l.record(ctx, p, s, labels, time.Duration(*epochs)*epoch, path); err != nil {
					os.Remove(path)
					return fmt.Errorf("%s: %w", path, err)
				}
				return nil
			})
		}
	}
	return group.Wait()
}

func (l lab) record(ctx context.Context, p program, s scenario, labels string, length time.Duration, path string) error {
	j, err := l.newJob(ctx, fmt.Sprintf(`%sexec $MEMWARD watch record -o "$0" --leak-model slope --epoch %v --time %v %s -- %s >/dev/null`, p.setup, epoch, length+4*time.Second, labels, p.command))
	if err != nil {
		return err
	}
	j.Args = append(j.Args, path)
	input, err := j.StdinPipe()
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o777), j.Start()); err != nil {
		return err
	}
	give, err := p.open(ctx, j, input)
	ticker := time.NewTicker(step)
	defer ticker.Stop()
	began := time.Now()
	for ; err == nil && time.Since(began) < length; <-ticker.C {
		err = give(s.at(float64(time.Since(began)) / float64(length)))
	}
	if input.Close(); p.isServer {
		_ = j.Process.Signal(syscall.SIGTERM) // it may have failed, which wait tells
	}
	// A program that cannot keep up is stopped before its input ends.
	if (errors.Is(err, syscall.EPIPE) || errors.Is(err, syscall.ECONNRESET)) && time.Since(began) > length {
		err = nil
	}
	return errors.Join(j.wait(), err)
}

// training times watch train on as many traces as have a million events.
func training(ctx context.Context, args []string, scratch string, out io.Writer) error {
	flags := flag.NewFlagSet("watch training [OPTIONS] FOLDER", flag.ContinueOnError)
	wanted := flags.Int("events", 1000000, "take traces until they have this `number` of events")
	l, err := openLab(flags, args, 1, scratch)
	if err != nil {
		return err
	}
	traces, _ := fs.Glob(os.DirFS(flags.Arg(0)), "*/*.trace") // it is a pattern
	command, events := []string{l.memward, "watch", "train", "--no-search", "-o", filepath.Join(scratch, "trained")}, 0
	// The stride takes them from all programs.
	for i := 0; i < len(traces) && events < *wanted; i++ {
		path := filepath.Join(flags.Arg(0), traces[i*7919%len(traces)])
		command, events = append(command, path), events+countEvents(path)
	}
	result, err := tool.Shell{}.Must(ctx, command...)
	if err == nil {
		fmt.Fprintf(out, "%d events to a model in %.2f s (%.2f s of CPU, %.0f MB)\n", events, result.Wall.Seconds(), result.CPU.Seconds(), result.PeakMB)
	}
	return err
}

func countEvents(path string) (count int) {
	file, err := os.Open(path)
	if err != nil {
		return 0
	}
	defer file.Close()
	for reader, err := event.NewReader(file); err == nil; {
		if _, err = reader.Next(); err == nil {
			count++
		}
	}
	return count
}
