package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/memward/memward/internal/check"
	"github.com/memward/memward/internal/mirror"
	"github.com/memward/memward/internal/settings"
)

// compilerCommand is cc or c++.
func compilerCommand(console *console, name, language string) *cobra.Command {
	cmd := &cobra.Command{
		Use:   name + " [--guard=LEVEL] [--fuzz] CLANG_ARGS...",
		Short: "Compile " + language + " with AddressSanitizer, less the checks that it does not need",
		Long: "Compile and link as clang does, with AddressSanitizer less the checks that it does not need.\n" +
			"All arguments but those below are clang's, and so is the exit code.",
		Example: "  make CC='memward cc' CXX='memward c++'\n" +
			"  CC='memward cc --guard=guided' CXX='memward c++ --guard=guided' cmake -B build",
		DisableFlagParsing: true, DisableFlagsInUseLine: true,
	}
	own := []string{"clang", "z3", "workspace"}
	for _, option := range settings.GuardOptions() {
		own = append(own, option.Name)
	}
	addSettings(cmd, own...)

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		job := check.Compilation{CXX: name == "c++", Colour: wantsColour(os.Stderr), StandsIn: standsIn(), Observer: console}
		var flags []string
		if flags, job.Args = separate(cmd, own, args); !job.StandsIn && (slices.Equal(job.Args, []string{"--help"}) || slices.Equal(job.Args, []string{"-h"})) {
			return cmd.Help()
		}
		if err := cmd.Flags().Parse(flags); err != nil {
			return explainFlag(cmd, err)
		}
		if job.Settings, job.Dir, err = loadSettings(cmd); err != nil {
			return err
		}
		if err := job.Settings.Guard.Validate(); err != nil {
			return err
		}
		code, instead, err := check.Compile(cmd.Context(), job)
		switch {
		case err != nil:
			return err
		case instead != nil:
			return fmt.Errorf("cannot run %s: %w", instead[0], syscall.Exec(instead[0], instead, os.Environ()))
		}
		return exitCodeError(code)
	}
	return cmd
}

// separate picks our flags out of clang's arguments, wherever a build has put them.
func separate(cmd *cobra.Command, own, args []string) (flags, rest []string) {
	for i := 0; i < len(args); i++ {
		name, isLong := strings.CutPrefix(args[i], "--")
		name, _, hasValue := strings.Cut(name, "=")
		isPassedOn := i > 0 && (strings.HasPrefix(args[i-1], "-X") || args[i-1] == "-mllvm")
		if !isLong || isPassedOn || !slices.Contains(own, name) && !strings.HasPrefix(name, "guard") {
			rest = append(rest, args[i])
			continue
		}
		flags = append(flags, args[i])
		if flag := cmd.Flag(name); flag != nil && flag.NoOptDefVal == "" && !hasValue && i+1 < len(args) {
			i++
			flags = append(flags, args[i])
		}
	}
	return flags, rest
}

// standsIn reports whether memward was started under another compiler's name, as in the builds of check.
func standsIn() bool {
	name := filepath.Base(os.Args[0])
	return !strings.HasPrefix(name, "memward") && mirror.IsCompiler(name)
}
