package fleetcli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/memward/memward/internal/fleet/loopback"
	"github.com/memward/memward/internal/fleet/store"
)

// lab has the real programs and the real servers.
type lab struct {
	*loopback.Servers
	bin string
}

func newLab(t *testing.T) *lab {
	l := &lab{bin: t.TempDir()}
	if out, err := exec.Command("go", "build", "-o", l.bin+"/", "../../../cmd/memward-fleet", "../../../cmd/memward").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	programs, err := filepath.Abs("../../../.tools/fleet/bin")
	if err == nil {
		// With so short a limit, even these jobs shed their history.
		l.Servers, err = loopback.Start(t.Context(), programs, t.TempDir(), "--dynamic-config-value", "limit.historyCount.suggestContinueAsNew=50")
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(l.Close)
	for _, variable := range append(l.Variables, "XDG_CACHE_HOME="+t.TempDir()) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	return l
}

// project copies a folder, and makes it a project's root.
func project(t *testing.T, from string) string {
	dir := filepath.Join(t.TempDir(), filepath.Base(from))
	if err := errors.Join(os.CopyFS(dir, os.DirFS(from)), os.RemoveAll(filepath.Join(dir, ".memward")), os.Mkdir(filepath.Join(dir, ".memward"), 0o777)); err != nil {
		t.Fatal(err)
	}
	return dir
}

type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	args           []string
	stdout, stderr string
}

func (l *lab) start(t *testing.T, dir string, args ...string) *process {
	scratch := t.TempDir()
	p := &process{t, exec.Command(filepath.Join(l.bin, args[0]), args[1:]...), args, filepath.Join(scratch, "out"), filepath.Join(scratch, "err")}
	stdout, first := os.Create(p.stdout)
	stderr, second := os.Create(p.stderr)
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr, p.cmd.Env = dir, stdout, stderr, append(os.Environ(), "TMPDIR="+scratch)
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := errors.Join(first, second, p.cmd.Start(), stdout.Close(), stderr.Close()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = p.cmd.Process.Signal(syscall.SIGTERM)
		if _ = p.cmd.Wait(); t.Failed() {
			t.Logf("%q said:\n%s", args, p.said())
		}
	})
	return p
}

func (l *lab) worker(t *testing.T, queue string) *process {
	p := l.start(t, t.TempDir(), "memward-fleet", "worker", "--jobs", "1", "--queue", queue)
	p.await("taking work")
	return p
}

func (p *process) said() string {
	text, _ := os.ReadFile(p.stderr)
	return string(text)
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Since(began) > 3*time.Minute {
			t.Fatal("waited in vain for " + what)
		}
	}
}

// await gives the groups of a pattern, once standard error matches it.
func (p *process) await(pattern string) (groups []string) {
	p.t.Helper()
	eventually(p.t, pattern, func() bool {
		groups = regexp.MustCompile(pattern).FindStringSubmatch(p.said())
		return groups != nil
	})
	return groups
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

// exits gives standard output.
func (p *process) exits(code int) string {
	p.t.Helper()
	defer time.AfterFunc(4*time.Minute, func() { _ = p.cmd.Process.Kill() }).Stop()
	if _ = p.cmd.Wait(); p.cmd.ProcessState.ExitCode() != code {
		p.t.Fatalf("%q: exit code %d, want %d", p.cmd.Args, p.cmd.ProcessState.ExitCode(), code)
	}
	text, _ := os.ReadFile(p.stdout)
	return string(text)
}

func matches(t *testing.T, text, pattern string) {
	t.Helper()
	if !regexp.MustCompile(pattern).MatchString(text) {
		t.Errorf("no %q in:\n%s", pattern, text)
	}
}

func stored(t *testing.T, prefix string, args ...any) []string {
	t.Helper()
	s, err := store.Open(t.Context(), os.Getenv("MEMWARD_BUCKET"), true)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	keys, err := s.List(t.Context(), fmt.Sprintf(prefix, args...))
	if err != nil {
		t.Fatal(err)
	}
	return keys
}
