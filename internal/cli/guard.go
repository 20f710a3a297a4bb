package cli

import (
	"errors"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/memward/memward/internal/check"
	"github.com/memward/memward/internal/guard"
	"github.com/memward/memward/internal/report"
)

func guardCommand(console *console) *cobra.Command {
	cmd := groupCommand("guard", "Show what became of ASan's checks in a guarded build")
	const built = "\nBUILT is a program, shared library or object file, or a directory to search: by default this one."
	stats := &cobra.Command{
		Use: "stats [BUILT...]", Short: "Count sites and executed checks by reason", Long: "Count sites and executed checks by reason." + built,
		Example: "  memward guard stats ./prog\n  memward guard stats ./prog --guard-profile memward.profile",
		RunE: func(cmd *cobra.Command, args []string) error {
			return showGuarded(cmd, console, args, func(g check.Guarded, options report.Options) error {
				stats := guard.Summarise(g.Ledgers, g.Profile)
				if options.Format == "json" {
					return printJSON("stats", stats)
				}
				return writeStats(os.Stdout, stats)
			})
		},
	}
	why := &cobra.Command{
		Use: "why FILE:LINE [BUILT...]", Short: "Say why the checks on a line were kept or removed", Long: "Say why the checks on a line were kept or removed." + built,
		Example: "  memward guard why src/buf.c:41",
		RunE: func(cmd *cobra.Command, args []string) error {
			file, line, err := parsePlace(args)
			if err != nil {
				return err
			}
			return showGuarded(cmd, console, args[1:], func(g check.Guarded, options report.Options) error {
				sites, err := g.At(options.Dir, file, line)
				if err != nil {
					return err
				}
				return writeSites(os.Stdout, sites, args[0], options)
			})
		},
	}
	for _, sub := range []*cobra.Command{stats, why} {
		addSettings(sub, "format", "guard-profile")
		sub.Flag("format").Usage = "write results as `FORMAT`: text (default) or json"
		cmd.AddCommand(sub)
	}
	return cmd
}

// parsePlace also takes a place as compilers print it, with a column.
func parsePlace(args []string) (file string, line int, err error) {
	if len(args) > 0 {
		if m := regexp.MustCompile(`^(.+?):(\d{1,9})(?::\d+)?:?$`).FindStringSubmatch(args[0]); m != nil {
			line, err = strconv.Atoi(m[2])
			return m[1], line, err
		}
	}
	return "", 0, errors.New("no line is named\n  Give a file and a line, as in: memward guard why src/buf.c:41")
}

func showGuarded(cmd *cobra.Command, console *console, paths []string, show func(check.Guarded, report.Options) error) error {
	s, dir, err := loadSettings(cmd)
	if err != nil {
		return err
	}
	if (s.Format == "sarif" || s.Format == "html") && cmd.Flag("format").Changed {
		return errors.New("--format: " + strings.ToUpper(s.Format) + " is for findings\n  Use text or json")
	}
	if len(paths) == 0 {
		paths = []string{"."}
	}
	g, err := check.ReadGuarded(cmd.Context(), paths, s.Guard.Profile, console)
	if err != nil {
		return err
	}
	return show(g, viewOptions(s, dir))
}
