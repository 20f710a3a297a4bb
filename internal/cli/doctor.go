package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/memward/memward/internal/check"
	"github.com/memward/memward/internal/report"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Try each tool that memward needs, and say how to install what is missing",
		Args:  cobra.NoArgs,
	}
	addSettings(cmd, "clang", "z3", "lightgbm", "workspace")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		s, _, err := loadSettings(cmd)
		if err != nil {
			return err
		}
		failed := 0
		for _, trial := range check.Doctor(cmd.Context(), s) {
			state, detail := "ok", trial.Detail
			if trial.Err != nil && trial.IsOptional {
				state, detail = "absent", trial.Err.Error()
			} else if trial.Err != nil {
				state, detail = "FAILED", trial.Err.Error()
				failed++
			}
			label := fmt.Sprintf("%-6s  %-9s", state, trial.Name)
			for line := range strings.Lines(detail) {
				fmt.Printf("%-17s  %s\n", label, report.Printable(strings.TrimSpace(line)))
				label = ""
			}
		}
		if failed > 0 {
			return fmt.Errorf("%s failed", report.Count(failed, "check"))
		}
		return nil
	}
	return cmd
}
