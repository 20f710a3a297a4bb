// Package console holds what the benchmarks' commands share: their main function, flags and tables.
package console

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"text/tabwriter"
)

// ErrFailed means that a benchmark ran to its end, but a tool did not pass.
var ErrFailed = errors.New("some runs failed")

// Command is a benchmark. It may fill the directory scratch.
type Command func(ctx context.Context, args []string, scratch string, out io.Writer) error

// Main runs a command, and exits with 1 after ErrFailed and 2 after other errors.
func Main(command Command) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	scratch, err := os.MkdirTemp("", "memward-bench-")
	if err == nil {
		err = errors.Join(command(ctx, os.Args[1:], scratch, os.Stdout), os.RemoveAll(scratch))
	}
	stop()
	if err == nil || errors.Is(err, flag.ErrHelp) {
		return
	}
	fmt.Fprintf(os.Stderr, "%s: %v\n", filepath.Base(os.Args[0]), err)
	if errors.Is(err, ErrFailed) {
		os.Exit(1)
	}
	os.Exit(2)
}

// Parse reads flags, which must be followed by so many operands.
func Parse(flags *flag.FlagSet, args []string, operands int) error {
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() != operands {
		return fmt.Errorf("usage: %s; see --help", flags.Name())
	}
	return nil
}

// ChoiceFlag defines a flag that takes some of the choices, or all. What into holds is its default.
func ChoiceFlag(flags *flag.FlagSet, into *[]string, name, usage string, choices []string) {
	allowed := strings.Join(choices, ",") + " or all"
	flags.Func(name, usage+": a `list` from "+allowed, func(text string) error {
		if *into = choices; text != "all" {
			*into = strings.Split(text, ",")
		}
		if slices.ContainsFunc(*into, func(word string) bool { return !slices.Contains(choices, word) }) {
			return errors.New("choose from " + allowed)
		}
		return nil
	})
	flags.Lookup(name).DefValue = strings.Join(*into, ",")
}

// Table aligns rows whose cells end in tabs.
func Table(rows string) string {
	var table strings.Builder
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	_, _ = columns.Write([]byte(rows)) // a Builder never fails
	_ = columns.Flush()
	return table.String()
}

// Percent rounds down, so that a target is never met by rounding.
func Percent(part, whole int) string {
	if whole == 0 {
		return "-"
	}
	tenths := 1000 * part / whole
	return fmt.Sprintf("%d.%d%%", tenths/10, tenths%10)
}
