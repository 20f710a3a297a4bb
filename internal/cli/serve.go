package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/memward/memward/internal/check"
	"github.com/memward/memward/internal/web"
)

func serveCommand(console *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Show findings, fuzzing and live memory in a browser",
		Long: "Serve a dashboard and its JSON API, until Ctrl-C. It follows the workspace as other commands change it.\n" +
			"Off loopback it needs a token: MEMWARD_TOKEN, or else a new one, which is in the address that it prints.",
		Example: "  memward serve\n  memward serve --listen 0.0.0.0:7878 --allow-host build.example.org",
		Args:    cobra.NoArgs,
	}
	var access web.Access
	cmd.Flags().StringVar(&access.Address, "listen", "127.0.0.1:7878", "listen at `HOST:PORT`; port 0 takes a free one")
	cmd.Flags().StringArrayVar(&access.Hosts, "allow-host", nil, "also answer to the host `NAME`, with a token (repeatable)")
	addSettings(cmd, "baseline", "workspace")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		s, _, err := loadSettings(cmd)
		if err != nil {
			return err
		}
		access.Token = os.Getenv("MEMWARD_TOKEN")
		project := web.Project{Root: s.Repository(), Workspace: s.Workspace, Baseline: s.Baseline, Version: version()}
		server, err := web.Listen(cmd.Context(), access, project, check.Dashboard{Settings: s, Observer: console})
		if err != nil {
			return err
		}
		if !server.IsOnLoopback {
			console.Warn("the token and the source cross the network unencrypted\n  On one that you do not trust, stay on loopback and use: ssh -L")
		}
		fmt.Println(server.URL)
		console.print("memward: the dashboard is at that address. Stop it with Ctrl-C")
		return server.Serve(cmd.Context())
	}
	return cmd
}
