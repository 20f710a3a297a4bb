package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/memward/memward/internal/check"
)

func addOpinion(cmd *cobra.Command, console *console) *check.Opinion {
	o := &check.Opinion{Observer: console}
	cmd.Flags().BoolVar(&o.Hide, "hide", false, fmt.Sprintf("leave out what the model calls a false alarm with a confidence of %g or more", check.HideFrom))
	addModelSettings(cmd)
	return o
}

func reviewCommand(console *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "review",
		Short: "Ask a model for a second opinion on the latest scan",
		Long: "Send each finding's trace and source to a model, and rank the findings by its verdicts. The stored scan stays as it is.\n" +
			"Exit codes: 0 nothing is left to show, 1 findings, 2 the job could not be done.",
		Example: "  memward review --llm-url http://127.0.0.1:8080/v1 --llm-model NAME\n  memward review --suspects --function parse_header --hide",
		Args:    cobra.NoArgs,
	}
	output, opinion := addOutput(cmd, console), addOpinion(cmd, console)
	cmd.Flags().BoolVar(&opinion.Suspects, "suspects", false, "also review the accesses that scan --suspects has listed")
	cmd.Flags().StringArrayVar(&opinion.Functions, "function", nil, "review and show only what is in `FUNCTION` (repeatable)")
	cmd.Flags().BoolVar(&opinion.Fresh, "fresh", false, "ask again, whatever replies are cached")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		s, dir, err := loadSettings(cmd)
		if err != nil {
			return err
		}
		opinion.Settings = s
		latest, err := check.Latest(cmd.Context(), s, console, output.file)
		if err = cmp.Or(opinion.Check(), err); err != nil {
			return err
		}
		console.path = viewOptions(s, dir).Path
		if latest, err = opinion.Of(cmd.Context(), latest); latest.Schema == 0 {
			return err
		}
		return cmp.Or(err, output.show(latest, s, dir))
	}
	return cmd
}
