package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/memward/memward/internal/check"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/settings"
	"github.com/memward/memward/internal/watch"
	"github.com/memward/memward/internal/watch/model"
	"github.com/memward/memward/internal/watch/process"
)

func watchCommand(console *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch [flags] -- COMMAND [ARG...] | --pid N | --cgroup PATH",
		Short: "Find the leak in a running service",
		Long: "Sample a service's allocations, and report the sites that keep losing memory.\n" +
			"Exit codes: 0 nothing found, 1 findings, 2 the job could not be done. A command's own is passed on if it is not 0.",
		Example: "  memward watch -- redis-server --port 6380\n" +
			"  memward watch --pid 1234 --time 2m\n" +
			"  memward watch --cgroup /system.slice/nginx.service --metrics 127.0.0.1:9464",
		Args: cobra.ArbitraryArgs,
	}
	w := addWatcher(cmd, console)
	cmd.RunE = w.run
	cmd.AddCommand(watchRecordCommand(console), watchReplayCommand(console), watchTrainCommand(console), watchRuntimeCommand())
	return cmd
}

// watcher is the flags of the commands that watch live processes.
type watcher struct {
	watch.Options
	console *console
	output  *output
	pids    []int
}

func addWatcher(cmd *cobra.Command, console *console) *watcher {
	w := &watcher{console: console, output: addWatchOutput(cmd, console)}
	cmd.DisableFlagsInUseLine = true
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().IntSliceVarP(&w.pids, "pid", "p", nil, "watch the running process `N` and its descendants (repeatable)")
	cmd.Flags().StringVar(&w.Cgroup, "cgroup", "", "watch the processes in and under the cgroup `PATH`")
	cmd.Flags().BoolVar(&w.StopOnLeak, "stop-on-leak", false, "stop at the first finding that is not in the baseline, and send a command SIGTERM")
	cmd.Flags().BoolVar(&w.WithoutBPF, "no-ebpf", false, "take events over shared memory, even where eBPF is permitted")
	addSettings(cmd, "time", "memory-limit", "epoch", "interval", "scan-rate", "max-overhead", "signal", "on-leak", "webhook", "metrics")
	cmd.Flag("time").Usage = "stop after `TIME`, and send a command SIGTERM: minutes, or such as 30s (default: none, but 10 for an unprepared process)"
	cmd.Flag("memory-limit").Usage = "take each process's limit to be `SIZE`, such as 2G (default: the cgroup's, or the machine's memory)"
	return w
}

func addWatchOutput(cmd *cobra.Command, console *console) *output {
	o := addFuzzOutput(cmd, console)
	addSettings(cmd, "strict", "leak-model")
	cmd.Flag("strict").Usage = "exit 2 if the result is partial"
	return o
}

func (w *watcher) configure(cmd *cobra.Command, args []string, s *settings.Settings) (err error) {
	switch attaches := len(w.pids) > 0 || w.Cgroup != ""; {
	case attaches && len(args) > 0:
		return errors.New("there is both a command and something that runs already\n  Give one or the other")
	case !attaches && len(args) == 0:
		return errors.New("nothing to watch\n  Name a command, as in: memward watch -- ./server, or a process with --pid")
	case !attaches:
		w.Command = args
	}
	for _, pid := range w.pids {
		w.PIDs = append(w.PIDs, process.ID(pid))
	}
	chosen := s.Watch
	w.Epoch, w.Interval, w.ScanRate, w.MaxOverhead = chosen.Epoch, uint64(chosen.Interval), uint64(chosen.ScanRate), chosen.MaxOverhead
	w.Signal, w.OnLeak, w.Webhook, w.Dir = chosen.Signal, chosen.OnLeak, chosen.Webhook, check.WatchDir(s)
	w.Warn, w.Say = w.console.Warn, func(text string) { w.console.print("memward: " + text) }
	// In the environment and in memward.toml, these two are meant for fuzz and scan.
	if cmd.Flag("time").Changed {
		w.Time = s.Fuzz.Time
	}
	if cmd.Flag("memory-limit").Changed {
		w.Limit = uint64(s.MemoryLimit)
	}
	w.TrapFor = cmp.Or(2*w.Time, 10*time.Minute)
	w.Model, err = model.Open(chosen.Model)
	return err
}

func (w *watcher) run(cmd *cobra.Command, args []string) error {
	s, dir, err := loadSettings(cmd)
	if err == nil {
		err = w.configure(cmd, args, s)
	}
	if err != nil {
		return err
	}
	display, err := newWatchDisplay(w.console, s.Watch.Metrics, viewOptions(s, dir))
	if err != nil {
		return err
	}
	w.Show, display.isBrief = display.viewer(), w.StopOnLeak
	// It shares a machine with a service, and has time to spare.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(40)
	}
	job := check.Execution{Settings: s, Dir: dir, Destination: w.output.file, Args: args, Observer: w.console}
	began := time.Now()
	result, err := check.Watch(cmd.Context(), job, w.Options, display.announce)
	display.close()
	if result.Stats.Runs == nil {
		return err
	}
	w.output.watches = func() []watch.Series {
		return slices.DeleteFunc(watch.ReadSeries(w.Dir), func(other watch.Series) bool {
			return other.Started.Before(began) || other.Subject != result.Stats.Runs[0].Command
		})
	}
	if err == nil || len(result.Findings) > 0 {
		err = cmp.Or(err, showWatch(w.output, result, s, dir))
	}
	code := result.Stats.Runs[0].ExitCode
	if code == 0 {
		return err
	}
	if err != nil && !errors.Is(err, errFindings) {
		w.console.fail(err.Error())
	}
	return exitCodeError(code)
}

func showWatch(o *output, r finding.Report, s *settings.Settings, dir string) error {
	err := o.show(r, s, dir)
	if partial := r.Stats.Runs[0].Watching.Partial; s.Strict && partial != nil && (err == nil || errors.Is(err, errFindings)) {
		return fmt.Errorf("strict: the result is partial: %s", partial[0])
	}
	return err
}
