package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
)

func formatTable(cards []*scorecard) string {
	rows := "tool\tkind\tfound\talarms\tfailed\trecall\tprecision\taccuracy\tCPU\n"
	for _, card := range cards {
		for _, name := range slices.Sorted(maps.Keys(card.groups)) {
			rows += formatRow(card.tool, name, *card.groups[name])
		}
		rows += formatRow(card.tool, "all", card.total())
	}
	var table strings.Builder
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	_, _ = columns.Write([]byte(rows)) // a Builder never fails
	_ = columns.Flush()
	return table.String()
}

func formatRow(tool, group string, t tally) string {
	return fmt.Sprintf("%s\t%s\t%d/%d\t%d/%d\t%d\t%s\t%s\t%s\t%.1fs\n", tool, group, t.found, t.bad, t.alarms, t.good, t.failed,
		percent(t.found, t.bad), percent(t.found, t.found+t.alarms), percent(t.found+t.clean, t.bad+t.good), t.cpu.Seconds())
}

// percent rounds down, so that a target is never met by rounding.
func percent(part, whole int) string {
	if whole == 0 {
		return "-"
	}
	tenths := 1000 * part / whole
	return fmt.Sprintf("%d.%d%%", tenths/10, tenths%10)
}

func formatLists(cards []*scorecard, lists []string) string {
	var text strings.Builder
	for _, card := range cards {
		for _, list := range lists {
			if entries := card.lists[list]; len(entries) > 0 {
				fmt.Fprintf(&text, "%s %s:\n  %s\n\n", card.tool, list, strings.Join(entries, "\n  "))
			}
		}
	}
	return text.String()
}
