package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/memward/memward/bench/console"
	"github.com/memward/memward/bench/programs"
	"github.com/memward/memward/bench/tool"
)

// scans times the analysis, and the whole command. The files' IR is cached by then, as compiling is not shared out.
func (l *lab) scans(ctx context.Context, tree *programs.Tree, rounds int, out io.Writer) error {
	args := []string{"scan", "-p", programs.Database, "--format", "json", "--workspace", filepath.Join(l.scratch, "scans")}
	local, err := tool.Shell{Dir: tree.Dir}.Execute(ctx, slices.Concat([]string{filepath.Join(l.bin, "memward")}, args)...)
	if err == nil {
		_, _, err = l.submit(ctx, 2, tree.Dir, args...)
	}
	var stages, wholes [3][]float64
	var logs [3]string
	for round := 0; round < 2*rounds && err == nil; round++ {
		workers := 1 + round%2
		var result tool.Output
		if result, logs[workers], err = l.submit(ctx, workers, tree.Dir, args...); err != nil {
			break
		}
		said := regexp.MustCompile(`has analysed it in (\S+).*\n.*: (\d+) functions were analysed on this machine`).FindSubmatch(result.Stderr)
		if said == nil {
			return fmt.Errorf("%w: %s", errSilent, result.Stderr)
		}
		stage, _ := time.ParseDuration(string(said[1]))
		stages[workers], wholes[workers] = append(stages[workers], stage.Seconds()), append(wholes[workers], result.Wall.Seconds())
		isSame := bytes.Equal(result.Stdout, local.Stdout)
		fmt.Fprintf(out, "%s on %d: analysis %v, whole command %.1f s, %s functions left to the submitter; the local report, byte for byte: %v\n",
			tree.Name, workers, stage, result.Wall.Seconds(), said[2], isSame)
		if !isSame {
			err = console.ErrFailed
		}
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "two workers against one: analysis %.2fx, whole command %.2fx\n", median(stages[1])/median(stages[2]), median(wholes[1])/median(wholes[2]))
	fmt.Fprintf(out, "on two workers, loading: %v; batches: %v\n", workIn(logs[2], "plan"), workIn(logs[2], "analyse"))
	return criticalPath(logs[1], out)
}

// criticalPath is the longest chain of batches, by what each took on one worker.
func criticalPath(logs string, out io.Writer) error {
	took, ends := workIn(logs, "analyse").seconds, map[int]float64{}
	var all, longest float64
	for _, m := range regexp.MustCompile(`batch (\d+) comes after \[([\d ]*)\]`).FindAllStringSubmatch(logs, -1) {
		var batch int
		_, _ = fmt.Sscan(m[1], &batch) // they are digits
		for _, word := range regexp.MustCompile(`\d+`).FindAllString(m[2], -1) {
			var earlier int
			_, _ = fmt.Sscan(word, &earlier)
			ends[batch] = max(ends[batch], ends[earlier])
		}
		ends[batch] += took[batch]
		all, longest = all+took[batch], max(longest, ends[batch])
	}
	_, err := fmt.Fprintf(out, "the batches take %.1f s, and their critical path %.1f s\n", all, longest)
	return err
}
