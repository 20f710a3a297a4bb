package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/memward/memward/internal/check"
	"github.com/memward/memward/internal/crash"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/report"
	"github.com/memward/memward/internal/triage"
	"github.com/memward/memward/internal/triage/knowledge"
	"github.com/memward/memward/internal/workspace"
)

// withKnowledge creates a workspace only for a command that adds to it.
func withKnowledge(cmd *cobra.Command, console *console, creates bool, use func(knowledge.Base, report.Options) error) error {
	s, dir, err := loadSettings(cmd)
	if err != nil {
		return err
	}
	if !creates && !workspace.Exists(s.Workspace) {
		return fmt.Errorf("there is no knowledge base in %s\n  Make one: memward triage index --git REPO", s.Workspace)
	}
	defer console.clear()
	return check.WithKnowledge(cmd.Context(), check.Execution{Settings: s, Dir: dir, Observer: console}, func(base knowledge.Base) error { return use(base, viewOptions(s, dir)) })
}

func indexCommand(console *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "index [flags] [REPORT_OR_DIR...]",
		Short: "Add past crashes, their fixes and background to the knowledge base",
		Long:  "Add to the knowledge base in the workspace. What has not changed since the last time is not read again.",
		Example: "  memward triage index --git .\n  memward triage index old-crashes/ --analyses postmortems/\n" +
			"  memward triage index --docs linux/Documentation\n  memward triage index --url https://example.org/manual/ --subsystem net --version 2.4",
		DisableFlagsInUseLine: true,
	}
	var tags knowledge.Tags
	var site knowledge.Site
	repositories := cmd.Flags().StringArray("git", nil, "the commits of `REPO` whose messages hold a trace (repeatable)")
	reports := cmd.Flags().StringArray("reports", nil, "the crash reports at or under `PATH` (repeatable)")
	analyses := cmd.Flags().StringArray("analyses", nil, "the texts at or under `PATH` that each explain a report in them (repeatable)")
	documents := cmd.Flags().StringArray("docs", nil, "the background documents at or under `PATH` (repeatable)")
	cmd.Flags().StringVar(&site.URL, "url", "", "the pages at and under `ADDRESS`, as background")
	cmd.Flags().DurationVar(&site.Delay, "delay", time.Second, "wait `TIME` between two pages")
	cmd.Flags().IntVar(&site.MostPages, "max-pages", 500, "fetch at most `N` pages")
	cmd.Flags().StringVar(&tags.Subsystem, "subsystem", "", "tag them with `NAME` (default: by their directories)")
	cmd.Flags().StringVar(&tags.Version, "version", "", "tag them with `VERSION` (default: a commit's first tag, or the kernel's)")
	binaryFlags := addBinaries(cmd, console)
	addSettings(cmd, "workspace")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if args = append(args, *reports...); len(args)+len(*repositories)+len(*analyses)+len(*documents) == 0 && site.URL == "" {
			return errors.New("there is nothing to index\n  Name a history, as in: memward triage index --git REPO")
		}
		if site.MostPages < 1 {
			return errors.New("--max-pages has to be 1 or more")
		}
		binaries, err := binaryFlags.open()
		if err != nil {
			return err
		}
		defer binaries.Close()
		return withKnowledge(cmd, console, true, func(base knowledge.Base, _ report.Options) (failure error) {
			each := func(sources []string, thing string, index func(string) (int, error)) {
				for _, source := range sources {
					added, err := index(source)
					if failure = errors.Join(failure, err); err == nil || added > 0 {
						console.print(fmt.Sprintf("memward: added %s from %s", report.Count(added, thing), source))
					}
				}
			}
			files := func(recordType string) func(string) (int, error) {
				return func(path string) (int, error) {
					return base.IndexFiles(cmd.Context(), path, recordType, tags, binaries)
				}
			}
			each(*repositories, "commit", func(path string) (int, error) { return base.IndexGit(cmd.Context(), path, tags) })
			each(args, "report", files(knowledge.Report))
			each(*analyses, "record", files(knowledge.Analysis))
			each(*documents, "section", files(knowledge.Document))
			each(strings.Fields(site.URL), "section", func(string) (int, error) { return base.IndexSite(cmd.Context(), site, tags) })
			return failure
		})
	}
	return cmd
}

func similarCommand(console *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "similar [REPORT] [flags]",
		Short:   "Show the past crashes that are most like one, with their fixes, and background",
		Example: "  memward triage similar crash.log -k 5",
		Args:    cobra.MaximumNArgs(1),
	}
	var tags knowledge.Tags
	count := cmd.Flags().IntP("similar", "k", 5, "show `N` past crashes")
	isVerbose := cmd.Flags().BoolP("verbose", "v", false, "show whole analyses, and the fixes' diffs")
	cmd.Flags().StringVar(&tags.Subsystem, "subsystem", "", "choose background for `NAME` (default: by the stack)")
	cmd.Flags().StringVar(&tags.Version, "version", "", "choose background for `VERSION` (default: the kernel's, in the report)")
	format, binaryFlags := addChoice(cmd, "format", "", "write `FORMAT`: text or json", "text", "json"), addBinaries(cmd, console)
	addSettings(cmd, "workspace")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		const mostBugs, mostBackground = 20, 3
		if *count < 1 {
			return errors.New("-k has to be 1 or more")
		}
		bugs, err := readBugs(cmd, args, binaryFlags)
		if err != nil {
			return err
		}
		if len(bugs) > mostBugs {
			console.Warn(fmt.Sprintf("there are %d bugs, and only the worst %d are looked up", len(bugs), mostBugs))
		}
		return withKnowledge(cmd, console, false, func(base knowledge.Base, view report.Options) error {
			var matches []report.Match
			for _, bug := range bugs[:min(len(bugs), mostBugs)] {
				similar, err := base.Similar(cmd.Context(), []crash.Report{bug.Report}, *count)
				background, failure := base.Background(cmd.Context(), bug.Report, tags, min(*count, mostBackground))
				if err = errors.Join(err, failure); err != nil {
					return err
				}
				matches = append(matches, report.Match{Title: bug.Title(), Similar: append([]finding.Precedent{}, similar...), Background: append([]finding.Precedent{}, background...)})
			}
			view.Format, view.Verbose, view.Colour = format.value, *isVerbose, wantsColour(os.Stdout)
			return report.WriteMatches(os.Stdout, matches, view)
		})
	}
	return cmd
}

// readBugs fails if there are none.
func readBugs(cmd *cobra.Command, args []string, flags *binaryFlags) ([]triage.Bug, error) {
	paths, err := orStandardInput(args)
	if err != nil {
		return nil, err
	}
	binaries, err := flags.open()
	if err != nil {
		return nil, err
	}
	defer binaries.Close()
	return check.ReadBugs(cmd.Context(), paths, binaries)
}

func listCommand(console *console) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the records of the knowledge base", Args: cobra.NoArgs}
	format := addChoice(cmd, "format", "", "write `FORMAT`: text or json", "text", "json")
	addSettings(cmd, "workspace")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return withKnowledge(cmd, console, false, func(base knowledge.Base, view report.Options) error {
			records, err := base.List(cmd.Context())
			if err != nil {
				return err
			} else if format.value == "json" {
				return report.WriteData(os.Stdout, "records", records)
			}
			var text strings.Builder
			for _, r := range records {
				fmt.Fprintf(&text, "%s  %-8s  %s  (%s)\n", r.ID, r.Type, report.Printable(r.Title), report.Printable(view.Path(r.Source)))
			}
			_, err = os.Stdout.WriteString(text.String())
			return err
		})
	}
	return cmd
}

func forgetCommand(console *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "forget ID_OR_SOURCE...",
		Short: "Remove a record for good, or all that came from a repository, a folder or a site",
		Args:  cobra.MinimumNArgs(1),
	}
	addSettings(cmd, "workspace")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withKnowledge(cmd, console, false, func(base knowledge.Base, _ report.Options) error {
			for _, name := range args {
				origin := strings.TrimSuffix(name, "/")
				if name == "" {
					return errors.New("an id or a source is empty")
				} else if !strings.Contains(name, "://") {
					origin, _ = filepath.Abs(name) // the current directory is known
				}
				count, err := base.ForgetOrigin(cmd.Context(), origin)
				if err == nil && count == 0 {
					count, err = base.ForgetRecord(cmd.Context(), name)
				}
				if err != nil {
					return err
				} else if count == 0 {
					return fmt.Errorf("no record has the id or the source '%s'\n  To see them, run: memward triage list", name)
				}
				console.print("memward: forgot " + report.Count(count, "record"))
			}
			return nil
		})
	}
	return cmd
}

func evaluateCommand(console *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "evaluate [--git] REPO...",
		Short: "Measure on git histories how often a similar crash's fix is in the right file",
		Long: "Each trace in a history asks only the commits before it. A hit is a fix that changed a file that the true fix changed.\n" +
			"Shares are of the questions that have such a fix. The workspace is not used.",
	}
	repositories := cmd.Flags().StringArray("git", nil, "the history of `REPO` (repeatable)")
	format := addChoice(cmd, "format", "", "write `FORMAT`: text or json", "text", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if args = append(*repositories, args...); len(args) == 0 {
			return errors.New("there is no history to measure on\n  Name a repository, as in: memward triage evaluate REPO")
		}
		all, err := check.Evaluate(cmd.Context(), args, console)
		if console.clear(); err != nil {
			return err
		} else if format.value == "json" {
			return report.WriteData(os.Stdout, "evaluations", all)
		}
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		for _, e := range all {
			fmt.Fprintf(table, "%s: %d of %d questions have an earlier fix in the same file\n", report.Printable(e.Repository), e.Answerable, e.Questions)
			for _, m := range e.Methods[:len(e.Methods)*min(1, e.Answerable)] {
				fmt.Fprintf(table, "  %s\thit@1 %5.1f%%\thit@5 %5.1f%%\n", m.Method, 100*float64(m.AtFirst)/float64(e.Answerable), 100*float64(m.AtFifth)/float64(e.Answerable))
			}
		}
		return table.Flush()
	}
	return cmd
}
