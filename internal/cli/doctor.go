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
		Short: "Say which features this machine can run, and how to mend each gap",
		Long: "Try each tool that memward needs. Then say which features this machine can run, and how to mend each gap.\n" +
			"Exit codes: 0 scan can run, 2 it cannot.",
		Args: cobra.NoArgs,
	}
	addSettings(cmd, "clang", "z3", "lightgbm", "workspace")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		s, _, err := loadSettings(cmd)
		if err != nil {
			return err
		}
		trials := check.Doctor(cmd.Context(), s)
		if err := cmd.Context().Err(); err != nil {
			return err
		}
		failed := showTrials(trials)
		showFeatures(check.Features(trials))
		if failed > 0 {
			return fmt.Errorf("%s failed", report.Count(failed, "check"))
		}
		return nil
	}
	return cmd
}

func showTrials(trials []check.Trial) (failed int) {
	for _, trial := range trials {
		state, detail := "ok", trial.Detail
		if trial.Err != nil && trial.IsOptional {
			state, detail = "absent", trial.Err.Error()
		} else if trial.Err != nil {
			state, detail = "FAILED", trial.Err.Error()
			failed++
		}
		showLabelled(fmt.Sprintf("%-6s  %-11s", state, trial.Name), detail)
	}
	return failed
}

func showFeatures(features []check.Feature) {
	const columns = "%-14s  %-6s"
	fmt.Println()
	showLabelled(fmt.Sprintf(columns, "Feature", "Runs"), "Gaps")
	for _, feature := range features {
		runs := "yes"
		if !feature.CanRun {
			runs = "no"
		} else if len(feature.Gaps) > 0 {
			runs = "partly"
		}
		var gaps []string
		for _, gap := range feature.Gaps {
			what := gap.Name
			if gap.Purpose != "" {
				what += ", for " + gap.Purpose
			}
			gaps = append(gaps, what+". "+gap.Remedy())
		}
		showLabelled(fmt.Sprintf(columns, feature.Name, runs), strings.Join(gaps, "\n"))
	}
}

// showLabelled aligns all lines of a text after a label.
func showLabelled(label, text string) {
	width := len(label)
	for line := range strings.SplitSeq(text, "\n") {
		fmt.Println(strings.TrimRight(fmt.Sprintf("%-*s  %s", width, label, report.Printable(strings.TrimSpace(line))), " "))
		label = ""
	}
}
