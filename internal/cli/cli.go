// Package cli is memward's command line: a file for each command, in which flags
// go in, one call is made, and a view comes out.
package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/memward/memward/internal/llvm"
	"github.com/memward/memward/internal/target"
)

// The exit codes.
const (
	exitClean    = 0
	exitFindings = 1
	exitFailed   = 2
)

// errFindings ends a command that has shown findings which count.
var errFindings = errors.New("findings were reported")

// exitCodeError ends a command that passes on a program's code.
type exitCodeError int

func (c exitCodeError) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// Main runs the command that the process's arguments name, and returns its exit code.
func Main() int { return run(rootCommand, usualGrace) }

func run(makeRoot func(*console) *cobra.Command, grace time.Duration) (code int) {
	llvm.ServeIfChild()
	target.ServeIfWarden()

	console := newConsole(os.Stderr)
	ctx := interruptible(console, grace)
	defer func() {
		if fault := recover(); fault != nil {
			console.fail(fmt.Sprintf("internal fault: %v\n  Please report it, with this trace:\n%s", fault, debug.Stack()))
			code = exitFailed
		}
	}()

	if standsIn() {
		makeRoot = rootCommand
	}
	root := makeRoot(console)
	// Build systems that take a compiler as one word call us by these names.
	if name := filepath.Base(os.Args[0]); name == "memward-cc" || name == "memward-c++" || standsIn() {
		language := "cc"
		if strings.Contains(name, "++") {
			language = "c++"
		}
		root.SetArgs(append([]string{language}, os.Args[1:]...))
	}
	err := root.ExecuteContext(ctx)
	switch passed, passes := errors.AsType[exitCodeError](err); {
	case err == nil:
		return exitClean
	case passes:
		return int(passed)
	case errors.Is(err, errFindings):
		return exitFindings
	case ctx.Err() != nil:
		console.fail("interrupted")
	default:
		console.fail(err.Error())
	}
	return exitFailed
}

func rootCommand(console *console) *cobra.Command {
	root := bareRoot("memward", "Find memory errors in C and C++ programs")
	root.Example = "  memward check --build 'make' --seed-dir samples -- ./prog @@\n  memward scan --build 'make'"
	root.AddCommand(checkCommand(console, nil), confirmCommand(console), reproCommand(console), scanCommand(console, nil), reviewCommand(console),
		compilerCommand(console, "cc", "C"), compilerCommand(console, "c++", "C++"), guardCommand(console), runCommand(console),
		fuzzCommand(console), coverCommand(console), watchCommand(console), triageCommand(console),
		reportCommand(console), serveCommand(console), baselineCommand(console), gcCommand(), doctorCommand())
	return root
}

// bareRoot has only what every program has.
func bareRoot(name, short string) *cobra.Command {
	root := &cobra.Command{
		Use:           name,
		Short:         short,
		Long:          short + ".\n\nExit codes: 0 nothing found, 1 findings, 2 the job could not be done.",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE:          needsCommand,
	}
	root.SetVersionTemplate("memward {{.Version}}\n")
	root.SetFlagErrorFunc(explainFlag)
	root.AddCommand(versionCommand(), manualCommand())
	return root
}

// groupCommand is one that only has others under it.
func groupCommand(name, short string) *cobra.Command {
	return &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: needsCommand}
}

func needsCommand(cmd *cobra.Command, _ []string) error {
	cmd.PrintErrln(cmd.UsageString())
	return errors.New("no command given")
}
