package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/memward/memward/internal/check"
	"github.com/memward/memward/internal/finding"
)

func gcCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Show what takes disk space, and remove what can be made again",
		Args:  cobra.NoArgs,
	}
	onlyLook := cmd.Flags().BoolP("dry-run", "n", false, "remove nothing")
	addSettings(cmd, "workspace")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		s, _, err := loadSettings(cmd)
		if err != nil {
			return err
		}
		uses, err := check.Collect(cmd.Context(), s, *onlyLook)
		if err != nil {
			return err
		}
		for _, use := range uses {
			fate := "kept"
			if use.IsSpare && *onlyLook {
				fate = "spare"
			} else if use.IsSpare {
				fate = "removed"
			}
			fmt.Printf("%-7s %10s  %s\n", fate, finding.Size(use.Bytes), use.What)
		}
		return nil
	}
	return cmd
}
