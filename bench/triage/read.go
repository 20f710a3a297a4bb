package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/memward/memward/bench/console"
	"github.com/memward/memward/bench/tool"
	"github.com/memward/memward/internal/crash"
)

// listedFrame is the judge. It knows only where a function's name is in the plainest frames of a sanitizer, gdb, Valgrind or Linux.
var listedFrame = regexp.MustCompile(`(?m)(?:^[^#\n]{0,40}#\d+ +(?:0x[0-9a-f]+ in ([\w:]+)|(\w+) \()|(?:at|by) 0x[0-9A-F]+: (\w+)|(?:^\s*|\] +|kernel: +|IP: (?:0010:)?)(\w+)[\w.]*\+0x[0-9a-f]+/0x)`)

// read counts the commit messages with three such frames or more in which memward finds a report whose stack starts with the first.
func read(ctx context.Context, args []string, _ string, out io.Writer) error {
	flags := flag.NewFlagSet("triage read [OPTIONS] REPO...", flag.ContinueOnError)
	lists := flags.Bool("list", false, "name the misses")
	if err := flags.Parse(args); err != nil {
		return err
	}
	rows, total := "history\ttraces\tread right\twith no heading\t\n", [3]int{}
	for _, repository := range flags.Args() {
		log, err := tool.Shell{Dir: repository}.Must(ctx, "git", "log", "--no-merges", "-z", "--format=%h%n%B")
		if err != nil {
			return err
		}
		var counts [3]int
		for message := range strings.SplitSeq(string(log.Stdout), "\x00") {
			if !strings.Contains(message, "0x") && !strings.Contains(message, "#1") {
				continue
			}
			if frames := listedFrame.FindAllStringSubmatch(message, 3); len(frames) == 3 {
				// What failed is under the signal's handler.
				if _, rest, _ := strings.Cut(message, "<signal handler called>"); listedFrame.MatchString(rest) {
					frames = listedFrame.FindAllStringSubmatch(rest, 1)
				}
				first := strings.Join(frames[0][1:], "")
				isRight, isBare := startsWith(message, first)
				if counts = [3]int{counts[0] + 1, counts[1] + count(isRight), counts[2] + count(isRight && isBare)}; !isRight && *lists {
					fmt.Fprintln(out, repository, strings.Fields(message)[0], first)
				}
			}
		}
		total = [3]int{total[0] + counts[0], total[1] + counts[1], total[2] + counts[2]}
		rows += fmt.Sprintf("%s\t%d\t%s\t%d\t\n", filepath.Clean(repository), counts[0], console.Percent(counts[1], counts[0]), counts[2])
	}
	_, err := fmt.Fprint(out, console.Table(rows+fmt.Sprintf("all\t%d\t%s\t%d\t\n", total[0], console.Percent(total[1], total[0]), total[2])))
	return err
}

// startsWith allows for frames above the function that the judge cannot read or does not look at: those with no name,
// and the one in a heading. The function may also be the first that is the user's.
func startsWith(message, function string) (isRight, isBare bool) {
	_ = crash.Scan(strings.NewReader(message), func(r crash.Report) { // a string is always readable
		for _, stack := range []crash.Stack{r.Stack, r.Allocated, r.Freed} {
			var names []string
			for _, l := range stack {
				if name := strings.Split(l.Function, "<")[0]; name != "" {
					names = append(names, name)
				}
			}
			headed := count(len(names) > 0 && strings.Contains(r.Heading, names[0]))
			if !isRight && (slices.Contains(names[:min(len(names), 1+headed)], function) || len(stack) > 0 && stack.User()[0].Function == function) {
				isRight, isBare = true, r.Heading == ""
			}
		}
	})
	return isRight, isBare
}
