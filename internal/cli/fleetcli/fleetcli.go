// Package fleetcli is the command line of memward-fleet.
package fleetcli

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/client"

	"github.com/memward/memward/internal/check"
	"github.com/memward/memward/internal/cli"
	"github.com/memward/memward/internal/fleet"
	"github.com/memward/memward/internal/fleet/store"
	"github.com/memward/memward/internal/settings"
)

// Main runs the command that the process's arguments name, and returns its exit code.
func Main() int {
	return cli.MainOf("memward-fleet", "Scan and fuzz on many machines", fleet.StopTime, func(kit cli.Kit) []*cobra.Command {
		return []*cobra.Command{checkCommand(kit), scanCommand(kit), workerCommand(kit), statusCommand(), cancelCommand()}
	})
}

// servers is the flags that say where the fleet is. None is read from memward.toml, which anyone may have written.
type servers struct {
	fleet.Server
	bucket, queue string
}

func addTemporal(cmd *cobra.Command) *servers {
	s := &servers{}
	cmd.Flags().StringVar(&s.Address, "temporal", "", "use the Temporal server at `HOST:PORT` (default: TEMPORAL_ADDRESS, or its profile)")
	cmd.Flags().StringVar(&s.Namespace, "namespace", "", "use Temporal's namespace `NAME` (default: TEMPORAL_NAMESPACE, or default)")
	return s
}

func addServers(cmd *cobra.Command) *servers {
	s := addTemporal(cmd)
	cmd.Flags().StringVar(&s.bucket, "bucket", "", "keep files in `BUCKET`: s3://NAME/PREFIX, or a folder (default: MEMWARD_BUCKET)")
	cmd.Flags().StringVar(&s.queue, "queue", fleet.DefaultQueue, "use the workers of the task queue `NAME`")
	return s
}

func (s *servers) openBucket(cmd *cobra.Command, readOnly bool) (*store.Store, error) {
	address := cmp.Or(s.bucket, os.Getenv("MEMWARD_BUCKET"))
	if address == "" {
		return nil, errors.New("there is no bucket\n  Name one with --bucket s3://NAME, or a folder that all machines share")
	}
	return store.Open(cmd.Context(), address, readOnly)
}

// dial is for a user who waits.
func (s *servers) dial(cmd *cobra.Command) (client.Client, error) {
	return s.dialPatiently(cmd, 5*time.Second, slog.New(slog.DiscardHandler))
}

func (s *servers) dialPatiently(cmd *cobra.Command, patience time.Duration, logger *slog.Logger) (client.Client, error) {
	if !s.IsNamed() {
		return nil, errors.New("there is no Temporal server\n  Name one with --temporal HOST:PORT. To try it on one machine, run: temporal server start-dev")
	}
	return s.Dial(cmd.Context(), patience, logger)
}

// submission is the flags of check and scan.
type submission struct {
	*servers
	kit      cli.Kit
	project  string
	readOnly bool
	// mayStayHere lets the bucket be a cache and no more.
	mayStayHere bool
}

func (s *submission) addFlags(cmd *cobra.Command) *cobra.Command {
	s.servers = addServers(cmd)
	cmd.Flags().StringVar(&s.project, "project", "", "share corpus and summaries under `NAME` (default: the name of the project's folder)")
	return cmd
}

func (s *submission) connect(cmd *cobra.Command, chosen *settings.Settings) (_ check.Remote, release func(), err error) {
	project := cmp.Or(s.project, strings.Trim(regexp.MustCompile(`[^\w.-]+`).ReplaceAllString(filepath.Base(chosen.Root), "-"), ".-"), "project")
	if !regexp.MustCompile(`^\w[\w.-]{0,99}$`).MatchString(project) {
		return nil, nil, fmt.Errorf("--project: cannot use '%s'\n  Give a name of letters, digits and dashes", project)
	}
	if s.readOnly && s.Address != "" {
		return nil, nil, errors.New("--read-only cannot be combined with --temporal: workers get their work through the bucket\n  Use one of them")
	}
	submitter := &fleet.Submitter{ReadOnly: s.readOnly, Queue: s.queue, Project: project, Workspace: chosen.Workspace, Observer: s.kit.Observer(), Tell: s.kit.Tell}
	if !s.mayStayHere || s.IsNamed() && !s.readOnly {
		if submitter.Client, err = s.dial(cmd); err != nil {
			return nil, nil, err
		}
	}
	if submitter.Store, err = s.openBucket(cmd, s.readOnly); err != nil {
		return nil, nil, err
	}
	return submitter, func() {
		if id := submitter.Unfinished(); id != "" {
			s.kit.Tell(fmt.Sprintf("the job %s has not been collected\n  Run the same command to wait for it, or end it with: memward-fleet cancel %[1]s", id))
		}
		if submitter.Store.Close(); submitter.Client != nil {
			submitter.Client.Close()
		}
	}, nil
}

func checkCommand(kit cli.Kit) *cobra.Command {
	s := &submission{kit: kit}
	cmd := s.addFlags(kit.Check(s.connect))
	cmd.Short = "Run memward check, with workers that scan and fuzz"
	cmd.Long = "Build here, and have the workers scan and fuzz. Their findings are checked here, and stored in this workspace.\n" +
		"The job goes on if this command ends. Run it again to collect it.\n\n" + cmd.Long
	cmd.Example = "  memward-fleet check --temporal temporal:7233 --bucket s3://memward \\\n    --build 'make' --seed-dir samples --time 1h -- ./prog @@"
	// A worker's folders are not this machine's.
	cmd.Flag("writable").Hidden = true
	return cmd
}

func scanCommand(kit cli.Kit) *cobra.Command {
	s := &submission{kit: kit, mayStayHere: true}
	cmd := s.addFlags(kit.Scan(s.connect))
	cmd.Short = "Run memward scan, on workers or with the bucket as a shared cache"
	cmd.Long = "Scan with the summaries that the bucket has of this project, and leave the new ones there.\nWith a Temporal server, workers do the analysis."
	cmd.Example = "  memward-fleet scan --temporal temporal:7233 --bucket s3://memward --build 'make'\n  memward-fleet scan --bucket s3://memward --read-only --build 'make'"
	cmd.Flags().BoolVar(&s.readOnly, "read-only", false, "write nothing to the bucket, and use no workers, as for a pull request")
	return cmd
}
