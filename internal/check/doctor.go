package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/memward/memward/internal/build"
	"github.com/memward/memward/internal/rewrite/x86"
	"github.com/memward/memward/internal/settings"
	"github.com/memward/memward/internal/watch/train"
	"github.com/memward/memward/internal/workspace"
)

// The names of the trials.
const (
	trialClang       = "clang"
	trialLibLLVM     = "libLLVM"
	trialZ3          = "z3"
	trialCXX         = "C++"
	trialASan        = "ASan"
	trialLeaks       = "LSan"
	trialSymbolizer  = "symbolizer"
	trialZydis       = "Zydis"
	trialGit         = "git"
	trialPtrace      = "ptrace"
	trialConfinement = "confinement"
	trialPreload     = "preload"
	trialBPF         = "eBPF"
	trialLightGBM    = "LightGBM"
	trialLoopback    = "loopback"
	trialCache       = "cache"
	trialWorkspace   = "workspace"
)

// errNotTried is the outcome of a trial that builds on one that failed.
var errNotTried = errors.New("not tried")

// Trial is the outcome of using one thing that memward needs.
type Trial struct {
	Name string
	// Detail says what was used, if it worked.
	Detail string
	// Err gives the cause in its first line, and the way out in its second.
	Err error
	// IsOptional says that scan works without it.
	IsOptional bool
}

// Remedy says how to make a failed trial pass.
func (t Trial) Remedy() string {
	cause, rest, _ := strings.Cut(t.Err.Error(), "\n")
	remedy, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(cmp.Or(remedy, cause))
}

func optional(name, detail string, err error) Trial {
	return Trial{Name: name, Detail: detail, Err: err, IsOptional: true}
}

// Doctor puts each tool to work on a small job.
func Doctor(ctx context.Context, s *settings.Settings) []Trial {
	z3 := Trial{Name: trialZ3}
	z3.Detail, z3.Err = tryZ3(ctx, s.Z3)
	return append(tryToolchain(ctx, s.Clang), z3, tryZydis(), tryGit(ctx), tryPtrace(), tryConfinement(), tryPreload(ctx), tryBPF(),
		tryLightGBM(s.Watch.LightGBM), tryLoopback(), tryCache(ctx), Trial{Name: trialWorkspace, Detail: s.Workspace, Err: tryWorkspace(ctx, *s)})
}

func tryZ3(ctx context.Context, name string) (detail string, err error) {
	path, err := build.FindZ3(name)
	if err != nil {
		return "", err
	}
	version, err := build.TryZ3(ctx, path)
	return fmt.Sprintf("%s (%s)", path, version), err
}

func tryZydis() Trial {
	zydis, err := x86.Open()
	if err == nil {
		if text, _ := zydis.Decoder().Text([]byte{0xc3}, 0); text != "ret" {
			err = fmt.Errorf("it reads the instruction ret as '%s'\n  Install it again: 'sudo apt reinstall libzydis-dev'", text)
		}
	}
	return optional(trialZydis, "decodes x86-64, for cover and for fuzzing plain binaries", err)
}

func tryGit(ctx context.Context) Trial {
	const emptyFile = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391\n"
	git := exec.CommandContext(ctx, "git", "hash-object", "--stdin")
	git.Dir = "/" // a repository may choose another hash
	out, err := git.Output()
	if string(out) != emptyFile {
		err = fmt.Errorf("git does not work: %s\n  %s", failureOf(out, err), installing("git", "git"))
	}
	return optional(trialGit, git.Path, err)
}

func tryLightGBM(path string) Trial {
	_, err := train.OpenLightGBM(path)
	return optional(trialLightGBM, "trains models, for watch train", err)
}

func tryCache(ctx context.Context) Trial {
	cache, err := os.UserCacheDir()
	if cache = filepath.Join(cache, "memward"); err == nil {
		err = runScriptIn(ctx, cache)
	}
	if err != nil {
		err = fmt.Errorf("cannot build and run a copy of a project in the cache: %w\n"+
			"  Name a writable directory that is not mounted noexec: export XDG_CACHE_HOME=DIR", err)
	}
	return optional(trialCache, cache, err)
}

func runScriptIn(ctx context.Context, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(dir, "doctor-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	script := filepath.Join(scratch, "script")
	if err := os.WriteFile(script, []byte("#!/bin/sh\n"), 0o700); err != nil {
		return err
	}
	return exec.CommandContext(ctx, script).Run()
}

// tryWorkspace writes to the workspace. It leaves no new one behind, since that would mark a project's root.
func tryWorkspace(ctx context.Context, s settings.Settings) error {
	if gone(s.Workspace) {
		parent := filepath.Dir(s.Workspace)
		for gone(parent) {
			parent = filepath.Dir(parent)
		}
		if trial, err := os.MkdirTemp(parent, ".memward-"); err == nil {
			defer os.RemoveAll(trial)
			s.Workspace = trial
		}
	}
	w, err := workspace.Open(ctx, s.Workspace, s.CacheBytes)
	if err != nil {
		return err
	}
	return errors.Join(w.Put(ctx, workspace.KeyOf("doctor"), []byte("written")), w.Close(context.WithoutCancel(ctx)))
}

func installing(debian, fedora string) string {
	return fmt.Sprintf("Install it: 'sudo apt install %s' or 'sudo dnf install %s'", debian, fedora)
}

// failureOf describes in one line how a program failed.
func failureOf(output []byte, err error) string {
	for line := range strings.Lines(string(output)) {
		if strings.Trim(line, "= \n") != "" {
			return strings.TrimSpace(line)
		}
	}
	if err != nil {
		return err.Error()
	}
	return "it printed nothing"
}
