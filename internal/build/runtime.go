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
	cache, noCache := os.UserCacheDir()
	path := filepath.Join(cache, "memward", fmt.Sprintf("%x.ll", sha256.Sum256(fmt.Appendln(nil, t.Major, args, source))))
	if text, err := os.ReadFile(path); noCache == nil && err == nil && len(text) > 0 {
		return text, nil
	}
	cmd := exec.CommandContext(ctx, t.Clang, args...)
	var diagnostics bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(source), &diagnostics
	out, err := cmd.Output()
	if err != nil {
		return nil, &Error{"cannot compile memward's runtime: " + firstLine(diagnostics.Bytes(), err), "Check the compiler with: memward doctor"}
	}
	// What is said of the module as a whole is for the user's flags to decide.
	var text []byte
	for line := range bytes.Lines(out) {
		if !bytes.HasPrefix(line, []byte("!llvm.")) && !bytes.HasPrefix(line, []byte("target ")) {
			text = append(text, line...)
		}
	}
	if noCache == nil && os.MkdirAll(filepath.Dir(path), 0o777) == nil {
		_ = atomicfile.Write(path, text) // or it is compiled again next time
	}
	return text, nil
}
