package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/memward/memward/bench/console"
	"github.com/memward/memward/bench/programs"
	"github.com/memward/memward/bench/tool"
)

// scorer runs one tool.
type scorer struct {
	tool      *tool.Tool
	workspace string
	before    map[string]tool.Result // on the original code, by what was analysed
	found     map[string]int         // by row of the table
	cpu       time.Duration
	failures  error
}

func score(ctx context.Context, args []string, scratch string, out io.Writer) error {
	memward, clang := tool.Memward(), tool.Clang()
	names := []string{memward.Name, clang.Name}
	flags := flag.NewFlagSet("mutate score [OPTIONS] FOLDER MUTANTS", flag.ContinueOnError)
	console.ChoiceFlag(flags, &names, "tools", "tools to run", names)
	pattern := flags.String("filter", "", "only mutants whose description matches this `regexp`")
	size := flags.Int("sample", 0, "only `N` mutants, chosen at random from all programs")
	memward.AddFlags(flags)
	clang.AddFlags(flags)
	if err := console.Parse(flags, args, 2); err != nil {
		return err
	}
	planted, readErr := readSet(flags.Arg(1))
	filter, filterErr := regexp.Compile(*pattern)
	if err := cmp.Or(readErr, filterErr, tool.Locate(&memward, &clang)); err != nil {
		return err
	}
	var scorers []*scorer
	for _, t := range []*tool.Tool{&memward, &clang} {
		if slices.Contains(names, t.Name) {
			scorers = append(scorers, &scorer{tool: t, workspace: filepath.Join(scratch, "workspace"), before: map[string]tool.Result{}, found: map[string]int{}})
		}
	}
	totals := map[string]int{}
	trees := map[string]*programs.Tree{}
	planted.Mutants = slices.DeleteFunc(planted.Mutants, func(m mutant) bool { return !filter.MatchString(m.String()) })
	for _, m := range planted.sample(*size) {
		if trees[m.Program] == nil {
			tree, err := openCopy(ctx, flags.Arg(0), m.Program, scratch)
			if err != nil {
				return err
			}
			trees[m.Program] = tree
		}
		count(totals, m)
		fmt.Fprintf(out, "%s\n  ASan: %s: %s\n", m, m.Where, m.Kind)
		for _, s := range scorers {
			verdict, err := s.judge(ctx, trees[m.Program], m)
			if err != nil {
				return err
			}
			fmt.Fprintf(out, "  %s: %s\n", s.tool.Name, verdict)
		}
	}
	if len(totals) == 0 {
		return errors.New("no mutant is selected")
	}
	return summarise(out, totals, scorers)
}

func count(rows map[string]int, m mutant) {
	for _, row := range []string{"operator " + m.Operator, "program " + m.Program, "total"} {
		rows[row]++
	}
}

// judge compares the tool's warnings with and without a mutant.
func (s *scorer) judge(ctx context.Context, tree *programs.Tree, m mutant) (verdict string, err error) {
	u, err := unitOf(tree, m)
	if err != nil {
		return "", err
	}
	// To a tool that works file by file, the other files have not changed.
	subject, analyse := u.File, func() tool.Result { return s.tool.Run(ctx, u.Input()) }
	if s.tool.Name == tool.Memward().Name {
		subject, analyse = tree.Dir, func() tool.Result { return tree.Scan(ctx, *s.tool, s.workspace) }
	}
	var after tool.Result
	if err := m.within(tree.Dir, func() error { after = analyse(); return ctx.Err() }); err != nil {
		return "", err
	}
	s.cpu += after.CPU
	// The original matters only if there is a warning to compare.
	before, ok := s.before[subject]
	if _, warns := firstNew(nil, after.Warnings, tool.Family(m.Kind), tool.Warning.Where); warns && !ok {
		before = analyse()
		s.before[subject] = before
		s.cpu += before.CPU
	}
	if failure := cmp.Or(before.Failure, after.Failure); failure != nil {
		s.failures = console.ErrFailed
		return "failed: " + failure.Error(), nil
	}
	w, ok := firstNew(before.Warnings, after.Warnings, tool.Family(m.Kind), tool.Warning.Where)
	if !ok {
		return "missed", nil
	}
	count(s.found, m)
	return "found " + w.String(), nil
}

func summarise(out io.Writer, totals map[string]int, scorers []*scorer) (failures error) {
	rows, cpu := "\nmutants\t", "CPU\t"
	for _, s := range scorers {
		rows += s.tool.Name + "\t"
		cpu += fmt.Sprintf("%.1fs\t", s.cpu.Seconds())
		failures = cmp.Or(failures, s.failures)
	}
	for _, row := range slices.Sorted(maps.Keys(totals)) {
		rows += "\n" + row + "\t"
		for _, s := range scorers {
			rows += fmt.Sprintf("%d/%d %s\t", s.found[row], totals[row], console.Percent(s.found[row], totals[row]))
		}
	}
	_, err := io.WriteString(out, console.Table(rows+"\n"+cpu+"\n"))
	return cmp.Or(err, failures)
}
