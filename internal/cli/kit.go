package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/memward/memward/internal/check"
	"github.com/memward/memward/internal/settings"
)

// Kit lets another program have memward's commands, so that memward itself need not link what only that one needs.
type Kit struct{ console *console }

// Connector gives a job the other machines that are to work on it. release is called when the job has ended.
type Connector func(cmd *cobra.Command, s *settings.Settings) (remote check.Remote, release func(), err error)

// MainOf is Main for a program with other commands. Under a compiler's name, it is memward. Grace is how long an
// interrupted command has to end by itself.
func MainOf(name, short string, grace time.Duration, commands func(Kit) []*cobra.Command) int {
	return run(func(console *console) *cobra.Command {
		root := bareRoot(name, short)
		root.AddCommand(commands(Kit{console})...)
		return root
	}, grace)
}

// Check is memward's, with other machines.
func (k Kit) Check(connect Connector) *cobra.Command { return checkCommand(k.console, connect) }

// Scan is memward's, with other machines.
func (k Kit) Scan(connect Connector) *cobra.Command { return scanCommand(k.console, connect) }

// Observer is standard error.
func (k Kit) Observer() check.Observer { return k.console }

// Tell writes a line there.
func (k Kit) Tell(message string) { k.console.print("memward: " + message) }

// Settings gives a command the flags of some settings, and then a way to resolve all.
func (Kit) Settings(cmd *cobra.Command, names ...string) func() (*settings.Settings, error) {
	addSettings(cmd, names...)
	return func() (*settings.Settings, error) {
		s, _, err := loadSettings(cmd)
		return s, err
	}
}

// TuneForAnalysis spends memory to save the collector's time, unless the user has chosen.
func (Kit) TuneForAnalysis() { tuneForAnalysis() }

// join does nothing for memward itself, whose connector is nil.
func (connect Connector) join(cmd *cobra.Command, job *check.Job) (release func(), err error) {
	if connect == nil {
		return func() {}, nil
	}
	job.Remote, release, err = connect(cmd, job.Settings)
	return release, err
}
