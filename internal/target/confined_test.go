package target

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestMain(m *testing.M) {
	ServeIfWarden()
	os.Exit(m.Run())
}

func TestAConfinedProgramLeavesNothingBehind(t *testing.T) {
	for name, confinement := range map[string]Confinement{"Landlock": Landlock, "user namespaces": Namespaces} {
		t.Run(name, func(t *testing.T) {
			if confinement == Landlock && landlockVersion() == 0 || confinement == Namespaces && !allowsNamespaces() {
				t.Skip("this kernel does not allow " + name)
			}
			outside, scratch, allowed := t.TempDir(), t.TempDir(), t.TempDir()
			const script = `setsid sleep 600 & echo $! >pid; ! (echo >"$0/made") && ! rmdir "$0" && echo >"$1/made"`
			p, err := Confined{Args: []string{"/bin/sh", "-c", script, outside, allowed}, Writable: []string{allowed}, Env: os.Environ(), Scratch: scratch, CPU: -1, Confinement: confinement}.Start()
			if err != nil {
				t.Fatal(err)
			}
			if status := p.Wait(); status != 0 {
				t.Errorf("it wrote outside, or could not where it may: status %d", status)
			}
			text, _ := os.ReadFile(filepath.Join(scratch, "pid"))
			p.Close()
			if pid, err := strconv.Atoi(strings.TrimSpace(string(text))); err != nil || !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
				t.Errorf("its child %q is still there", text)
			}
			if _, err := os.Stat(scratch); err == nil {
				t.Error("its directory is still there")
			}
		})
	}
}

func allowsNamespaces() bool { return exec.Command("unshare", "-rmn", "true").Run() == nil }
