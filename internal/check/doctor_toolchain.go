package check

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/memward/memward/internal/build"
	"github.com/memward/memward/internal/llvm"
	"github.com/memward/memward/internal/symbol"
	"github.com/memward/memward/internal/target"
)

// faultySample leaks if it has an argument, and else reads freed memory.
const faultySample = `#include <stdlib.h>
int main(int argc, char **argv) {
	char *volatile block;
	for (int i = 0; i < 8; i++) block = malloc(1);
	if (argc > 1) return 0;
	free(block);
	return *block;
}
`

// toolchainTrials builds small programs in a scratch directory.
type toolchainTrials struct {
	build.Toolchain
	scratch string
}

// tryToolchain tries clang, and all that comes with it.
func tryToolchain(ctx context.Context, clang string) []Trial {
	toolchain, err := build.FindToolchain(ctx, clang)
	if err != nil {
		return withoutClang(err)
	}
	scratch, remove, err := makeScratch(ctx)
	if err != nil {
		return withoutClang(err)
	}
	defer remove()
	bitcode := filepath.Join(scratch, "sample.bc")
	version, err := toolchain.Try(ctx, bitcode)
	if err != nil {
		return withoutClang(err)
	}
	t := toolchainTrials{toolchain, scratch}
	asan, leaks := t.trySanitizers(ctx)
	return []Trial{{Name: trialClang, Detail: fmt.Sprintf("%s (%s)", t.Clang, version)},
		t.tryLibLLVM(ctx, bitcode), t.tryCXX(ctx), asan, leaks, t.trySymbolizer(ctx)}
}

func withoutClang(cause error) []Trial {
	trials := []Trial{{Name: trialClang, Err: cause}, {Name: trialLibLLVM, Err: fmt.Errorf("%w: it is the one that goes with a working clang", errNotTried)}}
	for _, name := range []string{trialCXX, trialASan, trialLeaks, trialSymbolizer} {
		trials = append(trials, optional(name, "", fmt.Errorf("%w: it needs a working clang", errNotTried)))
	}
	return trials
}

func (t toolchainTrials) tryLibLLVM(ctx context.Context, bitcode string) Trial {
	reader := llvm.NewReader(t.LibLLVM)
	defer reader.Close()
	_, err := reader.Read(ctx, bitcode)
	if err != nil {
		err = fmt.Errorf("%s\n  Install it again: 'sudo apt reinstall libllvm%d' or 'sudo dnf reinstall llvm-libs'", failureOf([]byte(err.Error()), nil), t.Major)
	}
	return Trial{Name: trialLibLLVM, Detail: t.LibLLVM, Err: err}
}

func (t toolchainTrials) tryCXX(ctx context.Context) Trial {
	if t.ClangXX == "" {
		return optional(trialCXX, "", fmt.Errorf("there is no clang++ beside %s\n  %s", t.Clang, installing(fmt.Sprint("clang-", t.Major), "clang")))
	}
	_, err := t.compile(ctx, t.ClangXX, "#include <new>\nint main() { delete new (std::nothrow) int; }\n", "cxx", "-xc++")
	if err != nil {
		// Clang takes the library of the newest gcc, which need not be the default one.
		err = fmt.Errorf("cannot build a C++ program: %w\n  %s\n  If it is there, add the libstdc++-N-dev of the gcc that '%s -v' selects",
			err, installing("g++", "gcc-c++"), t.Clang)
	}
	return optional(trialCXX, t.ClangXX+" has its headers and library", err)
}

func (t toolchainTrials) trySanitizers(ctx context.Context) (asan, leaks Trial) {
	asan = optional(trialASan, "links, and reports a use after free", nil)
	leaks = optional(trialLeaks, "reports a leak", fmt.Errorf("%w: it needs ASan", errNotTried))
	program, err := t.compile(ctx, t.Clang, faultySample, "faulty", "-xc", "-fsanitize=address")
	if err != nil {
		asan.Err = fmt.Errorf("cannot link AddressSanitizer's runtime: %w\n  %s", err, installing(fmt.Sprintf("libclang-rt-%d-dev", t.Major), "compiler-rt"))
	} else if err := expectReport(ctx, "heap-use-after-free", program); err != nil {
		asan.Err = fmt.Errorf("a program with AddressSanitizer does not run: %w\n"+
			"  Unset LD_PRELOAD and lift any 'ulimit -v'. With clang 16 or 17, run: sudo sysctl vm.mmap_rnd_bits=28", err)
	} else if leaks.Err = expectReport(ctx, "detected memory leaks", program, "leak"); leaks.Err != nil {
		leaks.Err = fmt.Errorf("LeakSanitizer does not work: %w\n  Run memward outside debuggers and strace, and in a container with: docker run --cap-add SYS_PTRACE", leaks.Err)
	}
	return asan, leaks
}

func expectReport(ctx context.Context, report, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), "ASAN_OPTIONS=symbolize=0", "LSAN_OPTIONS=")
	if out, err := cmd.CombinedOutput(); !bytes.Contains(out, []byte(report)) {
		return errors.New(failureOf(out, err))
	}
	return nil
}

func (t toolchainTrials) trySymbolizer(ctx context.Context) Trial {
	symbolizer := symbol.Symbolizer{Program: target.FindSymbolizer(os.Getenv)}
	defer symbolizer.Close()
	install := installing(fmt.Sprint("llvm-", t.Major), "llvm")
	if symbolizer.Program == "" {
		return optional(trialSymbolizer, "", fmt.Errorf("cannot find llvm-symbolizer on PATH\n  %s", install))
	}
	object, err := t.compile(ctx, t.Clang, faultySample, "lines.o", "-xc", "-g", "-c")
	if err == nil {
		if frames := symbolizer.Frames(object, 0); len(frames) == 0 || frames[0].Line == 0 {
			err = fmt.Errorf("%s did not find the line of an address\n  %s\n  If ASAN_SYMBOLIZER_PATH names another program, unset it", symbolizer.Program, install)
		}
	}
	return optional(trialSymbolizer, symbolizer.Program, err)
}

// compile gives the path of its output.
func (t toolchainTrials) compile(ctx context.Context, driver, source, name string, flags ...string) (string, error) {
	output := filepath.Join(t.scratch, name)
	cmd := exec.CommandContext(ctx, driver, append(flags, "-", "-o", output)...)
	cmd.Stdin = strings.NewReader(source)
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", errors.New(failureOf(out, err))
	}
	return output, nil
}
