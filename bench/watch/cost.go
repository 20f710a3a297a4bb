package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/memward/memward/bench/console"
	"github.com/memward/memward/bench/tool"
)

// measure gives the CPU seconds that a program takes for a fixed work on CPU 0, under a wrapper. watcher is what the
// wrapper takes besides, on CPU 1.
type measure func(ctx context.Context, l lab, wrapper string) (own, watcher float64, err error)

// cost runs each program with and without a tool at once, on one CPU, so that a noisy machine slows both alike.
func cost(ctx context.Context, args []string, scratch string, out io.Writer) error {
	flags := flag.NewFlagSet("watch cost [OPTIONS]", flag.ContinueOnError)
	wrappers := map[string]string{
		"none": "", "memward": "$MEMWARD watch --report /dev/null -- ", "no-ebpf": "$MEMWARD watch --no-ebpf --report /dev/null -- ",
		"heaptrack": "sh -c 'mkfifo pipe; cat pipe >/dev/null & DUMP_HEAPTRACK_OUTPUT=pipe LD_PRELOAD=/usr/lib/heaptrack/libheaptrack_preload.so exec \"$@\"' sh ",
	}
	tools, names := []string{"none", "memward", "no-ebpf", "heaptrack"}, []string{"lua", "redis", "redis-pipelined"}
	measures := map[string]measure{"lua": measureLua, "redis": measureRedis("-n 40000"), "redis-pipelined": measureRedis("-n 300000 -P 16")}
	console.ChoiceFlag(flags, &tools, "tools", "the tools; none shows the noise", tools)
	console.ChoiceFlag(flags, &names, "programs", "the programs", names)
	rounds := flags.Int("rounds", 9, "take the median of so many `runs`; heaptrack gets one")
	l, err := openLab(flags, args, 0, scratch)
	if err != nil {
		return err
	}
	rows := "program\ttool\talone\tslow-down\trange\tthe tool's own CPU\t\n"
	for _, name := range names {
		for _, tool := range tools {
			var ratios []float64
			var alone, watcher float64
			for len(ratios) < max(1, *rounds) && (tool != "heaptrack" || ratios == nil) {
				var with float64
				var group errgroup.Group
				group.Go(func() (err error) { alone, _, err = measures[name](ctx, l, ""); return err })
				group.Go(func() (err error) { with, watcher, err = measures[name](ctx, l, wrappers[tool]); return err })
				if err := group.Wait(); err != nil {
					return err
				}
				ratios = append(ratios, 100*(with/alone-1))
			}
			slices.Sort(ratios)
			rows += fmt.Sprintf("%s\t%s\t%.2f s\t%.1f%%\t%.1f to %.1f%%\t%.2f s\t\n", name, tool, alone, ratios[len(ratios)/2], ratios[0], ratios[len(ratios)-1], watcher)
		}
	}
	_, err = fmt.Fprint(out, console.Table(rows))
	return err
}

func (j *job) cpuBesides(own float64) float64 {
	return max(0, (j.ProcessState.UserTime()+j.ProcessState.SystemTime()).Seconds()-own)
}

// pinned keeps memward off the program's CPU. heaptrack works inside the program.
func pinned(wrapper, command string) string {
	if strings.HasPrefix(wrapper, "$MEMWARD") {
		return "exec taskset -c 1 " + wrapper + "taskset -c 0 " + command
	}
	return "exec taskset -c 0 " + wrapper + command
}

func measureLua(ctx context.Context, l lab, wrapper string) (own, watcher float64, err error) {
	j, err := l.newJob(ctx, pinned(wrapper, "lua5.4 $WORKLOADS/churn.lua"))
	if err != nil {
		return 0, 0, err
	}
	if err := errors.Join(j.Start(), j.wait()); err != nil {
		return 0, 0, err
	}
	_, err = fmt.Sscan(j.stdout.String(), &own)
	return own, j.cpuBesides(own), err
}

func measureRedis(options string) measure {
	return func(ctx context.Context, l lab, wrapper string) (own, watcher float64, err error) {
		j, err := l.newJob(ctx, pinned(wrapper, redis))
		if err == nil {
			err = j.Start()
		}
		if err != nil {
			return 0, 0, err
		}
		connection, err := j.dial(ctx)
		var said tool.Output
		if err == nil {
			connection.Close()
			said, err = tool.Shell{}.Must(ctx, "sh", "-ec", "redis-cli -p $0 info cpu; taskset -c 1 redis-benchmark -p $0 -q -r 20000 -t set,get,lpush,lpop,hset,zadd "+options+" >/dev/null; redis-cli -p $0 info cpu", j.port)
		}
		if err = errors.Join(err, j.Process.Signal(syscall.SIGTERM), j.wait()); err != nil {
			return 0, 0, err
		}
		var times [2]float64
		for i, match := range regexp.MustCompile(`used_cpu_(?:sys|user):([\d.]+)`).FindAllSubmatch(said.Stdout, 4) {
			seconds, _ := strconv.ParseFloat(string(match[1]), 64) // they are digits
			times[i/2] += seconds
		}
		return times[1] - times[0], j.cpuBesides(times[1]), nil
	}
}
