package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/memward/memward/bench/console"
	"github.com/memward/memward/bench/programs"
	"github.com/memward/memward/bench/synth"
	"github.com/memward/memward/bench/tool"
)

// figure measures something, and gives its charts.
type figure struct {
	name    string
	measure func(*studio, context.Context) ([]*chart, error)
}

func figures() []figure {
	return []figure{
		sweep("functions", func(s *synth.Shape, n int) int { s.Functions *= n; return s.Functions }, 1, 2, 5, 10),
		sweep("depth", func(s *synth.Shape, n int) int { s.Depth = n; return n }, 1, 3, 6, 12),
		sweep("aliases", func(s *synth.Shape, n int) int { s.Aliases = n; return n }, 0, 4, 16, 64),
		sweep("loops", func(s *synth.Shape, n int) int { s.Loops = n; return n }, 0, 1, 4, 8),
		{"search", (*studio).searches},
		{"summaries", (*studio).summaries},
		{"juliet", (*studio).loopLevels},
	}
}

const generatedFile = "generated.c"

// analyse runs a tool on a generated program, cold, and prints how many of its bugs were found.
func (s *studio) analyse(ctx context.Context, t tool.Tool, label string, shape synth.Shape) (result tool.Result, lines int, err error) {
	program := synth.Generate(shape)
	dir, err := os.MkdirTemp(s.scratch, "")
	if err != nil {
		return result, 0, err
	}
	if err := os.WriteFile(filepath.Join(dir, generatedFile), []byte(program.Source), 0o644); err != nil {
		return result, 0, err
	}
	result = t.Run(ctx, tool.Input{Dir: dir, Files: []string{generatedFile}, Workspace: "workspace"})
	found := 0
	for _, bug := range program.Bugs {
		if slices.ContainsFunc(result.Warnings, func(w tool.Warning) bool {
			return tool.Family(w.Kind) == tool.Family(bug.Kind) && w.Mentions(generatedFile, bug.Line)
		}) {
			found++
		}
	}
	fmt.Fprintf(s.out, "%s, %d functions, depth %d, %d aliases, %d loops: %.2fs, %d of %d bugs found, %d warnings\n",
		label, shape.Functions, shape.Depth, shape.Aliases, shape.Loops, result.CPU.Seconds(), found, len(program.Bugs), len(result.Warnings))
	return result, strings.Count(program.Source, "\n"), result.Failure
}

// sweep varies one parameter of the generator, which set changes and returns.
func sweep(name string, set func(*synth.Shape, int) int, values ...int) figure {
	return figure{name, func(s *studio, ctx context.Context) ([]*chart, error) {
		cpu := &chart{title: "Time", x: name, y: "CPU seconds", logY: true}
		memory := &chart{title: "Memory", x: name, y: "peak MB"}
		speed := &chart{title: "Speed", x: name, y: "lines per CPU second", logY: true}
		for _, value := range values {
			shape := s.shape
			value = set(&shape, value)
			for _, t := range []tool.Tool{s.memward, s.clang, s.cppcheck} {
				result, lines, err := s.analyse(ctx, t, t.Name, shape)
				if err != nil {
					return nil, err
				}
				cpu.add(t.Name, float64(value), result.CPU.Seconds())
				memory.add(t.Name, float64(value), result.PeakMB)
				speed.add(t.Name, float64(value), float64(lines)/result.CPU.Seconds())
			}
		}
		return []*chart{cpu, memory, speed}, nil
	}}
}

func (s *studio) searches(ctx context.Context) ([]*chart, error) {
	shape := s.shape
	shape.Functions *= 10
	generated, err := s.coverage(fmt.Sprintf("Generated, %d functions", shape.Functions), func(t tool.Tool, label string) (tool.Result, error) {
		result, _, err := s.analyse(ctx, t, label, shape)
		return result, err
	})
	if err != nil || s.program == "" {
		return []*chart{generated}, err
	}
	tree, err := programs.Open(ctx, filepath.Dir(s.program), filepath.Base(s.program))
	if err != nil {
		return nil, err
	}
	fetched, err := s.coverage(tree.Name, func(t tool.Tool, _ string) (tool.Result, error) {
		result := tree.Scan(ctx, t, filepath.Join(s.scratch, "workspace"))
		return result, result.Failure
	})
	return []*chart{generated, fetched}, err
}

// coverage draws each search's curve of blocks reached.
func (s *studio) coverage(title string, scan func(t tool.Tool, label string) (tool.Result, error)) (*chart, error) {
	c := &chart{title: title, x: "thousands of steps", y: "blocks reached, per cent", dense: true, share: true}
	for _, search := range []string{"mpc", "dfs", "bfs"} {
		result, err := scan(s.memward.With("--search", search, "--coverage-curve"), search)
		if err != nil {
			return nil, err
		}
		stats := result.Stats
		fmt.Fprintf(s.out, "  %s, %s: %s of %d blocks within %d visits; %d visits and %d steps in all\n", title, search,
			console.Percent(stats.BlocksReached, stats.Blocks), stats.Blocks, stats.CoveringVisits, stats.BlockVisits, stats.Steps)
		for _, point := range stats.CoverageCurve {
			c.add(search, float64(point.Steps)/1000, 100*float64(point.Blocks)/float64(stats.Blocks))
		}
	}
	return c, nil
}

func (s *studio) summaries(ctx context.Context) ([]*chart, error) {
	cpu := &chart{title: "Time", x: "functions", y: "CPU seconds"}
	symbols := &chart{title: "Live symbols", x: "functions", y: "most in one function"}
	for _, times := range []int{1, 2, 5, 10} {
		shape := s.shape
		shape.Functions *= times
		for i, t := range []tool.Tool{s.memward, s.memward.With("--no-summaries")} {
			label := []string{"summaries on", "summaries off"}[i]
			result, _, err := s.analyse(ctx, t, label, shape)
			if err != nil {
				return nil, err
			}
			cpu.add(label, float64(shape.Functions), result.CPU.Seconds())
			symbols.add(label, float64(shape.Functions), float64(result.Stats.LiveSymbols))
		}
	}
	return []*chart{cpu, symbols}, nil
}

// loopLevels reads the last row of the scorer's table.
func (s *studio) loopLevels(ctx context.Context) ([]*chart, error) {
	title := fmt.Sprintf("Juliet, %d tests", s.sample)
	quality := &chart{title: title, x: "--loops", y: "per cent", share: true}
	cpu := &chart{title: "Time", x: "--loops", y: "CPU seconds"}
	for level := 1; level <= 3; level++ {
		out, err := tool.Shell{}.Must(ctx, "go", "run", "./bench/score", "--jobs", "1", "--memward", s.memward.Program,
			"--memward-flags", fmt.Sprint("--loops ", level), "--sample", strconv.Itoa(s.sample), s.juliet)
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(s.out, "--loops %d\n%s", level, out.Stdout)
		cells := strings.Fields(string(out.Stdout))
		for i, name := range []string{"recall", "precision", "accuracy", "memward"} {
			// A share of nothing is "-", and has no point.
			if value, err := strconv.ParseFloat(strings.TrimRight(cells[len(cells)-4+i], "%s"), 64); err == nil {
				[]*chart{quality, quality, quality, cpu}[i].add(name, float64(level), value)
			}
		}
	}
	return []*chart{quality, cpu}, nil
}
