package coverage

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/memward/memward/internal/cover"
	"github.com/memward/memward/internal/report"
)

// LCOV writes a tracefile, as geninfo(1) describes it. Probes do not count, so a line has run 0 times or 1.
func LCOV(w io.Writer, c *cover.Coverage) error {
	sources := c.Sources(c.Lines())
	if len(sources) == 0 {
		return fmt.Errorf("%s has no DWARF line information, which lcov needs\n"+
			"  Give -i the same build before it was stripped, install its debug symbols, or use --format html", c.File.Path)
	}
	out := bufio.NewWriter(w)
	for _, file := range sources {
		fmt.Fprintf(out, "TN:\nSF:%s\n", report.Printable(file.Path))
		// A static function of a header may have several copies, and lcov takes a name only once.
		var names []string
		hits, entered := map[string]int{}, 0
		for _, f := range file.Functions {
			name := report.Printable(cmp.Or(f.Symbol, f.Name()))
			if _, isListed := hits[name]; !isListed {
				names = append(names, name)
				fmt.Fprintf(out, "FN:%d,%s\n", f.Line, name)
			}
			hits[name] = max(hits[name], min(c.Of(f.Function).Blocks.Covered, 1))
		}
		for _, name := range names {
			entered += hits[name]
			fmt.Fprintf(out, "FNDA:%d,%s\n", hits[name], name)
		}
		fmt.Fprintf(out, "FNF:%d\nFNH:%d\n", len(names), entered)
		for _, line := range slices.Sorted(maps.Keys(file.Lines)) {
			fmt.Fprintf(out, "DA:%d,%d\n", line, min(file.Lines[line].Covered, 1))
		}
		lines := file.Ratio()
		fmt.Fprintf(out, "LF:%d\nLH:%d\nend_of_record\n", lines.All, lines.Covered)
	}
	return out.Flush()
}
