package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/memward/memward/bench/console"
)

func formatTable(cards []*scorecard) string {
	rows := "tool\tkind\tfound\talarms\tfailed\trecall\tprecision\taccuracy\tCPU\n"
	for _, card := range cards {
		for _, name := range slices.Sorted(maps.Keys(card.groups)) {
			rows += formatRow(card.tool, name, *card.groups[name])
		}
		rows += formatRow(card.tool, "all", card.total())
	}
	return console.Table(rows)
}

func formatRow(tool, group string, t tally) string {
	return fmt.Sprintf("%s\t%s\t%d/%d\t%d/%d\t%d\t%s\t%s\t%s\t%.1fs\n", tool, group, t.found, t.bad, t.alarms, t.good, t.failed,
		console.Percent(t.found, t.bad), console.Percent(t.found, t.found+t.alarms), console.Percent(t.found+t.clean, t.bad+t.good), t.cpu.Seconds())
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
