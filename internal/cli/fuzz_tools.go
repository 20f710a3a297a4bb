package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/memward/memward/internal/atomicfile"
	"github.com/memward/memward/internal/check"
	"github.com/memward/memward/internal/fuzz"
	"github.com/memward/memward/internal/fuzz/folder"
	"github.com/memward/memward/internal/report"
)

func replayCommand(console *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run FILE_OR_DIR... [flags] -- PROGRAM [ARG...]",
		Short: "Run saved inputs again, as a regression test",
		Long: "Run each input in a fresh process, and report what fails. The program need not be built for fuzzing.\n" +
			"Of an output folder, the queue, the crashes and the hangs are run.",
		Example:               "  memward fuzz run out/crashes -- ./target @@",
		DisableFlagsInUseLine: true,
	}
	addSettings(cmd, "threads")
	program, output := addFuzzTarget(cmd, console), addFuzzOutput(cmd, console)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		paths, job, err := program.resolve(cmd, args, 1)
		if err != nil {
			return err
		}
		if job.Destination = output.file; len(paths) == 0 {
			return errors.New("there are no inputs to run\n  Name a file or a folder, as in: memward fuzz run out/crashes -- ./target @@")
		}
		result, err := check.Replay(cmd.Context(), job.Execution, job.target, paths)
		if err != nil {
			return err
		}
		return output.show(result, job.Settings, job.Dir)
	}
	return cmd
}

func cminCommand(console *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:                   "cmin -s DIR -o OUT [flags] -- PROGRAM [ARG...]",
		Short:                 "Copy the few, small inputs that cover as much as a whole corpus",
		Example:               "  memward fuzz cmin -s out/queue -o corpus -- ./target @@",
		DisableFlagsInUseLine: true,
	}
	seeds := cmd.Flags().StringArrayP("seed-dir", "s", nil, "choose among the inputs in `DIR` (repeatable)")
	output := cmd.Flags().StringP("output", "o", "", "copy them to `DIR`, which must be new or empty")
	addSettings(cmd, "threads")
	program := addFuzzTarget(cmd, console)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		paths, job, err := program.resolve(cmd, args, 0)
		if err != nil {
			return err
		}
		if paths = append(paths, *seeds...); len(paths) == 0 || *output == "" {
			return errors.New("cmin needs a corpus and a folder for the result\n  Run: memward fuzz cmin -s DIR -o OUT -- ./target @@")
		}
		s, err := fuzz.MinimiseCorpus(cmd.Context(), job.target, paths, *output, func(done, total int) { console.Progress("running", done, total) })
		if err == nil {
			console.print(fmt.Sprintf("memward: copied %d of %s to %s; they reach %s", s.Kept, report.Count(s.Read, "input"), *output, report.Count(s.Edges, "edge")))
		}
		return err
	}
	return cmd
}

func tminCommand(console *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:                   "tmin FILE [-o OUT] [flags] -- PROGRAM [ARG...]",
		Short:                 "Make an input as small as it can be, with the same bug or else the same path",
		Example:               "  memward fuzz tmin crash -o small -- ./target @@",
		DisableFlagsInUseLine: true,
	}
	output := cmd.Flags().StringP("output", "o", "", "write the result to `FILE` (default: the input's name with .min)")
	addSettings(cmd, "time")
	program := addFuzzTarget(cmd, console)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		paths, job, err := program.resolve(cmd, args, 1)
		if err != nil {
			return err
		}
		if len(paths) != 1 {
			return errors.New("tmin takes one input\n  Run: memward fuzz tmin FILE -o OUT -- ./target @@")
		}
		path := cmp.Or(*output, paths[0]+".min")
		r, err := fuzz.MinimiseInput(cmd.Context(), job.target, paths[0], path, job.Settings.Fuzz.Time)
		if err != nil {
			return err
		}
		kept := "path"
		if r.Fault != nil {
			kept = string(r.Fault.Report.Kind)
		}
		if !r.Finished {
			console.Warn("tmin was stopped before it was done\n  To go on, run it on the result")
		}
		console.print(fmt.Sprintf("memward: wrote %s: %d of %s, with the same %s", path, r.After, report.Count(r.Before, "byte"), kept))
		return nil
	}
	return cmd
}

func exportCommand(console *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export OUT [-o DIR]",
		Short: "List the crashing inputs that are packed in blocks, or write them as files",
		Example: "  memward fuzz export out\n" +
			"  memward fuzz export out -o all-crashes",
		DisableFlagsInUseLine: true,
	}
	output := cmd.Flags().StringP("output", "o", "", "write each to `DIR`, as id_NNNNNN_exitcode_N.crash")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return errors.New("export takes one output folder, or one block\n  Run: memward fuzz export out")
		}
		count := 0
		err := folder.Unpack(args[0], func(p folder.Packed, input []byte) error {
			if count++; *output == "" {
				_, err := fmt.Printf("%s\t%d\t%s\n", p.Name(), p.Size, report.Printable(p.Bug))
				return err
			}
			return cmp.Or(os.MkdirAll(*output, 0o777), atomicfile.Write(filepath.Join(*output, p.Name()), input), cmd.Context().Err())
		})
		if err == nil && (*output != "" || count == 0) {
			console.print(fmt.Sprintf("memward: exported %s", report.Count(count, "input")))
		}
		return err
	}
	return cmd
}
