package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/memward/memward/bench/console"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/watch/process"
)

// service is watched with all settings at their defaults. One with a rate has a leak of so many bytes a second.
type service struct {
	name, setup, command, load string
	rate                       int
}

func allServices() []service {
	const benchmark = "redis-benchmark -p $PORT -q -l -r 100000 -t set,get,incr,lpush,rpop,sadd,hset,zadd,spop,mset"
	return []service{
		{name: "redis", command: redis, load: benchmark},
		{name: "nginx", setup: nginxSetup, command: nginx, load: "wrk -t 1 -c 50 -d 24h -H 'Accept-Encoding: gzip' http://127.0.0.1:$PORT/BSD"},
		{name: "cache", setup: "gcc -O2 -s $WORKLOADS/cache.c -o cache; ", command: "./cache"},
		{name: "fast-leak", command: redis, load: benchmark, rate: 1 << 20},
		{name: "slow-leak", command: redis, rate: 10 << 10},
	}
}

// services watches them all at once. It fails if a healthy one raises an alarm, or a leak is not named.
func services(ctx context.Context, args []string, scratch string, out io.Writer) error {
	flags := flag.NewFlagSet("watch services [OPTIONS]", flag.ContinueOnError)
	var names []string
	for _, s := range allServices() {
		names = append(names, s.name)
	}
	console.ChoiceFlag(flags, &names, "services", "the services", names)
	length := flags.Duration("time", 10*time.Minute, "watch for so `long`")
	l, err := openLab(flags, args, 0, scratch)
	if err != nil {
		return err
	}
	chosen := slices.DeleteFunc(allServices(), func(s service) bool { return !slices.Contains(names, s.name) })
	rows, areRight := make([]string, len(chosen)), make([]bool, len(chosen))
	group, ctx := errgroup.WithContext(ctx)
	for i, s := range chosen {
		group.Go(func() (err error) { rows[i], areRight[i], err = l.observe(ctx, s, *length); return err })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	fmt.Fprint(out, console.Table("service\twatched\tsamples\tdropped\twatcher's MB, by quarters\tits CPU\tfindings\t\n"+strings.Join(rows, "")))
	if slices.Contains(areRight, false) {
		return console.ErrFailed
	}
	return nil
}

func (l lab) observe(ctx context.Context, s service, length time.Duration) (row string, isRight bool, err error) {
	if s.rate > 0 {
		s.setup += "gcc -O2 -g -shared -fPIC $WORKLOADS/leak.c -o leak.so; "
		s.command = fmt.Sprintf(`sh -c 'LEAK_RATE=%d LD_PRELOAD=$LD_PRELOAD:$DIR/leak.so exec "$@"' sh %s`, s.rate, s.command)
	}
	j, err := l.newJob(ctx, fmt.Sprintf("%sexec $MEMWARD watch --time %v --stop-on-leak --format json --report report.json -- %s", s.setup, length, s.command))
	if err == nil {
		err = j.Start()
	}
	if err != nil {
		return "", false, err
	}
	if s.load != "" {
		stop, err := j.startLoad(ctx, s.load)
		if err != nil {
			return "", false, errors.Join(err, j.Process.Signal(syscall.SIGTERM), j.wait())
		}
		defer stop()
	}
	var sizes []uint64
	var cpu float64
	for state, err := process.ID(j.Process.Pid).State(); err == nil && !state.HasExited; state, err = process.ID(j.Process.Pid).State() {
		sizes, cpu = append(sizes, state.Resident>>20), state.CPU
		time.Sleep(200 * time.Millisecond)
	}
	if err := j.wait(); err != nil {
		return "", false, err
	}
	r, err := j.report()
	if err != nil {
		return "", false, err
	}
	var peaks []uint64
	for quarter := range slices.Chunk(sizes, len(sizes)/4+1) {
		peaks = append(peaks, slices.Max(quarter))
	}
	w, found := r.Stats.Runs[0].Watching, "none"
	for _, f := range r.Findings {
		found = fmt.Sprintf("%d: %s:%d, %s a second", len(r.Findings), f.Location.Function, f.Location.Line, finding.Size(f.Evidence[0].Growth.BytesPerHour/3600))
	}
	isRight = s.rate == 0 && len(r.Findings) == 0 || s.rate > 0 && len(r.Findings) == 1 && r.Findings[0].Location.Function == "lose"
	return fmt.Sprintf("%s\t%.0f s\t%d\t%d\t%v\t%.1f%%\t%s\t\n", s.name, w.Seconds, w.Samples, w.DroppedSamples+w.DroppedFrees, peaks, 100*cpu/w.Seconds, found), isRight, nil
}

func (j *job) startLoad(ctx context.Context, command string) (stop func(), err error) {
	connection, err := j.dial(ctx)
	if err != nil {
		return nil, err
	}
	connection.Close()
	load := exec.Command("sh", "-c", "exec "+command)
	load.Env = j.Env
	return func() { _, _ = load.Process.Kill(), load.Wait() }, load.Start()
}
