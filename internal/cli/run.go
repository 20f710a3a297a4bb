package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/memward/memward/internal/check"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/report"
	"github.com/memward/memward/internal/target"
)

func runCommand(console *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [flags] -- PROGRAM [ARG...]",
		Short: "Run a program built with AddressSanitizer, and turn its reports into findings",
		Long: "Run a program, and turn what AddressSanitizer and LeakSanitizer report, in it and in its\n" +
			"children, into findings. The exit code is the program's, or 2 if it cannot be started.",
		Example: "  memward run -- ./server --port 8080\n" +
			"  memward run --format sarif --report memward.sarif -- make check\n" +
			"  memward run --preset deploy --print-options",
		DisableFlagsInUseLine: true,
	}
	cmd.Flags().SetInterspersed(false)
	output := &output{console: console}
	cmd.Flags().StringVar(&output.file, "report", "", "write results to `FILE` instead of standard output")
	preset := cmd.Flags().String("preset", "", "use the ASan options of `NAME`: deploy, for a canary")
	printOnly := cmd.Flags().Bool("print-options", false, "print the preset's options and what each gives up, and run nothing")
	addSettings(cmd, "format", "baseline", "workspace")

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		job := check.Execution{Args: args, Destination: output.file, Observer: console, Relay: console.print}
		if cmd.Flag("preset").Changed {
			if job.Options, err = target.Preset(*preset); err != nil {
				return err
			}
		}
		switch {
		case *printOnly && (job.Options == nil || len(args) > 0):
			return errors.New("--print-options takes a preset and no program\n  Run: memward run --preset deploy --print-options")
		case *printOnly:
			return printOptions(job.Options, console)
		case len(args) == 0:
			return errors.New("nothing to run\n  Name a program built with -fsanitize=address, as in: memward run -- ./prog")
		}
		if job.Settings, job.Dir, err = loadSettings(cmd); err != nil {
			return err
		}
		result, err := check.Execute(cmd.Context(), job)
		if err != nil {
			return err
		}
		if err := showRun(output, result, viewOptions(job.Settings, job.Dir)); err != nil {
			console.fail(err.Error())
		}
		return exitCodeError(result.Stats.Runs[0].ExitCode)
	}
	return cmd
}

// showRun leaves standard output to the program when there is only a summary to show.
func showRun(o *output, r finding.Report, options report.Options) error {
	if len(r.Findings) == 0 && options.Format == "text" && o.file == "" {
		options.Colour = wantsColour(os.Stderr)
		return report.Write(os.Stderr, r, options)
	}
	return o.write(r, options)
}

// printOptions keeps standard output to the one line that a unit file or env takes.
func printOptions(options []target.Option, console *console) error {
	for _, option := range options {
		console.print(fmt.Sprintf("%s=%s gives up %s", option.Name, option.Value, option.GivesUp))
	}
	_, err := fmt.Println("ASAN_OPTIONS=" + target.Format(options))
	return err
}
