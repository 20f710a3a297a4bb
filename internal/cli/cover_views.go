package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/memward/memward/internal/cover"
	"github.com/memward/memward/internal/report"
	"github.com/memward/memward/internal/report/coverage"
)

// coverView is the flags by which report and diff name their dumps and their output.
type coverView struct {
	*coverInput
	dumps  []string
	format *choice
	file   string
}

func addCoverView(cmd *cobra.Command, console *console, formatHelp string, formats ...string) *coverView {
	v := &coverView{coverInput: addCoverInput(cmd, console), format: addChoice(cmd, "format", "", formatHelp, formats...)}
	cmd.Flags().StringArrayVarP(&v.dumps, "dumps", "d", nil, "read the dump `PATH`, or those in that directory; more may follow")
	cmd.Flags().StringVar(&v.file, "report", "", "write results to `FILE` instead of standard output")
	return v
}

func (v *coverView) read(ctx context.Context, m *cover.Module, paths ...string) (*cover.Coverage, error) {
	c, err := m.Read(ctx, paths)
	if err == nil && len(c.Stale) > 0 {
		v.console.Warn(fmt.Sprintf("passed over %s of another build with the same name, such as %s", report.Count(len(c.Stale), "dump"), c.Stale[0]))
	}
	return c, err
}

// write leaves an earlier report alone if the view fails.
func (v *coverView) write(view func(io.Writer) error) error {
	if v.file == "" || v.file == "-" {
		return view(os.Stdout)
	}
	if sameFile(v.file, v.path) {
		return fmt.Errorf("%s is the input, which is never changed\n  Name another file with --report", v.file)
	}
	var text bytes.Buffer
	if err := view(&text); err != nil {
		return err
	}
	if err := os.WriteFile(v.file, text.Bytes(), 0o666); err != nil {
		return fmt.Errorf("cannot write the report: %w", err)
	}
	v.console.print("memward: wrote " + v.file)
	return nil
}

func coverReportCommand(console *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report -i IN -d DUMP_OR_DIR... [flags]",
		Short: "Merge dumps, and show the coverage of each function and block",
		Example: "  memward cover report -i ./prog -d dumps\n  memward cover report -i ./prog -d dumps -f main\n" +
			"  memward cover report -i ./prog -d dumps --format html --report coverage.html",
	}
	v := addCoverView(cmd, console, "write results as `FORMAT`: text, json, lcov or html", "text", "json", "lcov", "html")
	withBlocks := cmd.Flags().Bool("blocks", false, "in text, list each function's blocks")
	names := cmd.Flags().StringArrayP("function", "f", nil, "in text or JSON, show only the function `NAME_OR_ADDRESS`, with its blocks (repeatable)")
	cmd.RunE = func(cmd *cobra.Command, more []string) error {
		paths := slices.Concat(v.dumps, more)
		if len(paths) == 0 {
			return errors.New("there are no dumps to read\n  Name them or their directory with -d")
		}
		if len(*names) > 0 && (v.format.value == "lcov" || v.format.value == "html") {
			return errors.New("--function is for text and JSON\n  Leave it out, or choose another --format")
		}
		m, err := v.open(cmd)
		if err != nil {
			return err
		}
		functions, err := m.Select(*names)
		if err != nil {
			return err
		}
		c, err := v.read(cmd.Context(), m, paths...)
		if err != nil {
			return err
		}
		return v.write(func(w io.Writer) error {
			switch v.format.value {
			case "json":
				return coverage.JSON(w, c, functions)
			case "lcov":
				return coverage.LCOV(w, c)
			case "html":
				return coverage.HTML(w, c, v.view.Path)
			}
			return coverage.Text(w, c, functions, *withBlocks || len(*names) > 0)
		})
	}
	return cmd
}

func coverDiffCommand(console *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "diff -i IN FIRST SECOND [flags]",
		Short:   "Show the blocks that one run reached and another did not",
		Long:    "Show the blocks that one run reached and another did not. Each is a dump, or a directory of them.",
		Example: "  memward cover diff -i ./prog unit-tests system-tests",
	}
	v := addCoverView(cmd, console, "write results as `FORMAT`: text or json", "text", "json")
	cmd.RunE = func(cmd *cobra.Command, more []string) error {
		paths := slices.Concat(v.dumps, more)
		if len(paths) != 2 {
			return fmt.Errorf("diff compares two runs, and was given %d\n  Name two dumps or directories, as in: memward cover diff -i ./prog before after", len(paths))
		}
		m, err := v.open(cmd)
		if err != nil {
			return err
		}
		var runs [2]coverage.Run
		for i, path := range paths {
			if runs[i].Coverage, err = v.read(cmd.Context(), m, path); err != nil {
				return err
			}
			runs[i].Name = path
		}
		return v.write(func(w io.Writer) error {
			if v.format.value == "json" {
				return coverage.DiffJSON(w, runs[0], runs[1])
			}
			return coverage.DiffText(w, runs[0], runs[1], v.view.Path)
		})
	}
	return cmd
}

func coverDumpCommand(console *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "dump -f NAME_OR_ADDRESS -i IN",
		Short:   "Write a function's control-flow and dominator graphs for Graphviz",
		Example: "  memward cover dump -f main -i ./prog\n  dot -Tsvg -O func_*.dot",
		Args:    cobra.NoArgs,
	}
	in := addCoverInput(cmd, console)
	name := cmd.Flags().StringP("function", "f", "", "draw the function `NAME_OR_ADDRESS`")
	dir := cmd.Flags().String("dir", ".", "write the files to `DIR`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *name == "" {
			return errors.New("no function is named\n  Give a name or an address with -f")
		}
		m, err := in.open(cmd)
		if err != nil {
			return err
		}
		graphs, err := m.Graphs(cmd.Context(), *name)
		if err != nil {
			return err
		}
		listing, err := m.Listing()
		if err != nil {
			return err
		}
		for _, file := range coverage.Dot(graphs, listing) {
			path := filepath.Join(*dir, file.Name)
			if err := errors.Join(os.MkdirAll(*dir, 0o777), os.WriteFile(path, []byte(file.Text), 0o666)); err != nil {
				return fmt.Errorf("cannot write the graphs: %w\n  Name a writable directory with --dir", err)
			}
			fmt.Println(path)
		}
		return nil
	}
	return cmd
}
