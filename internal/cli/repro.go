package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/memward/memward/internal/check"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/report"
)

func reproCommand(console *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "repro [ID | FILE:LINE]...",
		Short: "Run a finding's proof again, and say whether the bug is fixed",
		Long: "Run a proof again on the code as it is now. What check or confirm has built is built again first.\n" +
			"With no finding named, every proof is run. Exit codes: 0 fixed, 1 the bug is there, 2 the proof could not be run.",
		Example: "  memward repro 3f9a\n  memward repro",
	}
	output := &output{console: console}
	cmd.Flags().StringVar(&output.file, "report", "", "write results to `FILE` instead of standard output")
	cmd.Flags().BoolVarP(&output.verbose, "verbose", "v", false, "also show the sanitizer's reports")
	addSettings(cmd, "format", "clang", "workspace")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		job := check.Repro{Names: args, Began: newCheckDisplay(console).Began}
		if job.Settings, job.Dir, err = loadSettings(cmd); err != nil {
			return err
		}
		options := viewOptions(job.Settings, job.Dir)
		job.Observer, job.Destination, console.path = console, output.file, options.Path
		var verdicts string
		job.Judged = func(f finding.Finding, s check.Standing) {
			f.Location.File = options.Path(f.Location.File)
			verdicts += report.Printable(fmt.Sprintf("%s, the %s at %s, %s", f.ID, f.Kind, report.LinePlace(f.Location), s)) + "\n"
		}
		result, failure := job.Run(cmd.Context())
		if result.Schema == 0 {
			return failure
		}
		isShown := options.Format == "text" && output.file == ""
		options.Verbose, options.OmitsSummary = output.verbose, true
		if err = output.write(result, options); isShown {
			fmt.Print(verdicts)
		} else {
			console.print(verdicts)
		}
		if err = cmp.Or(failure, err); err == nil && len(result.Findings) > 0 {
			return errFindings
		}
		return err
	}
	return cmd
}
