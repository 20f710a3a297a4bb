package main

import (
	"cmp"
	"context"
	"debug/dwarf"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/memward/memward/bench/tool"
)

// mostTrials fits the list of trials into one argument.
const mostTrials = 100_000

// ending is how a case ended on one input: with its hash, or with a report at a line.
type ending struct {
	text string
	line int
}

func (e ending) kind() string {
	kind, _, _ := strings.Cut(e.text, " ")
	return strings.TrimSuffix(kind, ",")
}

func (e ending) String() string {
	if e.line == 0 {
		return e.text
	}
	return fmt.Sprintf("%s, line %d", e.text, e.line)
}

// runTrials runs a program that is linked with the harness.
func runTrials(ctx context.Context, program string, cases, inputs int, wanted func(trial int) bool) ([]ending, error) {
	endings, chosen := make([]ending, cases*inputs), slices.Repeat([]byte("0"), cases*inputs)
	for trial := range chosen {
		if wanted(trial) {
			chosen[trial] = '1'
		}
	}
	out, err := tool.Shell{Env: []string{
		"ASAN_OPTIONS=detect_leaks=0:symbolize=0:malloc_context_size=0:redzone=64:max_uar_stack_size_log=16",
		"MEMWARD_OPTIONS=first=1:sample=2", // so that both copies of sampled code run
	}}.Execute(ctx, program, strconv.Itoa(inputs), string(chosen))
	if err == nil && out.ExitCode != 0 {
		err = out.Failure()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", program, err)
	}
	lines, err := readLines(program)
	if err != nil {
		return nil, err
	}
	for row := range strings.Lines(string(out.Stdout)) {
		var trial, pc uint64
		words := strings.SplitN(strings.TrimSpace(row), " ", 3)
		if _, err := fmt.Sscan(row, &trial, &pc); err != nil || len(words) < 3 || trial >= uint64(len(endings)) {
			return nil, fmt.Errorf("%s printed %q", program, row)
		}
		endings[trial] = ending{words[2], lines.before(pc)}
	}
	return endings, nil
}

// lineTable is sorted by address. Reading it here costs far less than a symboliser for each report.
type lineTable []dwarf.LineEntry

func readLines(program string) (table lineTable, err error) {
	file, err := elf.Open(program)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := file.DWARF()
	if err != nil {
		return nil, err
	}
	for units := data.Reader(); ; units.SkipChildren() {
		unit, err := units.Next()
		if unit == nil {
			slices.SortStableFunc(table, func(a, b dwarf.LineEntry) int { return cmp.Compare(a.Address, b.Address) })
			return table, err
		}
		rows, err := data.LineReader(unit)
		for rows != nil && err == nil {
			var row dwarf.LineEntry
			if err = rows.Next(&row); err == nil && !row.EndSequence {
				table = append(table, row)
			}
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
	}
}

// before is the line of the call that returns to an address. The harness gives 0 for one outside the program.
func (t lineTable) before(pc uint64) int {
	at, _ := slices.BinarySearchFunc(t, pc, func(row dwarf.LineEntry, pc uint64) int { return cmp.Compare(row.Address, pc) })
	if at == 0 {
		return 0
	}
	return t[at-1].Line
}
