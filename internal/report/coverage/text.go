// Package coverage has the views of a binary's coverage: text, JSON, lcov, HTML, and graphs for Graphviz.
package coverage

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/memward/memward/internal/cover"
	"github.com/memward/memward/internal/report"
)

// percent never rounds to 0 or 100, which mean none and all.
func percent(r cover.Ratio) string {
	if r.All == 0 {
		return "-"
	}
	tenths := 1000 * r.Covered / r.All
	if r.Covered > 0 {
		tenths = max(tenths, 1)
	}
	return fmt.Sprintf("%d.%d%%", tenths/10, tenths%10)
}

func fraction(r cover.Ratio) string { return fmt.Sprintf("%d/%d", r.Covered, r.All) }

func statusName(s cover.Status) string { return [...]string{"unknown", "uncovered", "covered"}[s] }

// Text lists the functions and, if asked, their blocks. The totals are always the module's.
func Text(w io.Writer, c *cover.Coverage, functions []*cover.Function, withBlocks bool) error {
	out := bufio.NewWriter(w)
	const row = "%-10s %11s %6s %13s %6s  %s\n"
	fmt.Fprintf(out, "%-10s %18s %20s  %s\n", "address", "blocks", "instructions", "function")
	for _, f := range functions {
		address, name, t := fmt.Sprintf("%#x", f.Address), report.Printable(f.Name()), c.Of(f)
		if why := c.WhyUnknown(f); why != "" {
			fmt.Fprintf(out, row, address, "unknown", "", "unknown", "", name+": "+why)
		} else {
			fmt.Fprintf(out, row, address, fraction(t.Blocks), percent(t.Blocks), fraction(t.Instructions), percent(t.Instructions), name)
		}
		for i := 0; withBlocks && i < len(f.Blocks); i++ {
			b := c.Blocks[f.Blocks[i]]
			fmt.Fprintf(out, "  %-#10x %-9s  %s", b.Address, statusName(c.Statuses[f.Blocks[i]]), report.Count(int(b.Instructions), "instruction"))
			if b.FallsThrough {
				fmt.Fprint(out, ", falls through")
			}
			fmt.Fprintln(out)
		}
	}
	fmt.Fprintf(out, "\n%s: %s\n", report.Printable(c.File.Path), strings.Join(summary(c), "\n"))
	return out.Flush()
}

// summary gives the totals, then what qualifies them.
func summary(c *cover.Coverage) []string {
	s := c.Summary()
	of := func(r cover.Ratio, what string) string {
		return fmt.Sprintf("%d of %d %s (%s)", r.Covered, r.All, what, percent(r))
	}
	lines := []string{fmt.Sprintf("%s, %s and %s covered, in %s.",
		of(s.Blocks, "blocks"), of(s.Instructions, "instructions"), of(s.Functions, "functions"), report.Count(c.Dumps, "dump"))}
	if s.UnknownFunctions > 0 {
		lines = append(lines, fmt.Sprintf("Unknown, and not counted: %s with %s.", report.Count(s.UnknownFunctions, "function"), report.Count(s.UnknownBlocks, "block")))
	}
	if c.IsLowerBound && s.Blocks.Covered < s.Blocks.All {
		lines = append(lines, "This is a lower bound, since a dump is of the policy all.")
	}
	return lines
}
