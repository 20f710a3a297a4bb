package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"runtime/pprof"

	"github.com/spf13/cobra"

	"github.com/memward/memward/internal/check"
)

func scanCommand(console *console, connect Connector) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "scan {FILE... | -p DATABASE | --build CMD} [-- COMPILER_FLAGS]",
		Short: "Find memory errors by static analysis",
		Example: "  memward scan --build 'make'\n" +
			"  memward scan -p build/compile_commands.json --format sarif --report memward.sarif\n" +
			"  memward scan src/*.c -- -Iinclude -DNDEBUG",
	}
	job := check.Job{Observer: console, BuildOutput: os.Stderr}
	cmd.Flags().StringVarP(&job.Database, "compile-commands", "p", "", "scan the files of `DATABASE`: a compile_commands.json or its directory")
	cmd.Flags().StringVar(&job.Command, "build", "", "run `CMD` in a shell and scan what it compiles")
	cmd.Flags().BoolVar(&job.Suspects, "suspects", false, "also list every access that was not cleared")
	cmd.Flags().StringArrayVar(&job.Specs, "specs", nil, "also show the inferred pre- and postconditions of `FUNCTION` (repeatable)")
	cmd.Flags().StringVar(&job.Diff, "diff", "", "report only the findings that the merge base with `REV` does not have")
	cmd.Flags().BoolVar(&job.Fresh, "fresh", false, "analyse every function, whatever earlier scans remember")
	profile := cmd.Flags().String("cpuprofile", "", "write a CPU profile to `FILE`")
	cmd.Flag("cpuprofile").Hidden = true
	cmd.Flags().BoolVar(&job.NoSummaries, "no-summaries", false, "run callees in place, to measure what summaries save")
	cmd.Flag("no-summaries").Hidden = true
	cmd.Flags().BoolVar(&job.CoverageCurve, "coverage-curve", false, "add blocks reached against steps to the JSON, to compare searches")
	cmd.Flag("coverage-curve").Hidden = true
	addSettings(cmd, "exclude", "unchecked-malloc", "loops", "search", "memory-limit", "jobs", "cache-mb", "clang", "z3")
	output, opinion := addOutput(cmd, console), addOpinion(cmd, console)
	isReviewed := cmd.Flags().Bool("review", false, "rank the findings by a model's opinion, as memward review does")

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		job.Files, job.Destination = args, output.file
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			job.Files, job.Flags = args[:dash], args[dash:]
		}
		if err := checkInputs(job); err != nil {
			return err
		}
		if cmd.Flag("diff").Changed && job.Diff == "" {
			return errors.New("--diff: the value is empty\n  Give a revision, such as origin/main, or leave it out")
		}
		if job.Settings, job.Dir, err = loadSettings(cmd); err != nil {
			return err
		}
		if opinion.Settings, opinion.Suspects = job.Settings, job.Suspects; *isReviewed {
			err = opinion.Check()
		} else if opinion.Hide {
			err = errors.New("--hide needs --review")
		}
		if err != nil {
			return err
		}
		console.path = viewOptions(job.Settings, job.Dir).Path
		release, err := connect.join(cmd, &job)
		if err != nil {
			return err
		}
		defer release()
		tuneForAnalysis()
		if limit := job.Settings.MemoryLimit; limit > 0 {
			debug.SetMemoryLimit(limit)
		}
		return profiled(*profile, func() error {
			result, err := check.Scan(cmd.Context(), job)
			if err != nil {
				return err
			}
			if opinion.Fresh = job.Fresh; *isReviewed {
				result, err = opinion.Of(cmd.Context(), result)
			}
			return cmp.Or(err, output.show(result, job.Settings, job.Dir))
		})
	}
	return cmd
}

func checkInputs(job check.Job) error {
	const forms = "\n  Use one of: memward scan FILE..., memward scan -p compile_commands.json, memward scan --build 'make'"
	files, database, command := len(job.Files) > 0, job.Database != "", job.Command != ""
	switch {
	case !files && !database && !command:
		return errors.New("nothing to scan" + forms)
	case files && command:
		return fmt.Errorf("--build and files cannot be combined\n  Quote a command of several words: --build '%s %s'", job.Command, job.Files[0])
	case database && (files || command):
		return errors.New("-p cannot be combined with files or --build" + forms)
	}
	return nil
}

// profiled runs work, under the CPU profiler if a path is given.
func profiled(path string, work func() error) error {
	if path == "" {
		return work()
	}
	file, err := os.Create(path)
	if err != nil {
		return fmt.Errorf("cannot write the profile: %w", err)
	}
	if err = pprof.StartCPUProfile(file); err == nil {
		err = work()
		pprof.StopCPUProfile()
	}
	return errors.Join(err, file.Close())
}
