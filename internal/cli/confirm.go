package cli

import (
	"github.com/spf13/cobra"

	"github.com/memward/memward/internal/check"
)

func confirmCommand(console *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "confirm [ID | FILE:LINE]...",
		Short: "Prove a finding of the scan by a generated call",
		Long: "Write a small program that calls the function of a finding as the scan's witness says, and run it: in a scratch\n" +
			"folder, with limits on time and memory, and with no network. The finding is confirmed only if that same error occurs.\n" +
			"With no finding named, all that are suspected are tried. To exit with 1 only for a proof, give --fail-on confirmed.",
		Example: "  memward confirm 3f9a\n  memward confirm src/buffer.c:28",
	}
	addSettings(cmd, "jobs", "clang", "z3")
	output := addOutput(cmd, console)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		job := check.Execution{Observer: console, Destination: output.file}
		if job.Settings, job.Dir, err = loadSettings(cmd); err != nil {
			return err
		}
		console.path = viewOptions(job.Settings, job.Dir).Path
		result, err := check.Confirm(cmd.Context(), job, args, newCheckDisplay(console).Confirmed)
		if err != nil {
			return err
		}
		return output.show(result, job.Settings, job.Dir)
	}
	return cmd
}
