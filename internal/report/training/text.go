// Package training shows what watch train has measured.
package training

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/memward/memward/internal/report"
	"github.com/memward/memward/internal/watch/sites"
	"github.com/memward/memward/internal/watch/train"
)

// Text gives the tables.
func Text(r *train.Result) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "Trained on %d windows from %d events of %s: %s.\n", r.Examples, r.Events, report.Count(len(r.Programs), "program"), report.Printable(strings.Join(r.Programs, ", ")))
	fmt.Fprintf(table, "The window has %d steps, N is %s, and the mix is %s.\n", r.Choice.Window, drops(r.Choice), r.Choice.Mix)
	if r.Trials != nil {
		fmt.Fprint(table, "\nThe search, with each program left out in turn\nwindow\tN\tmix\talone: precision\trecall\tF1\tAUC\tverdicts: precision\trecall\tF1\n")
	}
	for _, t := range r.Trials {
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%s\t%s\n", t.Window, drops(t.Choice), t.Mix, cells(t.Alone), figure(t.AUC), cells(t.Verdicts))
	}
	compare(table, "The chosen model, with each program left out in turn", r.LeftOut)
	compare(table, "Programs that were held out of training and of the search", r.HeldOut)
	fmt.Fprint(table, "\nfeature\tshare of the gain\n")
	for _, i := range byImportance(r) {
		fmt.Fprintf(table, "%s\t%s\n", sites.FeatureNames()[i], figure(r.Importance[i]))
	}
	table.Flush()
	return text.String()
}

func compare(table *tabwriter.Writer, title string, rows []train.Comparison) {
	if rows == nil {
		return
	}
	fmt.Fprintf(table, "\n%s\nprogram\tjudge\tleaking\thealthy\talone: precision\trecall\tF1\tAUC\tverdicts: precision\trecall\tF1\tfaint found\n", title)
	for _, row := range rows {
		for i, s := range []train.Score{row.Model, row.Slope} {
			v := s.Verdicts
			fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%s\t%s\t%s\t%d of %d\n", report.Printable(row.Name), []string{"model", "slope"}[i], v.Found+v.Missed, s.Healthy,
				cells(s.Alone), figure(s.AUC), cells(v), v.FaintFound, v.FaintFound+v.FaintMissed)
		}
	}
}

func drops(c train.Choice) string {
	if c.Drops[1] == math.MaxUint64 {
		return fmt.Sprintf("%d and up", c.Drops[0])
	}
	return fmt.Sprintf("%d to %d", c.Drops[0], c.Drops[1])
}

// figure rounds down, so that no target is met by rounding.
func figure(share float64) string { return fmt.Sprintf("%.3f", math.Floor(1000*share+1e-9)/1000) }

func cells(t train.Tally) string {
	return figure(t.Precision()) + "\t" + figure(t.Recall()) + "\t" + figure(t.F1())
}

func byImportance(r *train.Result) (order []int) {
	for i := range r.Importance {
		order = append(order, i)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(r.Importance[b], r.Importance[a]) })
	return order
}
