package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"text/tabwriter"

	"github.com/memward/memward/internal/check"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/guard"
	"github.com/memward/memward/internal/report"
)

func printJSON(name string, value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(map[string]any{"schema": finding.Schema, name: value})
}

func share[N int | int64](part, whole N) string {
	return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(max(whole, 1)))
}

func writeStats(out io.Writer, stats guard.Stats) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	total := stats.Total
	total.Reason = "all"
	fmt.Fprint(table, "reason\tsites\t\t")
	if stats.Profiled > 0 {
		fmt.Fprint(table, "ASan's checks\t\tthis build's\t")
	}
	for _, row := range append(stats.Rows, total) {
		fmt.Fprintf(table, "\n%s\t%d\t%s\t", report.Printable(row.Reason), row.Sites, share(row.Sites, total.Sites))
		if stats.Profiled > 0 {
			fmt.Fprintf(table, "%d\t%s\t%d\t", row.Reached, share(row.Reached, total.Reached), row.Checked)
		}
	}
	fmt.Fprintf(table, "\n\n%s; %s of sites are no longer always checked; %d are checked by a call\n",
		report.Count(stats.Files, "file"), share(total.Sites-stats.AlwaysChecked(), total.Sites), stats.Callbacks)
	if stats.Profiled > 0 {
		fmt.Fprintf(table, "%s of executed checks were removed, and %d tests and counters ran in their place\n", share(total.Reached-total.Checked, total.Reached), stats.Tests)
	} else {
		fmt.Fprintln(table, "To count executed checks, build with --guard-count, run, and add: --guard-profile memward.profile")
	}
	if stats.Unprofiled > 0 {
		fmt.Fprintf(table, "The profile given to the build had no counts for %s, which may have changed since\n", report.Count(stats.Unprofiled, "file"))
	}
	return table.Flush()
}

func writeSites(out io.Writer, sites []check.Explained, asked string, options report.Options) (err error) {
	for _, s := range sites {
		s.File = options.Path(s.File)
	}
	if options.Format == "json" {
		return printJSON("sites", append([]check.Explained{}, sites...))
	}
	if sites == nil {
		_, err = fmt.Fprintf(out, "%s: ASan has no check here\n  The line has no access to memory, or it was optimised away, moved, proved safe by ASan or made a call of memcpy\n", report.Printable(asked))
	}
	// Unrolling and inlining make copies of an access.
	var answers [][2]string
	copies := map[[2]string]int{}
	for _, s := range sites {
		verb, counts := "read", ""
		if s.Writes {
			verb = "write"
		}
		if s.Reached != nil {
			counts = fmt.Sprintf("; ran %d times, %d of them checked", *s.Reached, *s.Checked)
		}
		answer := [2]string{fmt.Sprintf("%s:%d:%d: %s of %s in %s: %s%s", s.File, s.Line, s.Column, verb, report.Count(int(s.Bytes), "byte"), s.Function, fate(s.Site), counts), s.Why}
		if copies[answer]++; copies[answer] == 1 {
			answers = append(answers, answer)
		}
	}
	for _, answer := range answers {
		if n := copies[answer]; n > 1 {
			answer[0] += fmt.Sprintf(" (%d copies)", n)
		}
		_, err = fmt.Fprintf(out, "%s\n  %s\n", report.Printable(answer[0]), report.Printable(answer[1]))
	}
	return err
}

func fate(s *guard.Site) string {
	text := string(s.Mode)
	switch {
	case s.Mode == guard.None:
		text = "removed (" + s.Label() + ")"
	case s.Callback:
		text = "kept, as a call"
	case s.Mode == guard.Full:
		text = "kept"
	}
	if s.Verdict != "" {
		text += "; the scan's verdict is " + string(s.Verdict)
	}
	return text
}
