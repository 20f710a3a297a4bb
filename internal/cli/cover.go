package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/memward/memward/internal/check"
	"github.com/memward/memward/internal/cover"
	"github.com/memward/memward/internal/report"
	"github.com/memward/memward/internal/rewrite/probe"
)

func coverCommand(console *console) *cobra.Command {
	cmd := groupCommand("cover", "Measure which blocks of a plain binary run")
	cmd.Example = "  memward cover patch -i /usr/bin/perl -o perl.patched\n" +
		"  memward cover run --dir dumps -- ./perl.patched test.pl\n" +
		"  memward cover report -i /usr/bin/perl -d dumps"
	cmd.AddCommand(coverPatchCommand(console), coverRunCommand(console), coverRuntimeCommand(),
		coverReportCommand(console), coverDiffCommand(console), coverDumpCommand(console))
	return cmd
}

// coverInput is the flags by which cover's commands name the original file.
type coverInput struct {
	console *console
	path    string
	view    report.Options
}

func addCoverInput(cmd *cobra.Command, console *console) *coverInput {
	in := &coverInput{console: console}
	cmd.Flags().StringVarP(&in.path, "input", "i", "", "read the program or shared library `FILE`, as it was before patching")
	addSettings(cmd, "workspace")
	cmd.DisableFlagsInUseLine = true
	return in
}

// use does a job with the saved analyses.
func (in *coverInput) use(cmd *cobra.Command, job func(context.Context, cover.Store) error) error {
	if in.path == "" {
		return fmt.Errorf("there is no input\n  Name the original with -i, as in: memward cover %s", cmd.Use)
	}
	s, dir, err := loadSettings(cmd)
	if err != nil {
		return err
	}
	in.view = viewOptions(s, dir)
	store := check.NewSpare(cmd.Context(), s, in.console.Warn)
	defer store.Close()
	return job(cmd.Context(), store)
}

func (in *coverInput) open(cmd *cobra.Command) (m *cover.Module, err error) {
	err = in.use(cmd, func(ctx context.Context, store cover.Store) error {
		m, err = cover.Open(ctx, in.path, store)
		return err
	})
	return m, err
}

func coverPatchCommand(console *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "patch [-p any|all] -i IN -o OUT",
		Short: "Write a copy of a program or shared library with probes",
		Args:  cobra.NoArgs,
	}
	in := addCoverInput(cmd, console)
	output := cmd.Flags().StringP("output", "o", "", "write the patched copy to `FILE`")
	policy := addChoice(cmd, "policy", "p", "probe by `POLICY`: any knows every block; all has fewer probes, and gives a lower bound", string(probe.Any), string(probe.All))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return in.use(cmd, func(ctx context.Context, store cover.Store) error {
			if *output == "" {
				return errors.New("there is no output\n  Name the patched copy with -o")
			}
			patched, err := cover.Patch(ctx, in.path, *output, probe.Policy(policy.value), store)
			if err == nil {
				describePatch(console, patched, *output)
			}
			return err
		})
	}
	return cmd
}

func describePatch(console *console, p cover.Patched, output string) {
	const mostNamed = 5
	var unknown []string
	blocks := 0
	for _, f := range p.Functions {
		if f.Problem == "" {
			blocks += len(f.Blocks)
		} else {
			unknown = append(unknown, "\n  "+f.Name()+": "+f.Problem)
		}
	}
	console.print(fmt.Sprintf("memward: wrote %s, with %s for %s in %s", output,
		report.Count(p.Probes, "probe"), report.Count(blocks, "block"), report.Count(len(p.Functions)-len(unknown), "function")))
	if count := len(unknown); count > 0 {
		if count > mostNamed {
			unknown = append(unknown[:mostNamed], "\n  A report lists the rest")
		}
		console.Warn(report.Count(count, "function") + " left alone, and will be unknown in reports:" + strings.Join(unknown, ""))
	}
	if p.Unplaced > 0.2 {
		console.Warn(fmt.Sprintf("%.0f%% of the code is in no function that was found, and will not be in reports\n  Patch a build that has symbols or unwinding tables", 100*p.Unplaced))
	}
	if p.IsSeenLate {
		console.Warn(output + " lacks the usual start-up code. If dlopen loads it, it gets a dump only if it is still loaded as the process exits\n  Preload it too, to have it from the start")
	}
}

func coverRunCommand(console *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [--dir DIR] -- PROGRAM [ARG...]",
		Short: "Run a command, so that each patched file that it uses writes dumps",
		Long: "Run a command, so that each patched file that it or its children use writes a dump for each process.\n" +
			"The exit code is the program's, or 2 if it cannot be started.",
		DisableFlagsInUseLine: true,
	}
	cmd.Flags().SetInterspersed(false)
	dir := cmd.Flags().String("dir", ".", "write the dumps to `DIR`")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New("nothing to run\n  Name a patched program, as in: memward cover run --dir dumps -- ./prog.patched")
		}
		code, dumps, err := cover.Run(args, *dir)
		if err != nil {
			return err
		}
		if dumps <= 0 {
			console.Warn("no dump was written\n" +
				"  Run the output of: memward cover patch. For a library, name its directory in LD_LIBRARY_PATH\n" +
				"  A command that clears the environment has to keep LD_PRELOAD and BCOV_OPTIONS")
		}
		return exitCodeError(code)
	}
	return cmd
}

func coverRuntimeCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "runtime",
		Short:   "Print the path of the library that makes patched files write dumps",
		Example: "  LD_PRELOAD=$(memward cover runtime) BCOV_OPTIONS=coverage_dir=$PWD/dumps ./prog.patched",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			path, err := cover.Runtime()
			if err == nil {
				_, err = fmt.Println(path)
			}
			return err
		},
	}
}
