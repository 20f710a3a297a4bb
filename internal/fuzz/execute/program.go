package execute

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/memward/memward/internal/target"
)

// InputMark, among a target's arguments, stands for the path of the input.
const InputMark = "@@"

// Program is a target, and what its file says of how it was built.
type Program struct {
	Args []string
	// Dir is what its arguments' relative paths start from.
	Dir string
	// MemoryLimit is resident bytes.
	MemoryLimit int64
	Confinement target.Confinement
	// Writable are the directories, by their full paths, in which it may write besides its own.
	Writable []string
	// Symbolizer is llvm-symbolizer's path, or empty.
	Symbolizer string
	// Libraries are those to patch along with a plain binary.
	Libraries []string
	marks
	// binary is nil unless the program is a plain binary.
	binary *plainBinary
	// file is the instrumented one, as it was found.
	file  string
	found os.FileInfo
}

type marks struct {
	isOurs, isAFL, isScript, isHarness, isLibFuzzer bool
	hasLeakSanitizer                                bool
	aflPersistent, aflDeferred                      bool
}

// Inspect finds a command's program. A wrapper such as env is known by the program among its arguments.
func Inspect(args []string, dir string, memoryLimit int64) (*Program, error) {
	path, err := exec.LookPath(args[0])
	if err != nil {
		return nil, target.ExplainStart(args[0], err)
	}
	p := &Program{Args: slices.Clone(args), Dir: dir, MemoryLimit: memoryLimit, Confinement: target.BestConfinement(), Symbolizer: target.FindSymbolizer(os.Getenv)}
	if p.Args[0], err = filepath.Abs(path); err != nil {
		return nil, err
	}
	p.marks, p.file = marksOf(path), path
	for _, arg := range args[1:] {
		if wrapped := marksOf(arg); !p.isOurs && !p.isAFL && (wrapped.isOurs || wrapped.isAFL) {
			p.marks, p.file = wrapped, arg
		}
	}
	if p.found, err = os.Stat(p.file); err == nil && !p.Instrumented() && !p.isLibFuzzer {
		p.binary, err = newPlainBinary(p.hasLeakSanitizer)
	}
	return p, err
}

// Close releases the copies of a plain binary.
func (p *Program) Close() {
	if p.binary != nil {
		p.binary.close()
	}
}

// CheckUnchanged fails once the program has been built again: its edges and lines are then no longer those that run.
func (p *Program) CheckUnchanged() error {
	if now, err := os.Stat(p.file); err != nil || !now.ModTime().Equal(p.found.ModTime()) {
		return fmt.Errorf("%s was replaced while it was being fuzzed\n  Run the same command to go on with the new build", p.file)
	}
	return nil
}

func marksOf(path string) marks {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || unix.Access(path, unix.X_OK) != nil {
		return marks{}
	}
	content, _ := os.ReadFile(path) // what cannot be read has no marks
	has := func(mark string) bool { return bytes.Contains(content, []byte(mark)) }
	ours := has("##MEMWARD_FUZZ_RUNTIME##")
	return marks{
		isOurs: ours, isAFL: !ours && has("__AFL_SHM_ID"), isScript: bytes.HasPrefix(content, []byte("#!")),
		isHarness: !ours && has("LLVMFuzzerTestOneInput"), isLibFuzzer: !ours && has("ERROR: libFuzzer: "), hasLeakSanitizer: has("LeakSanitizer") || has("libasan.so"),
		aflPersistent: has("##SIG_AFL_PERSISTENT##"), aflDeferred: has("##SIG_AFL_DEFER_FORKSRV##"),
	}
}

// Instrumented reports whether the program may give coverage. A script, such as libtool's, is taken to start one that does.
func (p *Program) Instrumented() bool { return p.isOurs || p.isAFL || p.isScript }

// IsSanitized reports whether it was built with AddressSanitizer or LeakSanitizer.
func (p *Program) IsSanitized() bool { return p.hasLeakSanitizer }

// HasSanitizer is IsSanitized for a program's file.
func HasSanitizer(program string) bool {
	path, _ := exec.LookPath(program) // what is not found has no marks
	return marksOf(path).hasLeakSanitizer
}

// IsScript reports whether it is unknown how the program that does the work was built.
func (p *Program) IsScript() bool { return p.isScript }

// Start starts an executor with coverage, on a CPU or, with -1, on any. It ends its target when the context ends.
func (p *Program) Start(ctx context.Context, cpu int) (Executor, error) {
	switch {
	case p.binary != nil:
		if err := p.binary.patch(ctx, p.Args, p.Libraries); err != nil {
			return nil, err
		}
		return startNative(ctx, p, cpu)
	case p.Libraries != nil:
		return nil, fmt.Errorf("--patch-library is for a plain binary, and %s is not one\n  Name a program that was built without --fuzz, or build the library with it too", p.Args[0])
	case p.isAFL:
		return startAFL(ctx, p, cpu)
	case p.Instrumented():
		return startNative(ctx, p, cpu)
	}
	return nil, fmt.Errorf("%s was built for libFuzzer\n  Build it again with: memward cc --fuzz", p.Args[0])
}

// TakesFile reports whether the input goes in a file, and not to standard input.
func (p *Program) TakesFile() bool {
	return slices.ContainsFunc(p.Args[1:], func(arg string) bool { return strings.Contains(arg, InputMark) })
}

// ErrNoAnswer is a target that started, but did not speak to the fuzzer.
var ErrNoAnswer = errors.New("it did not answer the fuzzer")

// explainSilence runs the program on its own, for its error output.
func (p *Program) explainSilence(ctx context.Context, timedOut bool) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	results, err := p.Plain(ctx).Run(BatchOf(nil), Options{Timeout: startTimeout / 10})
	if err != nil {
		return err
	}
	r := results[0]
	text := strings.TrimSpace(r.Output + "\n" + r.Report)
	advice := "Check that it starts a program built with: memward cc --fuzz. A plain binary has to be named itself"
	if p.binary != nil {
		advice = "Its patched copy did not reach main by way of glibc. " + buildAdvice
	}
	switch {
	case strings.Contains(text, "error while loading shared libraries"):
		advice = "A library is missing. Name its directory in LD_LIBRARY_PATH"
	case strings.Contains(text, "ReserveShadowMemoryRange") || strings.Contains(text, "ulimit -v"):
		advice = "AddressSanitizer cannot run under ulimit -v. Lift it, and use --memory-limit"
	case strings.Contains(text, "memward: "):
		advice = "Build all of it again with: memward cc --fuzz"
	case timedOut:
		advice = fmt.Sprintf("It was not ready after %v. Look for what it waits for before main, or in LLVMFuzzerInitialize", startTimeout)
	case r.Outcome == Crashed:
		advice = "It crashes before it reads an input: in a constructor, or in LLVMFuzzerInitialize"
	case r.ExitCode() != 0 && !p.isScript:
		advice = "It exits before it reads an input. It runs in an empty directory, so name the files that it needs by their full paths"
	}
	return fmt.Errorf("cannot fuzz %s: %w. On its own it exits with %d%s\n  %s", p.Args[0], ErrNoAnswer, r.ExitCode(), Quote(text), advice)
}

// Quote shows a program's output inside a message.
func Quote(output string) string {
	const mostLines = 30
	if output = strings.TrimSpace(output); output == "" {
		return ""
	}
	lines := strings.Split(output, "\n")
	return ", and says:\n    " + strings.Join(lines[:min(len(lines), mostLines)], "\n    ")
}
