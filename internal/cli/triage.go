package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/memward/memward/internal/check"
	"github.com/memward/memward/internal/triage"
)

func triageCommand(console *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "triage [flags] REPORT_OR_DIR... | INPUT_OR_DIR... -- PROGRAM [ARG...]",
		Short: "Read crash reports, group duplicates, and find how similar crashes were fixed",
		Long: "Give one entry for each bug in some reports, the worst first. With no file, or with -, it reads standard input.\n" +
			"With a program, the files are its inputs, and are run.\n" +
			"Exit codes: 0 nothing found, 1 findings, 2 the job could not be done.",
		Example: "  memward triage crashes/\n  dmesg | memward triage\n  memward triage out/crashes -- ./target @@\n" +
			"  memward triage index --git .\n  memward triage similar crash.log",
		Args:                  cobra.ArbitraryArgs,
		DisableFlagsInUseLine: true,
	}
	program, output, binaries := addFuzzTarget(cmd, console), addFuzzOutput(cmd, console), addBinaries(cmd, console)
	addSettings(cmd, "strict", "jobs")
	cmd.Flag("strict").Usage = "exit 2 if a file gives no report"
	job := check.Triage{}
	cmd.Flags().IntVarP(&job.Similar, "similar", "k", 3, "show `N` past crashes with each bug")
	cmd.Flags().IntVar(&job.Runs, "runs", 3, "run each input `N` times, to tell if it is flaky")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if job.Similar < 0 || job.Runs < 1 {
			return errors.New("-k has to be 0 or more, and --runs 1 or more")
		}
		if cmd.ArgsLenAtDash() >= 0 || program.program+program.commandLine != "" {
			var run fuzzJob
			job.Paths, run, err = program.resolve(cmd, args, len(args))
			if job.Execution, job.Target = run.Execution, &run.target; err == nil && len(job.Paths) == 0 {
				err = errors.New("there are no inputs to run\n  Name a file or a folder, as in: memward triage out/crashes -- ./target @@")
			}
		} else if job.Paths, err = orStandardInput(args); err == nil {
			job.Settings, job.Dir, err = loadSettings(cmd)
		}
		if err != nil {
			return err
		}
		if job.Binaries, err = binaries.open(); err != nil {
			return err
		}
		defer job.Binaries.Close()
		job.Destination, job.Observer = output.file, console
		result, err := job.Run(cmd.Context())
		if err != nil {
			return err
		}
		output.isPrivate = job.Binaries.HasReadDump()
		err = output.show(result, job.Settings, job.Dir)
		if unread := result.Stats.Runs[0].Triaging.Unread; job.Settings.Strict && unread != nil && (err == nil || errors.Is(err, errFindings)) {
			return fmt.Errorf("strict: %s %s", unread[0].File, unread[0].Reason)
		}
		return err
	}
	cmd.AddCommand(explainCommand(console), indexCommand(console), similarCommand(console), listCommand(console), forgetCommand(console), evaluateCommand(console))
	return cmd
}

func orStandardInput(paths []string) ([]string, error) {
	if len(paths) > 0 {
		return paths, nil
	}
	if term.IsTerminal(int(os.Stdin.Fd())) {
		return nil, errors.New("there is nothing to read\n  Name a report or a folder of them, or - to paste one")
	}
	return []string{triage.StandardInput}, nil
}

// binaryFlags name the files that crashed.
type binaryFlags struct {
	console *console
	paths   []string
	root    string
}

func addBinaries(cmd *cobra.Command, console *console) *binaryFlags {
	b := &binaryFlags{console: console}
	cmd.Flags().StringArrayVar(&b.paths, "binary", nil, "give bare addresses their lines by the program, library, vmlinux or module `FILE`, or a folder of them (repeatable)")
	cmd.Flags().StringVar(&b.root, "sysroot", "", "look for the files of the machine that crashed under `DIR`")
	return b
}

func (b *binaryFlags) open() (*triage.Binaries, error) {
	binaries := &triage.Binaries{Root: b.root, Warn: b.console.Warn}
	for _, path := range b.paths {
		if err := binaries.Give(path); err != nil {
			binaries.Close()
			return nil, err
		}
	}
	return binaries, nil
}
