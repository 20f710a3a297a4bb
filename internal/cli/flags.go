package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/memward/memward/internal/settings"
	"github.com/memward/memward/internal/spelling"
)

// addSettings gives a command the flags of the named settings.
func addSettings(cmd *cobra.Command, names ...string) {
	for _, option := range settings.Options() {
		if !slices.Contains(names, option.Name) {
			continue
		}
		switch option.Form {
		case settings.Text:
			cmd.Flags().StringP(option.Name, option.Short, "", option.Help)
		case settings.Switch:
			cmd.Flags().Bool(option.Name, false, option.Help)
		case settings.List:
			cmd.Flags().StringArray(option.Name, nil, option.Help)
		}
	}
}

// choice is a command's own flag with a few values, of which the first is its default. It may have a setting's name.
type choice struct {
	value  string
	values []string
}

func addChoice(cmd *cobra.Command, name, short, help string, values ...string) *choice {
	c := &choice{values[0], values}
	cmd.Flags().VarP(c, name, short, help)
	return c
}

func (c *choice) String() string { return c.value }

func (c *choice) Type() string { return "choice" }

func (c *choice) Set(text string) error {
	if c.value = strings.ToLower(text); !slices.Contains(c.values, c.value) {
		return errors.New("choose from " + strings.Join(c.values, ", "))
	}
	return nil
}

// loadSettings resolves a command's settings. Dir is the current directory, without symbolic links.
func loadSettings(cmd *cobra.Command) (s *settings.Settings, dir string, err error) {
	return loadSettingsFrom(cmd, os.Getenv)
}

func loadSettingsFrom(cmd *cobra.Command, getenv func(string) string) (s *settings.Settings, dir string, err error) {
	if dir, err = os.Getwd(); err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, "", fmt.Errorf("cannot find the current directory: %w", err)
	}
	given := map[string][]string{}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if _, isOwn := flag.Value.(*choice); isOwn {
			return
		}
		given[flag.Name] = []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			given[flag.Name] = list.GetSlice()
		}
	})
	s, err = settings.Load(dir, given, getenv)
	return s, dir, err
}

func explainFlag(cmd *cobra.Command, err error) error {
	advice := fmt.Sprintf("See: %s --help", cmd.CommandPath())
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
		if cmd.Flag("seed-dir") != nil && unknown.GetSpecifiedName() == "i" {
			advice = "Name the seeds with -s"
		} else if near, ok := spelling.Nearest(unknown.GetSpecifiedName(), names); ok {
			advice = fmt.Sprintf("Did you mean --%s?", near)
		} else if cmd.Name() == "scan" {
			advice = "Compiler flags go after --, as in: memward scan main.c -- -Iinclude. " + advice
		}
	}
	return fmt.Errorf("%w\n  %s", err, advice)
}
