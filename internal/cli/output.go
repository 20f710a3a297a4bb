package cli

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/report"
	"github.com/memward/memward/internal/settings"
	"github.com/memward/memward/internal/watch"
	"github.com/memward/memward/internal/web"
)

// output is what the commands that report have in common.
type output struct {
	console *console
	file    string
	verbose bool
	// isPrivate says that the report has something from a dump.
	isPrivate bool
	// workspace and watches, if set, give HTML the generated calls and the memory of watched services.
	workspace string
	watches   func() []watch.Series
}

func addOutput(cmd *cobra.Command, console *console) *output {
	o := &output{console: console}
	cmd.Flags().StringVar(&o.file, "report", "", "write results to `FILE` instead of standard output")
	cmd.Flags().BoolVarP(&o.verbose, "verbose", "v", false, "name the files and functions that were skipped or cut short")
	addSettings(cmd, "format", "fail-on", "strict", "baseline", "workspace")
	return o
}

func viewOptions(s *settings.Settings, dir string) report.Options {
	return report.Options{Format: s.Format, Dir: dir, Repository: s.Repository(), Version: version()}
}

// show writes a report, and returns the error that gives the command its exit code.
func (o *output) show(r finding.Report, s *settings.Settings, dir string) error {
	o.console.clear()
	options := viewOptions(s, dir)
	options.Verbose, o.workspace = o.verbose, s.Workspace
	if err := o.write(r, options); err != nil {
		return err
	}
	if files, functions := r.Stats.Files.Skipped, r.Stats.Functions.Skipped; s.Strict && files+functions > 0 {
		return fmt.Errorf("strict: %s and %s were skipped\n  To name them, run: memward report --verbose",
			report.Count(files, "file"), report.Count(functions, "function"))
	}
	if squeezed := r.Stats.Functions.OutOfMemory; s.Strict && squeezed > 0 {
		return fmt.Errorf("strict: the memory limit cut short %s\n  Raise --memory-limit, or lower --jobs", report.Count(squeezed, "function"))
	}
	if slices.ContainsFunc(r.Findings, s.FailOn.Counts) {
		return errFindings
	}
	return nil
}

func (o *output) write(r finding.Report, options report.Options) error {
	if o.file == "" || o.file == "-" {
		options.Colour = wantsColour(os.Stdout)
		return o.render(os.Stdout, r, options)
	}
	var text bytes.Buffer
	if err := o.render(&text, r, options); err != nil {
		return err
	}
	mode := os.FileMode(0o666)
	if o.isPrivate {
		mode = 0o600
		if info, err := os.Stat(o.file); err == nil && info.Mode().IsRegular() {
			if err := os.Chmod(o.file, mode); err != nil {
				return fmt.Errorf("cannot keep the report from other users: %w\n  Write it to a file of your own", err)
			}
		}
	}
	if err := os.WriteFile(o.file, text.Bytes(), mode); err != nil {
		return fmt.Errorf("cannot write the report: %w\n  The findings are stored. Write it elsewhere with: memward report --report FILE", err)
	}
	o.console.print(fmt.Sprintf("memward: wrote %s to %s", report.Count(len(r.Findings), "finding"), o.file))
	return nil
}

func (o *output) render(w io.Writer, r finding.Report, options report.Options) error {
	if options.Format != "html" {
		return report.Write(w, r, options)
	}
	var watches []watch.Series
	if o.watches != nil {
		watches = o.watches()
	}
	return web.WriteFile(w, web.Project{Root: options.Repository, Workspace: o.workspace, Version: options.Version}, r, watches)
}
