// Command fleet measures memward-fleet on one worker and on two, each on a core of its own, with the real servers.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/memward/memward/bench/console"
	"github.com/memward/memward/bench/programs"
	"github.com/memward/memward/bench/tool"
	"github.com/memward/memward/internal/fleet/loopback"
)

func main() { console.Main(run) }

// lab is the programs and the servers.
type lab struct {
	bin, scratch string
	variables    []string
	runs         int
}

func run(ctx context.Context, args []string, scratch string, out io.Writer) error {
	flags := flag.NewFlagSet("fleet [OPTIONS] FOLDER", flag.ContinueOnError)
	bin := flags.String("bin", "bin", "the `folder` of memward and memward-fleet")
	scanned := flags.String("program", "bison", "the `program` to scan")
	rounds := flags.Int("rounds", 3, "the `number` of times that each is measured")
	length := flags.Duration("time", time.Minute, "fuzz for so `long`; 0 leaves it out")
	if err := console.Parse(flags, args, 1); err != nil {
		return err
	}
	tree, err := programs.Open(ctx, flags.Arg(0), *scanned)
	if err != nil {
		return err
	}
	l := &lab{scratch: scratch}
	l.bin, _ = filepath.Abs(*bin) // the current directory is known
	serverPrograms, _ := filepath.Abs(".tools/fleet/bin")
	servers, err := loopback.Start(ctx, serverPrograms, scratch)
	if err != nil {
		return err
	}
	defer servers.Close()
	l.variables = slices.Concat(servers.Variables, []string{"XDG_CACHE_HOME=" + filepath.Join(scratch, "cache")})
	if err := l.scans(ctx, tree, *rounds, out); err != nil || *length == 0 {
		return err
	}
	return l.fuzzes(ctx, flags.Arg(0), *rounds, *length, out)
}

// submit runs a command with some new workers, and gives what those have said too.
func (l *lab) submit(ctx context.Context, workers int, dir string, args ...string) (result tool.Output, logs string, err error) {
	l.runs++
	name := fmt.Sprint("run-", l.runs)
	said := make([]bytes.Buffer, workers)
	var running []*exec.Cmd
	for cpu := range workers {
		cmd := exec.Command("taskset", "-c", fmt.Sprint(cpu), filepath.Join(l.bin, "memward-fleet"), "worker", "--jobs", "1", "--queue", name)
		cmd.Dir, cmd.Env, cmd.Stderr = l.scratch, append(os.Environ(), l.variables...), &said[cpu]
		if err = cmd.Start(); err == nil {
			running = append(running, cmd)
		}
	}
	if err == nil {
		result, err = tool.Shell{Dir: dir, Env: l.variables}.Execute(ctx,
			slices.Concat([]string{filepath.Join(l.bin, "memward-fleet"), args[0], "--queue", name, "--project", name, "--fresh"}, args[1:])...)
	}
	for i, cmd := range running {
		_ = cmd.Process.Signal(syscall.SIGTERM) // it may have ended
		_ = cmd.Wait()
		logs += said[i].String()
	}
	if err == nil && result.ExitCode > 1 {
		err = result.Failure()
	}
	return result, logs, err
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

// work is the tasks of one kind in the workers' logs.
type work struct {
	seconds                 map[int]float64
	requests, read, written int
}

func workIn(logs, kind string) work {
	w := work{seconds: map[int]float64{}}
	for _, m := range regexp.MustCompile(kind+` (\d+) took (\S+); (\d+) requests read (\d+) bytes and wrote (\d+)`).FindAllStringSubmatch(logs, -1) {
		number := func(at int) int { n, _ := strconv.Atoi(m[at]); return n } // they are digits
		took, _ := time.ParseDuration(m[2])
		w.seconds[number(1)] = took.Seconds()
		w.requests, w.read, w.written = w.requests+number(3), w.read+number(4), w.written+number(5)
	}
	return w
}

func (w work) String() string {
	return fmt.Sprintf("%d tasks, %d requests, %d kB read, %d kB written", len(w.seconds), w.requests, w.read>>10, w.written>>10)
}

var errSilent = errors.New("the submitter did not say what was measured")
