package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/memward/memward/bench/console"
)

// pairs counts the pairs of reports that are one bug, that are grouped, and that are both.
type pairs struct{ same, grouped, right int }

func (p *pairs) add(files []string, groups map[string]string) {
	for i, a := range files {
		for _, b := range files[:i] {
			isSame, isGrouped := filepath.Dir(a) == filepath.Dir(b), groups[a] != "" && groups[a] == groups[b]
			p.same, p.grouped, p.right = p.same+count(isSame), p.grouped+count(isGrouped), p.right+count(isSame && isGrouped)
		}
	}
}

func count(holds bool) int { return map[bool]int{true: 1}[holds] }

func (p pairs) String() string {
	return fmt.Sprintf("%.3f\t%.3f\t%.3f\t", float64(p.right)/float64(p.grouped), float64(p.right)/float64(p.same), 2*float64(p.right)/float64(p.same+p.grouped))
}

// group gives each program's reports to memward as one batch. Two files count as grouped if they are in the same entries,
// since one may have several leaks.
func group(ctx context.Context, args []string, scratch string, out io.Writer) error {
	flags := flag.NewFlagSet("triage group [OPTIONS] FOLDER", flag.ContinueOnError)
	without := flags.String("without", "", "leave out the operators whose names have this `word`")
	l, err := openLab(flags, args, 1, scratch)
	if err != nil {
		return err
	}
	planted, err := l.bugs()
	if err != nil {
		return err
	}
	var ours, theirs, twins pairs
	rows, bugs, reports := "program\tbugs\treports\tentries\tprecision\trecall\tF1\ttop three frames: precision\trecall\tF1\t\n", 0, 0
	for _, p := range programs() {
		var files []string
		for _, b := range planted {
			if b.Program == p.name && (*without == "" || !strings.Contains(b.Operator, *without)) {
				files = append(files, l.reports(b)...)
			}
		}
		r, _, err := l.triage(ctx, files...)
		if err != nil {
			return err
		}
		byMemward, byFrames, folders := map[string]string{}, map[string]string{}, map[string]bool{}
		for _, f := range r.Findings {
			for _, source := range f.Evidence[0].Crash.Sources {
				byMemward[source.File] += f.ID
			}
		}
		for _, file := range files {
			byFrames[file], folders[filepath.Dir(file)] = topFrames(file), true
		}
		byStacks := map[string]string{}
		for _, file := range files {
			byStacks[file] = firstLines(file)
		}
		twins.add(files, byStacks)
		var own, rule pairs
		for groups, tallies := range map[*map[string]string][]*pairs{&byMemward: {&own, &ours}, &byFrames: {&rule, &theirs}} {
			tallies[0].add(files, *groups)
			tallies[1].add(files, *groups)
		}
		rows, bugs, reports = rows+fmt.Sprintf("%s\t%d\t%d\t%d\t%v%v\n", p.name, len(folders), len(files), len(r.Findings), own, rule), bugs+len(folders), reports+len(files)
	}
	_, err = fmt.Fprint(out, console.Table(rows+fmt.Sprintf("all\t%d\t%d\t\t%v%v\n", bugs, reports, ours, theirs)))
	fmt.Fprintf(out, "%d pairs are wrongly grouped, and %d pairs of different bugs fail at the same three innermost lines.\n", ours.grouped-ours.right, twins.grouped-twins.right)
	return err
}

func firstLines(file string) string {
	text, _ := os.ReadFile(file) // then it has none
	return fmt.Sprintf("%s", regexp.MustCompile(`(?m) in \w+ /\S+:\d+`).FindAll(text, 3))
}

// topFrames gives the first three functions that have source, which leaves out the sanitizer's.
func topFrames(file string) string {
	text, _ := os.ReadFile(file) // then it has none
	var names []string
	for _, match := range regexp.MustCompile(`(?m)^ +#\d+ 0x\w+ in (\w+) /\S+:\d+`).FindAllSubmatch(text, 3) {
		names = append(names, string(match[1]))
	}
	return strings.Join(names, " ")
}
