package fleetcli

import (
	"log/slog"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/memward/memward/internal/build"
	"github.com/memward/memward/internal/check"
	"github.com/memward/memward/internal/cli"
	"github.com/memward/memward/internal/fleet"
)

func workerCommand(kit cli.Kit) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Take work until stopped",
		Long: "Analyse, fuzz and triage for any job on the queue. It needs Z3 and llvm-symbolizer, and no compiler or source.\n" +
			"A worker runs the programs that it is sent, so isolate it from all but its two servers.",
		Example: "  memward-fleet worker --temporal temporal:7233 --bucket s3://memward",
		Args:    cobra.NoArgs,
	}
	servers, load := addServers(cmd), kit.Settings(cmd, "jobs", "z3")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		s, err := load()
		if err != nil {
			return err
		}
		w := &fleet.Worker{Queue: servers.queue, Jobs: s.Jobs, Log: kit.Tell}
		if w.Z3, err = build.FindZ3(s.Z3); err != nil {
			return err
		}
		if w.Identity, err = check.PortableIdentity(cmd.Context(), w.Z3); err != nil {
			return err
		}
		if w.Client, err = servers.dialPatiently(cmd, time.Minute, slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))); err != nil {
			return err
		}
		defer w.Client.Close()
		if w.Store, err = servers.openBucket(cmd, false); err != nil {
			return err
		}
		defer w.Store.Close()
		kit.TuneForAnalysis()
		return w.Run(cmd.Context())
	}
	return cmd
}
