package asan

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/memward/memward/bench/tool"
)

// A program with a planted bug may loop for ever, print or allocate without end, wait, or signal any process that it can see.
const (
	isolation    = "unshare --user --map-root-user --pid --fork --mount-proc --kill-child"
	memoryLimits = "hard_rss_limit_mb=1000:max_allocation_size_mb=1000"
)

// CanConfine reports why Confined would not work, or nil.
func CanConfine(ctx context.Context) error {
	if _, err := (tool.Shell{}).Must(ctx, append(strings.Fields(isolation), "true")...); err != nil {
		return fmt.Errorf("%w\n  Planted bugs run only in namespaces of their own: allow user namespaces", err)
	}
	return nil
}

// Confined runs a script in namespaces of its own, with limits on memory and on each process's CPU time.
// It gives the sanitizers' logs, which pass through the directory scratch. The script's exit code is ignored.
func Confined(ctx context.Context, shell tool.Shell, script, options, scratch string, cpu time.Duration) (log string, err error) {
	const slack = 17 * time.Second
	limited, cancel := context.WithTimeout(ctx, cpu+slack)
	defer cancel()
	prefix := filepath.Join(scratch, "report")
	shell.Env = append(shell.Env[:len(shell.Env):len(shell.Env)], "ASAN_OPTIONS="+options+":"+memoryLimits+":log_path="+prefix)
	script = fmt.Sprintf("ulimit -t %.0f; ulimit -f 20000; exec >/dev/null 2>&1\n%s\nexit", cpu.Seconds(), script)
	_, _ = shell.Execute(limited, append(strings.Fields(isolation), "bash", "-c", script)...)
	paths, _ := filepath.Glob(prefix + ".*") // the pattern is valid
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		if log += string(text); os.Remove(path) != nil {
			return "", fmt.Errorf("cannot remove %s", path)
		}
	}
	return log, ctx.Err()
}
