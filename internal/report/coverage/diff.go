package coverage

import (
	"bufio"
	"fmt"
	"io"

	"github.com/memward/memward/internal/cover"
	"github.com/memward/memward/internal/report"
)

// Run is one side of a comparison.
type Run struct {
	Name string
	*cover.Coverage
}

// DiffText lists the blocks that each run alone has reached. path shortens a source file's.
func DiffText(w io.Writer, first, second Run, path func(string) string) error {
	out, table := bufio.NewWriter(w), first.Lines()
	var totals []any
	for _, pair := range [][2]Run{{first, second}, {second, first}} {
		run, gains, blocks := pair[0], pair[0].Beyond(pair[1].Coverage), 0
		if gains != nil {
			fmt.Fprintf(out, "Only in %s:\n", report.Printable(run.Name))
		}
		for _, gain := range gains {
			blocks += len(gain.Blocks)
			fmt.Fprintf(out, "  %#x %s: %d of %s\n", gain.Function.Address, report.Printable(gain.Function.Name()),
				len(gain.Blocks), report.Count(len(gain.Function.Blocks), "block"))
			for _, block := range gain.Blocks {
				b := run.Blocks[block]
				fmt.Fprintf(out, "    %-#10x %s", b.Address, report.Count(int(b.Instructions), "instruction"))
				if rows := b.Statements(table); rows != nil {
					fmt.Fprintf(out, ", %s:%d", report.Printable(path(rows[0].File)), rows[0].Line)
				}
				fmt.Fprintln(out)
			}
		}
		if totals = append(totals, report.Count(blocks, "block"), report.Printable(run.Name)); gains != nil {
			fmt.Fprintln(out)
		}
	}
	fmt.Fprintf(out, "%s only in %s, %s only in %s.\n", totals...)
	if first.IsLowerBound || second.IsLowerBound {
		fmt.Fprintln(out, "The policy was all, so a run may have reached blocks that it does not show.")
	}
	return out.Flush()
}

// DiffJSON gives, for each run, the functions with the blocks that it alone has reached.
func DiffJSON(w io.Writer, first, second Run) error {
	only := func(run, other Run) []jsonFunction {
		functions := []jsonFunction{}
		for _, gain := range run.Beyond(other.Coverage) {
			functions = append(functions, functionOf(run.Coverage, gain.Function, gain.Blocks))
		}
		return functions
	}
	return writeJSON(w, struct {
		jsonModule
		First        []jsonFunction `json:"only_first"`
		Second       []jsonFunction `json:"only_second"`
		IsLowerBound bool           `json:"lower_bound"`
	}{moduleOf(first.Coverage), only(first, second), only(second, first), first.IsLowerBound || second.IsLowerBound})
}
