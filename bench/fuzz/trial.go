package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/memward/memward/bench/tool"
)

// lengthLimit is every fuzzer's on the harness. It is what libFuzzer chooses for itself.
const lengthLimit = "4096"

// fuzzer is a contestant. It runs in an empty directory, and leaves its corpus in the folder corpus.
type fuzzer struct {
	name, corpus string
	threads      int
	command      func(r race, t target, seeds, seed string) []string
	// stats is the file that tells its executions. Without one, standard error does.
	stats string
}

func seconds(d time.Duration) string { return fmt.Sprint(int(d.Seconds())) }

// limited gives a flag that sets the length limit, for a harness.
func limited(t target, flag ...string) []string {
	if t.judge == "" {
		return nil
	}
	return flag
}

func memward(threads int) fuzzer { return memwardOn("memward", threads) }

func memwardOn(build string, threads int) fuzzer {
	return fuzzer{"memward", "out/queue", threads, func(r race, t target, seeds, seed string) []string {
		return slices.Concat([]string{r.memward, "fuzz", "-s", seeds, "-o", "out", "-t", r.time.String(), "-j", fmt.Sprint(threads), "--seed", seed, "--fail-on", "none"},
			limited(t, "--max-len", lengthLimit), strings.Fields(r.options), []string{"--"}, r.command(build, t))
	}, "out/fuzzer_stats"}
}

func aflPlusPlus(cmplog bool) fuzzer {
	name := "AFL++"
	if cmplog {
		name += " with cmplog"
	}
	return fuzzer{name, "out/default/queue", 1, func(r race, t target, seeds, seed string) []string {
		command := slices.Concat([]string{"env", "AFL_NO_UI=1", "AFL_NO_AFFINITY=1", "AFL_SKIP_CPUFREQ=1", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1",
			"afl-fuzz", "-i", seeds, "-o", "out", "-V", seconds(r.time), "-s", seed}, limited(t, "-G", lengthLimit))
		if cmplog {
			command = append(command, "-c", r.command("cmplog", t)[0])
		}
		return slices.Concat(command, []string{"--"}, r.command("afl", t))
	}, "out/default/fuzzer_stats"}
}

func libFuzzer() fuzzer {
	return fuzzer{"libFuzzer", "corpus", 1, func(r race, t target, seeds, seed string) []string {
		// It does not copy the seeds to its corpus, as the others do.
		return slices.Concat([]string{"sh", "-ec", `cp -r "$0" corpus; exec "$@"`, seeds}, r.command("libfuzzer", t),
			[]string{"-max_total_time=" + seconds(r.time), "-max_len=" + lengthLimit, "-seed=" + seed, "-print_final_stats=1", "corpus"})
	}, ""}
}

// trial is what one run of a fuzzer came to.
type trial struct {
	executions float64
	cpu, wall  time.Duration
	edges      int
}

func (r race) trial(ctx context.Context, t target, f fuzzer, seed int) (result trial, err error) {
	dir, err := os.MkdirTemp(r.scratch, "trial-")
	if err != nil {
		return result, err
	}
	defer os.RemoveAll(dir)
	pinned := []string{"taskset", "-c", fmt.Sprintf("%d-%d", r.cpu, r.cpu+f.threads-1)}
	const pause = 500 * time.Millisecond
	before := busyTime(r.cpu)
	if time.Sleep(pause); busyTime(r.cpu)-before > pause*3/4 {
		return result, fmt.Errorf("something else is running on CPU %d", r.cpu)
	}
	before = busyTime(r.cpu)
	out, err := tool.Shell{Dir: dir, Env: []string{"MEMWARD_WORKSPACE=" + filepath.Join(dir, "workspace")}}.
		Must(ctx, append(pinned, f.command(r, t, r.path("seeds", t.name, r.seeds), fmt.Sprint(seed))...)...)
	if result.cpu, result.wall = busyTime(r.cpu)-before, out.Wall; err != nil {
		return result, err
	}
	stats := out.Stderr
	if f.stats != "" {
		stats, err = os.ReadFile(filepath.Join(dir, f.stats))
	}
	count := regexp.MustCompile(`(?:execs_done|number_of_executed_units) *: *(\d+)`).FindSubmatch(stats)
	if count == nil {
		return result, errors.Join(err, errors.New("it did not count its executions"))
	}
	result.executions, _ = strconv.ParseFloat(string(count[1]), 64) // they are digits
	result.edges, err = r.judge(ctx, t.judged(), dir, f.corpus)
	return result, err
}

// busyTime is all that a CPU has worked. A process's own count would miss the targets that it does not wait for.
func busyTime(cpu int) time.Duration {
	text, _ := os.ReadFile("/proc/stat") // Linux has it
	_, line, _ := strings.Cut(string(text), fmt.Sprintf("\ncpu%d ", cpu))
	var user, nice, system, idle, waiting, interrupts, deferred int64
	_, _ = fmt.Sscan(line, &user, &nice, &system, &idle, &waiting, &interrupts, &deferred)
	return time.Duration(user+nice+system+interrupts+deferred) * 10 * time.Millisecond
}

// judge counts the edges that the neutral build runs on a corpus.
func (r race) judge(ctx context.Context, t target, dir, corpus string) (int, error) {
	inputs, err := os.ReadDir(filepath.Join(dir, corpus))
	if err != nil {
		return 0, err
	}
	shell := tool.Shell{Dir: dir, Env: []string{"EDGES=" + filepath.Join(dir, "edges")}}
	for _, input := range inputs {
		path, command := filepath.Join(dir, corpus, input.Name()), r.command("neutral", t)
		if at := slices.Index(command, "@@"); at >= 0 {
			command[at] = path
		}
		if !input.IsDir() {
			limited, cancel := context.WithTimeout(ctx, 2*time.Second)
			// However it ends, the edges that it ran are in the file.
			_, _ = shell.Execute(limited, slices.Concat([]string{"taskset", "-c", fmt.Sprint(r.cpu), "sh", "-c", `exec "$@" <"$0" >/dev/null 2>&1`, path}, command)...)
			cancel()
		}
	}
	reached, err := os.ReadFile(filepath.Join(dir, "edges"))
	return bytes.Count(reached, []byte{1}), errors.Join(err, ctx.Err())
}
