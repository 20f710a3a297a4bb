package cli

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/memward/memward/internal/check"
	"github.com/memward/memward/internal/fuzz"
	"github.com/memward/memward/internal/fuzz/corpus"
)

func fuzzCommand(console *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fuzz [-s SEEDS] -o OUT [flags] -- PROGRAM [ARG...]",
		Short: "Find crashes, leaks and hangs by giving a program inputs",
		Long: "Fuzz a program or a LLVMFuzzerTestOneInput harness that was built by memward cc --fuzz, or by AFL++.\n" +
			"Any other program is patched, in a copy, to give coverage.\n" +
			"@@ among the arguments stands for the input's file; without it the input is standard input.\n" +
			"Run the same command again to go on. Exit codes: 0 nothing found, 1 findings, 2 the job could not be done.",
		Example: "  make CC='memward cc --fuzz'\n" +
			"  memward fuzz -s seeds -o out -- ./target @@\n" +
			"  memward fuzz -s seeds -o out -t 10 --stop-on-crash -- ./harness\n" +
			"  memward fuzz run out/crashes -- ./target @@",
		Args:                  cobra.ArbitraryArgs,
		DisableFlagsInUseLine: true,
	}
	var campaign fuzz.Campaign
	cmd.Flags().StringArrayVarP(&campaign.Seeds, "seed-dir", "s", nil, "start from the inputs in `DIR` (repeatable)")
	cmd.Flags().StringVarP(&campaign.Output, "output", "o", "", "keep inputs, crashes and statistics in `DIR`")
	cmd.Flags().StringArrayVarP(&campaign.Dictionaries, "dict", "x", nil, "also use the tokens in `FILE`, in the format of AFL++ and libFuzzer (repeatable)")
	cmd.Flags().Uint64Var(&campaign.Seed, "seed", 0, "start the random choices from `NUMBER` (default: a random one)")
	cmd.Flags().BoolVar(&campaign.Reuse, "reuse", false, "run a program's main many times in one process, as check does")
	stopOnCrash := cmd.Flags().Bool("stop-on-crash", false, "stop at the first finding that is not in the baseline")
	profile := cmd.Flags().String("cpuprofile", "", "write a CPU profile to `FILE`")
	cmd.Flag("cpuprofile").Hidden = true
	addSettings(cmd, "mutator", "energy", "seed-sort", "time", "max-len", "threads", "strict")
	cmd.Flag("strict").Usage = "exit with 2 if a seed is left out or cut"
	program, output := addFuzzTarget(cmd, console), addFuzzOutput(cmd, console)
	cmd.AddCommand(replayCommand(console), cminCommand(console), tminCommand(console), exportCommand(console))

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		operands, job, err := program.resolve(cmd, args, 0)
		switch {
		case err != nil:
			return err
		case len(operands) > 0:
			return errors.New("'" + operands[0] + "' is before --, and is neither a flag nor a command\n  Name seeds with -s. The commands are run, cmin, tmin and export")
		case campaign.Output == "":
			return errors.New("there is no folder for the results\n  Name one, as in: memward fuzz -s seeds -o out -- ./target @@")
		}
		if !cmd.Flag("seed").Changed {
			campaign.Seed = uint64(rand.Uint32())
		}
		chosen := job.Settings.Fuzz
		campaign.Target, campaign.Time, campaign.Strict, job.Destination = job.target, chosen.Time, job.Settings.Strict, output.file
		campaign.Blind, campaign.Order, campaign.Energy = chosen.Mutator == "random", corpus.Order(chosen.SeedSort), corpus.Energy(chosen.Energy)
		campaign.Setup = map[string]any{
			"MEMWARD_MUTATOR": chosen.Mutator, "MEMWARD_ENERGY": chosen.Energy, "MEMWARD_SEED_SORT": chosen.SeedSort, "MEMWARD_THREADS": job.target.Threads,
			"MEMWARD_TIME": chosen.Time, "MEMWARD_TIMEOUT": chosen.Timeout, "MEMWARD_MAX_LEN": chosen.MaxLen,
			"MEMWARD_MEMORY_LIMIT": megabytes(job.target.MemoryLimit),
		}
		display := &fuzzDisplay{console: console, campaign: &campaign}
		campaign.Show = display.show
		// The heap is small, and what it holds is soon dead.
		if os.Getenv("GOGC") == "" {
			debug.SetGCPercent(400)
		}
		return profiled(*profile, func() error {
			result, err := check.Fuzz(cmd.Context(), job.Execution, campaign, *stopOnCrash, display.announce)
			if err != nil && result.Findings == nil {
				return err
			}
			display.finish()
			return cmp.Or(err, output.show(result, job.Settings, job.Dir))
		})
	}
	return cmd
}

func addFuzzOutput(cmd *cobra.Command, console *console) *output {
	o := &output{console: console}
	cmd.Flags().StringVar(&o.file, "report", "", "write results to `FILE` instead of standard output")
	addSettings(cmd, "format", "fail-on", "baseline", "workspace")
	return o
}
