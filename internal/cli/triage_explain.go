package cli

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/memward/memward/internal/check"
	"github.com/memward/memward/internal/triage/code"
)

// addModelSettings adds those of the servers and budgets. The roles of steps are left to memward.toml and the environment.
func addModelSettings(cmd *cobra.Command) {
	addSettings(cmd, "llm-url", "llm-model", "reasoner-url", "reasoner-model", "model-steps", "model-tokens", "model-time")
}

func explainCommand(console *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain [flags] [REPORT] [-- COMPILER_FLAGS]",
		Short: "Trace a crash back to its root cause",
		Long: "Give the object that a crash has failed on, the chain that made it bad, the line that caused it, and a fix.\n" +
			"It needs no model, and sends nothing anywhere unless one is named.\n" +
			"Exit codes: 1 the crash is explained, 0 it is in the baseline or does not count, 2 the job could not be done.",
		Example: "  memward triage explain asan.log --source .\n  memward triage explain --dump core --binary ./server --source .\n" +
			"  memward triage explain --dump vmcore --binary vmlinux --binary driver.ko --source driver/",
		DisableFlagsInUseLine: true,
	}
	job, binaries, output := check.Explain{}, addBinaries(cmd, console), &output{console: console}
	source := cmd.Flags().String("source", ".", "read the program's source under `DIR`")
	renamings := cmd.Flags().StringArray("map", nil, "look for the files that were built in a folder OLD in the source's NEW, given as `OLD=NEW` (repeatable)")
	cmd.Flags().StringVar(&job.Dump, "dump", "", "read variables from the vmcore or core `FILE`, and the report too if none is given")
	cmd.Flags().StringVarP(&job.Database, "compile-commands", "p", "", "compile as `DATABASE` says (default: the compile_commands.json in the source or its build/)")
	cmd.Flags().IntVar(&job.Bug, "bug", 0, "explain the `N`th of several bugs, counted from the worst")
	cmd.Flags().BoolVar(&job.SharesDump, "share-dump", false, "let the model see values from the dump")
	cmd.Flags().BoolVar(&job.Fresh, "fresh", false, "ask the model from the start, whatever is saved")
	cmd.Flags().StringVar(&output.file, "report", "", "write results to `FILE` instead of standard output")
	cmd.Flags().BoolVarP(&output.verbose, "verbose", "v", false, "show the whole tree of steps")
	format := addChoice(cmd, "format", "", "write results as `FORMAT`: text, json, sarif, html or dot", "text", "json", "sarif", "html", "dot")
	addSettings(cmd, "fail-on", "baseline", "workspace", "jobs", "clang")
	addModelSettings(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			args, job.Flags = args[:dash], args[dash:]
		}
		if len(args) > 1 || job.Bug < 0 {
			return errors.New("it explains one crash at a time\n  Name one report, and choose among its bugs with --bug 1, --bug 2 and so on")
		}
		if job.Dump == "" {
			args, err = orStandardInput(args)
		}
		if err == nil {
			job.Settings, job.Dir, err = loadSettings(cmd)
		}
		if err == nil {
			job.Tree, err = code.Open(*source, *renamings)
		}
		if err == nil {
			job.Binaries, err = binaries.open()
		}
		if err != nil {
			return err
		}
		defer job.Binaries.Close()
		if job.Report, job.Destination, job.Observer = cmp.Or(args...), output.file, console; cmd.Flag("format").Changed {
			job.Settings.Format = format.value
		}
		result, err := job.Run(cmd.Context())
		if output.isPrivate = job.Binaries.HasReadDump(); result.Schema == 0 {
			return err
		}
		return cmp.Or(err, output.show(result, job.Settings, job.Dir))
	}
	return cmd
}
