package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/memward/memward/bench/programs"
	"github.com/memward/memward/internal/finding"
)

// fuzzes counts the executions of cJSON's parser, as a program with AddressSanitizer.
func (l *lab) fuzzes(ctx context.Context, folder string, rounds int, length time.Duration, out io.Writer) error {
	tree, err := programs.Open(ctx, folder, "cjson")
	if err != nil {
		return err
	}
	dir := filepath.Join(l.scratch, "cjson")
	err = os.CopyFS(filepath.Join(dir, "seeds"), os.DirFS("bench/fuzz/seeds/json"))
	for _, path := range []string{"bench/fuzz/c/cjson.c", filepath.Join(tree.Dir, "cJSON.c"), filepath.Join(tree.Dir, "cJSON.h")} {
		var text []byte
		if err == nil {
			text, err = os.ReadFile(path)
		}
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, filepath.Base(path)), text, 0o666)
		}
	}
	var executions [3][]float64
	for round := 0; round < 2*rounds && err == nil; round++ {
		workers := 1 + round%2
		result, logs, err := l.submit(ctx, workers, dir, "check", "--format", "json", "--time", length.String(), "-s", "seeds",
			"--build", "cc -O2 -DPROGRAM cjson.c cJSON.c -lm -o parse", "--", "./parse", "@@")
		if err != nil {
			return err
		}
		var report finding.Report
		if json.Unmarshal(result.Stdout, &report) != nil || len(report.Stats.Runs) == 0 || report.Stats.Runs[0].Fuzzing == nil {
			return fmt.Errorf("%w: %s", errSilent, result.Stderr)
		}
		fuzzing := report.Stats.Runs[0].Fuzzing
		executions[workers] = append(executions[workers], float64(fuzzing.Executions))
		fmt.Fprintf(out, "cJSON on %d: %d executions, %d edges; rounds: %v\n", workers, fuzzing.Executions, fuzzing.EdgesReached, workIn(logs, "fuzz"))
	}
	if err == nil {
		fmt.Fprintf(out, "two workers against one: %.2fx executions\n", median(executions[2])/median(executions[1]))
	}
	return err
}
