package check

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/memward/memward/internal/build"
	"github.com/memward/memward/internal/llvm"
	"github.com/memward/memward/internal/rewrite/x86"
	"github.com/memward/memward/internal/settings"
	"github.com/memward/memward/internal/watch/probes"
	"github.com/memward/memward/internal/watch/train"
	"github.com/memward/memward/internal/workspace"
)

// Trial is the outcome of using one thing that memward needs.
type Trial struct {
	Name string
	// Detail says what was used, if it worked.
	Detail string
	Err    error
	// IsOptional says that most commands work without it.
	IsOptional bool
}

// Doctor puts each tool to work on a small job.
func Doctor(ctx context.Context, s *settings.Settings) []Trial {
	clang, library := Trial{Name: "clang"}, Trial{Name: "libLLVM"}
	z3, store := Trial{Name: "z3"}, Trial{Name: "workspace", Detail: s.Workspace}

	library.Err = errors.New("not tried: it is the one that goes with a working clang")
	clang.Err = tryToolchain(ctx, s.Clang, &clang, &library)
	z3.Detail, z3.Err = tryZ3(ctx, s.Z3)
	store.Err = tryWorkspace(ctx, *s)
	return []Trial{clang, library, z3, tryZydis(), tryBPF(), tryLightGBM(s.Watch.LightGBM), store}
}

// tryToolchain compiles a program, then reads it. It returns clang's error.
func tryToolchain(ctx context.Context, name string, clang, library *Trial) error {
	toolchain, err := build.FindToolchain(ctx, name)
	if err != nil {
		return err
	}
	scratch, remove, err := makeScratch(ctx)
	if err != nil {
		return err
	}
	defer remove()
	bitcode := filepath.Join(scratch, "sample.bc")
	version, err := toolchain.Try(ctx, bitcode)
	if err != nil {
		return err
	}
	clang.Detail = fmt.Sprintf("%s (%s)", toolchain.Clang, version)

	reader := llvm.NewReader(toolchain.LibLLVM)
	defer reader.Close()
	library.Detail, library.Err = toolchain.LibLLVM, nil
	if _, err := reader.Read(ctx, bitcode); err != nil {
		library.Err = fmt.Errorf("%w\n  Install it again: 'sudo apt reinstall libllvm%d' or 'sudo dnf reinstall llvm-libs'", err, toolchain.Major)
	}
	return nil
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
	return Trial{Name: "Zydis", Detail: "decodes x86-64, for cover and for fuzzing plain binaries", Err: err, IsOptional: true}
}

func tryBPF() Trial {
	kernel, err := probes.Load()
	if err == nil {
		kernel.Close()
	} else {
		err = fmt.Errorf("%w\n  Without it, watch needs its runtime preloaded, and uses shared memory", err)
	}
	return Trial{Name: "eBPF", Detail: "loads the programs of watch", Err: err, IsOptional: true}
}

func tryLightGBM(path string) Trial {
	_, err := train.OpenLightGBM(path)
	return Trial{Name: "LightGBM", Detail: "trains models, for watch train", Err: err, IsOptional: true}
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
