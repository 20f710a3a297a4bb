// Command watch makes the traces that memward's leak model is trained on, and measures memward watch.
package main

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/memward/memward/bench/console"
	"github.com/memward/memward/bench/tool"
	"github.com/memward/memward/internal/finding"
)

//go:embed workloads
var workloads embed.FS

func main() { console.Main(run) }

func run(ctx context.Context, args []string, scratch string, out io.Writer) error {
	commands := map[string]console.Command{"collect": collect, "training": training, "cost": cost, "services": services}
	if len(args) == 0 || commands[args[0]] == nil {
		return errors.New("usage: watch collect|training|cost|services [OPTIONS] [FOLDER]")
	}
	return commands[args[0]](ctx, args[1:], scratch, out)
}

// lab is a directory with the workloads.
type lab struct{ dir, memward string }

func openLab(flags *flag.FlagSet, args []string, operands int, scratch string) (lab, error) {
	memward := tool.Memward()
	flags.StringVar(&memward.Program, "memward", memward.Program, "the `program` to measure")
	if err := console.Parse(flags, args, operands); err != nil {
		return lab{}, err
	}
	if err := tool.Locate(&memward); err != nil {
		return lab{}, err
	}
	return lab{scratch, memward.Program}, os.CopyFS(scratch, workloads)
}

// job is a command in a directory of its own, with a free port of loopback.
type job struct {
	*exec.Cmd
	port           string
	stdout, stderr bytes.Buffer
}

// newJob replaces $MEMWARD, $WORKLOADS, $DIR and $PORT in a shell's command.
func (l lab) newJob(ctx context.Context, command string) (*job, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	j := &job{Cmd: exec.CommandContext(ctx, "sh", "-c", command), port: fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)}
	listener.Close()
	if j.Dir, err = os.MkdirTemp(l.dir, "job"); err != nil {
		return nil, err
	}
	j.Env = append(os.Environ(), "MEMWARD="+l.memward, "MEMWARD_WORKSPACE="+filepath.Join(j.Dir, "workspace"), "WORKLOADS="+filepath.Join(l.dir, "workloads"), "DIR="+j.Dir, "PORT="+j.port)
	j.Stdout, j.Stderr, j.WaitDelay = &j.stdout, &j.stderr, 20*time.Second
	j.Cancel = func() error { return j.Process.Signal(syscall.SIGTERM) }
	return j, nil
}

// dial waits for the job's server.
func (j *job) dial(ctx context.Context) (connection net.Conn, err error) {
	for began := time.Now(); time.Since(began) < 20*time.Second && ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		if connection, err = net.Dial("tcp", "127.0.0.1:"+j.port); err == nil {
			break
		}
	}
	return connection, errors.Join(err, ctx.Err())
}

// wait takes memward's exit code for findings as a success.
func (j *job) wait() error {
	if err := j.Wait(); err != nil && j.ProcessState.ExitCode() != 1 {
		lines := strings.Split(strings.TrimSpace(j.stderr.String()), "\n")
		return fmt.Errorf("%s: %w: %s", j.Args[2], err, strings.Join(lines[max(0, len(lines)-3):], "\n"))
	}
	return nil
}

// report reads the file report.json.
func (j *job) report() (r finding.Report, err error) {
	content, err := os.ReadFile(filepath.Join(j.Dir, "report.json"))
	if err != nil {
		return r, err
	}
	return r, json.Unmarshal(content, &r)
}

const (
	redis      = "redis-server --port $PORT --bind 127.0.0.1 --save '' --logfile /dev/null"
	nginxSetup = "sed s/PORT/$PORT/ $WORKLOADS/nginx.conf >nginx.conf; "
	nginx      = "nginx -p $DIR -c nginx.conf -e /dev/null"
)
