package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/memward/memward/internal/check"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/fuzz/corpus"
	"github.com/memward/memward/internal/settings"
	"github.com/memward/memward/internal/spelling"
)

const usualCheckTime = 5 * time.Minute

// checkFlags are those that are no settings.
type checkFlags struct {
	check.Loop
	given settings.Target
	names []string
}

func checkCommand(console *console, connect Connector) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check {--build CMD | -p DATABASE | FILE...} [flags] [-- PROGRAM [ARG...]]",
		Short: "Scan a project, and prove what is found by fuzzing, its tests and generated calls",
		Long: "Build the project in a copy of its tree, with AddressSanitizer and coverage; scan it; fuzz towards what the scan\n" +
			"suspects; and try a generated call on the rest. @@ stands for the input's file; without it the input is standard input.\n" +
			"With no program after --, the targets are those of memward.toml. Run the same command again to go on.\n" +
			"Exit codes: 0 nothing found, 1 findings, 2 the job could not be done.",
		Example: "  memward check --build 'make' --seed-dir samples --time 5m -- ./prog @@\n" +
			"  memward check --build 'cmake -B out && cmake --build out' --test 'ctest --test-dir out'\n" +
			"  memward check --build 'make' --fail-on confirmed --format sarif --report memward.sarif",
		DisableFlagsInUseLine: true,
	}
	var f checkFlags
	flags := cmd.Flags()
	flags.StringVar(&f.Command, "build", "", "build with the shell command `CMD`, in a copy of the tree")
	flags.StringVarP(&f.Database, "compile-commands", "p", "", "build nothing, and scan the files of `DATABASE`")
	flags.StringVar(&f.Test, "test", "", "also run the shell command `CMD`, such as 'make check', in the copy")
	flags.StringArrayVarP(&f.given.Seeds, "seed-dir", "s", nil, "start from the inputs in `DIR` (repeatable)")
	flags.StringArrayVarP(&f.given.Dictionaries, "dict", "x", nil, "also use the tokens in `FILE` (repeatable)")
	flags.StringArrayVar(&f.names, "target", nil, "of the targets in memward.toml, fuzz only `NAME` (repeatable)")
	flags.StringArrayVar(&f.Campaign.Writable, "writable", nil, "let the targets also write in `DIR` (repeatable)")
	flags.Uint64Var(&f.Campaign.Seed, "seed", 0, "start the random choices from `NUMBER` (default: a random one)")
	flags.BoolVar(&f.Undirected, "undirected", false, "fuzz without regard to the scan")
	flags.BoolVar(&f.Campaign.Reuse, "reuse", true, "run a program's main many times in one process, while that gives the same results")
	flags.BoolVar(&f.Fresh, "fresh", false, "forget the targets' inputs, and what earlier scans remember")
	addSettings(cmd, "time", "timeout", "max-len", "memory-limit", "jobs", "exclude", "unchecked-malloc", "loops", "cache-mb", "clang", "z3")
	cmd.Flag("time").Usage = "once the scan has ended, fuzz for `TIME` in all: minutes, or such as 30s or 2h (default 5m)"
	cmd.Flag("memory-limit").Usage = "keep the scan near `SIZE`, and stop a target at it (default for targets: 2G)"
	output := addOutput(cmd, console)
	cmd.Flag("strict").Usage = "exit 2 if a stage, a file or a function was skipped"
	cmd.Flag("verbose").Usage = "also show the sanitizer's reports, and what was skipped or cut short"

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if f.Files = args; cmd.ArgsLenAtDash() >= 0 {
			f.Files, f.given.Args = args[:cmd.ArgsLenAtDash()], args[cmd.ArgsLenAtDash():]
		}
		if f.Settings, f.Dir, err = loadSettings(cmd); err != nil {
			return err
		}
		if err := f.resolve(); err != nil {
			return err
		}
		if !cmd.Flag("seed").Changed {
			f.Campaign.Seed = uint64(rand.Uint32())
		}
		display := newCheckDisplay(console)
		f.Observer, f.Witness, f.Campaign.Warn, f.Destination = console, display, console.Warn, output.file
		console.path = viewOptions(f.Settings, f.Dir).Path
		release, err := connect.join(cmd, &f.Job)
		if err != nil {
			return err
		}
		defer release()
		tuneForAnalysis()
		result, err := f.Run(cmd.Context())
		if result.Schema == 0 {
			return err
		}
		shown := output.show(result, f.Settings, f.Dir)
		if at := slices.IndexFunc(result.Stats.Stages, func(s finding.Stage) bool { return s.Fault != "" }); f.Settings.Strict && at >= 0 {
			err = cmp.Or(err, fmt.Errorf("strict: %s: %s", result.Stats.Stages[at].Name, result.Stats.Stages[at].Fault))
		}
		return cmp.Or(err, shown)
	}
	return cmd
}

// resolve completes the job from its settings.
func (f *checkFlags) resolve() (err error) {
	const example = "as in: memward check --build 'make' --seed-dir samples -- ./prog @@"
	switch {
	case f.Command == "" && f.Database == "" && len(f.Files) == 0:
		return errors.New("there is nothing to check\n  Say how the project is built, " + example)
	case len(f.Files) > 0 && (f.Command != "" || f.Database != ""):
		return fmt.Errorf("'%s' is neither a flag nor after --\n  Quote a build of several words, and put -- before the program, %s", f.Files[0], example)
	case f.Command != "" && f.Database != "":
		return errors.New("-p cannot be combined with --build\n  Use one of them")
	}
	s := f.Settings
	f.Campaign.Timeout, f.Campaign.MaxLen, f.Campaign.Time = s.Fuzz.Timeout, s.Fuzz.MaxLen, cmp.Or(s.Fuzz.Time, usualCheckTime)
	f.Campaign.MemoryLimit, f.Campaign.Threads = cmp.Or(s.MemoryLimit, usualMemoryLimit), cmp.Or(s.Fuzz.Threads, s.Jobs)
	f.Campaign.Order, f.Campaign.Energy = corpus.Order(s.Fuzz.SeedSort), corpus.Energy(s.Fuzz.Energy)
	f.Targets, err = f.targets()
	return err
}

func (f *checkFlags) targets() (targets []settings.Target, err error) {
	given := f.given
	for _, paths := range [][]string{given.Seeds, given.Dictionaries, f.Campaign.Writable} {
		for i, path := range paths {
			paths[i], _ = filepath.Abs(path) // the current directory is known
		}
	}
	if len(given.Args) > 0 {
		if f.names != nil {
			return nil, errors.New("--target cannot be combined with a program after --\n  Use one of them")
		}
		name := regexp.MustCompile(`[^\w+-]`).ReplaceAllString(filepath.Base(given.Args[0]), "_")
		inside, _ := filepath.Rel(f.Settings.Root, f.Dir) // both are absolute
		given.Name, given.Dir = fmt.Sprintf("%.40s-%.6s", name, finding.Digest(append([]string{inside}, given.Args...)...)), f.Dir
		return []settings.Target{given}, nil
	}
	var known []string
	for _, t := range f.Settings.Targets {
		if known = append(known, t.Name); f.names == nil || slices.Contains(f.names, t.Name) {
			t.Seeds, t.Dictionaries = slices.Concat(t.Seeds, given.Seeds), slices.Concat(t.Dictionaries, given.Dictionaries)
			targets = append(targets, t)
		}
	}
	for _, name := range f.names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("memward.toml has no target '%s'\n  %s", name, spelling.Advice(name, known))
		}
	}
	if targets == nil && len(given.Seeds)+len(given.Dictionaries) > 0 {
		return nil, errors.New("there are seeds or tokens, but no program to fuzz\n  Name it after --, as in: -- ./prog @@")
	}
	return targets, nil
}
