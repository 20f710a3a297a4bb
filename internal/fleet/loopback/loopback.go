// Package loopback runs a fleet's two servers on this machine, for tests and benchmarks: Temporal's development server,
// and SeaweedFS as S3. Both keep their state on disk, so they can be killed and started again.
package loopback

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	host, bucket = "127.0.0.1", "memward"
	// Writer and Reader are each both a key and its secret.
	Writer, Reader = "writer", "reader"
)

// Server is one of the two.
type Server struct {
	args    []string
	log     string
	isReady func(context.Context) bool
	process *exec.Cmd
}

// Servers are running until Close.
type Servers struct {
	Temporal, S3 *Server
	// Variables lead memward-fleet to them, with the Writer's key.
	Variables []string
}

// Start takes the programs temporal and weed from a folder, and keeps their files in dir. Flags are added to Temporal's.
func Start(ctx context.Context, programs, dir string, flags ...string) (*Servers, error) {
	ports, err := freePorts(10)
	if err != nil {
		return nil, err
	}
	temporal, address, s3 := filepath.Join(programs, "temporal"), net.JoinHostPort(host, ports[0]), "http://"+net.JoinHostPort(host, ports[2])
	keys := fmt.Sprintf(`{"identities": [
		{"name": %[1]q, "credentials": [{"accessKey": %[1]q, "secretKey": %[1]q}], "actions": ["Read", "List", "Write"]},
		{"name": %[2]q, "credentials": [{"accessKey": %[2]q, "secretKey": %[2]q}], "actions": ["Read", "List"]}]}`, Writer, Reader)
	if err := errors.Join(os.MkdirAll(filepath.Join(dir, "s3"), 0o777), os.WriteFile(filepath.Join(dir, "keys.json"), []byte(keys), 0o666)); err != nil {
		return nil, err
	}
	weed := []string{filepath.Join(programs, "weed"), "server", "-dir", filepath.Join(dir, "s3"), "-ip", host, "-s3", "-s3.config", filepath.Join(dir, "keys.json"),
		"-s3.port.iceberg=0", "-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=1024", "-volume.max=32",
		"-filer.localSocket", filepath.Join(dir, "f.sock"), "-s3.localSocket", filepath.Join(dir, "s.sock")}
	for i, part := range []string{"s3", "filer", "master", "volume"} {
		weed = append(weed, "-"+part+".port", ports[2+2*i], "-"+part+".port.grpc", ports[3+2*i])
	}
	s := &Servers{
		Temporal: &Server{log: filepath.Join(dir, "temporal.log"),
			args: append([]string{temporal, "server", "start-dev", "--headless", "--ip", host, "--port", ports[0], "--http-port", ports[1],
				"--db-filename", filepath.Join(dir, "temporal.db")}, flags...),
			isReady: func(ctx context.Context) bool {
				return status(ctx, http.MethodGet, "http://"+net.JoinHostPort(host, ports[1])+"/api/v1/namespaces/default") == http.StatusOK
			}},
		// A folder of the filer's is a bucket, and a write shows that there is a volume.
		S3: &Server{args: weed, log: filepath.Join(dir, "s3.log"), isReady: func(ctx context.Context) bool {
			return status(ctx, http.MethodGet, s3) != 0 && status(ctx, http.MethodPut, "http://"+net.JoinHostPort(host, ports[4])+"/buckets/"+bucket+"/ready") == http.StatusCreated
		}},
		Variables: []string{"TEMPORAL_ADDRESS=" + address, "MEMWARD_BUCKET=s3://" + bucket + "?use_path_style=true", "AWS_ENDPOINT_URL=" + s3,
			"AWS_REGION=us-east-1", "AWS_ACCESS_KEY_ID=" + Writer, "AWS_SECRET_ACCESS_KEY=" + Writer, "AWS_EC2_METADATA_DISABLED=true"},
	}
	started := make(chan error, 1)
	go func() { started <- s.S3.Start(ctx) }()
	if err := errors.Join(s.Temporal.Start(ctx), <-started); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func freePorts(n int) (ports []string, err error) {
	for range n {
		listener, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports, nil
}

// status is 0 if there is no answer.
func status(ctx context.Context, method, address string) int {
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(strings.Repeat(" ", 4096)))
	if err != nil {
		return 0
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0
	}
	response.Body.Close()
	return response.StatusCode
}

// Start waits until the server answers.
func (s *Server) Start(ctx context.Context) error {
	log, err := os.OpenFile(s.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	defer log.Close()
	s.process = exec.Command(s.args[0], s.args[1:]...)
	s.process.Dir, s.process.Stdout, s.process.Stderr = filepath.Dir(s.log), log, log
	s.process.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := s.process.Start(); err != nil {
		return fmt.Errorf("%w\n  Install the servers with: scripts/setup test", err)
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for ; !s.isReady(ctx); time.Sleep(100 * time.Millisecond) {
		if ctx.Err() != nil {
			said, _ := os.ReadFile(s.log) // it has just been made
			return fmt.Errorf("%s is not ready:\n%s", s.args[0], said[max(0, len(said)-2000):])
		}
	}
	return nil
}

// Kill gives the server no time to tidy up.
func (s *Server) Kill() {
	if s.process != nil && s.process.Process != nil {
		_ = s.process.Process.Kill() // it may have ended
		_ = s.process.Wait()
	}
}

// Close kills both.
func (s *Servers) Close() {
	s.Temporal.Kill()
	s.S3.Kill()
}
