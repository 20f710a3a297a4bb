package build

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/memward/memward/internal/atomicfile"
)

// RuntimeIR compiles C that memward adds to users' code, and gives its IR as text. That is kept in the user's cache
// directory, where there is one.
func (t Toolchain) RuntimeIR(ctx context.Context, source string) ([]byte, error) {
	args := []string{"--target=x86_64-linux-gnu", "-O2", "-fPIC", "-fno-vectorize", "-fno-slp-vectorize", "-fno-builtin", "-fno-ident",
		"-S", "-emit-llvm", "-o", "-", "-x", "c", "-"}
	path, canKeep := t.cachePath(source, args, ".ll")
	if text, err := os.ReadFile(path); canKeep && err == nil && len(text) > 0 {
		return text, nil
	}
	out, err := t.compileRuntime(ctx, source, args)
	if err != nil {
		return nil, err
	}
	// What is said of the module as a whole is for the user's flags to decide.
	var text []byte
	for line := range bytes.Lines(out) {
		if !bytes.HasPrefix(line, []byte("!llvm.")) && !bytes.HasPrefix(line, []byte("target ")) {
			text = append(text, line...)
		}
	}
	if canKeep {
		_ = atomicfile.Write(path, text) // or it is compiled again next time
	}
	return text, nil
}

// RuntimeObject compiles C that memward links into users' programs, and gives the object file's path. That is in the
// user's cache directory or, failing that, in scratch.
func (t Toolchain) RuntimeObject(ctx context.Context, source, scratch string) (string, error) {
	args := []string{"-O2", "-fPIC", "-w", "-c", "-o", "-", "-x", "c", "-"}
	path, canKeep := t.cachePath(source, args, ".o")
	if info, err := os.Stat(path); canKeep && err == nil && info.Size() > 0 {
		return path, nil
	}
	object, err := t.compileRuntime(ctx, source, args)
	if err != nil || canKeep && atomicfile.Write(path, object) == nil {
		return path, err
	}
	path = filepath.Join(scratch, filepath.Base(path))
	return path, os.WriteFile(path, object, 0o666)
}

func (t Toolchain) cachePath(source string, args []string, extension string) (path string, usable bool) {
	cache, err := os.UserCacheDir()
	path = filepath.Join(cache, "memward", fmt.Sprintf("%x%s", sha256.Sum256(fmt.Appendln(nil, t.Major, args, source)), extension))
	return path, err == nil && os.MkdirAll(filepath.Dir(path), 0o777) == nil
}

func (t Toolchain) compileRuntime(ctx context.Context, source string, args []string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, t.Clang, args...)
	var diagnostics bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(source), &diagnostics
	out, err := cmd.Output()
	if err != nil {
		return nil, &Error{"cannot compile memward's runtime: " + firstLine(diagnostics.Bytes(), err), "Check the compiler with: memward doctor"}
	}
	return out, nil
}
