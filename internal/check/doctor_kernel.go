package check

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/memward/memward/internal/target"
	"github.com/memward/memward/internal/watch/preload"
	"github.com/memward/memward/internal/watch/probes"
)

// tryPtrace starts a traced shell, as the capture of a build does.
func tryPtrace() Trial {
	pid, err := syscall.ForkExec("/bin/sh", []string{"sh", "-c", ":"}, &syscall.ProcAttr{Sys: &syscall.SysProcAttr{Ptrace: true}})
	if err != nil {
		return optional(trialPtrace, "", fmt.Errorf("cannot trace a process: %w\n"+
			"  Allow it: 'sudo sysctl kernel.yama.ptrace_scope=1' or 'docker run --cap-add SYS_PTRACE'\n"+
			"  Without it, --build preloads a library, which misses static compilers", err))
	}
	_ = syscall.Kill(pid, syscall.SIGKILL) // it is stopped, and ours
	for status := syscall.WaitStatus(0); ; {
		if _, err := syscall.Wait4(pid, &status, 0, nil); !errors.Is(err, syscall.EINTR) && (err != nil || !status.Stopped()) {
			return optional(trialPtrace, "follows a build, for --build", nil)
		}
	}
}

func tryConfinement() Trial {
	best := target.BestConfinement()
	if best == target.Unconfined || !best.Works() {
		return optional(trialConfinement, "", errors.New("cannot confine a program by Landlock or by user namespaces\n"+
			"  Boot Linux 5.13 or later with landlock in lsm=, or run: sudo sysctl user.max_user_namespaces=15000"))
	}
	means := map[target.Confinement]string{target.Landlock: "Landlock", target.Namespaces: "user namespaces"}
	return optional(trialConfinement, "by "+means[best]+", for programs that are fuzzed", nil)
}

// tryPreload looks for the runtime of watch in a process that was given it. The loader only warns of one that it cannot map.
func tryPreload(ctx context.Context) Trial {
	library, err := preload.Install()
	if err != nil {
		return optional(trialPreload, "", err)
	}
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", `while read -r line; do echo "$line"; done </proc/self/maps`)
	var complaints bytes.Buffer
	cmd.Env, cmd.Stderr = []string{"LD_PRELOAD=" + library}, &complaints
	if maps, err := cmd.Output(); !bytes.Contains(maps, []byte(filepath.Base(library))) {
		return optional(trialPreload, "", fmt.Errorf("cannot preload the runtime of watch: %s\n"+
			"  It needs glibc 2.34, and a cache that is not mounted noexec: export XDG_CACHE_HOME=DIR", failureOf(complaints.Bytes(), err)))
	}
	return optional(trialPreload, "loads the runtime of watch into a program", nil)
}

func tryBPF() Trial {
	kernel, err := probes.Load()
	if err == nil {
		kernel.Close()
	} else {
		err = fmt.Errorf("%w\n  On Linux 5.15 or later with BTF, run: sudo memward watch\n  Without it, watch needs its runtime preloaded, and uses shared memory", err)
	}
	return optional(trialBPF, "loads the programs of watch", err)
}

func tryLoopback() Trial {
	err := connectToSelf()
	if err != nil {
		err = fmt.Errorf("cannot serve on 127.0.0.1: %w\n  Bring the interface up: sudo ip link set lo up", err)
	}
	return optional(trialLoopback, "takes connections, for serve", err)
}

func connectToSelf() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	connection, err := net.DialTimeout("tcp", listener.Addr().String(), 2*time.Second)
	if err != nil {
		return err
	}
	return connection.Close()
}
