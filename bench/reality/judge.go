package main

import (
	"context"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/memward/memward/bench/asan"
	"github.com/memward/memward/bench/tool"
	"github.com/memward/memward/internal/finding"
)

//go:embed c
var support embed.FS

const programFile = "program.c"

// verdict is what the runs say of a finding.
type verdict string

const (
	confirmed  verdict = "confirmed"
	undecided  verdict = "undecided" // a leak on inputs that crash before the check for leaks
	falseAlarm verdict = "false alarm"
	badWitness verdict = "bad witness"
)

// run is what ASan saw on one input.
type run struct {
	x, y     int
	errors   []tool.Warning
	finished bool
}

// bench is a directory in which one program at a time is analysed and run.
type bench struct {
	tool.Shell
	memward tool.Tool
}

func newBench(ctx context.Context, memward tool.Tool, scratch string) (bench, error) {
	b := bench{tool.Shell{Dir: filepath.Join(scratch, "c")}, memward}
	if err := os.CopyFS(scratch, support); err != nil {
		return b, err
	}
	return b, b.Script(ctx, fmt.Sprintf("%s -DINPUTS=%d -c driver.c", asan.Compile, inputs))
}

// scan makes a program the current one, and analyses it.
func (b bench) scan(ctx context.Context, source string) ([]tool.Warning, error) {
	if err := os.WriteFile(filepath.Join(b.Dir, programFile), []byte(source), 0o644); err != nil {
		return nil, err
	}
	result := b.memward.Run(ctx, tool.Input{Dir: b.Dir, Files: []string{programFile}, Workspace: "workspace"})
	return result.Warnings, result.Failure
}

// runAll runs the current program on every input.
func (b bench) runAll(ctx context.Context) (runs []run, err error) {
	out, err := b.Must(ctx, "sh", "-ec", asan.Compile+" -fsanitize-recover=address driver.o "+programFile+"; ./a.out")
	if err != nil {
		return nil, err
	}
	for i, log := range strings.Split(string(out.Stderr), "@input")[1:] {
		r := run{i / inputs, i % inputs, asan.Parse(log), strings.Contains(log, "@finished")}
		if !r.finished && len(r.errors) == 0 {
			return nil, fmt.Errorf("x = %d, y = %d stopped without a report: %s", r.x, r.y, log)
		}
		runs = append(runs, r)
	}
	return runs, nil
}

// shows reports whether the run has the finding's error: at its location, and under the same line of the program.
func (r run) shows(w tool.Warning) bool {
	return slices.ContainsFunc(r.errors, func(e tool.Warning) bool {
		caller := slices.IndexFunc(e.Places, func(place finding.Location) bool { return place.File == programFile })
		return tool.Family(e.Kind) == tool.Family(w.Kind) && e.Mentions(w.Places[0].File, w.Places[0].Line) &&
			caller >= 0 && w.Mentions(programFile, e.Places[caller].Line)
	})
}

// fits reports whether the witness allows the run's input. What it does not name may have any value.
func (r run) fits(witness []finding.Value) bool {
	return !slices.ContainsFunc(witness, func(v finding.Value) bool {
		return v.Name == "x" && v.Value != strconv.Itoa(r.x) || v.Name == "y" && v.Value != strconv.Itoa(r.y)
	})
}

// judge asks that some input of the witness shows the error, and that none runs to its end without it.
func judge(w tool.Warning, runs []run) verdict {
	var isReal, triggered, refuted, crashed bool
	for _, r := range runs {
		shows, fits := r.shows(w), r.fits(w.Witness)
		isReal = isReal || shows
		triggered = triggered || fits && shows
		refuted = refuted || fits && !shows && r.finished
		crashed = crashed || fits && !r.finished
	}
	switch {
	case triggered && !refuted:
		return confirmed
	case w.Kind == finding.Leak && crashed && !refuted:
		return undecided
	case isReal:
		return badWitness
	}
	return falseAlarm
}
