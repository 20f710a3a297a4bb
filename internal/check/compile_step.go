package check

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/memward/memward/internal/build"
	"github.com/memward/memward/internal/fuzz/instrument"
	"github.com/memward/memward/internal/guard"
	"github.com/memward/memward/internal/settings"
)

// runEdited runs a step in two halves, and edits the bitcode between them.
func (c *compilation) runEdited(ctx context.Context, step build.Step, bitcode string) (code int, err error) {
	var messages bytes.Buffer
	defer func() { _, _ = messages.WriteTo(os.Stderr) }()
	first := step.UpToCode(bitcode)
	if c.guards(step) {
		first = step.UpToChecks(bitcode)
	}
	if code, err = runStep(ctx, first, &messages); code != 0 || err != nil {
		return code, err
	}
	edited := bitcode
	if c.guards(step) {
		options := c.options
		if c.Settings.Guard.Level == settings.GuardGuided {
			if options.Verdicts, err = c.verdictsFor(ctx, step.Source()); err != nil {
				return 0, err
			}
		}
		edited = c.edit(edited, step.Source()+" keeps all of ASan's checks", func(input, output string) error {
			return guard.Instrument(c.library, input, output, options)
		})
	}
	if c.Settings.Guard.Fuzz {
		edited = c.edit(edited, step.Source()+" will be fuzzed slowly", func(input, output string) error {
			return instrument.Edit(c.library, input, output)
		})
	}
	early, second := messages.Len(), step.FromChecks(edited)
	if code, err = runStep(ctx, second, &messages); messages.Len() == early || step.Source() == "-" || err != nil {
		return code, err
	}
	// Without the source, the code generator knows neither its lines nor its pragmas. So clang itself has the say.
	messages.Reset()
	if status, err := runStep(ctx, step.WritingTo(bitcode+".stock"), &messages); status != 0 || code == 0 && step.Output() == "-" || err != nil {
		return status, err
	}
	// Once more, even after a success: that run has overwritten side files such as a .dwo.
	return runStep(ctx, append(second, "-w"), &messages)
}

// edit gives the path of the edited bitcode. A fault of ours does not stop the user's build: it leaves the code as it was.
func (c *compilation) edit(input, consequence string, apply func(input, output string) error) (output string) {
	var err error
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal fault: %v", fault)
		}
		if err != nil {
			c.Observer.Warn(fmt.Sprintf("%s: %v\n  Please report it, with the file", consequence, err))
			output = input
		}
	}()
	output = input + ".edited"
	err = apply(input, output)
	return output
}

// runStep gives the code that the driver would exit with.
func runStep(ctx context.Context, step build.Step, messages io.Writer) (code int, err error) {
	cmd := exec.CommandContext(ctx, step[0], step[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, messages
	err = cmd.Run()
	exit, ran := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil || ctx.Err() != nil:
		return 0, ctx.Err()
	case !ran || !exit.Exited():
		return 0, fmt.Errorf("cannot run %s: %w\n  To see whether clang alone fails too, build with --guard=full", step[0], err)
	case !step.IsClang():
		tool := "linker"
		if strings.HasSuffix(step[0], "as") {
			tool = "assembler"
		}
		fmt.Fprintf(messages, "clang: error: %s command failed with exit code %d (use -v to see invocation)\n", tool, exit.ExitCode())
	}
	return exit.ExitCode(), nil
}
