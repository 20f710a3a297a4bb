package cli

import (
	"github.com/spf13/cobra"

	"github.com/memward/memward/internal/check"
	"github.com/memward/memward/internal/watch"
)

func reportCommand(console *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "report",
		Short:   "Show the latest scan and runs again, in any format",
		Example: "  memward report --format sarif --report memward.sarif\n  memward report --format html --report memward.html",
		Args:    cobra.NoArgs,
	}
	output := addOutput(cmd, console)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		s, dir, err := loadSettings(cmd)
		if err != nil {
			return err
		}
		latest, err := check.Latest(cmd.Context(), s, console, output.file)
		if err != nil {
			return err
		}
		output.watches = func() []watch.Series { return watch.ReadSeries(check.WatchDir(s)) }
		return output.show(latest, s, dir)
	}
	return cmd
}
