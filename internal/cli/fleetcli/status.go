package fleetcli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/memward/memward/internal/fleet"
	"github.com/memward/memward/internal/report"
)

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "status [JOB]", Short: "Show how a job stands, or the latest jobs", Args: cobra.MaximumNArgs(1)}
	servers := addTemporal(cmd)
	format := cmd.Flags().String("format", "text", "write results as `FORMAT`: text or json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *format = strings.ToLower(*format); *format != "text" && *format != "json" {
			return errors.New("--format: unknown format '" + *format + "'\n  Use text or json")
		}
		c, err := servers.dial(cmd)
		if err != nil {
			return err
		}
		defer c.Close()
		jobs := make([]fleet.Status, len(args))
		if len(args) == 0 {
			jobs, err = fleet.Latest(cmd.Context(), c)
		} else {
			jobs[0], err = fleet.StatusOf(cmd.Context(), c, strings.TrimSpace(args[0]))
		}
		switch {
		case err != nil:
			return err
		case *format == "json":
			encoder := json.NewEncoder(os.Stdout)
			encoder.SetIndent("", "  ")
			return encoder.Encode(map[string]any{"schema": 1, "jobs": append([]fleet.Status{}, jobs...)})
		case len(jobs) == 0:
			fmt.Println("No jobs")
		}
		for _, status := range jobs {
			for _, line := range describe(status) {
				fmt.Println(report.Printable(line))
			}
		}
		return nil
	}
	return cmd
}

func describe(s fleet.Status) (lines []string) {
	stage := ""
	switch {
	case s.State != fleet.Running:
	case s.Batches == 0 && !s.IsScanned:
		stage = ": waiting for a worker to plan it"
	case !s.IsScanned:
		stage = fmt.Sprintf(": %d of %d batches analysed", s.Analysed, s.Batches)
	case !s.Ends.IsZero():
		stage = fmt.Sprintf(": fuzzing on %s for %v more", report.Count(s.Running, "worker"), max(0, time.Until(s.Ends)).Round(time.Second))
	}
	lines = append(lines, fmt.Sprintf("%s, started %s, is %s%s", s.ID, s.Started.Local().Format(time.DateTime), s.State, stage))
	if s.ScanFault != "" {
		lines = append(lines, "  the scan failed: "+firstLine(s.ScanFault))
	}
	for _, t := range s.Targets {
		lines = append(lines, fmt.Sprintf("  %s: %s, %d of %d edges, %s", t.Name, report.Count(int(t.Executions), "execution"), t.EdgesReached, t.Edges, report.Count(t.Bugs, "bug")))
		if why := cmp.Or(t.Fault, t.Trouble); why != "" {
			lines = append(lines, "    failed: "+firstLine(why))
		}
	}
	return lines
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

func cancelCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "cancel JOB", Short: "End a job, and keep what it has found", Args: cobra.ExactArgs(1)}
	servers := addTemporal(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := servers.dial(cmd)
		if err != nil {
			return err
		}
		defer c.Close()
		if err := fleet.Cancel(cmd.Context(), c, strings.TrimSpace(args[0])); err != nil {
			return err
		}
		_, err = fmt.Println("The job is ending. The command that started it collects what it has found.")
		return err
	}
	return cmd
}
