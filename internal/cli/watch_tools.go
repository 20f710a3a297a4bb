package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/memward/memward/internal/atomicfile"
	"github.com/memward/memward/internal/check"
	"github.com/memward/memward/internal/watch"
	"github.com/memward/memward/internal/watch/model"
	"github.com/memward/memward/internal/watch/preload"
)

func watchRecordCommand(console *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "record -o TRACE [flags] -- COMMAND [ARG...] | --pid N | --cgroup PATH",
		Short: "Watch, and save a trace to replay or to train on",
		Example: "  memward watch record -o redis.trace --pid 1234 --time 5m\n" +
			"  memward watch record -o traces/lua/16.trace --drop-frees 16 --epoch 100ms -- lua work.lua",
	}
	w := addWatcher(cmd, console)
	path := cmd.Flags().StringP("output", "o", "", "write the trace to `FILE`")
	cmd.Flags().Uint32Var(&w.Labels.DropOneIn, "drop-frees", 0, "for training, make the command leak: drop one free in `N` at a quarter of its sites")
	cmd.Flags().Uint32Var(&w.Labels.Seed, "seed", 0, "choose those sites by `NUMBER`")
	cmd.Flags().BoolVar(&w.Labels.AsksLeakSanitizer, "ask-lsan", false, "for training, label what LeakSanitizer finds as the command exits")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case *path == "":
			return errors.New("there is no file for the trace\n  Name one with -o")
		case w.Labels != (watch.Labels{}) && len(args) == 0:
			return errors.New("labels are only for a command that is started\n  Name one after --")
		case len(args) > 0 && sameFile(*path, args[0]):
			return fmt.Errorf("%s is the program\n  Name another file with -o", *path)
		}
		// What was there stays until the watch has begun.
		trace := &lateFile{path: *path}
		defer trace.Close()
		if err := trace.check(); err != nil {
			return fmt.Errorf("cannot write the trace: %w", err)
		}
		w.Trace = trace
		return w.run(cmd, args)
	}
	return cmd
}

// lateFile is emptied only by its first write.
type lateFile struct {
	path      string
	file      *os.File
	isEmptied bool
}

func (f *lateFile) check() (err error) {
	f.file, err = os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE, 0o600)
	return err
}

func (f *lateFile) Write(content []byte) (int, error) {
	if !f.isEmptied {
		f.isEmptied = true
		_ = f.file.Truncate(0) // it may be a pipe
	}
	return f.file.Write(content)
}

func (f *lateFile) Close() { f.file.Close() }

func watchReplayCommand(console *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay TRACE [flags]",
		Short: "Give the verdicts of a saved trace",
		Args:  cobra.ExactArgs(1),
	}
	output := addWatchOutput(cmd, console)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, dir, err := loadSettings(cmd)
		if err != nil {
			return err
		}
		var options watch.Options
		if options.Model, err = model.Open(s.Watch.Model); err != nil {
			return err
		}
		trace := os.Stdin
		if args[0] != "-" {
			if trace, err = os.Open(args[0]); err != nil {
				return fmt.Errorf("cannot read the trace: %w", err)
			}
			defer trace.Close()
		}
		result, err := check.ReplayWatch(cmd.Context(), check.Execution{Settings: s, Dir: dir, Destination: output.file, Args: args, Observer: console}, trace, options)
		if err != nil {
			return err
		}
		return showWatch(output, result, s, dir)
	}
	return cmd
}

func watchRuntimeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "runtime [-o FILE]",
		Short:   "Print the path of the library that prepares a service to be watched",
		Example: "  LD_PRELOAD=$(memward watch runtime) ./server\n  memward watch runtime -o /usr/local/lib/libmemward-watch.so",
		Args:    cobra.NoArgs,
	}
	path := cmd.Flags().StringP("output", "o", "", "copy it to `FILE`, for another user or a container")
	cmd.RunE = func(*cobra.Command, []string) (err error) {
		if *path == "" {
			*path, err = preload.Install()
		} else {
			err = atomicfile.WriteAs(*path, preload.Library(), 0o644)
		}
		if err == nil {
			_, err = fmt.Println(*path)
		}
		return err
	}
	return cmd
}
