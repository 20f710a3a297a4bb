package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/memward/memward/bench/console"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/triage/code"
)

// hits counts the bugs whose cause's function is first in a ranking, and among its first three.
type hits struct{ bugs, first, three int }

func (h *hits) add(ranking []string, cause string) {
	at := slices.Index(ranking, cause)
	h.bugs, h.first, h.three = h.bugs+1, h.first+count(at == 0), h.three+count(at >= 0 && at < 3)
}

func (h hits) String() string {
	share := func(part int) float64 { return 100 * float64(part) / float64(max(1, h.bugs)) }
	return fmt.Sprintf("%.0f%%\t%.0f%%\t", share(h.first), share(h.three))
}

func functionsOf(causes []finding.Cause) (names []string) {
	for _, cause := range causes {
		names = append(names, cause.Function)
	}
	return names
}

// stacksOf gives the functions that have source in each stack of a sanitizer's report.
func (l lab) stacksOf(b bug, report string) (all [][]string) {
	for part := range strings.SplitSeq(report, "\n\n") {
		var names []string
		for _, match := range regexp.MustCompile(`(?m)^ +#\d+ 0x\w+ in (\w+) (/[^\s:]+\.[ch])\b:?(\d*)`).FindAllStringSubmatch(part, -1) {
			line, _ := strconv.Atoi(match[3]) // optimised code may have none
			names = append(names, cmp.Or(l.functionAt(b, match[2], line), match[1]))
		}
		if names != nil {
			all = append(all, slices.Compact(names))
		}
	}
	return all
}

// explain gives memward each bug's first report, and the program's source with that bug alone in it.
func explain(ctx context.Context, args []string, scratch string, out io.Writer) error {
	flags := flag.NewFlagSet("triage explain [OPTIONS] FOLDER", flag.ContinueOnError)
	except := flags.String("except", "", "leave out the bugs on lines that those of these `folders`, joined by commas, are on")
	l, err := openLab(flags, args, 1, scratch)
	if err != nil {
		return err
	}
	planted, err := l.bugs()
	var known []bug
	for folder := range strings.FieldsFuncSeq(*except, func(c rune) bool { return c == ',' }) {
		some, failure := lab{folder: folder}.bugs()
		known, err = append(known, some...), errors.Join(err, failure)
	}
	if err != nil {
		return err
	}
	tallies := map[string]*[3]hits{"all": {}, "on a stack": {}, "on no stack": {}}
	for _, b := range planted {
		reports := l.reports(b)
		if reports == nil || slices.ContainsFunc(known, func(k bug) bool { return k.File == b.File && k.Edits[0].Line == b.Edits[0].Line }) {
			continue
		}
		text, _ := os.ReadFile(reports[0]) // then it has no stacks
		stacks := l.stacksOf(b, string(text))
		b.Function = l.functionAt(b, b.File, b.Edits[0].Line)
		if stacks == nil || stacks[0][0] == b.Function {
			continue
		}
		ranking, err := l.explainBug(ctx, b, reports[0])
		if err != nil {
			return err
		}
		byFree := stacks[count(strings.Contains(string(text), "freed by thread") && len(stacks) > 1)]
		isOnStack := slices.Contains(slices.Concat(stacks...), b.Function)
		group := map[bool]string{true: "on a stack", false: "on no stack"}[isOnStack]
		for i, rule := range [][]string{ranking, stacks[0], byFree} {
			tallies["all"][i].add(rule, b.Function)
			tallies[group][i].add(rule, b.Function)
		}
		fmt.Fprintf(out, "%s %d, %s in %s, %s: place %d of %v\n", b.Program, b.Number, b.Operator, b.Function, group, slices.Index(ranking, b.Function)+1, ranking[:min(3, len(ranking))])
	}
	rows := "cause\tbugs\tmemward: first\ttop three\tcrashing frames: first\ttop three\tfreeing frames: first\ttop three\t\n"
	for _, group := range []string{"on a stack", "on no stack", "all"} {
		t := tallies[group]
		rows += fmt.Sprintf("%s\t%d\t%v%v%v\n", group, t[0].bugs, t[0], t[1], t[2])
	}
	_, err = fmt.Fprint(out, console.Table(rows))
	return err
}

func (l lab) explainBug(ctx context.Context, b bug, report string) ([]string, error) {
	source, original := filepath.Join(l.Dir, b.Program), filepath.Join(l.folder, b.Program, "original")
	if _, err := os.Stat(source); err != nil {
		if err := l.Script(ctx, fmt.Sprintf("mkdir %q; cp %q/*.[ch] %[1]q", source, original)); err != nil {
			return nil, err
		}
	}
	content, err := os.ReadFile(filepath.Join(original, b.File))
	if err != nil {
		return nil, err
	}
	lines := strings.Split(string(content), "\n")
	for _, e := range b.Edits {
		lines[e.Line-1] = e.Text
	}
	if err := os.WriteFile(filepath.Join(source, b.File), []byte(strings.Join(lines, "\n")), 0o666); err != nil {
		return nil, err
	}
	r, _, err := l.triage(ctx, "explain", report, "--source", source)
	if err = errors.Join(err, os.WriteFile(filepath.Join(source, b.File), content, 0o666)); err != nil {
		return nil, err
	}
	var ranking []string
	for _, cause := range r.Findings[0].Causes {
		ranking = append(ranking, l.functionAt(b, cause.File, cause.Line))
	}
	return ranking, nil
}

// functionAt gives the name in the source's text, which a macro may have changed for the compiler.
func (l lab) functionAt(b bug, file string, line int) string {
	path := filepath.Join(l.folder, b.Program, "original", filepath.Base(file))
	if l.sources[path] == nil {
		content, _ := os.ReadFile(path) // then it has no functions
		l.sources[path] = code.Parse(content)
	}
	return l.sources[path].FunctionAt(line).Name
}
