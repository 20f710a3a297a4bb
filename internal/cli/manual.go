package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cpuguy83/go-md2man/v2/md2man"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func manualCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "manual DIR",
		Short:  "Write a man page for each command",
		Args:   cobra.ExactArgs(1),
		Hidden: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := writeManPages(cmd.Root(), args[0]); err != nil {
				return fmt.Errorf("cannot write the man pages: %w\n  Name a writable directory", err)
			}
			return nil
		},
	}
}

// writeManPages writes the pages of a command and of all under it.
func writeManPages(cmd *cobra.Command, dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for _, child := range documented(cmd) {
		if err := writeManPages(child, dir); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(dir, pageName(cmd)+".1"), typeset(manPage(cmd)), 0o666)
}

// typeset gives roff in which flags can be searched for and copied: no word is split, and dashes and quotes stay ASCII.
func typeset(markdown string) []byte {
	const settings = "\n.nr HY 0\n.nh\n.ad l\n.ds AD l\n.tr -\\-'\\(aq\n"
	return bytes.Replace(md2man.Render([]byte(markdown)), []byte("\n.SH"), []byte(settings+".SH"), 1)
}

// documented leaves out cobra's "completion", since what installs man pages installs its output too.
func documented(parent *cobra.Command) (children []*cobra.Command) {
	for _, child := range parent.Commands() {
		if child.IsAvailableCommand() && child.Name() != "completion" {
			children = append(children, child)
		}
	}
	return children
}

// manPage is in Markdown. Cobra's own generator would show --report="" for --report FILE, and no list of commands.
func manPage(cmd *cobra.Command) string {
	var page strings.Builder
	section := func(title, body string) {
		if body != "" {
			fmt.Fprintf(&page, "\n# %s\n%s\n", title, body)
		}
	}
	fmt.Fprintf(&page, "%% %q 1 \"\" memward \"memward manual\"\n", strings.ToUpper(pageName(cmd)))
	section("NAME", pageName(cmd)+` \- `+plain(cmd.Short))
	section("SYNOPSIS", synopsis(cmd))
	section("DESCRIPTION", plain(strings.ReplaceAll(cmp.Or(cmd.Long, cmd.Short+"."), ".\n", ".\n\n")))
	section("COMMANDS", commandEntries(cmd))
	section("OPTIONS", flagEntries(cmd))
	if cmd.Example != "" {
		section("EXAMPLES", "```\n"+strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n")[1:]+"\n```")
	}
	if cmd.HasParent() {
		section("SEE ALSO", pageLink(cmd.Parent()))
	} else {
		section("SEE ALSO", "The full manual is in *share/doc/memward*, under */usr* or wherever memward was unpacked.")
	}
	return page.String()
}

func synopsis(cmd *cobra.Command) string {
	arguments := strings.TrimPrefix(cmd.UseLine(), cmd.CommandPath())
	if cmd.HasAvailableSubCommands() && cmd.Use == cmd.Name() {
		arguments = " COMMAND"
	}
	return "**" + cmd.CommandPath() + "**" + plain(arguments)
}

func commandEntries(cmd *cobra.Command) (entries string) {
	for _, child := range documented(cmd) {
		entries += entry(pageLink(child), child.Short)
	}
	return entries
}

func flagEntries(cmd *cobra.Command) (entries string) {
	add := func(flag *pflag.Flag) {
		if flag.Hidden || flag.Name == "help" {
			return
		}
		term := "**--" + flag.Name + "**"
		if flag.Shorthand != "" {
			term = "**-" + flag.Shorthand + "**, " + term
		}
		value, help := pflag.UnquoteUsage(flag)
		if value != "" {
			term += " *" + plain(value) + "*"
		}
		if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, flag.DefValue) {
			help += " (default " + flag.DefValue + ")"
		}
		entries += entry(term, help)
	}
	cmd.LocalFlags().VisitAll(add)
	cmd.InheritedFlags().VisitAll(add)
	return entries
}

func entry(term, text string) string { return term + "\n: " + plain(text) + "\n\n" }

func pageName(cmd *cobra.Command) string { return strings.ReplaceAll(cmd.CommandPath(), " ", "-") }

func pageLink(cmd *cobra.Command) string { return "**" + pageName(cmd) + "**(1)" }

// plain keeps text from being read as Markdown.
func plain(text string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "`", "\\`", "[", `\[`, "<", `\<`, "|", `\|`).Replace(text)
}
