package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/memward/memward/internal/check"
	"github.com/memward/memward/internal/report"
)

func baselineCommand(console *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "baseline",
		Short: "Accept the findings of the latest scan, so that only new ones count",
		Long: "Write the findings of the latest scan to the baseline, a file to commit, and prune\n" +
			"those that are gone. Entries for code that the scan did not cover are kept.",
		Args: cobra.NoArgs,
	}
	pruneOnly := cmd.Flags().Bool("prune", false, "only remove the findings that are gone; accept no new ones")
	addSettings(cmd, "baseline", "workspace")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		s, dir, err := loadSettings(cmd)
		if err != nil {
			return err
		}
		change, err := check.Accept(cmd.Context(), s, console, *pruneOnly)
		if err != nil {
			return err
		}
		_, err = fmt.Printf("%s accepts %s: %d added, %d pruned\n", report.Printable(viewOptions(s, dir).Path(s.Baseline)),
			report.Count(change.Total, "finding"), change.Added, change.Pruned)
		return err
	}
	return cmd
}
